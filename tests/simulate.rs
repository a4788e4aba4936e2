//! Means and probabilities, against values that are known.

use serde::Deserialize;
use spikecheck::findings::Estimate;
use spikecheck::model::{Direction, Noise, Signal};
use spikecheck::trials::{Experiment, simulate};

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
