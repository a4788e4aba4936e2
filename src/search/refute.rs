//! The test of a for-all statement: the user's cases, then exact small ones, then the optimiser.

use super::domains::{Rounding, rounded};
use super::equations::with_root_completed;
use super::evidence::{Evidence, Goal};
use super::exact_cases::{try_every_case, try_small_cases};
use super::float_precheck::{Appearance, Precheck, excess_at};
use super::optimise::{Candidate, Multistart};
use super::problem::Problem;
use super::shrink::{Keep, shrink};
use super::suspicion::lasting_tie;
use super::work::{Tally, WORK};
use crate::error::Result;
use crate::findings::{Findings, Refutation, Suspicion};
use crate::float::check_assumptions_at;
use crate::options::Options;
use crate::trusted::tape::Cause;
use crate::trusted::terms::{Claim, Relation, Verdict};
use crate::trusted::{Admissible, Case, Counterexample, Judgement, Violation, judge};

/// After this many violations, only smaller cases are worth the work.
const VIOLATIONS: usize = 8;
/// Once the claim is refuted, three times the work so far goes to a worse or a smaller violation, within these limits.
const AFTER_REFUTATION: [f64; 2] = [WORK / 12.0, WORK / 3.0];
/// A run is nearing an equality if its margin is below the first, or both its sides are below the second.
const NEAR_EQUALITY: [f64; 2] = [1e-6, 1e-9];
/// The most digits of a round number that such a run may be nearing.
const ROUND_DIGITS: u32 = 7;
/// A violation of this size is not the doing of equations that are met only to rounding.
const PLAIN_MERIT: f64 = 1e-3;
/// The worst violation is reported only if it is this many times that of the readable one.
const CLEARLY_WORSE: f64 = 1.2;

/// Searches for a counterexample to `relation` under the hypotheses of `claim`.
pub(crate) fn test(claim: &Claim, relation: &Relation, options: &Options) -> Result<Findings> {
    let _span = tracing::debug_span!("search", claim = claim.name(), relation = relation.text).entered();
    let problem = Problem::new(claim, relation, options);
    let mut evidence = Evidence::new(&problem, Goal::Counterexample);
    let mut brought = Vec::new();
    for witness in &options.witnesses {
        let case = with_root_completed(claim, Case::from_witness(claim, witness)?);
        let judgement = judge(claim, relation, &case)?;
        if matches!(judgement, Judgement::Inadmissible(_)) {
            evidence.suspects.keep_undefined(Cause::Negative, &case.assignment, || Some(case.clone()));
        }
        brought.push(judgement.remark());
        if let Judgement::Refutes(found) = judgement {
            let refutation = Some(refutation(&problem, &found)?);
            return Ok(Findings { refutation, brought, ..Findings::new(Verdict::Refuted) });
        }
        evidence.take(judgement);
    }
    let violations = gather(&problem, &mut evidence)?;
    Ok(Findings { brought, ..findings(&problem, evidence, violations)? })
}

/// A certified case that meets the hypotheses, with both sides of `relation` defined.
pub(crate) fn admissible(
    claim: &Claim,
    relation: &Relation,
    options: &Options,
) -> Result<Option<Admissible>> {
    let problem = Problem::new(claim, relation, options);
    let mut evidence = Evidence::new(&problem, Goal::AdmissibleCase);
    gather(&problem, &mut evidence)?;
    Ok(evidence.admissible.or(evidence.counterexamples.first().map(Counterexample::admissible)))
}

impl Judgement {
    /// What a case that the user brought says.
    pub(crate) fn remark(&self) -> String {
        let says = match self {
            Self::Refutes(_) => "refutes the claim",
            Self::Holds(_) => "meets the hypotheses, and the relation holds there",
            Self::TooClose(_) => "meets the hypotheses, and its sides agree to the highest precision",
            Self::Inadmissible(reason) => &format!("says nothing: {reason}"),
            Self::Undecided => "could not be decided in interval arithmetic",
        };
        format!("the case that was given {says}")
    }
}

/// Spends the budget. Returns the runs that ended in a violation, whether or not it was judged.
fn gather(problem: &Problem, evidence: &mut Evidence) -> Result<Vec<Candidate>> {
    let mut violations = Vec::new();
    if problem.claim.continuous().next().is_some() {
        try_small_cases(problem, evidence)?;
    } else if !try_every_case(problem, evidence)? {
        return Ok(violations);
    }
    let (mut multistart, mut deadline) = (Multistart::new(problem), f64::INFINITY);
    while !evidence.is_sufficient()
        && (multistart.runs() == 0 || evidence.spent() < 1.0 && !multistart.is_thorough())
    {
        if evidence.is_refuted() {
            let (work, has_enough) = (evidence.statistics.tally.work, violations.len() >= VIOLATIONS);
            deadline = deadline.min(work + (3.0 * work).clamp(AFTER_REFUTATION[0], AFTER_REFUTATION[1]));
            multistart.smaller_than = evidence.least_size() + usize::from(!has_enough);
            if work > deadline || (has_enough && !multistart.has_smaller()?) {
                break;
            }
        }
        let mut round = multistart.round()?;
        evidence.statistics.tally += round.tally;
        for (cause, position) in &round.undefined {
            evidence.suspects.keep_undefined(*cause, position.assignment(), || position.case(false));
        }
        round.candidates.sort_by(|a, b| a.size().cmp(&b.size()).then(b.merit().total_cmp(&a.merit())));
        for candidate in round.candidates {
            evidence.statistics.note_candidate(&candidate);
            if candidate.merit() <= 0.0 {
                examine_pass(problem, evidence, &candidate)?;
            } else if examine_violation(problem, evidence, &candidate)? {
                violations.push(candidate.clone());
            } else {
                continue;
            }
            multistart.keep(candidate);
        }
    }
    let Tally { cases, met, undefined, .. } = evidence.statistics.tally;
    let best_merit = multistart.kept().map(Candidate::merit).reduce(f64::max);
    let (runs, spent) = (multistart.runs(), evidence.spent());
    tracing::debug!(
        runs,
        cases,
        met,
        undefined,
        best_merit,
        spent,
        violations = violations.len(),
        "the search ends"
    );
    Ok(violations)
}

/// Judges a violation if it would be the smallest counterexample. Returns false if it then is none.
fn examine_violation(problem: &Problem, evidence: &mut Evidence, candidate: &Candidate) -> Result<bool> {
    if candidate.size() >= evidence.least_size() {
        return Ok(true);
    }
    evidence.statistics.tally.work += candidate.position.compiled().judging_work();
    let judged = evidence.take(candidate.position.judge(problem)?);
    if judged == Appearance::Doubtful && candidate.is_clear() {
        evidence.statistics.undecided += 1;
    }
    let is_certified = matches!(judged, Appearance::Fails(_));
    if matches!(judged, Appearance::Unmet | Appearance::Doubtful)
        && candidate.is_clear()
        && candidate.merit() > PLAIN_MERIT
    {
        evidence.suspects.has_unsolved_violation |= candidate.position.is_at_simple_root()?;
    }
    if !is_certified {
        let (merit, noise, size) = (candidate.merit(), candidate.evaluation.noise, candidate.size());
        tracing::debug!(merit, noise, size, ?judged, "intervals do not confirm a violation");
    }
    Ok(is_certified)
}

/// A candidate at which the relation holds may be the first admissible case, or be nearing a tie.
fn examine_pass(problem: &Problem, evidence: &mut Evidence, candidate: &Candidate) -> Result<()> {
    let compiled = candidate.position.compiled();
    if evidence.admissible.is_none() && !evidence.is_refuted() && evidence.affords(compiled.judging_work()) {
        let judged = evidence.take(candidate.position.judge(problem)?);
        let position = &candidate.position;
        evidence.has_plausible_case |= judged == Appearance::Doubtful
            && candidate.is_clear()
            && (position.parametrisation.equations.is_empty() || position.is_at_simple_root()?);
    }
    let nears_equality = candidate.evaluation.margin < NEAR_EQUALITY[0]
        || candidate.sides.iter().all(|side| side.abs() < NEAR_EQUALITY[1]);
    let is_wanted = nears_equality && problem.is_strict() && candidate.size() < evidence.least_size();
    if !(is_wanted && evidence.affords(compiled.judging_work() / 4.0)) {
        return Ok(());
    }
    // A strict inequality may fail just at the round numbers that the run was nearing.
    let Some(case) = candidate.position.case(false) else { return Ok(()) };
    let mut precheck = Precheck::new(compiled)?;
    let round = |digits| rounded(&compiled.members, &case, digits, Rounding::Aligned);
    let mut cases: Vec<Case> = (1..=ROUND_DIGITS).map(round).collect();
    cases.dedup();
    for case in cases {
        if matches!(precheck.look_at(&case), Appearance::Doubtful | Appearance::Fails(_))
            && evidence.affords(compiled.judging_work())
        {
            evidence.take(problem.judge(&case)?);
        }
    }
    Ok(())
}

/// Judges the ties at the highest precision, which may also find a counterexample.
fn examine_ties(problem: &Problem, evidence: &mut Evidence) -> Result<Option<Suspicion>> {
    for case in std::mem::take(&mut evidence.suspects.ties) {
        if evidence.is_refuted() {
            break;
        }
        match judge(problem.claim, problem.relation, &case)? {
            judgement if let Some(suspicion) = lasting_tie(problem, &judgement)? => {
                return Ok(Some(suspicion));
            }
            Judgement::TooClose(_) | Judgement::Undecided => evidence.statistics.undecided += 1,
            judgement => drop(evidence.take(judgement)),
        }
    }
    Ok(None)
}

fn findings(problem: &Problem, mut evidence: Evidence, mut violations: Vec<Candidate>) -> Result<Findings> {
    let is_tested = evidence.admissible.is_some() || evidence.has_plausible_case;
    let mut suspicion = examine_ties(problem, &mut evidence)?;
    if suspicion.is_none() && is_tested && !evidence.is_refuted() {
        suspicion = evidence.suspects.undefined_region(problem)?;
    }
    if suspicion.is_none() && !evidence.is_refuted() {
        suspicion = evidence.suspects.unsolved_violation();
    }
    let least_size = evidence.least_size();
    let mut search = evidence.statistics.report(problem.claim);
    if let Some(suspicion) = suspicion {
        return Ok(Findings { search: Some(search), ..suspicion.into() });
    }
    if evidence.counterexamples.is_empty() {
        if !is_tested {
            tracing::debug!(met = search.met, "no case is certified to meet the hypotheses");
            // Whatever met the hypotheses did so only by rounding.
            (search.met, search.closest) = (0, None);
        }
        let verdict = if is_tested { Verdict::Held } else { Verdict::Vacuous };
        return Ok(Findings { search: Some(search), ..Findings::new(verdict) });
    }
    violations.sort_by(|a, b| b.merit().total_cmp(&a.merit()));
    let smallest: Vec<&Candidate> = violations.iter().filter(|it| it.size() == least_size).collect();
    let readable = shrink(problem, evidence.counterexamples, &smallest, Keep::Visible)?;
    let worst = worst(problem, &violations, &readable)?;
    Ok(Findings {
        refutation: Some(refutation(problem, &readable)?),
        worst: worst.and_then(|worst| refutation(problem, &worst).ok()),
        search: Some(search),
        ..Findings::new(Verdict::Refuted)
    })
}

pub(super) fn refutation(problem: &Problem, found: &Counterexample) -> Result<Refutation> {
    check_assumptions_at(problem.claim, problem.relation, found.case())?;
    Refutation::new(problem.claim, found)
}

/// The largest of `violations`, which come first, if it is clearly larger than that of `readable`.
fn worst(
    problem: &Problem,
    violations: &[Candidate],
    readable: &Counterexample,
) -> Result<Option<Counterexample>> {
    // Nothing is worse than a side that vanishes.
    let Violation { left, right, .. } = readable.violation();
    if [left, right].iter().any(|side| side.value == "0" && side.text != "0") {
        return Ok(None);
    }
    let known = excess_at(problem, readable.case())?;
    // The smallest case of those within 1% of the largest violation, and failing that the two largest.
    let near = violations.iter().take_while(|it| it.merit() > 0.99 * violations[0].merit());
    for candidate in near.min_by_key(|it| it.size()).into_iter().chain(violations).take(3) {
        if let Judgement::Refutes(found) = candidate.position.judge(problem)? {
            let is_worse = excess_at(problem, found.case())? > CLEARLY_WORSE * known;
            return is_worse.then(|| shrink(problem, vec![found], &[candidate], Keep::Whole)).transpose();
        }
    }
    Ok(None)
}
