//! Dot products and linear combinations of vectors that are padded with zeros to whole lanes.
//!
//! A set of `rows` is such vectors end to end. They are taken four at a time, which hides the latency of
//! the sums and shares the loads of the other operand.

use fearless_simd::{mask64x8, prelude::*};

use super::simd::{LANES, Lanes, load, splat, vectorised};

const GROUP: usize = 4;

pub(crate) fn dot(x: &[f64], y: &[f64]) -> f64 {
    vectorised!(simd => dots::<_, 1>(simd, x, y)[0])
}

/// `y += R x` for the matrix `R` of `rows`; `y` has an entry for each row.
pub(crate) fn add_dots(rows: &[f64], x: &[f64], y: &mut [f64]) {
    let (groups, rest) = y.as_chunks_mut::<GROUP>();
    vectorised!(simd => {
        for (i, y) in groups.iter_mut().enumerate() {
            let sums = dots::<_, GROUP>(simd, &rows[i * GROUP * x.len()..], x);
            y.iter_mut().zip(sums).for_each(|(y, sum)| *y += sum);
        }
        for (i, y) in rest.iter_mut().enumerate() {
            *y += dots::<_, 1>(simd, &rows[(groups.len() * GROUP + i) * x.len()..], x)[0];
        }
    });
}

/// Like [`add_dots`], for rows of packed signs that start `stride` words apart. A set bit is `+1`, and `x` has
/// 64 entries for each word that is read.
pub(crate) fn add_signed_sums(rows: &[u64], stride: usize, x: &[f64], y: &mut [f64]) {
    let x = x.as_chunks::<LANES>().0.as_chunks::<8>().0;
    let total: f64 = vectorised!(simd => selected_sum(simd, x, std::iter::repeat(&u64::MAX)));
    vectorised!(simd => for (row, y) in rows.chunks(stride).zip(y) {
        *y += 2.0 * selected_sum(simd, x, row) - total;
    });
}

#[inline(always)]
fn selected_sum<'a, S: Simd>(simd: S, x: &[[Lanes; 8]], words: impl IntoIterator<Item = &'a u64>) -> f64 {
    let mut sums = [splat(simd, 0.0); GROUP];
    for (x, word) in x.iter().zip(words) {
        for byte in 0..8 {
            let (sum, chosen) = (&mut sums[byte % GROUP], mask64x8::from_bitmask(simd, word >> (8 * byte)));
            *sum = chosen.select(*sum + load(simd, &x[byte]), *sum);
        }
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum()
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
