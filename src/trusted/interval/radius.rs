//! The spectral radius, as the largest root of the characteristic polynomial. No eigenvector is needed, so a
//! defective or tied eigenvalue only costs precision.
//!
//! A polynomial here is `[1, c_1, ..., c_n]`, for `x^n + c_1 x^(n-1) + ... + c_n`.

use dashu_int::{IBig, UBig};

use super::enclosure::{Dyadic, Enclosure, Rigorous, magnitude};
use super::exact::exact_entries;
use crate::trusted::decimal::Rational;
use crate::trusted::tape::{Arithmetic, Fault};

pub(super) fn spectral_radius(math: Rigorous, a: &[Enclosure]) -> Result<Enclosure, Fault> {
    largest_root(math, characteristic_polynomial(math, a)?)
}

/// Faddeev-LeVerrier: from M = A, c_k = -trace(M) / k, and M becomes A (M + c_k I).
fn characteristic_polynomial(math: Rigorous, a: &[Enclosure]) -> Result<Vec<Enclosure>, Fault> {
    let n = a.len().isqrt();
    let (mut polynomial, mut m) = (vec![Enclosure::integer(1)], a.to_vec());
    for k in 1..=n {
        let trace = m.iter().step_by(n + 1).fold(Enclosure::integer(0), |sum, entry| math.add(&sum, entry));
        polynomial.push(math.divide(&trace, &math.constant(-(k as f64)))?);
        if k < n {
            m.iter_mut().step_by(n + 1).for_each(|entry| *entry = math.add(entry, &polynomial[k]));
            math.product(a, &m.clone(), n, &mut m);
        }
    }
    Ok(polynomial)
}

/// The largest magnitude of a root. A rational root is divided out, so that it is exact however often it repeats.
fn largest_root(math: Rigorous, polynomial: Vec<Enclosure>) -> Result<Enclosure, Fault> {
    if polynomial[1..].iter().all(Enclosure::is_zero) {
        return Ok(Enclosure::integer(0));
    }
    let exact = exact_entries(&polynomial);
    let enclosure = by_root_squaring(math, polynomial).ok_or(Fault::Undecided)?;
    let Some((exact, [low, high])) = exact.zip(enclosure.ends()) else { return Ok(enclosure) };
    // The root may be the lower end, which an open interval would leave out.
    let (length, candidate) = (exact.len(), Rational::simplest_in(&low - (&high - &low), high));
    let rest = without_root(without_root(exact, &candidate), &-&candidate);
    if rest.len() == length {
        return Ok(enclosure);
    }
    let others = largest_root(math, rest.into_iter().map(Enclosure::Exact).collect())?;
    Ok(math.max(&math.abs(&Enclosure::Exact(candidate)), &others))
}

/// Divides by `x - root` for as long as that leaves no remainder.
fn without_root(mut polynomial: Vec<Rational>, root: &Rational) -> Vec<Rational> {
    loop {
        let mut quotient = polynomial.clone();
        (1..quotient.len()).for_each(|k| quotient[k] = &quotient[k] + &quotient[k - 1] * root);
        if !quotient.pop().is_some_and(|remainder| remainder.is_zero()) {
            return polynomial;
        }
        polynomial = quotient;
    }
}

/// Graeffe's method. The largest root is between M / n and 2 M, for M = max |c_k|^(1/k), and each squaring of the
/// roots takes the square root of that ratio.
fn by_root_squaring(math: Rigorous, mut polynomial: Vec<Enclosure>) -> Option<Enclosure> {
    // The roots are those of the first polynomial to the power 2^step, over 2^shift.
    let (mut shift, mut found) = (IBig::ZERO, None);
    for step in 0..math.bits / 2 {
        let Some((low, high)) = root_exponents(math, &polynomial) else { break };
        if low.is_some() || step == 0 {
            found = Some((step, low.map(|low| &shift + low), &shift + high));
        }
        if low.is_none() {
            break;
        }
        polynomial = with_squared_roots(math, &with_scaled_roots(math, &polynomial, high));
        shift = (shift + high) << 1;
    }
    let (step, low, high) = found?;
    let bounds = |exponent: IBig| {
        let exponent = Enclosure::Exact(Rational::from_parts(exponent, UBig::ONE << step));
        math.bounds(&math.power(&Enclosure::integer(2), &exponent).ok()?)
    };
    Some(Enclosure::Between(low.and_then(bounds).map_or(Dyadic::zero(), |it| it.0), bounds(high)?.1))
}

/// Whole bounds on log2 of the largest root. There is no lower one if every root may be 0.
fn root_exponents(math: Rigorous, polynomial: &[Enclosure]) -> Option<(Option<isize>, isize)> {
    let log_degree = (polynomial.len() - 1).next_power_of_two().ilog2() as isize;
    let (mut lower, mut upper) = (None, None);
    for (coefficient, k) in polynomial[1..].iter().zip(1..) {
        let (low, high) = math.bounds(&math.abs(coefficient))?;
        // floor(log2 |x| / k)
        let exponent = |x: &Dyadic| (!x.significand().is_zero()).then(|| (magnitude(x) - 1).div_euclid(k));
        (lower, upper) = (lower.max(exponent(&low)), upper.max(exponent(&high)));
    }
    Some((lower.map(|exponent| exponent - log_degree), upper? + 2))
}

/// Divides the roots by `2^exponent`. A negligible coefficient is replaced by a bound, before it leaves the range.
fn with_scaled_roots(math: Rigorous, polynomial: &[Enclosure], exponent: isize) -> Vec<Enclosure> {
    let power_of_two = |exponent: isize| Enclosure::point(Dyadic::new(IBig::ONE, exponent));
    let negligible = -2 * (math.bits + 4 * polynomial.len()) as isize;
    let scaled = |(coefficient, k): (&Enclosure, isize)| {
        let scaled = math.multiply(coefficient, &power_of_two(-exponent * k));
        match math.bounds(&math.abs(&scaled)) {
            Some((_, high)) if magnitude(&high) < negligible => {
                math.widened(&Enclosure::integer(0), &power_of_two(negligible))
            }
            Some(_) | None => scaled,
        }
    };
    polynomial.iter().zip(0..).map(scaled).collect()
}

/// p(x) p(-x), as a polynomial in x^2: c_k becomes the sum of (-1)^i c_i c_j over i + j = 2 k.
fn with_squared_roots(math: Rigorous, c: &[Enclosure]) -> Vec<Enclosure> {
    let term = |i: usize, j: usize| {
        let product = math.multiply(&c[i], &c[j]);
        if i.is_multiple_of(2) { product } else { math.negate(&product) }
    };
    let coefficient = |k: usize| {
        let offsets = 1..=k.min(c.len() - 1 - k);
        let half = offsets.fold(Enclosure::integer(0), |sum, by| math.add(&sum, &term(k - by, k + by)));
        math.add(&term(k, k), &math.add(&half, &half))
    };
    (0..c.len()).map(coefficient).collect()
}
