//! Properties of the core, over dimensions, laws, and twelve decades of `nu`.
//!
//! Tolerances count in [`unit`]s of the largest quantity that entered a computation. Divided by the
//! eigengap, they bound what rounding does to an eigenvector.

mod covariance;
mod davis_kahan;
mod errors;
mod estimator;
mod formulas;
mod perturbation;

use nalgebra::DMatrix;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spikecheck::kernel::{Stream, spectral_norm};
use spikecheck::model::{Draws, SpikedModel};
use spikecheck::testing::strategies::spiked_model;

/// proptest's defaults with a fixed seed, unless `PROPTEST_RNG_SEED` gives another.
fn config() -> ProptestConfig {
    let config = ProptestConfig::default();
    let rng_seed = if config.rng_seed == RngSeed::Random { RngSeed::Fixed(0) } else { config.rng_seed };
    ProptestConfig { rng_seed, max_global_rejects: 0, ..config }
}

/// The relative error of a few products and sums of length `d`, or of a backward-stable eigensolver.
fn unit(d: usize) -> f64 {
    8.0 * d as f64 * f64::EPSILON
}

/// The spectral norm of a symmetric matrix, which is 0 if it is empty.
fn norm(matrix: &DMatrix<f64>) -> f64 {
    if matrix.is_empty() { 0.0 } else { spectral_norm(matrix).unwrap() }
}

/// A model with the draws of up to 60 samples, often fewer than its dimensions.
fn sampled_model() -> impl Strategy<Value = (SpikedModel, Draws)> {
    (spiked_model(2..=24), prop_oneof![1..8usize, 8..=60usize], any::<u16>()).prop_map(|(model, n, seed)| {
        let draws = model.draw(n, &mut Stream::new(seed.into(), 0)).unwrap();
        (model, draws)
    })
}
