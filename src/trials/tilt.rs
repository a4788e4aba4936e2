//! Proposals for importance sampling: mixtures of laws under which the chi-square variables of the
//! bidiagonal model are rescaled.
//!
//! If `X` is `s` times a chi-square variable with `k` degrees, its density over the model's is
//! `exp((1 - 1/s) (X - k s) / 2 + k (s - 1 - ln s) / 2)`. Variables with one scale enter only by their sum.

use rand::RngExt;

use super::ridge::ridges;
use crate::kernel::Stream;
use crate::sampler::{LANES, Lanes};

/// The most groups that [`Groups::new`] makes, for up to two million variables.
pub(super) const MAX_GROUPS: usize = 92;
/// The variables at the start and at the end of the model that each have a scale of their own.
const SINGLE: [usize; 2] = [41, 4];
/// The part of a frozen mixture that is the model itself, which keeps every weight below its inverse.
const DEFENSIVE: f64 = 1.0 / 32.0;
/// The part of a fitted mixture that its components share equally.
const FLOOR: f64 = 0.3;
/// A component stays if it accounts for this part of the event.
const NEEDED: f64 = 1e-4;
/// A change of scale with less than this divergence is not worth its cost.
const SLIGHT: f64 = 0.01;
/// Steps of expectation-maximisation in a fit.
const STEPS: usize = 5;

/// The sum of each group's variables in one trial.
pub(super) type Sums = [f64; MAX_GROUPS];

/// The variables that share a scale.
#[derive(Clone)]
pub(super) struct Groups {
    of_variable: Vec<u8>,
    degrees: Vec<f64>,
}

impl Groups {
    /// A rare event is mostly the work of a few rows at one end, or else of all alike. So the middle
    /// variables go in ever longer runs, with the diagonal ones apart from the others.
    pub fn new(degrees: &[f64]) -> Self {
        let middle_end = degrees.len().saturating_sub(SINGLE[1]);
        let (mut of_variable, mut count) = (Vec::new(), 0);
        while of_variable.len() < degrees.len() {
            let start = of_variable.len();
            let is_single = start < SINGLE[0] || start >= middle_end;
            let length = if is_single { 1 } else { (2 * start / 3).min(middle_end - start) };
            of_variable.extend((0..length).map(|i| count + (i % 2) as u8));
            count += length.min(2) as u8;
        }
        let mut sums = vec![0.0; count.into()];
        of_variable.iter().zip(degrees).for_each(|(&group, degrees)| sums[usize::from(group)] += degrees);
        Self { of_variable, degrees: sums }
    }

    pub fn sums(&self, variables: &[Lanes], lane: usize) -> Sums {
        let mut sums = [0.0; MAX_GROUPS];
        self.of_variable.iter().zip(variables).for_each(|(&group, x)| sums[usize::from(group)] += x[lane]);
        sums
    }
}

/// One scale for each group, and its share of a mixture.
#[derive(Clone)]
struct Component {
    share: f64,
    scales: Vec<f64>,
    /// For each group that is rescaled: its index, its mean and its slope in the log-density.
    terms: Vec<(usize, f64, f64)>,
    divergence: f64,
}

impl Component {
    fn new(share: f64, scales: Vec<f64>, groups: &Groups) -> Self {
        let rescaled = || scales.iter().zip(&groups.degrees).enumerate().filter(|(_, (s, _))| **s != 1.0);
        let terms = rescaled().map(|(group, (s, k))| (group, k * s, (s - 1.0) / (2.0 * s))).collect();
        let divergence = rescaled().map(|(_, (&s, &k))| divergence(s, k)).sum();
        Self { share, scales, terms, divergence }
    }

    /// The logarithm of its density over the model's.
    fn log_ratio(&self, sums: &Sums) -> f64 {
        self.terms
            .iter()
            .fold(self.divergence, |sum, &(group, mean, slope)| sum + slope * (sums[group] - mean))
    }
}

/// The Kullback-Leibler divergence of a chi-square law that is rescaled by `s` from the law itself.
pub(super) fn divergence(s: f64, degrees: f64) -> f64 {
    degrees / 2.0 * (s - 1.0 - s.ln())
}

#[derive(Clone)]
pub(super) struct Mixture {
    pub groups: Groups,
    components: Vec<Component>,
}

impl Mixture {
    /// The model itself.
    pub fn plain(groups: &Groups) -> Self {
        Self {
            groups: groups.clone(),
            components: vec![Component::new(1.0, vec![1.0; groups.degrees.len()], groups)],
        }
    }

    /// The law to draw counted trials from: `parts` in equal shares, and a little of the model.
    pub fn defensive(groups: &Groups, parts: &[Self]) -> Self {
        let mut mixture = Self::plain(groups);
        mixture.components[0].share = DEFENSIVE;
        let share = (1.0 - DEFENSIVE) / parts.len() as f64;
        let components = parts.iter().flat_map(|part| &part.components);
        mixture
            .components
            .extend(components.map(|each| Component { share: each.share * share, ..each.clone() }));
        mixture
    }

    /// Fits up to `count` components to `samples`, each with the logarithm of its weight.
    pub fn fit(groups: &Groups, samples: &[(&Sums, f64)], count: usize) -> Self {
        let samples = weighted(samples);
        let mut all = Portion::NONE;
        samples.iter().for_each(|&(sums, weight)| all.add(&sums[..groups.degrees.len()], weight));
        let common = all.scales(groups, &vec![1.0; groups.degrees.len()]);
        // The components start at samples that are chosen regardless of weight, and keep a floor under their
        // shares. So a mode that matters little so far is still followed.
        let seed = |&(sums, _): &(&Sums, f64)| {
            let portion = Portion { mass: 1.0, squares: 1.0, totals: *sums };
            Component::new(1.0, portion.scales(groups, &common), groups)
        };
        let components = samples.iter().step_by(samples.len().div_ceil(count)).map(seed).collect();
        let mut mixture = Self { groups: groups.clone(), components };
        (0..STEPS).for_each(|_| mixture.refit(&samples, &common));
        mixture
    }

    /// Gives half of the mixture to new components, along the ridges through its heaviest one.
    pub fn spread(&mut self, nu: f64) {
        let Some(heaviest) = self.components.iter().max_by(|a, b| a.share.total_cmp(&b.share)) else {
            return;
        };
        // An odd number of variables makes whole rows.
        let count = (self.groups.degrees.len().min(SINGLE[0]) - 1) | 1;
        let (degrees, (scales, later)) = (&self.groups.degrees[..count], heaviest.scales.split_at(count));
        let ridges = ridges(degrees, scales, nu);
        if ridges.is_empty() {
            return;
        }
        let component = |scales: &Vec<f64>| {
            let felt =
                scales.iter().zip(degrees).map(|(&s, &k)| if divergence(s, k) > SLIGHT { s } else { 1.0 });
            Component::new(
                0.5 / ridges.len() as f64,
                felt.chain(later.iter().copied()).collect(),
                &self.groups,
            )
        };
        let added: Vec<Component> = ridges.iter().map(component).collect();
        self.components.iter_mut().for_each(|each| each.share /= 2.0);
        self.components.extend(added);
    }

    /// Fits the shares alone to `samples`, and drops the components that they hardly need.
    pub fn reweigh(&mut self, samples: &[(&Sums, f64)]) {
        let samples = weighted(samples);
        for _ in 0..2 {
            let portions = self.portions(&samples);
            let least = NEEDED * portions.iter().map(|portion| portion.mass).sum::<f64>();
            // After an overflow every component would go, and the shares would no longer sum to 1.
            if least.is_nan() {
                return;
            }
            let kept = portions
                .into_iter()
                .zip(self.components.drain(..))
                .filter(|(portion, _)| portion.mass >= least);
            let (portions, components): (Vec<_>, Vec<_>) = kept.unzip();
            self.components =
                shares(&portions).zip(components).map(|(share, each)| Component { share, ..each }).collect();
        }
    }

    /// One step of expectation-maximisation.
    fn refit(&mut self, samples: &[(&Sums, f64)], common: &[f64]) {
        let mut portions = self.portions(samples);
        portions.retain(|portion| portion.squares > 0.0);
        let component = |(share, portion): (f64, &Portion)| {
            Component::new(share, portion.scales(&self.groups, common), &self.groups)
        };
        if !portions.is_empty() {
            self.components = shares(&portions).zip(&portions).map(component).collect();
        }
    }

    /// What each component accounts for of `samples`.
    fn portions(&self, samples: &[(&Sums, f64)]) -> Vec<Portion> {
        let mut portions = vec![Portion::NONE; self.components.len()];
        let mut ratios = Vec::new();
        for &(sums, weight) in samples {
            ratios.clear();
            ratios.extend(self.components.iter().map(|each| each.log_ratio(sums)));
            let largest = ratios.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            ratios
                .iter_mut()
                .zip(&self.components)
                .for_each(|(x, each)| *x = each.share * (*x - largest).exp());
            let factor = weight / ratios.iter().sum::<f64>();
            portions
                .iter_mut()
                .zip(&ratios)
                .for_each(|(portion, ratio)| portion.add(&sums[..self.groups.degrees.len()], factor * ratio));
        }
        portions
    }

    /// Turns each lane of variables that were drawn from the model into a draw from the mixture.
    pub fn apply(&self, stream: &mut Stream, variables: &mut [Lanes]) {
        let chosen: [&[f64]; LANES] = std::array::from_fn(|_| {
            let mut left: f64 = stream.random();
            let is_chosen = |each: &&Component| {
                left -= each.share;
                left < 0.0
            };
            &self.components.iter().find(is_chosen).unwrap_or(&self.components[0]).scales[..]
        });
        for (lanes, &group) in variables.iter_mut().zip(&self.groups.of_variable) {
            lanes.iter_mut().zip(chosen).for_each(|(x, scales)| *x *= scales[usize::from(group)]);
        }
    }

    /// The logarithm of the exact likelihood ratio: the model's density over the mixture's.
    pub fn log_weight(&self, sums: &Sums) -> f64 {
        let (largest, sum) =
            self.components.iter().fold((f64::MIN, 0.0), |(largest, sum), each| match each.log_ratio(sums) {
                x if x > largest => (x, sum * (largest - x).exp() + each.share),
                x => (largest, sum + each.share * (x - largest).exp()),
            });
        -largest - sum.ln()
    }

    /// Roughly the nanoseconds that it adds to a trial.
    pub fn cost(&self) -> f64 {
        let weighing: f64 = self.components.iter().map(|each| 4.0 + 0.4 * each.terms.len() as f64).sum();
        20.0 + self.groups.of_variable.len() as f64 + weighing
    }
}

/// From the logarithms of weights to weights, the largest 1.
fn weighted<'a>(samples: &[(&'a Sums, f64)]) -> Vec<(&'a Sums, f64)> {
    let heaviest = samples.iter().map(|&(_, log_weight)| log_weight).fold(f64::NEG_INFINITY, f64::max);
    samples.iter().map(|&(sums, x)| (sums, (x - heaviest).exp())).collect()
}

fn shares(portions: &[Portion]) -> impl Iterator<Item = f64> {
    let whole: f64 = portions.iter().map(|portion| portion.mass).sum();
    portions.iter().map(move |portion| (1.0 - FLOOR) * portion.mass / whole + FLOOR / portions.len() as f64)
}

/// Weighted samples: their weight, the sum of its squares, and their weighted sums.
#[derive(Clone)]
struct Portion {
    mass: f64,
    squares: f64,
    totals: Sums,
}

impl Portion {
    const NONE: Self = Self { mass: 0.0, squares: 0.0, totals: [0.0; MAX_GROUPS] };

    fn add(&mut self, sums: &[f64], weight: f64) {
        self.mass += weight;
        self.squares += weight * weight;
        self.totals.iter_mut().zip(sums).for_each(|(total, x)| *total += weight * x);
    }

    /// The scales that give each group its mean in the samples. Each is shrunk towards that of `prior` by the
    /// part that noise would explain, since a needless tilt only spreads the weights.
    fn scales(&self, groups: &Groups, prior: &[f64]) -> Vec<f64> {
        let effective = (self.mass * self.mass / self.squares).max(8.0);
        let scale = |((&degrees, &total), &prior): ((&f64, &f64), &f64)| {
            let change = (total / self.mass / degrees).clamp(1e-150, 1e150) / prior;
            let kept = 1.0 - 1.0 / (effective * divergence(change, degrees));
            if degrees > 0.0 && kept > 0.0 { prior * change.powf(kept) } else { prior }
        };
        groups.degrees.iter().zip(&self.totals).zip(prior).map(scale).collect()
    }
}
