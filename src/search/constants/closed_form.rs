//! A simple expression that agrees with a number.

use std::f64::consts::{E, LN_2, PI};

/// The relative error that a guess may have. The forms below are few enough that a number agrees with one
/// by chance less than once in a thousand times.
const TOLERANCE: f64 = 1e-10;
const MAX_DENOMINATOR: i64 = 200;
const MAX_COEFFICIENT: i64 = 24;

/// An expression of the claim language that is within a relative 1e-10 of `value`.
pub(super) fn guess(value: f64) -> Option<String> {
    let x = value.abs();
    let multiple = |(factor, name): (f64, &str)| fraction(x / factor, 24).map(|(p, q)| product(p, name, q));
    let named = [
        (PI, "pi"),
        (PI * PI, "pi^2"),
        (1.0 / PI, "pi^-1"),
        (E, "exp(1)"),
        (1.0 / E, "exp(-1)"),
        (LN_2, "log(2)"),
        (1.0 / LN_2, "log(2)^-1"),
    ];
    let root =
        |degree: i32| fraction(x.powi(degree), 32).map(|(p, q)| format!("{}^(1/{degree})", grouped(p, q)));
    let form = fraction(x, MAX_DENOMINATOR)
        .map(|(p, q)| quotient(&p.to_string(), q))
        .or_else(|| fraction(x * x, MAX_DENOMINATOR).map(|(p, q)| surd(0, 1, p * q, q)))
        .or_else(|| named.into_iter().find_map(multiple))
        .or_else(|| quadratic(x))
        .or_else(|| root(3).or_else(|| root(4)))
        .or_else(|| {
            fraction(x * x * PI, 24).map(|(p, q)| format!("sqrt({} / pi)", quotient(&p.to_string(), q)))
        })
        .or_else(|| fraction(x * x / PI, 24).map(|(p, q)| format!("sqrt({})", product(p, "pi", q))))
        .or_else(|| quadratic(x * x).map(|square| format!("sqrt({square})")))?;
    Some(match (value < 0.0, form.contains(" + ") || form.contains(" - ")) {
        (true, true) => format!("-({form})"),
        (true, false) => format!("-{form}"),
        (false, _) => form,
    })
}

/// p and q with x = p / q. A large p would fit any x.
fn fraction(x: f64, max_denominator: i64) -> Option<(i64, i64)> {
    let fits = |&(p, q): &(f64, f64)| (1.0..=2e4).contains(&p) && (p / q - x).abs() <= 4.0 * TOLERANCE * x;
    let candidates = (1..=max_denominator).map(|q| ((x * q as f64).round(), q as f64));
    candidates.into_iter().find(fits).map(|(p, q)| (p as i64, q as i64))
}

/// x as a root of a x^2 + b x + c with small whole coefficients.
fn quadratic(x: f64) -> Option<String> {
    let pairs = (1..=MAX_COEFFICIENT).flat_map(|a| (-MAX_COEFFICIENT..=MAX_COEFFICIENT).map(move |b| (a, b)));
    pairs.into_iter().find_map(|(a, b)| {
        let (sum, slope) = ((a as f64 * x + b as f64) * x, 2.0 * a as f64 * x + b as f64);
        let c = -sum.round();
        let fits = c.abs() <= 100.0 && c != 0.0 && (sum + c).abs() <= 2.0 * TOLERANCE * (slope * x).abs();
        fits.then_some(())?;
        let radicand = b * b - 4 * a * c as i64;
        let is_irrational = radicand > 0 && radicand.isqrt().pow(2) != radicand;
        is_irrational.then(|| surd(-b, slope.signum() as i64, radicand, 2 * a))
    })
}

/// (whole + sign sqrt(radicand)) / denominator, in lowest terms.
fn surd(whole: i64, sign: i64, radicand: i64, denominator: i64) -> String {
    let outside = (1..=radicand.isqrt()).rfind(|k| radicand % (k * k) == 0).unwrap_or(1);
    let common =
        (1..=outside).rfind(|k| [whole, outside, denominator].iter().all(|n| n % k == 0)).unwrap_or(1);
    let root = product(outside / common, &format!("sqrt({})", radicand / (outside * outside)), 1);
    let (whole, denominator) = (whole / common, denominator / common);
    let numerator = match (whole, sign) {
        (0, _) => return quotient(&root, denominator),
        (..0, _) => format!("{root} - {}", -whole),
        (_, 1) => format!("{whole} + {root}"),
        _ => format!("{whole} - {root}"),
    };
    if denominator == 1 { numerator } else { format!("({numerator}) / {denominator}") }
}

fn quotient(numerator: &str, denominator: i64) -> String {
    if denominator == 1 { numerator.to_owned() } else { format!("{numerator} / {denominator}") }
}

/// p name / q
fn product(p: i64, name: &str, q: i64) -> String {
    match (name.strip_suffix("^-1"), p, q) {
        (Some(divisor), _, 1) => format!("{p} / {divisor}"),
        (Some(divisor), ..) => format!("{p} / ({q} * {divisor})"),
        (None, 1, _) => quotient(name, q),
        (None, ..) => quotient(&format!("{p} * {name}"), q),
    }
}

fn grouped(p: i64, q: i64) -> String {
    if q == 1 { p.to_string() } else { format!("({p} / {q})") }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn common_constants_are_recognised_from_eleven_digits() {
        let root = f64::sqrt;
        let cases = [
            (2.0, "2"),
            (-0.375, "-3 / 8"),
            (root(8.0), "2 * sqrt(2)"),
            (4.0 / root(30.0), "2 * sqrt(30) / 15"),
            ((root(5.0) - 1.0) / 2.0, "(sqrt(5) - 1) / 2"),
            (3.0 - root(8.0), "3 - 2 * sqrt(2)"),
            (root((1.0 + root(2.0)) / 2.0), "sqrt((1 + sqrt(2)) / 2)"),
            (PI / 2.0, "pi / 2"),
            (2.0 / PI, "2 / pi"),
            (root(2.0 / PI), "sqrt(2 / pi)"),
            (2f64.cbrt(), "2^(1/3)"),
        ];
        for (value, form) in cases {
            assert_eq!(guess(value * (1.0 - 1e-11)).as_deref(), Some(form));
        }
        for value in [1.999_999_99, 1e30, -1e300, 1e-300] {
            assert_eq!(guess(value), None);
        }
    }

    #[test]
    fn random_numbers_seldom_get_a_guess() {
        let mut rng = crate::kernel::Stream::new(0, 0);
        let guessed = (0..5000).filter(|_| guess(10f64.powf(rng.random_range(-2.0..3.0))).is_some()).count();
        assert!(guessed <= 5, "{guessed}");
    }
}
