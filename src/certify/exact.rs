//! Definiteness, which rational arithmetic always decides.

use std::cmp::Ordering;

use dashu_base::{BitTest, Gcd};
use dashu_int::{IBig, UBig};

use super::spectrum::Spectrum;
use super::{Enclosure, Rigorous};
use crate::decimal::{self, Rational};
use crate::eval::Arithmetic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Definiteness {
    /// Some eigenvalue is negative.
    Indefinite,
    /// None is negative, and one is zero.
    Semidefinite,
    Definite,
}

/// From this order on, an enclosure of the spectrum is far cheaper than elimination.
pub(crate) const ENCLOSED_ORDER: usize = 24;

/// Classifies a symmetric matrix.
pub(crate) fn definiteness(matrix: &[Rational]) -> Definiteness {
    let enclosed = (matrix.len().isqrt() >= ENCLOSED_ORDER).then(|| least_eigenvalue_sign(matrix));
    match enclosed.flatten() {
        Some(Ordering::Less) => Definiteness::Indefinite,
        Some(Ordering::Equal) => Definiteness::Semidefinite,
        Some(Ordering::Greater) => Definiteness::Definite,
        None => by_elimination(matrix),
    }
}

/// By Sylvester's law of inertia `D A D` has the same sign, and `D` is chosen to even out the diagonal.
fn least_eigenvalue_sign(matrix: &[Rational]) -> Option<Ordering> {
    let (math, n) = (Rigorous { bits: 64 }, matrix.len().isqrt());
    let halves: Vec<i64> = matrix.iter().step_by(n + 1).map(|entry| decimal::order(entry) / 2).collect();
    let scaled = |(index, entry): (usize, &Rational)| {
        Enclosure::Exact(entry * decimal::power_of_ten(-halves[index % n] - halves[index / n]))
    };
    let spectrum = Spectrum::of(math, &matrix.iter().enumerate().map(scaled).collect::<Vec<_>>()).ok()?;
    math.sign(&spectrum.eigenvalue(math, n - 1))
}

/// `fractions` times their least common denominator, and that; `None` if any of these passes `most_bits`.
pub(super) fn cleared(fractions: &[&Rational], most_bits: usize) -> Option<(Vec<IBig>, UBig)> {
    let common =
        fractions.iter().map(|fraction| fraction.denominator()).try_fold(UBig::ONE, |common, next| {
            Some(&common / (&common).gcd(next) * next).filter(|common| common.bit_len() <= most_bits)
        })?;
    let integer = |fraction: &&Rational| {
        let integer = fraction.numerator() * (&common / fraction.denominator());
        (integer.bit_len() <= most_bits).then_some(integer)
    };
    Some((fractions.iter().map(integer).collect::<Option<_>>()?, common))
}

/// A symmetric matrix is semidefinite exactly when each pivot is positive, or is zero with all its row.
/// Bareiss's exact divisions keep the entries integers of the size of minors.
fn by_elimination(matrix: &[Rational]) -> Definiteness {
    let n = matrix.len().isqrt();
    let (mut a, _) = cleared(&matrix.iter().collect::<Vec<_>>(), usize::MAX).expect("there is no limit");
    let (mut found, mut previous) = (Definiteness::Definite, IBig::ONE);
    for k in 0..n {
        let pivot = a[k + k * n].clone();
        if (k..n).all(|i| a[i + k * n].is_zero()) {
            found = Definiteness::Semidefinite;
            continue;
        }
        if pivot <= IBig::ZERO {
            return Definiteness::Indefinite;
        }
        for (i, j) in (k + 1..n).flat_map(|j| (j..n).map(move |i| (i, j))) {
            a[i + j * n] = (&a[i + j * n] * &pivot - &a[i + k * n] * &a[j + k * n]) / &previous;
        }
        previous = pivot;
    }
    found
}
