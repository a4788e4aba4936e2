//! The large-dimension limits, on both sides of the threshold `nu = sqrt(d / n)`.

use spikecheck::kernel::Stream;
use spikecheck::model::{Limits, Noise, Signal, limits};

use super::{ALPHA, model, scaled, sigma_hat, too_often};

/// At `d = 100`, three trials in four are within 0.1 of the overlap's limit, and within 12% of the
/// eigenvalue's. The population values `1` and `1 + nu` are not. False alarms: 1e-9, by exact binomial tails.
#[test]
fn every_noise_has_the_same_limits() {
    let (d, mut stream) = (100, Stream::new(30, 0));
    let cells = [(200, 0.1), (200, 2.5), (50, 0.3), (100, 5.0)];
    let level = ALPHA / (2 * cells.len() * Noise::ALL.len()) as f64;
    for (noise, (n, nu)) in Noise::ALL.into_iter().flat_map(|noise| cells.map(|cell| (noise, cell))) {
        let trial = |_| {
            let model = model(d, nu, (noise, Signal::Rademacher), &mut stream);
            let estimate = model.estimate(&sigma_hat(&model, n, &mut stream)).unwrap();
            (estimate.theta_hat.dot(model.theta()).powi(2), estimate.eigenvalue)
        };
        let (overlaps, eigenvalues): (Vec<f64>, Vec<f64>) = (0..scaled(80)).map(trial).unzip();
        let is_near = |values: &[f64], limit: f64, within: f64| {
            !too_often(values.iter().map(|value| (value - limit).abs() > within), 0.25, level)
        };
        let Limits { overlap_squared, eigenvalue, .. } = limits(nu, d as f64 / n as f64);
        let cell = format!("{noise}, n = {n}, nu = {nu}");
        assert!(is_near(&overlaps, overlap_squared, 0.1), "{cell}");
        assert!(is_near(&eigenvalues, eigenvalue, 0.12 * eigenvalue), "{cell}");
        assert!(
            !is_near(&overlaps, 1.0, 0.1) && !is_near(&eigenvalues, 1.0 + nu, 0.12 * (1.0 + nu)),
            "{cell}"
        );
    }
}
