//! `P`, its blocks in the eigenbasis of `Sigma`, and its three terms.

use approx::abs_diff_eq;
use nalgebra::DMatrix;
use proptest::prelude::*;
use spikecheck::model::{Blocks, Terms, sample_covariance};
use spikecheck::testing::strategies::{perturbed_model, spiked_model};

use super::{config, norm, sampled_model, unit};

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_basis_is_orthogonal_and_diagonalises_sigma(model in spiked_model(1..=40)) {
        let (d, u) = (model.dim(), model.basis());
        prop_assert_eq!(&u.column(0).into_owned(), model.theta());
        let mut expected = DMatrix::identity(d, d);
        prop_assert!(abs_diff_eq!(u.tr_mul(&u), expected, epsilon = unit(d)));
        expected[(0, 0)] += model.nu();
        prop_assert!(abs_diff_eq!(u.tr_mul(&model.covariance()) * &u, expected, epsilon = unit(d) * expected[(0, 0)]));
    }

    #[test]
    fn p_is_sigma_hat_less_sigma((model, p) in perturbed_model(1..=24, 10.0)) {
        let found = model.perturbation(&(model.covariance() + &p))?;
        prop_assert!(abs_diff_eq!(found, p, epsilon = unit(1) * (1.0 + model.nu() + p.amax())));
    }

    #[test]
    fn the_blocks_rebuild_p((model, p) in perturbed_model(1..=24, 10.0)) {
        let (d, u) = (model.dim(), model.basis());
        let Blocks { p11, p_tilde, p22 } = model.blocks(&p)?;
        let rotated = DMatrix::from_fn(d, d, |i, j| match (i, j) {
            (0, 0) => p11,
            (0, k) | (k, 0) => p_tilde[k - 1],
            _ => p22[(i - 1, j - 1)],
        });
        prop_assert!(abs_diff_eq!(&u * rotated * u.transpose(), p, epsilon = 2.0 * unit(d) * norm(&p)));
    }

    #[test]
    fn p_theta_splits_into_p11_and_p_tilde((model, p) in perturbed_model(1..=24, 10.0)) {
        let Blocks { p11, p_tilde, .. } = model.blocks(&p)?;
        let (moved, rounding) = (&p * model.theta(), unit(model.dim()) * norm(&p));
        prop_assert!(abs_diff_eq!(p11, moved.dot(model.theta()), epsilon = rounding));
        prop_assert!(abs_diff_eq!(p_tilde.norm(), (moved - model.theta() * p11).norm(), epsilon = rounding));
    }

    #[test]
    fn no_block_is_larger_than_p((model, p) in perturbed_model(1..=24, 10.0)) {
        let Blocks { p11, p_tilde, p22 } = model.blocks(&p)?;
        let most = norm(&p) * (1.0 + unit(model.dim()));
        prop_assert!(p_tilde.norm() <= most && p11.hypot(p_tilde.norm()) <= most && norm(&p22) <= most);
    }

    #[test]
    fn only_the_symmetric_part_counts((model, p) in perturbed_model(2..=12, 10.0)) {
        let lopsided = p.upper_triangle() * 2.0 - DMatrix::from_diagonal(&p.diagonal());
        prop_assert_eq!(model.blocks(&lopsided)?, model.blocks(&p)?);
        prop_assert_eq!(model.perturbation(&lopsided)?, model.perturbation(&p)?);
        prop_assert_eq!(model.estimate(&lopsided), model.estimate(&p));
    }

    #[test]
    fn the_three_terms_sum_to_p((model, draws) in sampled_model()) {
        let p = model.perturbation(&sample_covariance(&model.samples(&draws)?)?)?;
        let Terms { signal, cross, noise, .. } = model.terms(&draws)?;
        let size = 1.0 + model.nu() + signal.amax() + cross.amax() + noise.amax();
        prop_assert!(abs_diff_eq!(signal + cross + noise, p, epsilon = unit(draws.signal.len()) * size));
    }

    #[test]
    fn the_signal_only_stretches_and_the_cross_term_leaves_p22_alone((model, draws) in sampled_model()) {
        let Terms { signal, cross, w_bar, .. } = model.terms(&draws)?;
        let (nu, unit) = (model.nu(), unit(model.dim()));
        let stretch = model.blocks(&signal)?;
        prop_assert!(stretch.p_tilde.norm().max(norm(&stretch.p22)) <= unit * norm(&signal));

        let (turn, along) = (model.blocks(&cross)?, w_bar.dot(model.theta()));
        let across = (&w_bar - model.theta() * along).norm();
        let rounding = 2.0 * unit * nu.sqrt() * w_bar.norm();
        prop_assert!(norm(&turn.p22) <= rounding);
        prop_assert!(abs_diff_eq!(turn.p11, 2.0 * nu.sqrt() * along, epsilon = rounding));
        prop_assert!(abs_diff_eq!(turn.p_tilde.norm(), nu.sqrt() * across, epsilon = rounding));
    }
}
