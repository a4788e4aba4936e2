//! One statement of a claim, sorted into what selects cells and what each trial is asked.

use super::event::{Event, Truth};
use super::plan::Query;
use super::point::Point;
use super::reading::is_random;
use crate::claim::{Claim, Comparison, Statement};
use crate::error::Result;

pub(super) struct Question<'a> {
    pub claim: &'a Claim,
    pub statement: &'a Statement,
    /// The comparisons of `given` that read only parameters.
    selectors: Vec<&'a Comparison>,
    /// The other comparisons of `given`, and then those of the statement.
    pub query: Query<'a>,
    /// The former hold and one of the latter does not.
    pub failure: Event,
    /// Nothing depends on the draws, so a cell fails always or never.
    pub is_fixed: bool,
}

impl<'a> Question<'a> {
    pub fn new(claim: &'a Claim, statement: &'a Statement) -> Self {
        let reads_draws = |comparison: &&Comparison| is_random(claim, [comparison.left, comparison.right]);
        let hypotheses = claim.hypotheses.iter().flat_map(|relation| &relation.comparisons);
        let (mut comparisons, selectors): (Vec<_>, Vec<_>) = hypotheses.partition(reads_draws);
        let givens = comparisons.len();
        comparisons.extend(&statement.relation.comparisons);
        let failure = Event { met: 0..givens, broken: givens..comparisons.len() };
        let is_fixed = !comparisons.iter().any(reads_draws);
        Self {
            claim,
            statement,
            selectors,
            query: Query::new(claim, Vec::new(), comparisons),
            failure,
            is_fixed,
        }
    }

    /// Whether each condition for a cell is met: the hypotheses on parameters, and a probability above 0.
    ///
    /// One condition may guard the next, as `k < d` does `eig(Sigma, k + 1)`. So a mistake is one only while
    /// all are met.
    pub fn conditions(&self, point: &mut Point) -> Result<Vec<bool>> {
        let mut met = Vec::new();
        let mut add = |found: Result<[bool; 2]>| {
            let is_guarded = met.contains(&false);
            met.extend(found.or_else(|error| if is_guarded { Ok([false; 2]) } else { Err(error) })?);
            Ok(())
        };
        self.selectors.iter().try_for_each(|selector| add(point.conditions(selector)))?;
        add(self.allowed(point).map(|allowed| [allowed < 1.0, true]))?;
        Ok(met)
    }

    /// The chance of failure that the statement allows; NaN if it is undefined.
    pub fn allowed(&self, point: &mut Point) -> Result<f64> {
        self.statement.probability.map_or(Ok(0.0), |probability| point.complement(probability))
    }

    /// Whether a fixed relation holds.
    pub fn decide(&self, point: &mut Point) -> Result<Truth> {
        let tests = point.lowering.relation(&self.statement.relation)?;
        let parts = tests.iter().map(|test| point.truth(test)).collect::<Result<Vec<_>>>()?;
        Ok(if parts.contains(&Truth::Undefined) { Truth::Undefined } else { Truth::all(parts.into_iter()) })
    }
}
