//! The PCA error bound with explicit constants, the scaling of `err`, and the faults that these must expose.

use std::sync::LazyLock;

use spikecheck::kernel::{Stream, top_eigenpair};
use spikecheck::model::{Noise, Signal, rate};

use super::{ALPHA, laws, model, scaled, sigma_hat, too_often};

type Rate = fn(f64, usize, u64) -> f64;

/// The errors of independent trials in one cell.
struct Cell {
    laws: (Noise, Signal),
    d: usize,
    n: usize,
    nu: f64,
    errors: Vec<f64>,
    /// The errors of the eigenvector as the solver returns it, without alignment.
    unaligned: Vec<f64>,
}

impl Cell {
    fn new(
        laws: (Noise, Signal),
        (d, n, nu): (usize, usize, f64),
        trials: usize,
        stream: &mut Stream,
    ) -> Self {
        let trial = |_| {
            let model = model(d, nu, laws, stream);
            let sigma_hat = sigma_hat(&model, n, stream);
            let unaligned = (top_eigenpair(&sigma_hat).unwrap().vector - model.theta()).norm();
            (model.estimate(&sigma_hat).unwrap().err, unaligned)
        };
        let (errors, unaligned) = (0..scaled(trials)).map(trial).unzip();
        Self { laws, d, n, nu, errors, unaligned }
    }

    fn name(&self) -> String {
        format!("{:?}, d = {}, n = {}, nu = {}", self.laws, self.d, self.n, self.nu)
    }
}

/// Every pair of laws, in cells with `n > d` and `rate <= 1/2`.
static EVERY_LAW: LazyLock<Vec<Cell>> = LazyLock::new(|| {
    let (sizes, mut stream) =
        ([(4, 100, 1.0), (8, 30, 4.0), (16, 200, 1.0), (16, 40, 1e4)], Stream::new(20, 0));
    let cells = laws().flat_map(|laws| sizes.map(|size| (laws, size)));
    cells.map(|(laws, size)| Cell::new(laws, size, 200, &mut stream)).collect()
});

/// Gaussian cells whose rates span five decades, as each of `d`, `n` and `nu` varies.
static EVERY_SCALE: LazyLock<Vec<Cell>> = LazyLock::new(|| {
    let sizes =
        [(16, 4000, 0.3), (16, 400, 1.0), (16, 60, 1e2), (16, 1000, 1e4), (16, 60, 1e10), (64, 200, 10.0)];
    let mut stream = Stream::new(21, 0);
    sizes.map(|size| Cell::new((Noise::Gaussian, Signal::Gaussian), size, 100, &mut stream)).into()
});

/// The cells that reject `P(err > constant * rate) <= exp(-d / 5)`.
fn against_the_bound(constant: f64, rate: Rate, errors: fn(&Cell) -> &[f64]) -> Vec<String> {
    let rejects = |cell: &&Cell| {
        let bound = constant * rate(cell.nu, cell.d, cell.n as u64);
        let allowed = (-(cell.d as f64) / 5.0).exp();
        too_often(errors(cell).iter().map(|&err| err > bound), allowed, ALPHA / EVERY_LAW.len() as f64)
    };
    EVERY_LAW.iter().filter(rejects).map(Cell::name).collect()
}

/// The cells that reject that `err / rate` is in `[0.6, 1.4]` four times in five.
fn against_the_scaling(rate: Rate) -> Vec<String> {
    let rejects = |cell: &&Cell| {
        let is_outside = |err| !(0.6..=1.4).contains(&(err / rate(cell.nu, cell.d, cell.n as u64)));
        too_often(cell.errors.iter().map(is_outside), 0.2, ALPHA / EVERY_SCALE.len() as f64)
    };
    EVERY_SCALE.iter().filter(rejects).map(Cell::name).collect()
}

/// The constants are `C0 = 1/2`, `C1 = 2`, `C2 = 1` and `C3 = 1/5`. They hold in these cells, and not for every
/// `d`. False alarms: 1e-9, by exact binomial tails.
#[test]
fn the_error_bound_holds_for_every_law() {
    assert!(EVERY_LAW.iter().all(|cell| cell.n > cell.d && rate(cell.nu, cell.d, cell.n as u64) <= 0.5));
    assert_eq!(against_the_bound(2.0, rate, |cell| &cell.errors), [""; 0]);
}

/// False alarms: 1e-9, by exact binomial tails.
#[test]
fn the_error_scales_with_the_rate() {
    assert_eq!(against_the_scaling(rate), [""; 0]);
}

/// A fault in the bound must show for each of the twelve pairs of laws, or for as many cells.
#[test]
fn a_constant_of_nine_tenths_is_caught() {
    assert!(against_the_bound(0.9, rate, |cell| &cell.errors).len() >= 12);
}

#[test]
fn a_missing_sign_alignment_is_caught() {
    assert!(against_the_bound(2.0, rate, |cell| &cell.unaligned).len() >= 12);
}

#[test]
fn a_wrong_rate_is_caught() {
    let too_small: [Rate; 3] = [
        |nu, d, n| rate(nu, d, n) / (nu + 1.0).sqrt(),
        |nu, _, n| rate(nu, 1, n),
        |nu, d, n| rate(nu, d, n) * (d as f64 / n as f64).sqrt() / 2.0,
    ];
    for wrong in too_small {
        assert!(against_the_bound(2.0, wrong, |cell| &cell.errors).len() >= 12);
    }
    // A rate that is too large gives a true bound, and only the scaling exposes it.
    let too_large: [Rate; 2] =
        [|nu, d, n| rate(nu, d, n) * (nu + 1.0).sqrt(), |nu, d, n| rate(nu, d, n) * (d as f64).ln().sqrt()];
    for wrong in too_large {
        assert_eq!(against_the_bound(2.0, wrong, |cell| &cell.errors), [""; 0]);
    }
    for wrong in too_small.into_iter().chain(too_large) {
        assert_ne!(against_the_scaling(wrong), [""; 0]);
    }
}
