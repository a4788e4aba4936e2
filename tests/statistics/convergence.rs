//! The sample covariance tends to `Sigma`, at the speed and with the law that it should.

use spikecheck::kernel::Stream;
use spikecheck::model::{Noise, Signal};
use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

use super::{ALPHA, fits, laws, model, probes, scaled, sigma_hat, square_deviation};

const GAUSSIAN: (Noise, Signal) = (Noise::Gaussian, Signal::Gaussian);

/// Along every probe, in the eigenbasis so that a strong spike hides nothing, the variance is right to within
/// a constant over `sqrt n`. False alarms: 1e-9, by [`square_deviation`].
#[test]
fn the_sample_covariance_converges_for_every_law() {
    let (d, mut stream) = (4, Stream::new(10, 0));
    let cells = [(1000, 1.0), (10_000, 1e4), (10_000, 1e-2), (scaled(100_000), 2.0)];
    let level = ALPHA / (laws().count() * cells.len() * probes(d).ncols()) as f64;
    for (laws, (n, nu)) in laws().flat_map(|laws| cells.map(|cell| (laws, cell))) {
        let model = model(d, nu, laws, &mut stream);
        let (sigma, sigma_hat) = (model.covariance(), sigma_hat(&model, n, &mut stream));
        for u in (model.basis() * probes(d)).column_iter() {
            let ratio = u.dot(&(&sigma_hat * u)) / u.dot(&(&sigma * u));
            assert!(
                (ratio - 1.0).abs() <= square_deviation(n, level),
                "{laws:?}, n = {n}, nu = {nu}: {ratio}"
            );
        }
    }
}

/// With `s = 1 + nu + p11`, Gaussian draws have `n s / (1 + nu) ~ chi2(n)` and `n |p_tilde|^2 / s ~ chi2(d - 1)`.
/// A divisor of `n - 1`, or centring, would show. False alarms: 1e-9, by the DKW inequality.
#[test]
fn the_blocks_of_p_are_chi_square() {
    let (cells, mut stream) = ([(2, 3, 1.0), (6, 4, 0.01), (5, 20, 100.0)], Stream::new(11, 0));
    for (d, n, nu) in cells {
        let (model, size) = (model(d, nu, GAUSSIAN, &mut stream), n as f64);
        let trial = |_| {
            let blocks =
                model.blocks(&model.perturbation(&sigma_hat(&model, n, &mut stream)).unwrap()).unwrap();
            let variance = 1.0 + nu + blocks.p11;
            (size * variance / (1.0 + nu), size * blocks.p_tilde.norm_squared() / variance)
        };
        let (along, across) = (0..scaled(10_000)).map(trial).unzip();
        for (values, freedom) in [(along, n), (across, d - 1)] {
            let law = ChiSquared::new(freedom as f64).unwrap();
            assert!(fits(values, |x| law.cdf(x), ALPHA / 6.0), "d = {d}, n = {n}: chi2({freedom})");
        }
    }
}

/// As `nu` grows, `err^2 nu n / (d - 1)` tends to Fisher's `F(d - 1, n)`; at `1e12` the rest is far below what
/// the test resolves. False alarms: 1e-9, by the DKW inequality.
#[test]
fn the_error_of_a_strong_spike_has_fishers_law() {
    let (nu, mut stream) = (1e12, Stream::new(12, 0));
    for (d, n) in [(5, 6), (12, 4)] {
        let (model, freedom) = (model(d, nu, GAUSSIAN, &mut stream), (d - 1) as f64);
        let trial = |_| model.estimate(&sigma_hat(&model, n, &mut stream)).unwrap().err.powi(2);
        let law = FisherSnedecor::new(freedom, n as f64).unwrap();
        let cdf = |square: f64| law.cdf(square * nu * n as f64 / freedom);
        assert!(fits((0..scaled(10_000)).map(trial).collect(), cdf, ALPHA / 2.0), "d = {d}, n = {n}");
    }
}
