//! Evidence against a statement that is no counterexample: a strict tie, a region where it is undefined, or a
//! violation on equations that could not be solved.

use super::domains::{Member, Rounding, perturbed, rounded};
use super::problem::Problem;
use super::shrink::reading_cost;
use super::work::WORK;
use crate::error::Result;
use crate::findings::Suspicion;
use crate::kernel::Stream;
use crate::trusted::tape::{Assignment, Cause};
use crate::trusted::terms::TermId;
use crate::trusted::{Case, Judgement, undefined_term};

/// The simplest ties that are judged again at the highest precision.
const TIES: usize = 4;
/// A tie at fewer bits than this is no evidence.
const TIE_BITS: usize = 1024;
/// The undefined cases that are kept for each cause, and for each cause and assignment.
const UNDEFINED: usize = 32;
const UNDEFINED_ALIKE: usize = 6;
/// The work of judging them.
const UNDEFINED_WORK: f64 = WORK / 20.0;
/// A zero fills a region if it persists at this many of that many random cases nearby.
const PERSISTENT: usize = 2;
const PERTURBATIONS: u32 = 8;

/// The cases that may make a statement suspect.
#[derive(Default)]
pub(super) struct Suspects {
    /// The simplest first.
    pub ties: Vec<Case>,
    undefined: Vec<(Cause, Case)>,
    /// A run found a plain violation on the equations, and no exact case or box was made of it.
    pub has_unsolved_violation: bool,
}

impl Suspects {
    pub fn keep_tie(&mut self, problem: &Problem, case: &Case) {
        if !self.ties.contains(case) {
            let rank = |case: &Case| (case.size(), reading_cost(problem, case));
            self.ties.insert(self.ties.partition_point(|other| rank(other) <= rank(case)), case.clone());
            self.ties.truncate(TIES);
        }
    }

    /// Makes the case only if there is room for it.
    pub fn keep_undefined(
        &mut self,
        cause: Cause,
        assignment: &Assignment,
        case: impl FnOnce() -> Option<Case>,
    ) {
        let kept = || self.undefined.iter().filter(|(other, _)| *other == cause);
        let alike = kept().filter(|(_, other)| other.assignment == *assignment).count();
        if kept().count() < UNDEFINED && alike < UNDEFINED_ALIKE {
            let new = case().map(|case| (cause, case)).filter(|suspect| !self.undefined.contains(suspect));
            self.undefined.extend(new);
        }
    }

    pub fn unsolved_violation(&self) -> Option<Suspicion> {
        let reason = "it fails at a case that meets the equations to rounding, but no exact case or box was found there";
        self.has_unsolved_violation.then(|| Suspicion::new(reason))
    }

    /// A case that meets the hypotheses, in a region where the relation is undefined.
    pub fn undefined_region(&mut self, problem: &Problem) -> Result<Option<Suspicion>> {
        self.undefined.sort_by_key(|(cause, case)| (std::cmp::Reverse(*cause), case.size()));
        let mut work = 0.0;
        for (index, (_, case)) in (0..).zip(&self.undefined) {
            if work > UNDEFINED_WORK {
                break;
            }
            let compiled = problem.compiled(&case.assignment)?;
            let mut undefined = |case: &Case| {
                work += compiled.judging_work();
                undefined_term(problem.claim, problem.relation, case)
            };
            let Some((term, cause)) = undefined(case)? else { continue };
            let rng = &mut Stream::new(problem.seed, index);
            let (mut persists, mut tried) = (0, 0);
            while cause == Cause::Zero && persists < PERSISTENT && tried < PERTURBATIONS {
                let nearby = undefined(&perturbed(&compiled.members, case, 2 + tried / 2, rng))?;
                persists += usize::from(nearby.is_some_and(|(other, _)| other == term));
                tried += 1;
            }
            if cause == Cause::Negative || persists == PERSISTENT {
                return undefined_at(problem, &compiled.members, (term, cause), case).map(Some);
            }
        }
        Ok(None)
    }
}

/// The suspicion that `judgement` gives, if it is a tie at a high precision.
pub(super) fn lasting_tie(problem: &Problem, judgement: &Judgement) -> Result<Option<Suspicion>> {
    let Judgement::TooClose(tied) = judgement else { return Ok(None) };
    let Some(tie) = tied.tie().filter(|tie| tie.violation.bits >= TIE_BITS) else { return Ok(None) };
    let comparison = &problem.relation.comparisons[tie.comparison];
    let ([left, right], symbol) = (&comparison.texts, comparison.comparator.symbol());
    let stated = match comparison.compound(&problem.claim.graph) {
        Some(_) => format!("`{left}` has a strict part"),
        None => format!("`{left} {symbol} {right}` is strict"),
    };
    let reason =
        format!("{stated}, but {}-bit intervals cannot tell it from a tie at this case:", tie.violation.bits);
    Suspicion::new(reason).at(problem.claim, tied.case()).map(Some)
}

/// Shows the case in few digits, if it is undefined in the same way there.
fn undefined_at(
    problem: &Problem,
    members: &[Member],
    fault: (TermId, Cause),
    case: &Case,
) -> Result<Suspicion> {
    let claim = problem.claim;
    let is_alike = |case: &Case| undefined_term(claim, problem.relation, case).ok() == Some(Some(fault));
    let short = [1, 2, 4, 8]
        .into_iter()
        .map(|digits| rounded(members, case, digits, Rounding::Relative))
        .find(is_alike);
    let term = claim.graph.display(fault.0, &claim.names);
    let reason = format!("`{term}` is undefined on a region that meets the hypotheses, as at this case:");
    Suspicion::new(reason).at(claim, short.as_ref().unwrap_or(case))
}
