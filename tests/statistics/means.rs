//! Means of four quantities in five cells, against 100,000 dense trials of each in numpy.

use std::collections::BTreeMap;

use serde::Deserialize;
use spikecheck::Options;
use spikecheck::trials::{Experiment, simulate};
use statrs::distribution::{ContinuousCDF, Normal};

use super::{ALPHA, scaled};

#[derive(Deserialize)]
struct Reference {
    means: Vec<Cell>,
}

#[derive(Debug, Deserialize)]
struct Cell {
    d: usize,
    n: u64,
    nu: f64,
    noise: String,
    signal: String,
    direction: String,
    quantities: BTreeMap<String, Mean>,
}

#[derive(Debug, Deserialize)]
struct Mean {
    mean: f64,
    se: f64,
}

/// False alarms: 1e-9, by the normal law of a difference of means. The level is a tenth of that, which covers
/// the correction for skew at this many trials.
#[test]
fn simulate_reproduces_the_reference_means() {
    let Reference { means } = serde_json::from_str(include_str!("../data/sample-laws.json")).unwrap();
    let comparisons: usize = means.iter().map(|cell| cell.quantities.len()).sum();
    assert_eq!(comparisons, 20);
    let most_errors = -Normal::standard().inverse_cdf(ALPHA / 10.0 / (2 * comparisons) as f64);
    for cell in means {
        let experiment = Experiment {
            d: vec![cell.d],
            n: vec![cell.n],
            nu: vec![cell.nu],
            noise: vec![cell.noise.parse().unwrap()],
            signal: vec![cell.signal.parse().unwrap()],
            direction: vec![cell.direction.parse().unwrap()],
            of: cell.quantities.keys().cloned().collect(),
            trials: scaled(40_000) as u64,
            ..Experiment::default()
        };
        let found = simulate(&experiment, &Options::default()).unwrap().cells.remove(0).of;
        assert_eq!(found.len(), cell.quantities.len());
        for estimate in found {
            let Mean { mean, se } = cell.quantities[&estimate.text];
            // The error is the reference's, scaled to these trials, so a noisy sampler gains nothing.
            let error = se * (1.0 + 1e5 / experiment.trials as f64).sqrt();
            assert!((estimate.value.get() - mean).abs() <= most_errors * error, "{estimate:?} in {cell:?}");
        }
    }
}
