//! The counted trials of importance sampling.

use super::proposal::Proposal;
use super::tail_index::Largest;
use crate::error::Result;
use crate::findings::{Unreliable, Weighted};
use crate::options::Work;
use crate::trials::run::{Counts, Event, Runner, Tally, Trial};
use crate::trials::streams::StreamKey;
use crate::trials::variates::{Tilt, Variates};
use crate::trusted::confidence::BettingBound;

/// Below this effective sample size, the standard error is itself too uncertain.
const LEAST_EFFECTIVE: f64 = 100.0;
/// Weights whose tail has this Pareto shape converge too slowly for any sample, unless the effective sample size is
/// already past the second number.
const HEAVY: (f64, f64) = (0.7, 1000.0);
/// A pilot disagrees if it found more than the counted trials by this many standard errors.
const DISAGREEING: f64 = 5.0;

/// A frozen proposal for one event, and what has been drawn from it.
pub(crate) struct Importance {
    proposal: Proposal,
    /// Weights are summed in this unit, near the event's probability, so that their squares stay in range.
    log_unit: f64,
    sums: WeightSums,
    estimate: Option<Weighted>,
}

#[derive(Default)]
struct WeightSums {
    counts: Counts,
    weights: f64,
    squares: f64,
    largest: Largest,
    /// The weight of the trials in which the event may or may not have happened.
    doubtful: f64,
}

impl Tally for WeightSums {
    fn merge(&mut self, later: Self) {
        self.counts.add(later.counts);
        self.weights += later.weights;
        self.squares += later.squares;
        self.largest.merge(later.largest);
        self.doubtful += later.doubtful;
    }
}

impl Importance {
    /// `None` if a pilot of about `most_work` does not reach the event, or finds it rarer than `exp(depth)`.
    pub fn fit(
        runner: &mut Runner,
        event: &Event,
        key: StreamKey,
        depth: f64,
        most_work: Work,
    ) -> Result<Option<Self>> {
        Ok(Proposal::find(runner, event, key, depth, most_work)?.map(|proposal| Self {
            log_unit: proposal.log_probability(),
            proposal,
            sums: WeightSums::default(),
            estimate: None,
        }))
    }

    pub fn draw(&mut self, runner: &mut Runner, event: &Event, key: StreamKey, count: u64) -> Result<()> {
        let (mixture, log_unit) = (&self.proposal.mixture, self.log_unit);
        let record = |sums: &mut WeightSums, trial: &Trial| {
            let Variates::ChiSquares(variables, lane) = trial.variates else { return };
            let weight = || (mixture.log_weight_of(variables, lane) - log_unit).exp();
            let doubtful = sums.counts.doubtful;
            if event.count(trial, &mut sums.counts) {
                let weight = weight();
                sums.weights += weight;
                sums.squares += weight * weight;
                sums.largest.add(weight);
            } else if sums.counts.doubtful > doubtful {
                sums.doubtful += weight();
            }
        };
        let sums = runner.run(key, count, Some(mixture), WeightSums::default, record)?;
        self.sums.merge(sums);
        self.estimate = self.summarise();
        Ok(())
    }

    pub fn counts(&self) -> Counts {
        self.sums.counts
    }

    /// What the proposal adds to a trial.
    pub fn cost(&self) -> Work {
        self.proposal.mixture.cost()
    }

    /// A lower bound on the event's probability. One `bound` serves every call.
    pub fn lower(&self, bound: &BettingBound) -> f64 {
        let WeightSums { counts, weights, squares, .. } = self.sums;
        bound.lower(counts.trials, weights, squares) * self.log_unit.exp()
    }

    /// `None` until the event has happened.
    pub fn estimate(&self) -> Option<Weighted> {
        self.estimate
    }

    fn summarise(&self) -> Option<Weighted> {
        let WeightSums { counts: Counts { trials, hits, .. }, weights, squares, doubtful, .. } = self.sums;
        let (count, unit) = (trials as f64, self.log_unit.exp());
        let (mean, effective) = (weights / count, weights * weights / squares);
        let se = ((squares / count - mean * mean).max(0.0) / count).sqrt();
        let is_missing_weight = self.proposal.estimates.iter().any(|estimate| {
            let found = (estimate.log_mass - self.log_unit).exp();
            found - mean > DISAGREEING * se.hypot(found * estimate.relative_error)
        });
        let unreliable = if doubtful / count > se {
            Some(Unreliable::Doubtful)
        } else if is_missing_weight {
            Some(Unreliable::PilotsDisagree)
        } else if effective < HEAVY.1 && self.sums.largest.is_heavier_than(HEAVY.0, hits) {
            Some(Unreliable::HeavyTail)
        } else {
            (effective < LEAST_EFFECTIVE || effective.is_nan()).then_some(Unreliable::FewTrials)
        };
        let (estimate, se) = (mean * unit, se * unit);
        (squares > 0.0).then_some(Weighted { estimate, se, trials, hits, effective, unreliable })
    }
}
