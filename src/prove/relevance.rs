//! Which steps of a long proof to try first, so that a step costs the same however many come before it.

use std::cmp::Reverse;

use crate::claim::{Claim, Relation, Statement};

/// Up to this many steps are all offered at once.
const FEW: usize = 12;
/// Of more, this many of the latest, and as many again that are most like the statement.
const CHOSEN: usize = 4;

/// The likeliest premises of `statement` among the ascending `steps`; `None` if those are few already.
pub(super) fn likeliest(claim: &Claim, statement: &Statement, steps: &[usize]) -> Option<Vec<usize>> {
    if steps.len() <= FEW {
        return None;
    }
    let terms = |relation: &Relation| claim.graph.reachable(relation.sides(), |_| false);
    let own = terms(&statement.relation);
    // Jaccard's index, in thousandths.
    let likeness = |index: usize| {
        let other = terms(&claim.steps[index].relation);
        let shared = other.iter().filter(|term| own.binary_search(term).is_ok()).count();
        1000 * shared / (own.len() + other.len() - shared)
    };
    let (older, latest) = steps.split_at(steps.len() - CHOSEN);
    let mut chosen = older.to_vec();
    chosen.sort_by_cached_key(|&index| Reverse((likeness(index), index)));
    chosen.truncate(CHOSEN);
    chosen.sort_unstable();
    chosen.extend(latest);
    Some(chosen)
}
