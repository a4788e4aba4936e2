//! The best value of a constant: explore, polish to the last digits, and certify from the refuting side.

mod certify;
mod closed_form;
mod direction;
mod polish;

use std::collections::BTreeMap;

use self::certify::{certified_value, is_credible};
use super::domains::discrete;
use super::optimise::{Candidate, Multistart, Precision, Schedule, descend};
use super::problem::Problem;
use super::refute::{refutation, test};
use super::shrink::{Keep, shrink};
use super::statistics::Statistics;
use super::work::WORK;
use crate::decimal;
use crate::error::Result;
use crate::findings::{Best, Findings, Sharp, SharpAtSize};
use crate::options::Options;
use crate::trusted::Counterexample;
use crate::trusted::terms::{Claim, Verdict};

/// The part of the budget that goes to exploring.
const EXPLORING: f64 = 0.65;
/// The part of a time limit for a plain search afterwards, where one is needed.
const AFTERWARDS: f64 = 0.2;
/// The logarithm of the factor by which a value must pass all steady ones to count as unbounded.
const RUNAWAY: f64 = 0.3;
/// Unbounded scores are all as good past the first of these, or within the second of the best.
const FAR_ENOUGH: [f64; 2] = [25.0, 2.0];
/// The best candidates that may fail to be certified before the search gives up.
const CERTIFIED: usize = 40;

/// Finds the best value of the constant with that index.
pub(crate) fn sharpen(claim: &Claim, index: usize, options: &Options) -> Result<Findings> {
    let _span = tracing::debug_span!("sharpen", claim = claim.name()).entered();
    let plain = Problem::new(claim, &claim.conclusion.relation, options);
    let constant = direction::free_constant(&plain, index)?;
    let problem = plain.variant(claim, Some(constant));
    let (mut statistics, mut multistart) = (Statistics::new(claim), Multistart::new(&problem));
    let (limit, mut steady) = (constant.progress_at_limit(), f64::NEG_INFINITY);
    while problem.budget.spent(statistics.tally.work) < EXPLORING && !multistart.is_thorough() {
        let round = multistart.round()?;
        statistics.tally += round.tally;
        for candidate in round.candidates {
            steady = steady.max(candidate.steady);
            if is_credible(&problem, constant, &candidate) {
                multistart.keep(candidate);
            }
        }
        if multistart.best_by_size().next().is_some_and(|smallest| smallest.score() >= limit) {
            break;
        }
    }
    let mut candidates: Vec<Candidate> = multistart.kept().cloned().collect();
    tracing::debug!(runs = multistart.runs(), kept = candidates.len(), "the exploration ends");
    polish::polish(&problem, constant, &mut candidates, &mut statistics.tally)?;
    let afterwards = Options { time: options.time.map(|time| time.mul_f64(AFTERWARDS)), ..options.clone() };
    let by_size = by_size(claim, &candidates);

    // A value that is far beyond all steady ones has been held back by floating point alone.
    let steady = candidates.iter().map(|it| it.steady).fold(steady, f64::max);
    let is_unbounded = |it: &Candidate| {
        let is_outward = it.position.constant * constant.direction > 1e3 * constant.unit();
        it.score() >= limit || (is_outward && steady.is_finite() && it.score() > steady + RUNAWAY)
    };
    let far = candidates.partition_point(|it| {
        is_unbounded(it) && it.score() > candidates[0].score().min(FAR_ENOUGH[0]) - FAR_ENOUGH[1]
    });
    candidates[..far].sort_by_key(Candidate::size);
    for candidate in candidates.iter().take(CERTIFIED) {
        let (unbounded, reached) = (is_unbounded(candidate), candidate.position.constant);
        let Some((value, found)) = certified_value(&problem, constant, candidate, unbounded)? else {
            tracing::debug!(reached, unbounded, "intervals do not confirm this value");
            continue;
        };
        let best = if constant.direction > 0.0 { Best::Least } else { Best::Greatest };
        let name = &claim.constants[index].name;
        let mut sharp = Sharp { unbounded, ..Sharp::new(name, decimal::format_padded(&value, 12), best) };
        if !unbounded {
            let is_zero = reached.abs() < 1e-5 * constant.unit();
            sharp.guess = if is_zero { Some("0".to_owned()) } else { closed_form::guess(reached) };
            sharp.by_size = by_size;
        }
        let fixed = claim.with_constant(index, &value);
        // So far from the limit that was reached, a search of its own finds a simpler case.
        let afresh = unbounded.then(|| test(&fixed, &fixed.conclusion.relation, &afterwards)).transpose()?;
        let refutation = match afresh.and_then(|findings| findings.refutation) {
            None => {
                let plain = problem.variant(&fixed, None);
                Some(refutation(&plain, &readable(&plain, found, candidate)?)?)
            }
            simple => simple,
        };
        let search = Some(statistics.report(claim));
        return Ok(Findings { refutation, search, sharp: Some(sharp), ..Findings::new(Verdict::Refuted) });
    }
    // No value was refuted, so all that can be told is how the claim fares as it stands.
    test(claim, &claim.conclusion.relation, &afterwards)
}

/// The best value at each value of the first variable that sets a size.
fn by_size(claim: &Claim, candidates: &[Candidate]) -> Vec<SharpAtSize> {
    let Some(&variable) = discrete::size_variables(claim).first() else { return Vec::new() };
    let mut best: BTreeMap<Option<i64>, &Candidate> = BTreeMap::new();
    for candidate in candidates {
        let known = best.entry(candidate.position.assignment()[variable]).or_insert(candidate);
        *known = if candidate.score() > known.score() { candidate } else { known };
    }
    let row = |(choice, candidate): (Option<i64>, &Candidate)| {
        let mut assignment = vec![None; claim.variables.len()];
        assignment[variable] = choice;
        SharpAtSize { at: claim.describe(&assignment), value: candidate.position.constant }
    };
    best.into_iter().map(row).collect()
}

/// Shrinks `found`, which `candidate` gave for the problem with a `fixed` constant.
fn readable(fixed: &Problem, found: Counterexample, candidate: &Candidate) -> Result<Counterexample> {
    // The violation is in the last digits, so a short run in double-double has to find it again.
    let schedule = Schedule { sufficient: f64::MIN_POSITIVE, ..Schedule::new(WORK / 500.0, 1e-13) };
    let start = polish::freed(fixed, candidate)?;
    let run = start.map(|start| descend(fixed, start, schedule, Precision::Wide)).transpose()?;
    let violation = run.and_then(|run| run.best).filter(|it| it.merit() > 0.0);
    shrink(fixed, vec![found], &violation.iter().collect::<Vec<_>>(), Keep::Visible)
}
