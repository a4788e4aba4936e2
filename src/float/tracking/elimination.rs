//! Determinants and inverses, with bounds on their errors.
//!
//! Elimination gives `L U` within `gamma |L| |U|` of the permuted matrix, for `gamma = n epsilon`, and substitution
//! an inverse `X` with `|I - L U X| <= 3 gamma |L| |U| |X|` (Higham, *Accuracy and Stability of Numerical
//! Algorithms*, chapter 9). The true matrix is `L U + F`, and `|det(I + M) - 1| <= exp(|M|_nuclear) - 1` for
//! `M = (L U)^-1 F`. All other norms here are Frobenius's.

use super::extended::{Extended, Scaled};
use super::rounded::{Rounded, UNDERFLOW};
use crate::trusted::tape::Arithmetic;

/// Past this bound on `|M|` or on the residual, the matrix may be singular.
const NEARLY_SINGULAR: f64 = 0.4;
/// Up to this order, an inverse is best bounded step by step. Past it, such a bound grows exponentially.
const STEPWISE_ORDER: usize = 8;

/// Of the column-major `a`, of order `n`, in a range that no product of pivots leaves.
pub(crate) fn determinant(a: &[Rounded], n: usize) -> Scaled {
    let Some(Elimination { lu, swaps, moved, .. }) = Elimination::of(a, n) else {
        return by_singular_values(a, n);
    };
    let sign = if swaps.len() % 2 == 0 { 1.0 } else { -1.0 };
    // exp(x) - 1 <= 1.5 x
    product(lu.iter().step_by(n + 1).map(|&pivot| Rounded::exact(pivot)), Rounded::new(sign, 1.5 * moved))
}

/// The inverse of `a`, unless that is small or may be singular.
pub(crate) fn inverse(a: &[Rounded]) -> Option<Vec<Rounded>> {
    let n = Some(a.len().isqrt()).filter(|&n| n > STEPWISE_ORDER)?;
    let Elimination { swaps, mut inverse, residual, moved, .. } = Elimination::of(a, n)?;
    for &[k, best] in swaps.iter().rev() {
        (0..n).for_each(|i| inverse.swap(i + k * n, i + best * n));
    }
    // For Y = (L U)^-1: |Y - X| <= |Y| residual, and |(L U + F)^-1 - Y| <= |Y| moved / (1 - moved).
    let error = 2.0 * norm(inverse.iter().copied()) * (residual + 2.0 * moved);
    Some(inverse.into_iter().map(|value| Rounded::new(value, error)).collect())
}

/// The factors of a matrix that is clearly not singular. Then `|(L U)^-1| <= 2 |X|`, with room for the rounding
/// of the norms.
struct Elimination {
    lu: Vec<f64>,
    /// The pairs of rows that were exchanged.
    swaps: Vec<[usize; 2]>,
    /// `X`.
    inverse: Vec<f64>,
    /// A bound on `|I - L U X|`.
    residual: f64,
    /// A bound on the nuclear norm of `M`.
    moved: f64,
}

impl Elimination {
    fn of(a: &[Rounded], n: usize) -> Option<Self> {
        let mut lu: Vec<f64> = a.iter().map(|entry| entry.value).collect();
        let swaps = factor(&mut lu, n)?;
        let columns = || lu.chunks_exact(n).enumerate();
        let lower = norm(columns().flat_map(|(j, column)| column[j + 1..].iter().copied().chain([1.0])));
        let upper = norm(columns().flat_map(|(j, column)| column[..=j].iter().copied()));
        let rounding = n as f64 * f64::EPSILON * lower * upper + UNDERFLOW;
        let (inherited, inverse) = (norm(a.iter().map(|entry| entry.error)), substitute(&lu, n));
        let size = norm(inverse.iter().copied());
        let (residual, moved) = (3.0 * rounding * size, 2.0 * size * (inherited + rounding));
        (residual < NEARLY_SINGULAR && moved < NEARLY_SINGULAR).then_some(Self {
            lu,
            swaps,
            inverse,
            residual,
            moved,
        })
    }
}

/// With room for the squares that underflow.
fn norm(entries: impl Iterator<Item = f64>) -> f64 {
    entries.map(|x| x * x).sum::<f64>().sqrt() + UNDERFLOW
}

/// Overwrites `a` with `L` and `U`, by partial pivoting. Returns the exchanges, unless a pivot is 0.
fn factor(a: &mut [f64], n: usize) -> Option<Vec<[usize; 2]>> {
    let mut swaps = Vec::new();
    for k in 0..n {
        let best = (k..n).max_by(|&i, &j| a[i + k * n].abs().total_cmp(&a[j + k * n].abs()))?;
        if best != k {
            a.chunks_exact_mut(n).for_each(|column| column.swap(k, best));
            swaps.push([k, best]);
        }
        let (column, rest) = a[k * n..].split_at_mut(n);
        let pivot = Some(column[k]).filter(|&pivot| pivot != 0.0)?;
        column[k + 1..].iter_mut().for_each(|entry| *entry /= pivot);
        for other in rest.chunks_exact_mut(n) {
            let multiple = other[k];
            subtract_multiple(&mut other[k + 1..], multiple, &column[k + 1..]);
        }
    }
    Some(swaps)
}

/// `X`, a column at a time.
fn substitute(lu: &[f64], n: usize) -> Vec<f64> {
    let mut inverse = vec![0.0; n * n];
    for (j, x) in inverse.chunks_exact_mut(n).enumerate() {
        x[j] = 1.0;
        for (k, column) in lu.chunks_exact(n).enumerate().skip(j) {
            let multiple = x[k];
            subtract_multiple(&mut x[k + 1..], multiple, &column[k + 1..]);
        }
        for (k, column) in lu.chunks_exact(n).enumerate().rev() {
            x[k] /= column[k];
            let multiple = x[k];
            subtract_multiple(&mut x[..k], multiple, &column[..k]);
        }
    }
    inverse
}

fn subtract_multiple(y: &mut [f64], multiple: f64, x: &[f64]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y -= multiple * x);
}

/// Zero, give or take the product of the singular values, each as large as Weyl's inequality lets it be.
fn by_singular_values(a: &[Rounded], n: usize) -> Scaled {
    let (size, inherited) =
        (norm(a.iter().map(|entry| entry.value)), norm(a.iter().map(|entry| entry.error)));
    if !(size + inherited).is_finite() {
        return Scaled::UNKNOWN;
    }
    let scaled = faer::Mat::from_fn(n, n, |i, j| a[i + j * n].value / size);
    let Ok(values) = scaled.singular_values() else { return Scaled::UNKNOWN };
    let slack = 2.0 * inherited + 8.0 * n as f64 * f64::EPSILON * size;
    product(values.into_iter().map(|value| Rounded::exact(value * size + slack)), Rounded::new(0.0, 1.0))
}

fn product(factors: impl Iterator<Item = Rounded>, first: Rounded) -> Scaled {
    factors.fold(first.into(), |product, factor| Extended.multiply(&product, &factor.into()))
}
