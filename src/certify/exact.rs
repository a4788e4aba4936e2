//! Definiteness, decided in rational arithmetic.

use dashu_base::Gcd;
use dashu_int::{IBig, UBig};

use crate::decimal::Rational;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Definiteness {
    /// Some eigenvalue is negative.
    Indefinite,
    /// None is negative, and one is zero.
    Semidefinite,
    Definite,
}

/// Classifies a symmetric matrix by elimination: it is semidefinite exactly when each pivot is positive, or
/// is zero with all its row. Bareiss's exact divisions keep the entries integers of the size of minors.
pub(crate) fn definiteness(matrix: &[Rational]) -> Definiteness {
    let n = matrix.len().isqrt();
    let multiple =
        |common: UBig, entry: &Rational| &common / (&common).gcd(entry.denominator()) * entry.denominator();
    let common = matrix.iter().fold(UBig::ONE, multiple);
    let mut a: Vec<IBig> =
        matrix.iter().map(|entry| entry.numerator() * (&common / entry.denominator())).collect();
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
