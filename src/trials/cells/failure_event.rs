//! One statement of a claim, sorted into what selects cells and what each trial is asked.

use super::selection::Selection;
use crate::error::Result;
use crate::trials::decide::Doubt;
use crate::trials::parameters::Parameters;
use crate::trials::query::{Query, is_random};
use crate::trials::run::{Event, Planner};
use crate::trusted::terms::{Claim, Comparison, Statement};

pub(crate) struct FailureEvent<'a> {
    pub claim: &'a Claim,
    pub statement: &'a Statement,
    pub selection: Selection<'a>,
    /// Its query has the random comparisons of `given`, and then those of the statement.
    pub planner: Planner<'a>,
    /// Every random hypothesis holds, and a comparison of the statement fails.
    pub event: Event,
    /// Nothing depends on the draws, so a cell fails always or never.
    pub is_fixed: bool,
}

impl<'a> FailureEvent<'a> {
    pub fn new(claim: &'a Claim, statement: &'a Statement) -> Self {
        let reads_draws = |comparison: &&Comparison| is_random(claim, [comparison.left, comparison.right]);
        let hypotheses = claim.hypotheses.iter().flat_map(|relation| &relation.comparisons);
        let (mut comparisons, selectors): (Vec<_>, Vec<_>) = hypotheses.partition(reads_draws);
        let givens = comparisons.len();
        comparisons.extend(&statement.relation.comparisons);
        Self {
            claim,
            statement,
            selection: Selection::new(selectors, statement.probability),
            event: Event { met: 0..givens, broken: givens..comparisons.len() },
            is_fixed: !comparisons.iter().any(reads_draws),
            planner: Planner::new(Query { claim, terms: Vec::new(), comparisons }),
        }
    }

    /// Whether a fixed relation holds, or else why that is not known.
    pub fn decide(&self, parameters: &mut Parameters) -> Result<Result<bool, Doubt>> {
        let (mut holds, mut is_defined, mut doubts) = (true, true, Vec::new());
        for test in parameters.lowering.relation(&self.statement.relation)? {
            match parameters.decide(&test)? {
                Ok(Some(part)) => holds &= part,
                decision => {
                    is_defined &= decision.is_ok();
                    doubts.push(parameters.doubt(&test)?);
                }
            }
        }
        Ok(match doubts.into_iter().max() {
            Some(doubt) if holds || !is_defined => Err(doubt),
            _ => Ok(holds),
        })
    }
}
