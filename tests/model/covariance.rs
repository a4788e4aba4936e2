//! `Sigma = I + nu theta theta'`, and the sample covariance.

use approx::abs_diff_eq;
use nalgebra::{DMatrix, DVector};
use proptest::prelude::*;
use spikecheck::kernel::SymmetricEigen;
use spikecheck::model::{SpikedModel, sample_covariance};
use spikecheck::testing::strategies::{spiked_model, unit_vector};

use super::{config, sampled_model, unit};

fn spectrum(matrix: &DMatrix<f64>) -> Vec<f64> {
    let mut eigen = SymmetricEigen::default();
    eigen.decompose_values(matrix.as_slice(), matrix.nrows()).unwrap();
    eigen.values().to_vec()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn theta_is_normalised_at_any_scale(theta in unit_vector(1..=40), decade in -290..=300) {
        let model = SpikedModel::new(1.0, &theta * 10f64.powi(decade))?;
        prop_assert!(abs_diff_eq!(*model.theta(), theta, epsilon = unit(theta.len())));
    }

    #[test]
    fn sigma_is_the_identity_plus_the_spike(model in spiked_model(1..=40)) {
        let (d, theta) = (model.dim(), model.theta());
        let expected = DMatrix::from_fn(d, d, |i, j| f64::from(i == j) + model.nu() * theta[i] * theta[j]);
        let sigma = model.covariance();
        prop_assert_eq!(&sigma, &sigma.transpose());
        prop_assert!(abs_diff_eq!(sigma, expected, epsilon = unit(1) * (1.0 + model.nu())));
    }

    #[test]
    fn the_spectrum_is_one_spike_above_ones(model in spiked_model(1..=40)) {
        let (d, top) = (model.dim(), 1.0 + model.nu());
        let expected = DVector::from_fn(d, |i, _| if i == 0 { top } else { 1.0 });
        let found = DVector::from_vec(spectrum(&model.covariance()));
        prop_assert!(abs_diff_eq!(found, expected, epsilon = unit(d) * top), "{found}");
    }

    #[test]
    fn the_top_eigenvector_is_theta_and_the_gap_is_nu(model in spiked_model(2..=40)) {
        let (nu, rounding) = (model.nu(), unit(model.dim()) * (1.0 + model.nu()));
        let estimate = model.estimate(&model.covariance())?;
        prop_assert!(abs_diff_eq!(estimate.eigenvalue, 1.0 + nu, epsilon = rounding));
        prop_assert!(abs_diff_eq!(estimate.gap, nu, epsilon = 2.0 * rounding), "{estimate:?}");
        prop_assert!(estimate.err <= rounding / nu, "{estimate:?}");
    }

    #[test]
    fn the_variance_along_u_grows_with_its_overlap(model in spiked_model(6), u in unit_vector(6)) {
        let variance = u.dot(&(model.covariance() * &u));
        let expected = 1.0 + model.nu() * u.dot(model.theta()).powi(2);
        prop_assert!(abs_diff_eq!(variance, expected, epsilon = unit(6) * (1.0 + model.nu())));
    }

    #[test]
    fn a_sample_is_noise_plus_signal_along_theta((model, draws) in sampled_model()) {
        let samples = model.samples(&draws)?;
        prop_assert_eq!(samples.shape(), (draws.signal.len(), model.dim()));
        let spike = |i: usize, j: usize| model.nu().sqrt() * draws.signal[i] * model.theta()[j];
        let expected = draws.noise.map_with_location(|i, j, w| w + spike(i, j));
        prop_assert!(abs_diff_eq!(samples, expected, epsilon = unit(1) * (draws.noise.amax() + expected.amax())));
    }

    #[test]
    fn the_sample_covariance_is_the_mean_outer_product((model, draws) in sampled_model()) {
        let samples = model.samples(&draws)?;
        let n = samples.nrows();
        let expected = samples.row_iter().map(|x| x.transpose() * x).sum::<DMatrix<f64>>() / n as f64;
        prop_assert!(abs_diff_eq!(sample_covariance(&samples)?, expected, epsilon = unit(n) * expected.amax()));
    }

    #[test]
    fn the_sample_covariance_is_semidefinite_of_rank_at_most_n((model, draws) in sampled_model()) {
        let n = draws.signal.len();
        let values = spectrum(&sample_covariance(&model.samples(&draws)?)?);
        let rounding = unit(model.dim() + n) * values[0];
        prop_assert!(values.iter().all(|&value| value >= -rounding), "{values:?}");
        prop_assert!(values.iter().skip(n).all(|&value| value <= rounding), "{values:?}");
    }
}
