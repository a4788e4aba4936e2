//! The rate and the large-dimension limits, as formulas. The statistical tests hold them to samples.

use approx::{abs_diff_eq, assert_relative_eq, relative_eq};
use proptest::prelude::*;
use spikecheck::model::{Limits, limits, rate};

use super::{config, unit};

/// From `1e-6` to `1e6`, shrinking to 1.
fn positive() -> impl Strategy<Value = f64> {
    (-600..=600).prop_map(|hundredths| 10f64.powf(f64::from(hundredths) / 100.0))
}

#[test]
fn known_values() {
    assert_relative_eq!(rate(3.0, 9, 100), 0.2);
    let Limits { overlap_squared, eigenvalue, err } = limits(2.0, 1.0);
    assert_relative_eq!(overlap_squared, 0.5);
    assert_relative_eq!(eigenvalue, 4.5);
    assert_relative_eq!(err, (2.0 - 2f64.sqrt()).sqrt());
    assert_eq!(limits(0.25, 0.25), Limits { overlap_squared: 0.0, eigenvalue: 2.25, err: 2f64.sqrt() });
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_rate_is_its_formula(nu in positive(), d in 1..10_000usize, n in 1..1_000_000_000u64) {
        let squared = (nu + 1.0) / (nu * nu) * d as f64 / n as f64;
        prop_assert!(relative_eq!(rate(nu, d, n).powi(2), squared, max_relative = unit(1), epsilon = 0.0));
    }

    #[test]
    fn the_limits_are_continuous_at_the_threshold(gamma in positive()) {
        let [below, above] = [1.0 - 1e-9, 1.0 + 1e-9].map(|side| limits(side * gamma.sqrt(), gamma));
        prop_assert!(below.overlap_squared == 0.0 && 0.0 < above.overlap_squared && above.overlap_squared < 3e-9);
        prop_assert!(relative_eq!(below.eigenvalue, above.eigenvalue, max_relative = unit(1)));
        prop_assert!(abs_diff_eq!(below.err, above.err, epsilon = 1e-4));
    }

    #[test]
    fn a_stronger_spike_is_easier_to_see(nu in positive(), gamma in positive()) {
        let (weak, strong) = (limits(nu, gamma), limits(1.5 * nu, gamma));
        prop_assert!(weak.overlap_squared <= strong.overlap_squared && strong.overlap_squared < 1.0);
        prop_assert!(weak.err >= strong.err && weak.eigenvalue <= strong.eigenvalue);
        prop_assert!(weak.eigenvalue > 1.0 + nu);
    }

    #[test]
    fn the_limit_of_err_is_that_of_the_overlap(nu in positive(), gamma in positive()) {
        let Limits { overlap_squared, err, .. } = limits(nu, gamma);
        prop_assert!(abs_diff_eq!((1.0 - err * err / 2.0).powi(2), overlap_squared, epsilon = unit(1)));
    }

    #[test]
    fn with_many_samples_the_limit_of_err_is_the_rate(nu in positive()) {
        let n = 10u64.pow(19);
        let rate = rate(nu, 1, n);
        let err = limits(nu, 1.0 / n as f64).err;
        prop_assert!(relative_eq!(err, rate, max_relative = rate * rate + unit(1), epsilon = 0.0));
    }
}
