//! proptest strategies for the objects of perturbation theory.
//!
//! Each constructs its values and rejects none. A failing value shrinks to few dimensions and short
//! decimals, and stays in its domain on the way. `dims` is a dimension or a range of them, as in `2..=8`.
//!
//! ```
//! use proptest::prelude::*;
//! use spikecheck::testing::strategies::perturbed_model;
//!
//! proptest!(|((model, p) in perturbed_model(2..=6, 0.5))| {
//!     let err = model.estimate(&(model.covariance() + &p))?.err;
//!     prop_assert!(err <= std::f64::consts::SQRT_2);
//! });
//! ```
//!
//! # Panics
//! Every strategy panics at once if `dims` is empty or holds 0, or if a radius is negative or not finite.

use nalgebra::{DMatrix, DVector};
use proptest::collection::SizeRange;
use proptest::strategy::Strategy;
use proptest::test_runner::TestRng;
use rand::RngExt;

use super::Precision;
use super::digits::{rounded, shifted};
use super::hard_inputs::hard_symmetric;
use super::random::{self, Sizes};
use super::raw_case::RawCase;
use super::shrinker::raw_cases;
use crate::kernel::spectral_norm;
use crate::model::{Noise, Signal, SpikedModel};

/// How near a perturbation comes to the edge of its ball. The rest is room for rounding.
const EDGE: f64 = 1.0 - 1e-9;

/// Unit vectors: dense, sparse, of equal magnitudes, and graded. They shrink to the first axis.
#[track_caller]
pub fn unit_vector(dims: impl Into<SizeRange>) -> impl Strategy<Value = DVector<f64>> {
    let dims = Sizes::new(dims);
    raw_cases(dims.least, move |rng| RawCase::of_rows(random::matrix(1, dims.draw(rng), rng)))
        .prop_map(|raw| direction(&raw))
}

/// Models with `nu` from `1e-6` to `1e6` and every law. They shrink to a Gaussian spike of 1 on the first axis.
#[track_caller]
pub fn spiked_model(dims: impl Into<SizeRange>) -> impl Strategy<Value = SpikedModel> {
    let dims = Sizes::new(dims);
    raw_cases(dims.least, move |rng| raw_model(dims.draw(rng), rng)).prop_map(|raw| model(&raw))
}

/// Symmetric matrices of spectral norm below `radius`. They shrink to 0.
///
/// A third are tiny, down to `1e-9 * radius`, and a third are near the edge, to within `1e-9 * radius`.
#[track_caller]
pub fn perturbation(dims: impl Into<SizeRange>, radius: f64) -> impl Strategy<Value = DMatrix<f64>> {
    let dims = Sizes::new(dims);
    check_radius(radius);
    raw_cases(dims.least, move |rng| RawCase::of_square(in_unit_ball(dims.draw(rng), rng)))
        .prop_map(move |raw| clamped_to_ball(raw.square) * radius)
}

/// A [`spiked_model`] and a [`perturbation`] `P` of its covariance, with `|P| < radius * nu`.
///
/// `P` is drawn in the model's eigenbasis, so that some all but close the gap while they barely turn `theta`.
/// The two shrink together, which they would not under `prop_flat_map`.
#[track_caller]
pub fn perturbed_model(
    dims: impl Into<SizeRange>,
    radius: f64,
) -> impl Strategy<Value = (SpikedModel, DMatrix<f64>)> {
    let dims = Sizes::new(dims);
    check_radius(radius);
    let draw = move |rng: &mut TestRng| {
        let d = dims.draw(rng);
        RawCase { square: in_unit_ball(d, rng), ..raw_model(d, rng) }
    };
    raw_cases(dims.least, draw).prop_map(move |raw| {
        let model = model(&raw);
        let u = model.basis();
        let p = random::mirrored(&u * clamped_to_ball(raw.square) * u.transpose()) * (radius * model.nu());
        (model, p)
    })
}

/// Symmetric matrices with the spectra and patterns on which eigensolvers fail. They shrink to 0.
///
/// There are ties and tiny gaps, graded and negative spectra, diagonal and nearly diagonal matrices, zero
/// rows, Krylov spaces that end early, and scales of `1e±200`, at which squares overflow or underflow.
#[track_caller]
pub fn hard_matrix(dims: impl Into<SizeRange>) -> impl Strategy<Value = DMatrix<f64>> {
    let dims = Sizes::new(dims);
    raw_cases(dims.least, move |rng| RawCase::of_square(hard_symmetric(dims.draw(rng), f64::DECADES, rng)))
        .prop_map(|raw| raw.square)
}

#[track_caller]
fn check_radius(radius: f64) {
    assert!(radius >= 0.0 && radius.is_finite(), "a radius must be finite and not negative, not {radius}");
}

/// The direction of the raw case's row, or the first axis if that is 0.
fn direction(raw: &RawCase) -> DVector<f64> {
    let row = raw.rows.row(0).transpose();
    row.try_normalize(0.0).unwrap_or_else(|| DVector::from_fn(row.len(), |i, _| f64::from(i == 0)))
}

/// The scalars are `nu` and the places of the two laws in their lists.
fn raw_model(d: usize, rng: &mut TestRng) -> RawCase {
    let [noise, signal] = [Noise::ALL.len(), Signal::ALL.len()].map(|laws| rng.random_range(0..laws) as f64);
    let scalars = vec![random::magnitude(-6..=5, rng), noise, signal];
    RawCase { scalars, ..RawCase::of_rows(random::matrix(1, d, rng)) }
}

fn model(raw: &RawCase) -> SpikedModel {
    let nu = if raw.scalars[0] > 0.0 { raw.scalars[0].clamp(1e-6, 1e6) } else { 1.0 };
    SpikedModel::new(nu, direction(raw))
        .expect("nu is positive, and theta is a unit vector")
        .with_noise(Noise::ALL[raw.scalars[1] as usize])
        .with_signal(Signal::ALL[raw.scalars[2] as usize])
}

/// A symmetric matrix whose norm is tiny, anywhere below 1, or nearly 1.
fn in_unit_ball(d: usize, rng: &mut TestRng) -> DMatrix<f64> {
    let mut shape = random::symmetric(d, rng);
    if rng.random_ratio(1, 4) {
        // Lower the first diagonal entry, raise the others, and couple them weakly.
        let places = rng.random_range(-9..=0);
        shape.apply(|x| *x = shifted(*x, places));
        shape.fill_diagonal(1.0);
        shape[(0, 0)] = -1.0;
    }
    let small = random::magnitude(-9..=-1, rng);
    let wanted = [small, random::entry(rng).abs(), 1.0 - small][rng.random_range(0..3)];
    let scale = wanted / norm(&shape).max(f64::MIN_POSITIVE);
    shape.map(|x| rounded(x * scale, 12))
}

/// `matrix`, scaled down if it is not well inside the unit ball.
fn clamped_to_ball(matrix: DMatrix<f64>) -> DMatrix<f64> {
    let excess = norm(&matrix) / EDGE;
    matrix / excess.max(1.0)
}

fn norm(matrix: &DMatrix<f64>) -> f64 {
    spectral_norm(matrix).expect("the matrix is square and finite")
}
