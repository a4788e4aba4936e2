//! The statements of one claim: which are derived, and the tests of the others.

use std::time::Instant;

use super::{Derivation, Step, test};
use crate::error::Result;
use crate::findings::Findings;
use crate::options::Options;
use crate::prove::{self, Allowance};
use crate::trusted::proof::{Certificate, Event, Premise, Proof};
use crate::trusted::terms::{Claim, Setting, Statement, Verdict};
use crate::trusted::{Admissible, Judgement, judge};
use crate::{search, trials};

/// The share of the budget for a step that follows from tested ones, where any other test has 1.
const FOLLOWING: f64 = 0.25;
/// Tests with more shares than this get more than one default budget in all.
const MOST_SHARES: f64 = 8.0;
/// The effort of a first look for a counterexample.
const GLANCE: f64 = 0.02;

/// Checks each statement of `claim`. They share the budget of `options`, and each has its error rate.
/// `unproved` are the cited claims that are not proved.
pub(super) fn check_statements(claim: &Claim, unproved: Vec<Event>, options: &Options) -> Result<Vec<Step>> {
    // Every derivation comes first, so that the tests know among how many to share the budget.
    let start = Instant::now();
    let derivations =
        derive_all(claim, unproved, &Options { time: None, witnesses: Vec::new(), ..options.clone() })?;
    // The tests get what is left of the time, and at least half of it.
    let time = options.time.map(|time| time.saturating_sub(start.elapsed()).max(time / 2));
    let start = Instant::now();

    let shares: Vec<f64> = shares(&derivations).collect();
    let mut shares_left: f64 = shares.iter().sum();
    let divisor = shares_left.clamp(1.0, MOST_SHARES);
    let mut steps: Vec<Step> = Vec::new();
    for ((statement, mut proof), share) in claim.statements().zip(derivations).zip(shares) {
        let has_case = has_case(proof.as_ref());
        let effort = options.effort * share.max(FOLLOWING) / divisor;
        let part = share / shares_left.max(FOLLOWING);
        let time = time.map(|time| time.saturating_sub(start.elapsed()).mul_f64(part));
        shares_left -= share;
        // A case that the user brought is owed an answer, even if the conclusion is proved.
        let is_asked = !options.witnesses.is_empty() && steps.len() == claim.steps.len();
        let mut findings = match has_case && !is_asked {
            true => Findings::new(Verdict::Proved),
            false => test(claim, statement, &Options { effort, time, ..options.clone() })?,
        };
        match (findings.verdict, &mut proof) {
            (Verdict::Refuted, Some(proof)) => proof.case = None,
            _ if has_case => (findings.verdict, findings.suspicion) = (Verdict::Proved, None),
            _ => {}
        }
        steps.push(Step { line: statement.line, text: statement.text.clone(), findings, proof });
    }
    Ok(steps)
}

/// Each statement's share of the budget for tests.
fn shares(derivations: &[Option<Derivation>]) -> impl Iterator<Item = f64> {
    derivations.iter().zip(1..).map(|(derivation, number)| match derivation {
        _ if has_case(derivation.as_ref()) => 0.0,
        Some(_) if number < derivations.len() => FOLLOWING,
        _ => 1.0,
    })
}

fn has_case(derivation: Option<&Derivation>) -> bool {
    derivation.is_some_and(|derivation| derivation.case.is_some())
}

/// A derivation of each statement of `claim`, where one is found. It gets a case just if it is a proof.
///
/// All of this counts work, so that no time limit changes what is proved.
fn derive_all(claim: &Claim, mut unproved: Vec<Event>, options: &Options) -> Result<Vec<Option<Derivation>>> {
    let is_cut_short = &|| options.monitor.is_stopped();
    let (mut proofs, mut derivations) = (Vec::new(), Vec::new());
    let mut cases = Cases::Unsought;
    for statement in claim.statements() {
        let is_firm = |(_, proof): &(Certificate, Proof)| {
            proof.premises().filter_map(Event::of).all(|event| !unproved.contains(&event))
        };
        let allowance = Allowance::full(claim, proofs.len(), is_cut_short);
        // The whole allowance is not spent on a statement that a glance shows to be false.
        let may_glance = claim.has_argument() && claim.setting != Some(Setting::Sample);
        let quick = || prove::derive(claim, &proofs, &[], &Allowance::quick(is_cut_short));
        let mut found = may_glance.then(quick).flatten();
        if found.is_none() && !(may_glance && is_plainly_false(claim, statement, options)?) {
            found = prove::derive(claim, &proofs, &[], &allowance);
        }
        if found.as_ref().is_some_and(|found| !is_firm(found)) && statement.probability.is_none() {
            found = prove::derive(claim, &proofs, &unproved, &allowance).or(found);
        }
        let is_firm = found.as_ref().is_some_and(is_firm) && is_informative(claim, statement);
        let case = if is_firm { cases.admissible(claim, statement, options)? } else { None };
        let case = case.map(|case| case.case().to_witness(claim)).transpose()?;
        unproved.extend(case.is_none().then_some(Event::Step(proofs.len())));
        let (certificate, proof) = found.unzip();
        derivations.push(
            certificate
                .zip(proof.as_ref())
                .map(|(certificate, proof)| Derivation { case, ..Derivation::new(certificate, proof) }),
        );
        proofs.push(proof);
    }
    Ok(derivations)
}

fn is_plainly_false(claim: &Claim, statement: &Statement, options: &Options) -> Result<bool> {
    let glance = Options { effort: GLANCE, ..options.clone() };
    Ok(test(claim, statement, &glance)?.verdict == Verdict::Refuted)
}

/// A probability that may never be above 0 says nothing, and only trials can tell.
fn is_informative(claim: &Claim, statement: &Statement) -> bool {
    statement.probability.is_none_or(|probability| prove::is_positive(claim, probability))
}

/// The search for a case that meets the hypotheses of a claim. One usually serves all of its statements.
enum Cases {
    Unsought,
    Found(Admissible),
    NotFound,
}

impl Cases {
    fn admissible(
        &mut self,
        claim: &Claim,
        statement: &Statement,
        options: &Options,
    ) -> Result<Option<Admissible>> {
        let fitting =
            |case: &Admissible| judge(claim, &statement.relation, case.case()).map(Judgement::unrefuted);
        match self {
            Self::NotFound => return Ok(None),
            Self::Found(known) if let Some(case) = fitting(known)? => return Ok(Some(case)),
            _ => {}
        }
        let found = match claim.setting {
            Some(Setting::Sample) => trials::admissible(claim, statement, options)?,
            _ => search::admissible(claim, &statement.relation, options)?,
        };
        *self = found.clone().map_or(Self::NotFound, Self::Found);
        found.map_or(Ok(None), |case| fitting(&case))
    }
}

impl Derivation {
    pub(super) fn new(certificate: Certificate, proof: &Proof) -> Self {
        let mut derivation =
            Self { steps: Vec::new(), cites: Vec::new(), facts: Vec::new(), case: None, certificate };
        for premise in proof.premises() {
            match premise {
                Premise::Step(index) => derivation.steps.push(index + 1),
                Premise::Cite(name, _) => derivation.cites.push(name.clone()),
                Premise::Fact(name, _) => derivation.facts.push(name.clone()),
                _ => {}
            }
        }
        derivation.cites.dedup();
        derivation.facts.dedup();
        derivation
    }
}
