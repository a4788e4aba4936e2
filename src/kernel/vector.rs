//! Dot products and linear combinations of vectors that are padded with zeros to whole lanes.
//!
//! A set of `rows` is such vectors end to end. They are taken four at a time, which hides the latency of
//! the sums and shares the loads of the other operand.

use fearless_simd::prelude::*;

use super::simd::{LANES, Lanes, load, splat, vectorised};

const GROUP: usize = 4;

pub(crate) fn dot(x: &[f64], y: &[f64]) -> f64 {
    vectorised!(simd => dots::<_, 1>(simd, x, y)[0])
}

/// `y += sum_i weights[i] rows[i]`.
pub(crate) fn add_combination(rows: &[f64], weights: &[f64], y: &mut [f64]) {
    let len = y.len();
    let (groups, rest) = weights.as_chunks::<GROUP>();
    vectorised!(simd => {
        for (i, &weights) in groups.iter().enumerate() {
            add_rows(simd, &rows[i * GROUP * len..], weights, y);
        }
        for (i, &weight) in rest.iter().enumerate() {
            add_rows(simd, &rows[(groups.len() * GROUP + i) * len..], [weight], y);
        }
    });
}

/// `y += factor R'R x` for the matrix `R` of `rows`, in one pass over them.
pub(crate) fn add_projection(rows: &[f64], factor: f64, x: &[f64], y: &mut [f64]) {
    vectorised!(simd => project(simd, rows, factor, x, y));
}

#[inline(always)]
pub(super) fn project<S: Simd>(simd: S, mut rows: &[f64], factor: f64, x: &[f64], y: &mut [f64]) {
    while let Some((group, rest)) = rows.split_at_checked(GROUP * x.len()) {
        let weights = dots::<S, GROUP>(simd, group, x);
        add_rows(simd, group, weights.map(|weight| factor * weight), y);
        rows = rest;
    }
    while let Some((row, rest)) = rows.split_at_checked(x.len()) {
        add_rows(simd, row, [factor * dots::<S, 1>(simd, row, x)[0]], y);
        rows = rest;
    }
}

/// The dot products of `x` with the first `R` rows.
#[inline(always)]
pub(super) fn dots<S: Simd, const R: usize>(simd: S, rows: &[f64], x: &[f64]) -> [f64; R] {
    let x = x.as_chunks::<LANES>().0;
    let rows = split::<R>(rows, x.len());
    let mut sums = [splat(simd, 0.0); R];
    for (i, x) in x.iter().enumerate() {
        for r in 0..R {
            sums[r] = load(simd, &rows[r][i]).mul_add(load(simd, x), sums[r]);
        }
    }
    let mut totals = [0.0; R];
    for r in 0..R {
        totals[r] = sums[r].reduce_sum();
    }
    totals
}

/// Adds a combination of the first `R` rows to `y`.
#[inline(always)]
pub(super) fn add_rows<S: Simd, const R: usize>(simd: S, rows: &[f64], weights: [f64; R], y: &mut [f64]) {
    let y = y.as_chunks_mut::<LANES>().0;
    let rows = split::<R>(rows, y.len());
    for (i, y) in y.iter_mut().enumerate() {
        let mut sum = load(simd, y);
        for r in 0..R {
            sum = load(simd, &rows[r][i]).mul_add(weights[r], sum);
        }
        sum.store_array(y);
    }
}

#[inline(always)]
fn split<const R: usize>(rows: &[f64], vectors: usize) -> [&[Lanes]; R] {
    let mut parts = [&[][..]; R];
    for (r, part) in parts.iter_mut().enumerate() {
        *part = &rows.as_chunks().0[r * vectors..][..vectors];
    }
    parts
}
