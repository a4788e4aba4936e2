//! The core against probability theory.
//!
//! Seeds are fixed, so a run repeats. Each test also states its false-alarm rate: the chance, over seeds, that
//! it fails although what it asserts is true. A test of `k` comparisons makes each at the level `ALPHA / k`.

mod convergence;
mod laws;
mod limits;
#[cfg(feature = "claims")]
mod means;
mod rate;

use nalgebra::DMatrix;
use spikecheck::kernel::Stream;
use spikecheck::model::{Direction, Noise, Signal, SpikedModel, sample_covariance};
use statrs::distribution::{Binomial, DiscreteCDF};

use crate::scaled;

/// The false-alarm rate of each test.
const ALPHA: f64 = 1e-9;

/// The twelve pairs of laws.
fn laws() -> impl Iterator<Item = (Noise, Signal)> {
    Noise::ALL.into_iter().flat_map(|noise| Signal::ALL.map(|signal| (noise, signal)))
}

/// A model with a uniformly random direction.
fn model(d: usize, nu: f64, (noise, signal): (Noise, Signal), stream: &mut Stream) -> SpikedModel {
    SpikedModel::new(nu, Direction::Random.draw(d, stream)).unwrap().with_noise(noise).with_signal(signal)
}

fn sigma_hat(model: &SpikedModel, n: usize, stream: &mut Stream) -> DMatrix<f64> {
    sample_covariance(&model.samples(&model.draw(n, stream).unwrap()).unwrap()).unwrap()
}

/// Whether the exact binomial test rejects, at `level`, that each event has a chance of at most `allowed`.
fn too_often(events: impl IntoIterator<Item = bool>, allowed: f64, level: f64) -> bool {
    let (trials, count) =
        events.into_iter().fold((0, 0), |(all, hits), hit| (all + 1, hits + u64::from(hit)));
    assert!(allowed.powf(trials as f64) < level, "{trials} trials could never reject");
    // statrs is unreliable near the mean of many trials, where there is nothing to reject.
    let (mean, binomial) = (allowed * trials as f64, Binomial::new(allowed, trials).unwrap());
    count as f64 > mean + 3.0 * (mean * (1.0 - allowed)).sqrt() && binomial.sf(count - 1) <= level
}

/// Whether `values` could come from the continuous `cdf`, by the Dvoretzky-Kiefer-Wolfowitz inequality.
fn fits(mut values: Vec<f64>, cdf: impl Fn(f64) -> f64, level: f64) -> bool {
    values.sort_by(f64::total_cmp);
    let n = values.len() as f64;
    let allowed = ((2.0 / level).ln() / (2.0 * n)).sqrt();
    values.iter().enumerate().all(|(i, &x)| (cdf(x) - (i as f64 + 0.5) / n).abs() + 0.5 / n <= allowed)
}

/// How far from 1 the mean of `n` squares can be, but for a chance of `level`.
///
/// It is for variables of variance 1 that are subgaussian with parameter 1. Their squares have the upper tail
/// of a chi-square (Laurent and Massart), and a fourth moment of at most 3, which bounds the lower tail.
fn square_deviation(n: usize, level: f64) -> f64 {
    let x = (2.0 / level).ln() / n as f64;
    (6.0 * x).sqrt().max(2.0 * x.sqrt() + 2.0 * x)
}

/// The vectors `e_i + e_j` for `i <= j`, normalised, as columns. A quadratic form on them fixes a matrix.
fn probes(d: usize) -> DMatrix<f64> {
    let probe = |i, j| nalgebra::DVector::from_fn(d, |k, _| f64::from(k == i || k == j)).normalize();
    DMatrix::from_columns(&(0..d).flat_map(|j| (0..=j).map(move |i| probe(i, j))).collect::<Vec<_>>())
}
