//! Checks a stored report's certificates again, with no search.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::outcome::{Constants, VERSION};
use crate::certify::proof::{self, Certificate, Event, Proof};
use crate::certify::{Case, Judgement, Witness, judge};
use crate::claim::{Claim, Statement, Verdict, parse_claims};
use crate::error::{Error, Result, Source};
use crate::{eval, limits};

/// The most claims that one claim of a report may cite, directly or not.
const CITED: usize = 1000;

/// What came of checking one verdict of a report again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// The claim's name.
    pub name: String,
    /// Whether its certificates stand.
    pub status: Status,
    /// What was checked, or why it failed or was left.
    pub detail: String,
}

/// Whether the certificates of a claim stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Every certificate was checked again, and stands.
    Verified,
    /// A certificate fails, or a verdict lacks the one that it needs.
    Rejected,
    /// The verdict rests on tests, which are not run again.
    Unchecked,
}

/// Checks the certificates of a JSON report, from the claims' texts alone.
///
/// # Errors
/// If `json` is not a report.
pub fn verify(json: &str) -> Result<Vec<Verification>> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
    }
    #[derive(Deserialize)]
    struct Body {
        claims: Vec<StoredClaim>,
    }
    let json = json.trim_start_matches('\u{feff}');
    let malformed = |error| {
        Error::new(format!("this is not a report: {error}"))
            .help("`check` and `sharpen` write one with `--format json`")
    };
    let Header { version } = serde_json::from_str(json).map_err(malformed)?;
    if version != u64::from(VERSION) {
        let message =
            format!("this report has version {version}, and this spikecheck reads version {VERSION}");
        return Err(Error::new(message).help("use the release that wrote it, or a later one"));
    }
    let Body { claims } = serde_json::from_str(json).map_err(malformed)?;
    if claims.is_empty() {
        return Err(Error::new("this report has no claims"));
    }
    Ok(claims.iter().map(StoredClaim::verification).collect())
}

/// The fields of an [`Outcome`](super::Outcome) or a [`Cited`](super::Cited) that a verdict rests on.
#[derive(Deserialize)]
struct StoredClaim {
    name: String,
    source: String,
    #[serde(flatten)]
    constants: Constants,
    sharp: Option<StoredSharp>,
    #[serde(flatten)]
    conclusion: StoredStatement,
    #[serde(default)]
    steps: Vec<StoredStatement>,
    #[serde(default)]
    cited: Vec<StoredClaim>,
}

#[derive(Deserialize)]
struct StoredSharp {
    #[serde(rename = "const")]
    constant: String,
    value: String,
}

#[derive(Deserialize)]
struct StoredStatement {
    verdict: Option<Verdict>,
    witness: Option<Witness>,
    worst: Option<Box<StoredStatement>>,
    #[serde(default)]
    cells: Vec<IgnoredAny>,
    follows: Option<bool>,
    proof: Option<StoredProof>,
}

#[derive(Deserialize)]
struct StoredProof {
    case: Option<Witness>,
    certificate: Certificate,
}

/// Which value of a constant to take where a claim's text and its stored constants disagree, though
/// nothing was set. One of them was altered, so the certificates must stand with both.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Stored,
    Written,
}

/// What has been checked of one claim, with those that it cites.
#[derive(Default)]
struct Audit {
    claims: Vec<Arc<Claim>>,
    /// The cited claims that are proved, and such steps of the claim at hand.
    proved: Vec<Event>,
    /// Of each step so far of the claim at hand.
    proofs: Vec<Option<Proof>>,
    counterexamples: usize,
    derivations: usize,
    /// The verdicts that rest on tests.
    tested: Vec<String>,
    has_two_readings: bool,
}

impl StoredClaim {
    fn verification(&self) -> Verification {
        let audit = self.audit(Reading::Stored).and_then(|audit| match audit.has_two_readings {
            true => self.audit(Reading::Written),
            false => Ok(audit),
        });
        let (status, detail) = match audit {
            Ok(audit) => audit.summary(),
            Err(error) => (Status::Rejected, error.message().to_owned()),
        };
        Verification { name: self.name.clone(), status, detail }
    }

    fn audit(&self, reading: Reading) -> Result<Audit> {
        if self.conclusion.verdict.is_none() {
            return Err(Error::new("it has no verdict"));
        }
        if self.cited.len() > CITED {
            return Err(Error::new(format!("it cites more than {CITED} claims")));
        }
        let mut audit = Audit::default();
        for cited in &self.cited {
            audit.claim(cited, reading, &format!(" of `{}`", cited.name))?;
        }
        audit.claim(self, reading, "").map(|()| audit)
    }
}

impl Audit {
    /// `owner` follows the name of a statement in messages.
    fn claim(&mut self, stored: &StoredClaim, reading: Reading, owner: &str) -> Result<()> {
        let claim = self
            .rebuild(stored, reading)
            .map_err(|error| Error::new(format!("the text{owner} cannot be read: {}", error.message())))?;
        if self.claims.iter().any(|earlier| earlier.name == claim.name) {
            return Err(Error::new(format!("two of its claims are called `{}`", claim.name)));
        }
        if !stored.steps.is_empty() && stored.steps.len() != claim.steps.len() {
            return Err(Error::new(format!("the text{owner} has other steps than the report")));
        }
        let steps = claim.steps.iter().zip(&stored.steps).zip(1..);
        let steps = steps.map(|(step, number)| (step, format!("step {number}{owner}")));
        let conclusion = ((&claim.conclusion, &stored.conclusion), format!("the conclusion{owner}"));
        self.proved.retain(|event| matches!(event, Event::Cite(_)));
        self.proofs = if stored.steps.is_empty() { vec![None; claim.steps.len()] } else { Vec::new() };
        for ((statement, stored), label) in steps.chain([conclusion]) {
            self.statement(&claim, statement, stored, &label)
                .map_err(|error| Error::new(format!("{label}: {}", error.message())))?;
        }
        if stored.conclusion.verdict == Some(Verdict::Proved) {
            self.proved.push(Event::Cite(claim.name.clone()));
        }
        self.claims.push(claim);
        Ok(())
    }

    fn rebuild(&mut self, stored: &StoredClaim, reading: Reading) -> Result<Arc<Claim>> {
        if stored.source.len() as u64 > limits::FILE_BYTES {
            return Err(Error::new("it is longer than a file of claims may be"));
        }
        let source = Source::new(&stored.name, &stored.source);
        let parse = |replacements| match &parse_claims(&source, &stored.name, replacements, &self.claims)?[..]
        {
            [claim] if claim.name == stored.name => Ok(claim.clone()),
            _ => Err(Error::new(format!("it is not just the claim `{}`", stored.name))),
        };
        let none = BTreeMap::new();
        let written = parse(&none)?;
        let text = |name: &str| match written.constant(name) {
            Some(index) => Ok(&written.constants[index].text),
            None => Err(Error::new(format!("it has no constant `{name}`"))),
        };
        let mut replacements = BTreeMap::new();
        for (name, value) in &stored.constants.values {
            let (was_set, differs) = (stored.constants.set.contains(name), text(name)? != value);
            self.has_two_readings |= differs && !was_set;
            if was_set || (differs && reading == Reading::Stored) {
                replacements.insert(name.clone(), value.clone());
            }
        }
        if let Some(StoredSharp { constant, value }) = &stored.sharp {
            text(constant)?;
            replacements.insert(constant.clone(), value.clone());
        }
        let claim = parse(&replacements)?;
        eval::probe(&claim).map(|()| claim)
    }

    fn statement(
        &mut self,
        claim: &Claim,
        statement: &Statement,
        stored: &StoredStatement,
        label: &str,
    ) -> Result<()> {
        let proof =
            stored.proof.as_ref().map(|it| proof::check(claim, &self.proofs, &it.certificate)).transpose()?;
        if stored.follows == Some(true) && proof.is_none() {
            return Err(Error::new("it is said to follow, with no certificate"));
        }
        if stored.verdict == Some(Verdict::Proved) {
            let proof =
                proof.as_ref().ok_or_else(|| Error::new("it is called proved, with no certificate"))?;
            if proof.premises().filter_map(Event::of).any(|event| !self.proved.contains(&event)) {
                return Err(Error::new("it is called proved, but rests on a step or a claim that is not"));
            }
            meets_hypotheses(claim, statement, stored.proof.as_ref().and_then(|it| it.case.as_ref()))?;
            self.proved.push(Event::Step(self.proofs.len()));
        }
        self.derivations += usize::from(proof.is_some());
        self.proofs.push(proof);
        let Some(verdict) = stored.verdict else { return Ok(()) };
        match (verdict, &stored.witness) {
            (Verdict::Refuted, _) if statement.probability.is_some() => {
                if stored.cells.is_empty() {
                    return Err(Error::new("it is called refuted, with no cell that fails"));
                }
                self.tested.push(format!("{label} (refuted by trials)"));
            }
            (Verdict::Refuted, Some(witness)) => {
                let worst = stored.worst.as_ref().and_then(|worst| worst.witness.as_ref());
                for witness in [witness].into_iter().chain(worst) {
                    refutes(claim, statement, witness)?;
                    self.counterexamples += 1;
                }
            }
            (Verdict::Refuted, None) => return Err(Error::new("it is called refuted, with no witness")),
            (_, Some(_)) => return Err(Error::new(format!("it is called {verdict}, but has a witness"))),
            (Verdict::Proved, None) => {}
            _ => self.tested.push(format!("{label} ({verdict})")),
        }
        Ok(())
    }

    fn summary(self) -> (Status, String) {
        let counted = |count: usize, noun: &str, how: &str| {
            (count > 0)
                .then(|| format!("{count} {noun}{} checked in {how}", if count == 1 { "" } else { "s" }))
        };
        let counts = [
            counted(self.counterexamples, "counterexample", "intervals"),
            counted(self.derivations, "derivation", "exact arithmetic"),
        ];
        let mut parts: Vec<String> = counts.into_iter().flatten().collect();
        let status = if parts.is_empty() { Status::Unchecked } else { Status::Verified };
        if !self.tested.is_empty() {
            parts.push(format!("not re-checked: {}", self.tested.join(", ")));
        }
        (status, parts.join("; "))
    }
}

fn refutes(claim: &Claim, statement: &Statement, witness: &Witness) -> Result<()> {
    let reason = match judge(claim, &statement.relation, &Case::from_witness(claim, witness)?)? {
        Judgement::Refutes(_) => return Ok(()),
        Judgement::Holds(_) => "the relation is true there".to_owned(),
        Judgement::TooClose(_) => "the sides are too close to tell apart".to_owned(),
        Judgement::Inadmissible(reason) => reason,
        Judgement::Undecided => "it cannot be shown to meet the hypotheses".to_owned(),
    };
    Err(Error::new(format!("the witness does not refute it: {reason}")))
}

fn meets_hypotheses(claim: &Claim, statement: &Statement, case: Option<&Witness>) -> Result<()> {
    let case =
        case.ok_or_else(|| Error::new("it is called proved, with no case that meets the hypotheses"))?;
    match judge(claim, &statement.relation, &Case::from_witness(claim, case)?)? {
        Judgement::Holds(_) | Judgement::TooClose(_) => Ok(()),
        _ => Err(Error::new("its case does not meet the hypotheses")),
    }
}
