//! What to try first in a long proof, so that a step costs about the same however many come before it.

use std::cmp::Reverse;

use crate::trusted::terms::{Claim, Relation, Statement};

/// Up to this many steps are all offered at once.
const FEW: usize = 12;
/// Of more, this many of the latest, and as many again that are most like the statement.
const CHOSEN: usize = 4;
/// And facts are sought only this many levels into a term, which may be as deep as the proof is long.
const DEPTH: usize = 3;

/// What one attempt looks at.
pub(super) struct Focus {
    /// The indices of the earlier steps that it may use, ascending.
    pub steps: Vec<usize>,
    /// How many levels into a term it seeks facts.
    pub depth: usize,
}

impl Focus {
    pub fn all(steps: Vec<usize>) -> Self {
        Self { steps, depth: usize::MAX }
    }

    /// The part that is likeliest to give `statement`; `None` if there are few steps already.
    pub fn narrowed(&self, claim: &Claim, statement: &Statement) -> Option<Self> {
        (self.steps.len() > FEW)
            .then(|| Self { steps: likeliest(claim, statement, &self.steps), depth: DEPTH })
    }
}

fn likeliest(claim: &Claim, statement: &Statement, steps: &[usize]) -> Vec<usize> {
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
    chosen
}
