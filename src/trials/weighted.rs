//! The counted trials of importance sampling.

use super::bench::{Bench, Key, Tally};
use super::event::{Counts, Event};
use super::pilot::Pilot;
use super::tilt::Mixture;
use super::trial::{Origin, Trial};
use crate::certify::confidence::betting_lower;
use crate::error::Result;
use crate::findings::Weighted;

/// A frozen proposal for one event, and what has been drawn from it.
pub(super) struct Importance {
    proposal: Mixture,
    /// Weights are summed in this unit, near the event's probability, so that their squares stay in range.
    log_unit: f64,
    sums: WeightSums,
}

#[derive(Clone, Copy, Default)]
struct WeightSums {
    counts: Counts,
    weights: f64,
    squares: f64,
}

impl Tally for WeightSums {
    fn merge(&mut self, later: Self) {
        self.counts.add(later.counts);
        self.weights += later.weights;
        self.squares += later.squares;
    }
}

impl Importance {
    /// `None` if a pilot of about `most_work` does not reach the event, or finds it rarer than `exp(depth)`.
    pub fn aim(
        bench: &mut Bench,
        event: &Event,
        key: Key,
        depth: f64,
        most_work: f64,
    ) -> Result<Option<Self>> {
        let found = Pilot::proposal(bench, event, key, depth, most_work)?;
        Ok(found.map(|(proposal, log_unit)| Self { proposal, log_unit, sums: WeightSums::default() }))
    }

    pub fn draw(&mut self, bench: &mut Bench, event: &Event, key: Key, count: u64) -> Result<()> {
        let Self { proposal, log_unit, .. } = &*self;
        let record = |sums: &mut WeightSums, trial: &Trial| {
            if event.count(trial, &mut sums.counts)
                && let Origin::Variables(variables, lane) = trial.origin
            {
                let weight = (proposal.log_weight(&proposal.groups.sums(variables, lane)) - log_unit).exp();
                sums.weights += weight;
                sums.squares += weight * weight;
            }
        };
        let sums = bench.run(key, count, Some(proposal), WeightSums::default, record)?;
        self.sums.merge(sums);
        Ok(())
    }

    pub fn counts(&self) -> Counts {
        self.sums.counts
    }

    /// The nanoseconds that the proposal adds to a trial.
    pub fn cost(&self) -> f64 {
        self.proposal.cost()
    }

    /// A lower bound on the event's probability. With chance `1 - alpha` it is right at every call.
    pub fn lower(&self, alpha: f64) -> f64 {
        let WeightSums { counts, weights, squares } = self.sums;
        betting_lower(counts.trials, weights, squares, alpha) * self.log_unit.exp()
    }

    /// `None` until the event has happened.
    pub fn estimate(&self) -> Option<Weighted> {
        let WeightSums { counts: Counts { trials, hits, .. }, weights, squares } = self.sums;
        let (count, unit) = (trials as f64, self.log_unit.exp());
        let mean = weights / count;
        let se = ((squares / count - mean * mean).max(0.0) / count).sqrt() * unit;
        (squares > 0.0).then(|| Weighted {
            estimate: mean * unit,
            se,
            trials,
            hits,
            effective: weights * weights / squares,
        })
    }
}
