//! The public strategies stay in their domains, reach their corners, and shrink to what a person would write.

use std::cell::Cell;
use std::fmt::Debug;

use approx::assert_relative_eq;
use nalgebra::{DMatrix, dmatrix, dvector};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};
use spikecheck::kernel::{SymmetricEigen, spectral_norm};
use spikecheck::model::{Noise, Signal, SpikedModel};
use spikecheck::testing::strategies::*;

/// A runner with proptest's default budget for shrinking, that allows no rejection.
fn runner(seed: u64) -> TestRunner {
    TestRunner::new(Config {
        cases: 2000,
        max_shrink_iters: 1024,
        max_local_rejects: 0,
        max_global_rejects: 0,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(seed),
        ..Config::default()
    })
}

fn values<T: Debug>(strategy: impl Strategy<Value = T>) -> Vec<T> {
    let mut runner = runner(0);
    (0..2000).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

/// What a value that `fails` shrinks to, from each of several seeds.
fn shrunk<T: Debug>(strategy: impl Strategy<Value = T>, fails: impl Fn(&T) -> bool) -> Vec<T> {
    let test = |value| if fails(&value) { Err(TestCaseError::fail("as planted")) } else { Ok(()) };
    let simplest = |seed| match runner(seed).run(&strategy, test) {
        Err(TestError::Fail(reason, value)) if reason.message() == "as planted" => value,
        other => panic!("seed {seed}: {other:?}"),
    };
    (0..8).map(simplest).collect()
}

/// Checks drawn values, and those on the way down as an arbitrary test accepts and rejects them.
fn always<T: Debug>(strategy: impl Strategy<Value = T>, is_valid: impl Fn(&T) -> bool) {
    values(&strategy).iter().for_each(|value| assert!(is_valid(value), "{value:?}"));
    let calls = Cell::new(0);
    shrunk(strategy, |value| {
        assert!(is_valid(value), "{value:?}");
        calls.replace(calls.get() + 1) % 7 == 0
    });
}

fn norm(matrix: &DMatrix<f64>) -> f64 {
    spectral_norm(matrix).unwrap()
}

fn is_symmetric(matrix: &DMatrix<f64>) -> bool {
    *matrix == matrix.transpose()
}

#[test]
fn values_stay_in_their_domains_while_they_shrink() {
    always(unit_vector(3..9), |u| (3..9).contains(&u.len()) && (u.norm() - 1.0).abs() < 1e-15);
    always(spiked_model(5), |model| model.dim() == 5 && (1e-6..=1e6).contains(&model.nu()));
    always(perturbation(2..=9, 3.0), |p| (2..=9).contains(&p.nrows()) && is_symmetric(p) && norm(p) < 3.0);
    always(perturbed_model(1..=9, 0.5), |(model, p)| {
        p.nrows() == model.dim() && is_symmetric(p) && norm(p) < model.nu() / 2.0
    });
    always(hard_matrix(1..=9), |a| is_symmetric(a) && norm(a).is_finite());
}

/// Each corner must come up in 1 case of 100, so that a default run of 256 is likely to meet it.
#[track_caller]
fn reaches<T>(values: &[T], is_corner: impl Fn(&T) -> bool) {
    let count = values.iter().filter(|value| is_corner(value)).count();
    assert!(100 * count >= values.len(), "only {count} of {}", values.len());
}

#[test]
fn models_reach_every_law_and_extreme_strengths() {
    let models = values(spiked_model(2..=12));
    for (noise, signal) in Noise::ALL.into_iter().flat_map(|noise| Signal::ALL.map(|signal| (noise, signal)))
    {
        reaches(&models, |model| *model == model.clone().with_noise(noise).with_signal(signal));
    }
    (2..=12).for_each(|d| reaches(&models, |model| model.dim() == d));
    reaches(&models, |model| model.nu() < 1e-5);
    reaches(&models, |model| model.nu() > 1e5);
    reaches(&models, |model| model.theta()[0] == 0.0);
    reaches(&models, |model| model.theta()[0] == -1.0);
}

#[test]
fn perturbations_reach_the_centre_and_the_edge_of_their_ball() {
    let norms: Vec<f64> = values(perturbation(2..=8, 2.0)).iter().map(|p| norm(p) / 2.0).collect();
    reaches(&norms, |&norm| 0.0 < norm && norm < 1e-7);
    reaches(&norms, |&norm| 0.4 < norm && norm < 0.6);
    reaches(&norms, |&norm| norm > 1.0 - 1e-7);
    reaches(&values(perturbed_model(2..=8, 0.5)), |(model, p)| {
        model.estimate(&(model.covariance() + p)).is_ok_and(|estimate| estimate.gap < 1e-3 * model.nu())
    });
}

#[test]
fn hard_matrices_are_of_every_kind() {
    let matrices = values(hard_matrix(3..=12));
    let is_diagonal = |a: &DMatrix<f64>| *a == DMatrix::from_diagonal(&a.diagonal());
    reaches(&matrices, is_diagonal);
    reaches(&matrices, |a| a.amax().powi(2).is_infinite());
    reaches(&matrices, |a| a.amax() > 0.0 && a.amax().powi(2) == 0.0);
    reaches(&matrices, |a| !is_diagonal(a) && a.column(0).amax() == 0.0);
    reaches(&matrices, |a| !is_diagonal(a) && a.column_sum().amax() == 0.0);
    reaches(&matrices, |a| !is_diagonal(a) && (a - DMatrix::identity(a.nrows(), a.nrows())).amax() < 1e-6);

    let spectrum = |a: &DMatrix<f64>| {
        let mut eigen = SymmetricEigen::default();
        eigen.decompose_values(a.as_slice(), a.nrows()).unwrap();
        eigen.values().iter().map(|value| value / norm(a)).collect::<Vec<_>>()
    };
    let spectra: Vec<_> = matrices.iter().filter(|a| !is_diagonal(a)).map(spectrum).collect();
    reaches(&spectra, |values| values[0] < 0.0);
    reaches(&spectra, |values| values[0] > 0.5 && values[0] - values[1] < 1e-14);
    reaches(&spectra, |values| (1e-12..1e-6).contains(&(values[0] - values[1])));
}

#[test]
fn a_test_that_always_fails_gets_the_simplest_value() {
    let simplest = SpikedModel::new(1.0, dvector![1.0, 0.0]).unwrap();
    assert_eq!(shrunk(unit_vector(2..=30), |_| true), vec![dvector![1.0, 0.0]; 8]);
    assert_eq!(shrunk(spiked_model(2..=30), |_| true), vec![simplest.clone(); 8]);
    assert_eq!(shrunk(perturbed_model(2..=30, 0.5), |_| true), vec![(simplest, DMatrix::zeros(2, 2)); 8]);
    assert_eq!(shrunk(hard_matrix(1..=30), |_| true), vec![dmatrix![0.0]; 8]);
}

#[test]
fn shrinking_keeps_only_what_the_failure_needs() {
    for u in shrunk(unit_vector(1..=20), |u| u.amax() < 0.6) {
        assert_relative_eq!(u, dvector![1.0, 1.0, 1.0].normalize());
    }
    for model in shrunk(spiked_model(2..=20), |model| model.nu() >= 700.0) {
        assert_eq!(model, SpikedModel::new(model.nu(), dvector![1.0, 0.0]).unwrap());
        assert!([700.0, 800.0, 900.0, 1e3].contains(&model.nu()), "{model:?}");
    }
    for p in
        shrunk(perturbation(1..=20, 1.0), |p| p.upper_triangle() != DMatrix::from_diagonal(&p.diagonal()))
    {
        assert_relative_eq!(p, dmatrix![0.0, 1.0; 1.0, 0.0], epsilon = 2e-9);
    }
    for a in shrunk(hard_matrix(1..=33), |a| a.trace() < 0.0) {
        assert_eq!(a, dmatrix![-1.0]);
    }
    for a in shrunk(hard_matrix(1..=33), |a| a.norm_squared().is_infinite()) {
        assert!(a.len() == 1 && (1e154..=1e155).contains(&a[0]), "{a}");
    }
}

#[test]
fn every_part_of_a_tuple_shrinks() {
    let parts = (hard_matrix(1..=8), unit_vector(1..=8), 0..1000);
    for (a, u, k) in shrunk(parts, |(a, u, k)| a.min() < 0.0 && u.min() < 0.0 && *k >= 17) {
        assert_eq!((a, u, k), (dmatrix![-1.0], dvector![-1.0], 17));
    }
}

#[test]
#[should_panic = "dimensions must be 1 or more"]
fn a_dimension_of_zero_is_refused() {
    let _ = unit_vector(0..3);
}

#[test]
#[should_panic = "a radius must be finite"]
fn a_radius_that_is_no_number_is_refused() {
    let _ = perturbation(2, f64::NAN);
}
