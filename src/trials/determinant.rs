//! A determinant with a bound on its error, in a range that no product of pivots leaves.
//!
//! Elimination gives `L U` within `gamma |L| |U|` of the permuted matrix, for `gamma = n epsilon`, and substitution
//! an inverse `X` with `|I - L U X| <= 3 gamma |L| |U| |X|` (Higham, *Accuracy and Stability of Numerical
//! Algorithms*, chapter 9). The true matrix is `L U + F`, and `|det(I + M) - 1| <= exp(|M|_nuclear) - 1` for
//! `M = (L U)^-1 F`. All other norms here are Frobenius's.

use super::extended::{Extended, Scaled};
use super::rounded::{Rounded, UNDERFLOW};
use crate::eval::Arithmetic;

/// Past this bound on `|M|`, the matrix may be singular.
const NEARLY_SINGULAR: f64 = 0.5;

/// Of the column-major `a`, of order `n`.
pub(super) fn determinant(a: &[Rounded], n: usize) -> Scaled {
    let inherited = norm(a.iter().map(|entry| entry.error));
    if !(inherited + norm(a.iter().map(|entry| entry.value))).is_finite() {
        return Scaled::UNKNOWN;
    }
    by_elimination(a, n, inherited).unwrap_or_else(|| by_singular_values(a, n, inherited))
}

/// With room for the squares that underflow.
fn norm(entries: impl Iterator<Item = f64>) -> f64 {
    entries.map(|x| x * x).sum::<f64>().sqrt() + UNDERFLOW
}

fn by_elimination(a: &[Rounded], n: usize, inherited: f64) -> Option<Scaled> {
    let mut lu: Vec<f64> = a.iter().map(|entry| entry.value).collect();
    let sign = factor(&mut lu, n)?;
    let columns = || lu.chunks_exact(n).enumerate();
    let lower = norm(columns().flat_map(|(j, column)| column[j + 1..].iter().copied().chain([1.0])));
    let upper = norm(columns().flat_map(|(j, column)| column[..=j].iter().copied()));
    let rounding = n as f64 * f64::EPSILON * lower * upper + UNDERFLOW;
    let inverse = inverse_norm(&lu, n);
    let (residual, moved) = (3.0 * rounding * inverse, (inherited + rounding) * inverse);
    // Then |M| <= 2 moved, with room for the rounding of the norms, and exp(x) - 1 <= 1.5 x.
    (residual < 0.4 && 2.0 * moved < NEARLY_SINGULAR).then(|| {
        let pivots = lu.iter().step_by(n + 1).map(|&pivot| Rounded::exact(pivot));
        product(pivots, Rounded::new(sign, 3.0 * moved))
    })
}

/// Overwrites `a` with `L` and `U`, by partial pivoting. Returns the sign of the permutation, unless a pivot is 0.
fn factor(a: &mut [f64], n: usize) -> Option<f64> {
    let mut sign = 1.0;
    for k in 0..n {
        let best = (k..n).max_by(|&i, &j| a[i + k * n].abs().total_cmp(&a[j + k * n].abs()))?;
        if best != k {
            a.chunks_exact_mut(n).for_each(|column| column.swap(k, best));
            sign = -sign;
        }
        let (column, rest) = a[k * n..].split_at_mut(n);
        let pivot = Some(column[k]).filter(|&pivot| pivot != 0.0)?;
        column[k + 1..].iter_mut().for_each(|entry| *entry /= pivot);
        for other in rest.chunks_exact_mut(n) {
            let multiple = other[k];
            subtract_multiple(&mut other[k + 1..], multiple, &column[k + 1..]);
        }
    }
    Some(sign)
}

/// `|X|`, a column at a time.
fn inverse_norm(lu: &[f64], n: usize) -> f64 {
    let mut x = vec![0.0; n];
    norm((0..n).map(|j| {
        x.fill(0.0);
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
        norm(x.iter().copied())
    }))
}

fn subtract_multiple(y: &mut [f64], multiple: f64, x: &[f64]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y -= multiple * x);
}

/// Zero, give or take the product of the singular values, each as large as Weyl's inequality lets it be.
fn by_singular_values(a: &[Rounded], n: usize, inherited: f64) -> Scaled {
    let size = norm(a.iter().map(|entry| entry.value));
    let scaled = faer::Mat::from_fn(n, n, |i, j| a[i + j * n].value / size);
    let Ok(values) = scaled.singular_values() else { return Scaled::UNKNOWN };
    let slack = 2.0 * inherited + 8.0 * n as f64 * f64::EPSILON * size;
    product(values.into_iter().map(|value| Rounded::exact(value * size + slack)), Rounded::new(0.0, 1.0))
}

fn product(factors: impl Iterator<Item = Rounded>, first: Rounded) -> Scaled {
    factors.fold(first.into(), |product, factor| Extended.multiply(&product, &factor.into()))
}
