//! What `theta_hat` maximises, and what leaves it unchanged.

use approx::abs_diff_eq;
use nalgebra::{DMatrix, DVector};
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;
use rand::RngExt;
use rand::seq::SliceRandom;
use spikecheck::kernel::Stream;
use spikecheck::model::{Direction, Error, Estimate, SpikedModel, sample_covariance};
use spikecheck::testing::strategies::{perturbed_model, spiked_model};

use super::{config, norm, sampled_model, unit};

/// A model, its samples, and a stream for choosing a transformation of them.
fn data() -> impl Strategy<Value = (SpikedModel, DMatrix<f64>, u64)> {
    (sampled_model(), 0..1000u64).prop_map(|((model, draws), seed)| {
        let samples = model.samples(&draws).unwrap();
        (model, samples, seed)
    })
}

/// The estimate, or `None` at a tie, which a few samples of signs can make.
fn pca(model: &SpikedModel, samples: &DMatrix<f64>) -> Option<Estimate> {
    match model.estimate(&sample_covariance(samples).unwrap()) {
        Err(Error::Tie(_)) => None,
        estimate => Some(estimate.unwrap()),
    }
}

/// `after` must be `before` with its vector turned by `q` and its eigenvalues times `factor`.
fn check_same(
    [before, after]: [Option<Estimate>; 2],
    samples: &DMatrix<f64>,
    q: &DMatrix<f64>,
    factor: f64,
) -> TestCaseResult {
    let unit = 2.0 * unit(samples.nrows() + samples.ncols());
    let (before, after) = match (before, after) {
        (Some(before), Some(after)) => (before, after),
        (one, other) => {
            prop_assert!(one.or(other).is_none_or(|it| it.gap <= 4.0 * unit * it.eigenvalue), "a false tie");
            return Ok(());
        }
    };
    let rounding = unit * before.eigenvalue;
    prop_assert!(abs_diff_eq!(after.eigenvalue / factor, before.eigenvalue, epsilon = rounding));
    prop_assert!(abs_diff_eq!(after.err, before.err, epsilon = rounding / before.gap));
    // Orthogonal to theta, either sign is aligned.
    let turned = q * before.theta_hat;
    let sign = if before.err > 1.41 { turned.dot(&after.theta_hat).signum() } else { 1.0 };
    prop_assert!(abs_diff_eq!(after.theta_hat, turned * sign, epsilon = rounding / before.gap));
    Ok(())
}

fn check_unchanged(
    model: &SpikedModel,
    samples: &DMatrix<f64>,
    changed: &DMatrix<f64>,
    factor: f64,
) -> TestCaseResult {
    let identity = DMatrix::identity(model.dim(), model.dim());
    check_same([pca(model, samples), pca(model, changed)], samples, &identity, factor)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_estimate_is_an_aligned_unit_eigenvector((model, p) in perturbed_model(2..=24, 0.49)) {
        let (sigma_hat, unit) = (model.covariance() + p, unit(model.dim()));
        let Estimate { theta_hat, eigenvalue, err, .. } = model.estimate(&sigma_hat)?;
        let overlap = theta_hat.dot(model.theta());
        prop_assert!(overlap >= 0.0);
        prop_assert!(abs_diff_eq!(theta_hat.norm(), 1.0, epsilon = unit));
        prop_assert!(abs_diff_eq!(&sigma_hat * &theta_hat, &theta_hat * eigenvalue, epsilon = unit * norm(&sigma_hat)));
        prop_assert!(abs_diff_eq!(err * err, 2.0 - 2.0 * overlap, epsilon = 2.0 * unit));
    }

    #[test]
    fn weyl_bounds_the_eigenvalue_and_the_gap((model, p) in perturbed_model(2..=24, 0.49)) {
        let Estimate { eigenvalue, gap, .. } = model.estimate(&(model.covariance() + &p))?;
        let shift = norm(&p) + 2.0 * unit(model.dim()) * (1.0 + model.nu());
        prop_assert!(abs_diff_eq!(eigenvalue, 1.0 + model.nu(), epsilon = shift));
        prop_assert!(abs_diff_eq!(gap, model.nu(), epsilon = 2.0 * shift));
    }

    #[test]
    fn no_direction_has_more_variance((model, samples, seed) in data(), decade in -8..=1) {
        let variance = |u: &DVector<f64>| (&samples * u.normalize()).norm_squared() / samples.nrows() as f64;
        if let Some(Estimate { theta_hat, eigenvalue, .. }) = pca(&model, &samples) {
            let rounding = unit(samples.nrows() + model.dim()) * eigenvalue;
            prop_assert!(abs_diff_eq!(variance(&theta_hat), eigenvalue, epsilon = rounding));
            let step = Direction::Random.draw(model.dim(), &mut Stream::new(seed, 1)) * 0.5 * 10f64.powi(decade);
            for rival in [&theta_hat + &step, &theta_hat - &step, model.theta().clone()] {
                prop_assert!(variance(&rival) <= eigenvalue + rounding);
            }
        }
    }

    #[test]
    fn rotating_the_samples_rotates_the_estimate((model, samples, seed) in data()) {
        let mut stream = Stream::new(seed, 1);
        let q = DMatrix::from_fn(model.dim(), model.dim(), |_, _| stream.random_range(-1.0..1.0)).qr().q();
        let turned = SpikedModel::new(model.nu(), &q * model.theta())?;
        check_same([pca(&model, &samples), pca(&turned, &(&samples * q.transpose()))], &samples, &q, 1.0)?;
    }

    #[test]
    fn scaling_the_samples_changes_only_the_eigenvalue((model, samples, _) in data(), decade in -100..=100) {
        let scale = 3.0 * 10f64.powi(decade);
        check_unchanged(&model, &samples, &(&samples * scale), scale * scale)?;
    }

    #[test]
    fn the_order_of_the_samples_does_not_matter((model, samples, seed) in data()) {
        let mut order: Vec<usize> = (0..samples.nrows()).collect();
        order.shuffle(&mut Stream::new(seed, 1));
        check_unchanged(&model, &samples, &samples.select_rows(&order), 1.0)?;
    }

    #[test]
    fn the_signs_of_the_samples_do_not_matter((model, samples, _) in data(), signs: u64) {
        let flipped = samples.map_with_location(|i, _, x| if signs >> i & 1 == 1 { -x } else { x });
        prop_assert_eq!(pca(&model, &flipped), pca(&model, &samples));
    }

    #[test]
    fn repeating_every_sample_does_not_matter((model, samples, _) in data()) {
        let twice = DMatrix::from_fn(2 * samples.nrows(), model.dim(), |i, j| samples[(i / 2, j)]);
        check_unchanged(&model, &samples, &twice, 1.0)?;
    }

    #[test]
    fn the_estimate_follows_the_sign_of_theta((model, p) in perturbed_model(2..=24, 0.49)) {
        let (sigma_hat, opposite) = (model.covariance() + p, SpikedModel::new(model.nu(), -model.theta())?);
        prop_assert_eq!(opposite.estimate(&sigma_hat)?.theta_hat, -model.estimate(&sigma_hat)?.theta_hat);
    }

    #[test]
    fn one_sample_is_its_own_component(model in spiked_model(2..=40), seed in 0..1000u64) {
        let sample = model.samples(&model.draw(1, &mut Stream::new(seed, 0))?)?;
        let sigma_hat = sample_covariance(&sample)?;
        if sample.amax() > 0.0 {
            let Estimate { theta_hat, eigenvalue, .. } = model.estimate(&sigma_hat)?;
            let projector = &theta_hat * theta_hat.transpose();
            prop_assert!(abs_diff_eq!(projector, sigma_hat / eigenvalue, epsilon = unit(model.dim())));
        }
    }

    #[test]
    fn a_tie_at_the_top_is_reported(model in spiked_model(2..=40)) {
        let second = model.basis().column(1).into_owned();
        let tied = model.covariance() + &second * second.transpose() * model.nu();
        let top = 1.0 + model.nu();
        let is_top = |value: f64| abs_diff_eq!(value, top, epsilon = unit(model.dim()) * top);
        let found = model.estimate(&tied);
        prop_assert!(matches!(found, Err(Error::Tie(value)) if is_top(value)), "{found:?}");
    }
}
