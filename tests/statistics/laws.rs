//! Every law is centred, isotropic and subgaussian with parameter 1, and is the law that its name says.

use nalgebra::{DMatrix, DVector};
use spikecheck::kernel::Stream;
use spikecheck::model::{Direction, Noise, Signal};
use statrs::distribution::{Beta, ChiSquared, ContinuousCDF, Normal, Uniform};

use super::{ALPHA, fits, model, probes, scaled, square_deviation, too_often};

const D: usize = 5;

fn noise(law: Noise, stream: &mut Stream) -> DMatrix<f64> {
    model(D, 1.0, (law, Signal::Gaussian), stream).draw(scaled(50_000), stream).unwrap().noise
}

fn signal(law: Signal, stream: &mut Stream) -> DVector<f64> {
    model(1, 1.0, (Noise::Gaussian, law), stream).draw(scaled(50_000), stream).unwrap().signal
}

/// Draws of each signal, and of `<u, W>` for each noise and the probes, a flat and a random `u`.
fn projections(seed: u64) -> Vec<(String, DVector<f64>)> {
    let mut stream = Stream::new(seed, 0);
    let mut all = Vec::from(Signal::ALL.map(|law| (format!("{law} signal"), signal(law, &mut stream))));
    let mut directions: Vec<DVector<f64>> = probes(D).column_iter().map(Into::into).collect();
    directions.extend([Direction::Flat, Direction::Random].map(|direction| direction.draw(D, &mut stream)));
    for law in Noise::ALL {
        let noise = noise(law, &mut stream);
        all.extend(directions.iter().map(|u| (format!("{law} noise along {:?}", u.as_slice()), &noise * u)));
    }
    all
}

/// False alarms: 1e-9, by the subgaussian tail of a mean.
#[test]
fn every_law_is_centred() {
    let all = projections(1);
    let exponent = (2.0 * all.len() as f64 / ALPHA).ln();
    for (name, x) in all {
        assert!(x.mean().abs() <= (2.0 * exponent / x.len() as f64).sqrt(), "{name}: {}", x.mean());
    }
}

/// False alarms: 1e-9, by [`square_deviation`].
#[test]
fn every_law_is_isotropic() {
    let all = projections(2);
    let level = ALPHA / all.len() as f64;
    for (name, x) in all {
        let variance = x.norm_squared() / x.len() as f64;
        assert!((variance - 1.0).abs() <= square_deviation(x.len(), level), "{name}: {variance}");
    }
}

/// Whether `E exp(t x) <= exp(t^2 / 2)` and `P(x > t) <= exp(-t^2 / 2)` survive, for `t` of either sign.
fn is_subgaussian(x: &DVector<f64>, level: f64) -> bool {
    let (n, level) = (x.len() as f64, level / 12.0);
    // Capping only lowers the mean, and lets Hoeffding's inequality apply.
    let (cap, margin) = (12.0, (-level.ln() / (2.0 * n)).sqrt());
    let moment = |t: f64| {
        x.iter().map(|x| (t * x).exp().min(cap)).sum::<f64>() / n <= (t * t / 2.0).exp() + cap * margin
    };
    let tail = |t: f64| !too_often(x.iter().map(|x| x / t > 1.0), (-t * t / 2.0).exp(), level);
    [-1.0, 1.0].into_iter().all(moment)
        && [-5.0, -4.0, -3.0, -2.0, -1.0, 1.0, 2.0, 3.0, 4.0, 5.0].into_iter().all(tail)
}

/// False alarms: 1e-9, by Hoeffding's inequality and exact binomial tails.
#[test]
fn every_law_is_subgaussian() {
    let all = projections(3);
    all.iter().for_each(|(name, x)| assert!(is_subgaussian(x, ALPHA / all.len() as f64), "{name}"));
}

#[test]
fn a_heavy_tail_of_the_same_variance_is_caught() {
    let mut stream = Stream::new(4, 0);
    let product = signal(Signal::Gaussian, &mut stream).component_mul(&signal(Signal::Gaussian, &mut stream));
    assert!(!is_subgaussian(&product, ALPHA));
}

/// False alarms: 1e-9, by the DKW inequality and exact binomial tails.
#[test]
fn every_law_has_its_distribution() {
    let (mut stream, level) = (Stream::new(5, 0), ALPHA / 12.0);
    let (normal, uniform) = (Normal::standard(), Uniform::new(-3f64.sqrt(), 3f64.sqrt()).unwrap());
    let mut entries = |of_noise, of_signal| {
        [noise(of_noise, &mut stream).as_slice().to_vec(), signal(of_signal, &mut stream).as_slice().to_vec()]
    };
    for values in entries(Noise::Gaussian, Signal::Gaussian) {
        assert!(fits(values, |x| normal.cdf(x), level));
    }
    for values in entries(Noise::Uniform, Signal::Uniform) {
        assert!(!fits(values.clone(), |x| normal.cdf(x), level));
        assert!(fits(values, |x| uniform.cdf(x), level));
    }
    for values in entries(Noise::Rademacher, Signal::Rademacher) {
        assert!(values.iter().all(|x| x.abs() == 1.0));
        assert!([-1.0, 1.0].iter().all(|sign| !too_often(values.iter().map(|x| x == sign), 0.5, level)));
    }

    let lengths = |noise: &DMatrix<f64>| noise.row_iter().map(|w| w.norm_squared()).collect::<Vec<_>>();
    let chi_squared = ChiSquared::new(D as f64).unwrap();
    assert!(fits(lengths(&noise(Noise::Gaussian, &mut stream)), |x| chi_squared.cdf(x), level));

    // On the unit sphere, (1 + <u, w>) / 2 has this law for every unit vector u.
    let beta = Beta::new((D - 1) as f64 / 2.0, (D - 1) as f64 / 2.0).unwrap();
    let sphere = noise(Noise::Sphere, &mut stream);
    assert!(lengths(&sphere).iter().all(|&length| approx::relative_eq!(
        length,
        D as f64,
        max_relative = 1e-14
    )));
    for direction in Direction::ALL {
        let overlaps = &sphere * direction.draw(D, &mut stream) / (D as f64).sqrt();
        assert!(fits(overlaps.as_slice().to_vec(), |x| beta.cdf((1.0 + x) / 2.0), level), "{direction}");
    }
}
