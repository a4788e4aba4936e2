//! Means and probabilities, against values that are known.

use serde::Deserialize;
use spikecheck::findings::Estimate;
use spikecheck::model::{Direction, Noise, Signal};
use spikecheck::trials::{Experiment, simulate};
use statrs::function::gamma::ln_gamma;

use crate::common::seeded;

/// A normal error passes this many standard errors with chance 2e-11.
const MOST_ERRORS: f64 = 6.7;

fn experiment(d: usize, n: u64, nu: f64, of: &[&str], trials: u64) -> Experiment {
    let of = of.iter().map(|&text| text.to_owned()).collect();
    Experiment { d: vec![d], n: vec![n], nu: vec![nu], of, trials, ..Experiment::default() }
}

fn estimate(experiment: &Experiment, seed: u64) -> Estimate {
    simulate(experiment, &seeded(seed)).unwrap().cells.remove(0).of.remove(0)
}

/// False alarms: 1e-9.
#[test]
fn reference_tails_are_estimated_within_five_percent() {
    #[derive(Deserialize)]
    struct Reference {
        tails: Vec<Tail>,
    }
    #[derive(Deserialize)]
    struct Tail {
        d: usize,
        n: u64,
        nu: f64,
        event: String,
        probability: f64,
    }
    let Reference { tails } = serde_json::from_str(include_str!("data/sample-laws.json")).unwrap();
    assert_eq!(tails.len(), 8);
    for Tail { d, n, nu, event, probability } in tails {
        let found = estimate(&experiment(d, n, nu, &[&event], 200_000), 0);
        let error = (found.value.get() - probability).abs();
        assert!(
            error < 0.05 * probability && error < MOST_ERRORS * found.se,
            "{found:?}, not {probability:e}"
        );
    }
}

/// With no spike, the expected number of eigenvalues of `Sigma_hat` above `t`, which far out is the chance of one.
///
/// The density of an eigenvalue `x` of `X'X` holds the mean of `det(x - W)` for a Wishart matrix `W` of one less
/// row and degree. That is a Laguerre polynomial, and the constant is a ratio of Selberg's integrals.
fn outlier_chance(d: u32, n: u32, t: f64) -> f64 {
    const STEP: f64 = 0.01;
    let (excess, [half_d, half_n]) = (f64::from(n - d), [d, n].map(|k| f64::from(k) / 2.0));
    let constant = ln_gamma(0.5) - ln_gamma(half_d) - ln_gamma(half_n) - (half_d + half_n - 0.5) * 2f64.ln();
    let density = |x: f64| {
        let pivots = (0..d - 1).map(f64::from).scan(1.0, |pivot, k| {
            *pivot = x - (2.0 * k + excess + 1.0) - k * (k + excess) / *pivot;
            Some(pivot.ln())
        });
        (constant + (excess - 1.0) / 2.0 * x.ln() - x / 2.0 + pivots.sum::<f64>()).exp()
    };
    (0..10_000).map(|i| STEP * density(t * f64::from(n) + STEP * (f64::from(i) + 0.5))).sum()
}

/// The outlier's eigenvector may have any overlap with `theta`, and a pilot alone finds only half of them.
#[test]
fn an_outlier_of_the_noise_is_estimated_in_all_its_ways() {
    for (d, n, t) in [(10, 1000, 1.8), (60, 300, 3.3)] {
        let event = format!("eig(Sigma_hat, 1) > {t}");
        let found = estimate(&experiment(d as usize, n.into(), 1e-12, &[&event], 150_000), 0);
        let chance = outlier_chance(d, n, t);
        let error = (found.value.get() - chance).abs();
        assert!(found.se < 0.04 * chance && error < MOST_ERRORS * found.se, "{found:?}, not {chance:e}");
    }
}

/// The sum of 30 squared normal errors is outside 3..110 with chance below 1e-9.
#[test]
fn the_standard_error_of_a_far_tail_is_honest() {
    let rare = experiment(3, 2, 1.0, &["2 + p11 > 2 * 80"], 20_000);
    let errors =
        (0..30).map(|seed| estimate(&rare, seed)).map(|it| (it.value.get() - (-80f64).exp()) / it.se);
    let squares: f64 = errors.map(|error| error * error).sum();
    assert!((3.0..110.0).contains(&squares), "{squares}");
}

/// `E |w_bar|^2 = d / n` and `E P = 0` under every law. False alarms: 1e-9.
#[test]
fn every_law_has_the_moments_of_the_model() {
    let of = ["norm(w_bar)^2 - d / n", "P[1, 2]", "trace(P2)", "P3[1, 2]"];
    let experiment = Experiment {
        noise: Noise::ALL.to_vec(),
        signal: Signal::ALL.to_vec(),
        direction: vec![Direction::Random],
        ..experiment(3, 7, 2.0, &of, 10_000)
    };
    let cells = simulate(&experiment, &seeded(0)).unwrap().cells;
    assert_eq!(cells.len(), 12);
    for cell in cells {
        assert_eq!(cell.trials, 10_000);
        for found in &cell.of {
            assert!(found.value.get().abs() < 7.0 * found.se && found.se < 0.02, "{found:?} at {}", cell.at);
        }
    }
}

#[test]
fn a_tail_that_plain_trials_cannot_reach_says_what_they_resolved() {
    let experiment =
        Experiment { noise: vec![Noise::Uniform], ..experiment(2, 100, 9.0, &["err > 1"], 1000) };
    let found = estimate(&experiment, 0);
    assert_eq!(found.value.get(), 0.0);
    approx::assert_relative_eq!(found.below.unwrap(), 1.0 - 1e-9f64.powf(1e-3), max_relative = 1e-6);
}

#[test]
fn what_cannot_be_simulated_is_refused() {
    for (experiment, cause) in [
        (experiment(1, 9, 1.0, &["err"], 9), "d must be"),
        (experiment(2, 0, 1.0, &["err"], 9), "n must be"),
        (experiment(2, 9, f64::NAN, &["err"], 9), "nu must be"),
        (experiment(2, 9, 1.0, &["err"], 0), "trials must"),
        (experiment(2, 9, 1.0, &["P"], 9), "only a scalar"),
        (experiment(2, 9, 1.0, &["eig(P, 3)"], 9), "eig(P, 3)"),
        (experiment(10_000_000, 9, 1.0, &["err"], 9), "limit"),
        (experiment(100_000, 9, 1.0, &["norm_max(P)"], 9), "limit"),
    ] {
        let error = simulate(&experiment, &seeded(0)).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}
