//! Pilot trials, which count towards no bound. They lead a proposal into a rare event, and gauge how rare it is.
//!
//! This is the cross-entropy method: each round fits a mixture to the trials that came nearest to the event,
//! and the next round draws from that mixture.

use statrs::distribution::{ContinuousCDF, Normal};

use super::bench::{Bench, Key};
use super::event::Event;
use super::plan::Route;
use super::tilt::{Groups, Mixture, Sums};
use super::trial::{Origin, Trial};
use crate::error::{Error, Result};

/// One trial in this many leads the next round.
const ELITE: usize = 8;
const MAX_ROUNDS: u64 = 80;
/// The rounds that settle a proposal once it reaches the event, and how many times larger they are.
const SETTLING_ROUNDS: u64 = 4;
const SETTLING_GROWTH: u64 = 4;
/// The leading trials for each component of a mixture, and the most components.
const PER_COMPONENT: usize = 16;
const MAX_COMPONENTS: usize = 16;
/// The logarithm of the least probability that is followed. Weights still fit an `f64` there.
pub(super) const DEEPEST: f64 = -660.0;

/// The number of standard deviations beyond which a normal law has the probability `exp(log_probability)`.
pub(super) fn deviations(log_probability: f64) -> f64 {
    -Normal::standard().inverse_cdf(log_probability.max(-700.0).exp().min(1.0 - 1e-9))
}

/// One pilot trial.
struct Sample {
    /// How far inside the event it is, or outside if negative.
    score: f64,
    log_weight: f64,
    excesses: Vec<f64>,
    sums: Option<Box<Sums>>,
}

/// A walk from the model towards an event that has at most one comparison to break.
pub(super) struct Pilot<'a> {
    event: &'a Event,
    key: Key,
    size: u64,
    /// What the next round draws from, if not from the model.
    proposal: Option<Mixture>,
    /// The last round, best first.
    samples: Vec<Sample>,
    /// The spread of each comparison under the model, which is its unit in a score.
    spreads: Vec<f64>,
    pub trials: u64,
    /// Whether a trial from the model met all that the event needs met, with every value defined.
    pub any_met: bool,
    work: f64,
}

impl<'a> Pilot<'a> {
    /// Walks in rounds of `size` trials, until the event is common, or is found to be rarer than
    /// `exp(depth)`, or `most_work` is done. Where nothing can be tilted, there is one round.
    pub fn walk(
        bench: &mut Bench,
        event: &'a Event,
        key: Key,
        size: u64,
        depth: f64,
        most_work: f64,
    ) -> Result<Self> {
        let (samples, spreads) = (Vec::new(), Vec::new());
        let mut pilot =
            Self { event, key, size, proposal: None, samples, spreads, trials: 0, any_met: false, work: 0.0 };
        let groups = groups(bench)?;
        pilot.draw(bench, groups.as_ref())?;
        let Some(groups) = groups else { return Ok(pilot) };
        // A heavy tail looks ever nearer as it is followed, and an event that cannot happen ever further.
        let hopeless = (2.0 * pilot.rarity()).max(200.0);
        for _ in 0..MAX_ROUNDS {
            let leaders = pilot.samples.len() / ELITE;
            let is_over = leaders == 0 || pilot.hits() >= leaders || pilot.work > most_work;
            if is_over
                || pilot.is_flat(leaders)
                || pilot.log_mass(leaders) < depth.max(DEEPEST)
                || pilot.rarity() > hopeless
            {
                break;
            }
            pilot.advance(bench, &groups, leaders)?;
        }
        Ok(pilot)
    }

    /// A proposal for `event`, to be frozen; `None` if it cannot be tilted towards, or is rarer than `exp(depth)`.
    /// Also the logarithm of the event's probability, roughly.
    pub fn proposal(
        bench: &mut Bench,
        event: &Event,
        key: Key,
        depth: f64,
        most_work: f64,
    ) -> Result<Option<(Mixture, f64)>> {
        let Some(groups) = groups(bench)? else { return Ok(None) };
        let (parts, mut mixtures, mut log_probability) = (event.parts(), Vec::new(), DEEPEST);
        let most_work = most_work / parts.len() as f64;
        let size = (most_work / (100.0 * (bench.plan.cost + 500.0))).clamp(256.0, 2048.0) as u64;
        for (index, part) in (0..).zip(&parts) {
            let mut pilot = Pilot::walk(bench, part, key.nth(index), size, depth, most_work)?;
            // Larger rounds, which are led by the event itself, settle the proposal.
            pilot.size *= SETTLING_GROWTH;
            for _ in 0..SETTLING_ROUNDS {
                if pilot.hits() >= PER_COMPONENT {
                    pilot.advance(bench, &groups, pilot.hits())?;
                }
            }
            if pilot.hits() > 0 {
                pilot.spread(bench, &groups)?;
            }
            if pilot.hits() > 0 {
                log_probability = log_probability.max(pilot.log_mass(pilot.hits()));
                mixtures.extend(pilot.proposal);
            }
        }
        Ok((!mixtures.is_empty()).then(|| (Mixture::defensive(&groups, &mixtures), log_probability)))
    }

    /// The event's rarity in [`deviations`]. Where the last round did not straddle the event's edge, the
    /// rarity is taken to be linear in the score. It is infinite if nothing points to the event.
    pub fn rarity(&self) -> f64 {
        let (count, hits) = (self.samples.len(), self.hits());
        let rarity = |leaders| deviations(self.log_mass(leaders));
        let few = (count / 32).clamp(1, 32);
        if count == 0 || (few..=count - few).contains(&hits) {
            return if count == 0 { f64::INFINITY } else { rarity(hits) };
        }
        let (near, far) =
            if hits < few { (few, count.div_ceil(4)) } else { (count - few, count - count.div_ceil(4)) };
        let [near, far] = [near, far].map(|rank| (self.samples[rank.max(1) - 1].score, rarity(rank.max(1))));
        let extended = near.1 - near.0 * (near.1 - far.1) / (near.0 - far.0);
        match hits {
            0 if extended.is_nan() || extended < near.1 => f64::INFINITY,
            0 => extended,
            _ if hits < few => extended.min(rarity(hits) + 0.5),
            _ => extended.min(near.1).max(-10.0),
        }
    }

    pub fn hits(&self) -> usize {
        self.samples.partition_point(|sample| sample.score > 0.0)
    }

    /// Whether the leaders are no better than the median, so that nothing points the way.
    fn is_flat(&self, leaders: usize) -> bool {
        let level = self.samples[leaders - 1].score;
        !level.is_finite() || level == self.samples[self.samples.len() / 2].score
    }

    /// The logarithm of the probability of scoring as well as the first `leaders` samples.
    fn log_mass(&self, leaders: usize) -> f64 {
        let log_weights = || self.samples[..leaders].iter().map(|sample| sample.log_weight);
        let largest = log_weights().fold(f64::NEG_INFINITY, f64::max);
        largest + (log_weights().map(|x| (x - largest).exp()).sum::<f64>() / self.samples.len() as f64).ln()
    }

    /// Spreads the proposal along its ridges, and keeps what one more round shows to be of use.
    fn spread(&mut self, bench: &mut Bench, groups: &Groups) -> Result<()> {
        let Some(proposal) = &mut self.proposal else { return Ok(()) };
        proposal.spread(bench.plan.cell.nu);
        self.draw(bench, Some(groups))?;
        let hits = log_weighted(&self.samples[..self.hits()]);
        if let Some(proposal) = self.proposal.as_mut().filter(|_| !hits.is_empty()) {
            proposal.reweigh(&hits);
        }
        Ok(())
    }

    fn advance(&mut self, bench: &mut Bench, groups: &Groups, leaders: usize) -> Result<()> {
        let mut leaders = log_weighted(&self.samples[..leaders]);
        // The few heaviest are clipped, lest one of them decide the fit.
        let mut log_weights: Vec<f64> = leaders.iter().map(|&(_, log_weight)| log_weight).collect();
        let clip = *log_weights.select_nth_unstable_by(leaders.len().isqrt() / 2, |a, b| b.total_cmp(a)).1;
        leaders.iter_mut().for_each(|(_, log_weight)| *log_weight = log_weight.min(clip));
        let proposal =
            Mixture::fit(groups, &leaders, (leaders.len() / PER_COMPONENT).clamp(1, MAX_COMPONENTS));
        let fitting = 15.0 * leaders.len() as f64 * proposal.cost().min(400.0);
        self.work += fitting;
        bench.meter.charge(fitting);
        self.proposal = Some(proposal);
        self.draw(bench, Some(groups))
    }

    fn draw(&mut self, bench: &mut Bench, groups: Option<&Groups>) -> Result<()> {
        /// The nanoseconds that keeping and sorting a sample takes.
        const KEEPING: f64 = 150.0;
        let (event, proposal) = (self.event, self.proposal.as_ref());
        let record = |samples: &mut Vec<Sample>, trial: &Trial| {
            // Each is positive where the comparison is clearly as the event needs it.
            let met = event.met.clone().map(|index| trial.excess(index)).map(|x| -x.value - x.error);
            let broken = event.broken.clone().map(|index| trial.excess(index)).map(|x| x.value - x.error);
            let sums = match (groups, trial.origin) {
                (Some(groups), Origin::Variables(variables, lane)) => {
                    Some(Box::new(groups.sums(variables, lane)))
                }
                _ => None,
            };
            let log_weight =
                proposal.zip(sums.as_deref()).map_or(0.0, |(proposal, sums)| proposal.log_weight(sums));
            samples.push(Sample { score: 0.0, log_weight, excesses: met.chain(broken).collect(), sums });
        };
        let mut samples = bench.run(self.key.nth(self.trials), self.size, proposal, Vec::new, record)?;
        if self.spreads.is_empty() {
            let is_met = |(index, x): (usize, &f64)| *x > 0.0 || (index >= event.met.len() && !x.is_nan());
            self.any_met = samples.iter().any(|sample| sample.excesses.iter().enumerate().all(is_met));
            self.spreads =
                (0..event.met.len() + event.broken.len()).map(|index| spread(&samples, index)).collect();
        }
        for sample in &mut samples {
            let scores = sample.excesses.iter().zip(&self.spreads).map(|(excess, spread)| excess / spread);
            sample.score =
                scores.map(|x| if x.is_nan() { f64::NEG_INFINITY } else { x }).fold(f64::INFINITY, f64::min);
        }
        samples.sort_by(|a, b| b.score.total_cmp(&a.score));
        let count = samples.len() as f64;
        bench.meter.charge(count * KEEPING);
        self.work += count * (bench.plan.cost + proposal.map_or(0.0, Mixture::cost) + KEEPING);
        self.trials += samples.len() as u64;
        self.samples = samples;
        Ok(())
    }
}

/// The sums of each of `samples`, with the logarithm of its weight.
fn log_weighted(samples: &[Sample]) -> Vec<(&Sums, f64)> {
    samples.iter().filter_map(|each| Some((each.sums.as_deref()?, each.log_weight))).collect()
}

fn groups(bench: &Bench) -> Result<Option<Groups>> {
    let Route::Bidiagonal { .. } = bench.plan.route else { return Ok(None) };
    let sampler = bench.plan.bidiagonal().map_err(|error| Error::new(error.to_string()))?;
    Ok(Some(Groups::new(sampler.degrees())))
}

/// The distance between the first and the last decile of one excess; or if that is 0, its size.
fn spread(samples: &[Sample], index: usize) -> f64 {
    let mut values: Vec<f64> =
        samples.iter().map(|sample| sample.excesses[index]).filter(|x| x.is_finite()).collect();
    values.sort_by(f64::total_cmp);
    let Some(&low) = values.get(values.len() / 10) else { return 1.0 };
    [values[values.len() * 9 / 10] - low, low.abs()].into_iter().find(|&spread| spread > 0.0).unwrap_or(1.0)
}
