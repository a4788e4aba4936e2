//! The signs of eigenvalues, which rational arithmetic always decides.

use std::cmp::Ordering;

use dashu_base::{BitTest, Gcd};
use dashu_int::{IBig, UBig};

use super::spectrum::Spectrum;
use super::{Enclosure, Rigorous};
use crate::trusted::decimal::{self, Rational};
use crate::trusted::tape::Arithmetic;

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
    let exact = || {
        let (integers, _) =
            cleared(&matrix.iter().collect::<Vec<_>>(), usize::MAX).expect("there is no limit");
        match inertia(integers) {
            Inertia { negative: 1.., .. } => Ordering::Less,
            Inertia { zero: 1.., .. } => Ordering::Equal,
            _ => Ordering::Greater,
        }
    };
    match enclosed.flatten().unwrap_or_else(exact) {
        Ordering::Less => Definiteness::Indefinite,
        Ordering::Equal => Definiteness::Semidefinite,
        Ordering::Greater => Definiteness::Definite,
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
    math.sign(&spectrum.values[n - 1])
}

pub(super) fn exact_entries(a: &[Enclosure]) -> Option<Vec<Rational>> {
    a.iter().map(|entry| entry.exact().cloned()).collect()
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

/// How many eigenvalues of a symmetric matrix have each sign.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Inertia {
    pub positive: usize,
    pub zero: usize,
    pub negative: usize,
}

/// Symmetric elimination is a congruence, so by Sylvester's law its pivots have the signs of the eigenvalues.
/// Bareiss's exact divisions keep the entries integers: each is a minor, and a pivot is the ratio of two.
pub(super) fn inertia(mut a: Vec<IBig>) -> Inertia {
    let n = a.len().isqrt();
    // Only the lower triangle is kept.
    let at = |i: usize, j: usize| i.max(j) + i.min(j) * n;
    let (mut inertia, mut previous) = (Inertia::default(), IBig::ONE);
    for k in 0..n {
        if a[at(k, k)].is_zero() {
            let Some(j) = (k + 1..n).find(|&j| !a[at(j, k)].is_zero()) else {
                inertia.zero += 1;
                continue;
            };
            // Adding s times row and column j puts a_jj + 2 s a_jk on the diagonal, which is not 0 for both signs.
            let twice = &a[at(j, k)] * IBig::from(2);
            let s = if (&a[at(j, j)] + &twice).is_zero() { IBig::NEG_ONE } else { IBig::ONE };
            a[at(k, k)] = &a[at(j, j)] + &s * twice;
            (k + 1..n).for_each(|i| a[at(i, k)] = &a[at(i, k)] + &s * &a[at(i, j)]);
        }
        let pivot = a[at(k, k)].clone();
        *if pivot.sign() == previous.sign() { &mut inertia.positive } else { &mut inertia.negative } += 1;
        for (i, j) in (k + 1..n).flat_map(|j| (j..n).map(move |i| (i, j))) {
            a[at(i, j)] = (&a[at(i, j)] * &pivot - &a[at(i, k)] * &a[at(j, k)]) / &previous;
        }
        previous = pivot;
    }
    inertia
}

/// Past this order, no eigenvalue is decided by elimination.
const ELIMINATED_ORDER: usize = 64;
/// Nor if the minors may have more than this many times the bits of the precision.
const MINOR_PRECISIONS: usize = 16;
/// An enclosure wider than one part in this many of the candidates' spacing may well hold one by chance.
const SPACING_PARTS: u32 = 1024;

/// Makes exact those of the descending `eigenvalues` of `matrix` that elimination shows to be rational.
///
/// If D clears the denominators, a rational eigenvalue is m / D for an integer m, since the characteristic
/// polynomial of D A is monic. The inertia of D A - m I tells which eigenvalues equal it.
pub(super) fn decide_rational(math: Rigorous, matrix: &[Enclosure], eigenvalues: &mut [Enclosure]) {
    let n = eigenvalues.len();
    let entries: Option<Vec<_>> = matrix.iter().map(Enclosure::exact).collect();
    let short = entries.filter(|_| n <= ELIMINATED_ORDER);
    let Some((integers, common)) = short.and_then(|it| cleared(&it, MINOR_PRECISIONS * math.bits / n)) else {
        return;
    };
    let candidate = |eigenvalue: &Enclosure| {
        let [low, high] =
            eigenvalue.ends().filter(|_| eigenvalue.exact().is_none())?.map(|end| end * &common);
        if low <= Rational::ZERO && Rational::ZERO <= high {
            return Some(IBig::ZERO);
        }
        let is_narrow = (&high - &low) * Rational::from(SPACING_PARTS) < Rational::ONE;
        (is_narrow && low.ceil() == high.floor()).then(|| low.ceil())
    };
    let mut candidates: Vec<IBig> = eigenvalues.iter().filter_map(candidate).collect();
    candidates.dedup();
    for m in candidates {
        let mut shifted = integers.clone();
        shifted.iter_mut().step_by(n + 1).for_each(|entry| *entry -= &m);
        let Inertia { positive, zero, .. } = inertia(shifted);
        eigenvalues[positive..][..zero].fill(Enclosure::Exact(Rational::from_parts(m, common.clone())));
    }
}
