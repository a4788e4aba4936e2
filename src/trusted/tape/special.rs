//! The gamma and error functions, in any arithmetic. Each series ends with a bound on what it leaves out, so
//! estimates choose the method and the number of terms, and nothing else.

use std::cmp::Ordering;
use std::sync::LazyLock;

use dashu_int::{IBig, UBig};

use super::{Arithmetic, Elementary, Fault};
use crate::trusted::decimal::Rational;

/// Up to this whole number, the gamma function is a product, which exact arithmetic keeps exact.
pub(super) const LARGEST_FACTORIAL: i64 = 1500;

/// The coefficients B_2k / (2k (2k - 1)) of Stirling's series: enough for 2048 bits. They are
/// ± T_k / ((2k - 1) 4^k (4^k - 1)) for the tangent numbers T_k, which come from Brent and Harvey's recurrence.
static STIRLING: LazyLock<Vec<Rational>> = LazyLock::new(|| {
    const COUNT: usize = 344;
    let mut tangent = vec![UBig::ONE; COUNT + 1];
    (2..=COUNT).for_each(|k| tangent[k] = &tangent[k - 1] * (k - 1));
    for (k, j) in (2..=COUNT).flat_map(|k| (k..=COUNT).map(move |j| (k, j))) {
        tangent[j] = &tangent[j - 1] * (j - k) + &tangent[j] * (j - k + 2);
    }
    let coefficient = |k: usize| {
        let (power, sign) = (UBig::ONE << (2 * k), IBig::NEG_ONE.pow(k - 1));
        Rational::from_parts(sign * &tangent[k], (&power - UBig::ONE) * power * (2 * k - 1))
    };
    (1..=COUNT).map(coefficient).collect()
});

pub(crate) fn gamma<A: Arithmetic>(math: &A, x: &A::Number) -> Result<A::Number, Fault> {
    let (one, estimate) = (math.constant(1.0), math.estimate(x));
    // from (from + 1) ... (from + count - 1)
    let rising = |from: &A::Number, count: f64| {
        let factors = (0..count as u32).map(|k| math.add(from, &math.constant(k.into())));
        factors.fold(one.clone(), |product, factor| math.multiply(&product, &factor))
    };
    let whole = estimate.round();
    if whole.is_finite() && math.sign(&math.subtract(x, &math.constant(whole))) == Some(Ordering::Equal) {
        if whole <= 0.0 {
            return Err(Fault::Undefined);
        } else if whole <= LARGEST_FACTORIAL as f64 {
            return Ok(rising(&one, whole - 1.0));
        }
    }
    // From here on, the terms of Stirling's series fall below the precision in time.
    let far = (math.bits() / 4 + 1) as f64;
    if estimate < -far {
        // gamma(x) gamma(1 - x) = pi / sin(pi x)
        let sine = math.apply(Elementary::Sin, &math.multiply(&math.pi(), x))?;
        return math.divide(&math.pi(), &math.multiply(&sine, &stirling(math, &math.subtract(&one, x))?));
    }
    let steps = (far - estimate).ceil().max(0.0);
    math.divide(&stirling(math, &math.add(x, &math.constant(steps)))?, &rising(x, steps))
}

/// gamma(x) = sqrt(2 pi) exp((x - 1/2) log x - x + c_1 / x + c_2 / x^3 + ...). For x > 0, the series is within any
/// term of the sum of those before it.
fn stirling<A: Arithmetic>(math: &A, x: &A::Number) -> Result<A::Number, Fault> {
    let log = math.apply(Elementary::Log, x).map_err(|_| Fault::Undecided)?;
    let reciprocal = math.divide(&math.constant(1.0), x)?;
    let (step, count) =
        (math.multiply(&reciprocal, &reciprocal), (math.bits() / 6 + 1).min(STIRLING.len() - 1));
    let remainder = math.widened(&math.constant(0.0), &math.number(&STIRLING[count]));
    let horner = |sum, coefficient| math.add(&math.number(coefficient), &math.multiply(&sum, &step));
    let series = math.multiply(&STIRLING[..count].iter().rfold(remainder, horner), &reciprocal);
    let leading = math.subtract(&math.multiply(&math.subtract(x, &math.constant(0.5)), &log), x);
    let factor = math.apply(Elementary::Sqrt, &math.add(&math.pi(), &math.pi()))?;
    Ok(math.multiply(&factor, &math.apply(Elementary::Exp, &math.add(&leading, &series))?))
}

/// It keeps its relative accuracy however small it is.
pub(crate) fn erfc<A: Arithmetic>(math: &A, x: &A::Number) -> Result<A::Number, Fault> {
    let square = math.multiply(x, x);
    let bell = math.apply(Elementary::Exp, &math.negate(&square))?;
    let bell = math.divide(&bell, &math.apply(Elementary::Sqrt, &math.pi())?)?;
    let twice_square = math.add(&square, &square);
    // Up to here, 1 - erf(x) loses an eighth of the bits at most.
    if math.estimate(&square) < math.bits() as f64 / 16.0 {
        let half = math.multiply(&math.multiply(x, &bell), &erf_series(math, &twice_square)?);
        return Ok(math.subtract(&math.constant(1.0), &math.add(&half, &half)));
    }
    let tail = math.multiply(&math.divide(&bell, x)?, &erfc_fraction(math, &twice_square)?);
    // The tail is odd in x, and erfc(x) = 2 - erfc(-x).
    match math.sign(x) {
        Some(Ordering::Greater) => Ok(tail),
        Some(Ordering::Less) => Ok(math.add(&math.constant(2.0), &tail)),
        Some(Ordering::Equal) | None => Err(Fault::Undecided),
    }
}

/// 1 + y / 3 + y^2 / (3 5) + ... Once the terms halve, the rest is at most the last.
fn erf_series<A: Arithmetic>(math: &A, y: &A::Number) -> Result<A::Number, Fault> {
    let count = 2 * math.bits() / 3 + 2;
    if math.sign(&math.subtract(y, &math.constant(count as f64))) != Some(Ordering::Less) {
        return Err(Fault::Undecided);
    }
    let (mut sum, mut term) = (math.constant(1.0), math.constant(1.0));
    for k in 1..=count {
        term = math.multiply(&term, &math.divide(y, &math.constant((2 * k + 1) as f64))?);
        sum = math.add(&sum, &term);
    }
    Ok(math.widened(&sum, &term))
}

/// Laplace's continued fraction 1 / (1 + u / (1 + 2 u / (1 + ...))) for u = 1 / y. Its terms are positive, so it lies
/// between any two successive convergents.
fn erfc_fraction<A: Arithmetic>(math: &A, y: &A::Number) -> Result<A::Number, Fault> {
    let [zero, one] = [0.0, 1.0].map(|value| math.constant(value));
    let u = math.divide(&one, y)?;
    // After n terms the error is about exp(y / 2 - 2 sqrt(n y)).
    let bits = math.bits() as f64;
    let count = (bits / 2.0 + bits * bits / (8.0 * math.estimate(y))).min(2.0 * bits) as u32;
    // The last two numerators, and the last two denominators.
    let mut pairs = [[zero, one.clone()], [one.clone(), one]];
    for k in 1..=count {
        let weight = math.multiply(&math.constant(k.into()), &u);
        for pair in &mut pairs {
            pair[0] = math.add(&pair[1], &math.multiply(&weight, &pair[0]));
            pair.swap(0, 1);
        }
    }
    let [before, last] = [0, 1].map(|which| math.divide(&pairs[0][which], &pairs[1][which]));
    let last = last?;
    Ok(math.widened(&last, &math.subtract(&last, &before?)))
}
