//! On which side of its best value a constant makes the claim fail.

use crate::error::Result;
use crate::float::constant_value;
use crate::kernel::Stream;
use crate::search::domains::discrete;
use crate::search::optimise::{random_position, trend};
use crate::search::problem::{FreeConstant, Problem};
use crate::search::work::WORK;

/// The most cases that vote, and the work that each may spend on meeting the hypotheses.
const VOTERS: u64 = 64;
const VOTER_WORK: f64 = WORK / 2000.0;
/// After this much work, any majority decides.
const VOTE_WORK: f64 = WORK / 100.0;

/// The constant with that index, to be pushed the way in which the claim gets harder to refute. Random cases vote on that.
pub(super) fn free_constant(problem: &Problem, index: usize) -> Result<FreeConstant> {
    let claim = problem.claim;
    let (name, term) = (&claim.constants[index].name, claim.constants[index].term);
    let refuse = |why: &str| claim.error(claim.graph.span(term), format!("`{name}` {why}"));
    let start = constant_value(claim, term).filter(|start| start.is_finite());
    let start = start.ok_or_else(|| refuse("is not a finite scalar"))?;
    let sides = claim.hypotheses.iter().chain([problem.relation]).flat_map(|relation| relation.sides());
    if !claim.reads(sides.chain(claim.variables.iter().flat_map(|variable| variable.domain.terms())), term) {
        return Err(refuse("has no part in the conclusion or its hypotheses"));
    }
    let problem = problem.variant(claim, Some(FreeConstant { index, start, direction: 1.0 }));
    let (mut votes, mut work) = (0.0, 0.0);
    for voter in 0..VOTERS {
        let rng = &mut Stream::new(!problem.seed, voter);
        let Some(assignment) = discrete::random_assignment(claim, rng)? else { continue };
        let (vote, more) = trend(&problem, random_position(&problem, &assignment, rng)?, VOTER_WORK)?;
        (votes, work) = (votes + vote, work + more);
        if work > VOTE_WORK && votes != 0.0 {
            break;
        }
    }
    tracing::debug!(votes, "the votes that a larger constant is harder to refute");
    Ok(FreeConstant { index, start, direction: if votes >= 0.0 { 1.0 } else { -1.0 } })
}
