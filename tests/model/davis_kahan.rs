//! `err <= C |p_tilde| / (nu - 2 |P|)` whenever `|P| < nu / 2`, and the faults that this property must expose.

use approx::{assert_relative_eq, relative_eq};
use nalgebra::{DMatrix, dmatrix, dvector};
use proptest::prelude::*;
use proptest::test_runner::{TestCaseResult, TestError, TestRunner};
use spikecheck::kernel::top_eigenpair;
use spikecheck::model::SpikedModel;
use spikecheck::testing::strategies::{perturbed_model, spiked_model};

use super::{config, norm, unit};

type Case = (SpikedModel, DMatrix<f64>);
/// A way to find `err` from `Sigma_hat`.
type Estimator = fn(&SpikedModel, &DMatrix<f64>) -> f64;

fn cases() -> impl Strategy<Value = Case> {
    perturbed_model(2..=16, 0.5)
}

/// Near the boundary the gap can be below the rounding of `Sigma_hat`. No vector is further than `sqrt 2`.
fn aligned(model: &SpikedModel, sigma_hat: &DMatrix<f64>) -> f64 {
    match model.estimate(sigma_hat) {
        Err(spikecheck::model::Error::Tie(_)) => 2f64.sqrt(),
        estimate => estimate.unwrap().err,
    }
}

fn unaligned(model: &SpikedModel, sigma_hat: &DMatrix<f64>) -> f64 {
    (top_eigenpair(sigma_hat).unwrap().vector - model.theta()).norm()
}

/// What rounding `Sigma_hat` can add to `err`: the same bound, for a further perturbation of that size.
fn rounding((model, p): &Case) -> f64 {
    4.0 * unit(model.dim()) * (1.0 + model.nu()) / (model.nu() - 2.0 * norm(p))
}

fn check_bound(case: &Case, constant: f64, estimator: Estimator) -> TestCaseResult {
    let (model, p) = case;
    let bound = model.davis_kahan(p, constant)?.expect("the case is built to meet the hypothesis");
    let err = estimator(model, &(model.covariance() + p));
    prop_assert!(err <= bound + rounding(case), "{err} is above {bound}");
    Ok(())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn it_holds_with_the_textbook_constant(case in cases()) {
        check_bound(&case, 2.0, aligned)?;
    }

    #[test]
    fn it_holds_with_the_sharp_constant(case in cases()) {
        check_bound(&case, 1.0, aligned)?;
    }

    /// `P` all but closes the gap, and its coupling is a part of the room that is left.
    #[test]
    fn it_holds_at_the_boundary(model in spiked_model(2..=16), closeness in 1..=9, part in 0..=450) {
        let (room, u) = (model.nu() * 0.1f64.powi(closeness), model.basis().columns(0, 2).into_owned());
        let (shift, coupling) = ((model.nu() - room) / 2.0, room * f64::from(part) / 1000.0);
        let p = &u * dmatrix![-shift, coupling; coupling, shift] * u.transpose();
        check_bound(&(model, (&p + p.transpose()) / 2.0), 1.0, aligned)?;
    }

    #[test]
    fn the_tangent_is_bounded_by_the_blocks(case in cases()) {
        let (model, p) = &case;
        let blocks = model.blocks(p)?;
        let gap = model.nu() + blocks.p11 - top_eigenpair(&blocks.p22)?.value;
        let angle = 2.0 * (aligned(model, &(model.covariance() + p)) / 2.0).asin();
        prop_assert!(angle <= (blocks.p_tilde.norm() / gap).atan() + 2.0 * rounding(&case));
    }

    #[test]
    fn well_inside_the_ball_err_is_linear_in_p(case in perturbed_model(2..=16, 0.25)) {
        let (model, p) = &case;
        prop_assert!(aligned(model, &(model.covariance() + p)) <= 2.0 * norm(p) / model.nu() + rounding(&case));
    }

    #[test]
    fn the_bound_is_its_formula_and_exists_only_in_the_ball((model, p) in perturbed_model(2..=16, 1.0)) {
        let room = model.nu() - 2.0 * norm(&p);
        let formula = 3.0 * model.blocks(&p)?.p_tilde.norm() / room;
        match model.davis_kahan(&p, 3.0)? {
            Some(bound) => prop_assert!(room > 0.0 && relative_eq!(bound, formula, max_relative = unit(model.dim()))),
            None => prop_assert!(room <= 0.0),
        }
    }
}

#[test]
fn the_constant_one_is_attained_as_p_vanishes() {
    let model = SpikedModel::new(1.0, dvector![1.0, 0.0]).unwrap();
    for size in [1e-2, 1e-4, 1e-6] {
        let p = dmatrix![0.0, size; size, 0.0];
        let ratio =
            aligned(&model, &(model.covariance() + &p)) / model.davis_kahan(&p, 1.0).unwrap().unwrap();
        assert_relative_eq!(1.0 - ratio, 2.0 * size, max_relative = 0.01);
    }
}

/// The shrunk cases that expose a fault: from fresh seeds, and from this file's stored regressions.
///
/// Were no stored seed to expose it, proptest would find and store one. The properties above replay them all.
fn exposed(constant: f64, estimator: Estimator) -> [Case; 2] {
    let stored = ProptestConfig { source_file: Some(file!()), cases: 1000, ..config() };
    let fresh = ProptestConfig { failure_persistence: None, ..stored.clone() };
    [stored, fresh].map(|config| {
        match TestRunner::new(config).run(&cases(), |case| check_bound(&case, constant, estimator)) {
            Err(TestError::Fail(reason, case)) if reason.message().contains("is above") => case,
            other => panic!("the planted fault was missed: {other:?}"),
        }
    })
}

#[test]
fn a_constant_below_one_is_caught_and_shrunk() {
    for (model, p) in [0.9, 0.9999].into_iter().flat_map(|constant| exposed(constant, aligned)) {
        assert_eq!(model, SpikedModel::new(1.0, dvector![1.0, 0.0]).unwrap());
        let is_short = |x: &f64| format!("{:e}", 2.0 * x.abs()).find('e') == Some(1);
        assert!(p.iter().all(is_short) && p[(0, 1)] != 0.0, "{p}");
    }
}

#[test]
fn a_missing_sign_alignment_is_caught_and_shrunk() {
    for (model, p) in exposed(2.0, unaligned) {
        assert_eq!((model.dim(), p.amax()), (2, 0.0));
        assert_relative_eq!(unaligned(&model, &model.covariance()), 2.0, epsilon = unit(2));
    }
}
