//! Dot products and linear combinations of vectors that are padded with zeros to whole lanes.
//!
//! [`Rows`] are taken four at a time, which hides the latency of the sums and shares the loads of the other
//! operand.

use fearless_simd::{f64x8, prelude::*};

use super::simd::{LANES, Lanes, load, splat, vectorised};

const GROUP: usize = 4;

/// Eight entries of a row.
pub(crate) trait Piece {
    fn lanes(&self) -> &Lanes;
}

impl Piece for Lanes {
    #[inline(always)]
    fn lanes(&self) -> &Lanes {
        self
    }
}

/// A byte holds eight signs, and a set bit is `+1`.
impl Piece for u8 {
    #[inline(always)]
    fn lanes(&self) -> &Lanes {
        #[repr(align(64))]
        struct Table([Lanes; 256]);
        static SIGNS: Table = {
            let (mut table, mut i) = ([[0.0; LANES]; 256], 0);
            while i < 256 * LANES {
                table[i / LANES][i % LANES] = if (i / LANES) >> (i % LANES) & 1 == 1 { 1.0 } else { -1.0 };
                i += 1;
            }
            Table(table)
        };
        &SIGNS.0[usize::from(*self)]
    }
}

/// The rows of a matrix `R`, which start `stride` pieces apart. Each is read as far as the vector that it meets.
pub(crate) struct Rows<'a, P> {
    pieces: &'a [P],
    stride: usize,
}

impl<'a> Rows<'a, Lanes> {
    /// Vectors of `len` entries, end to end.
    #[inline(always)]
    pub(crate) fn numbers(entries: &'a [f64], len: usize) -> Self {
        Self { pieces: entries.as_chunks().0, stride: len / LANES }
    }
}

impl<'a> Rows<'a, u8> {
    /// Vectors of `len` little-endian words, end to end. Their padding reads as `-1`.
    pub(crate) fn signs(words: &'a [u64], len: usize) -> Self {
        Self { pieces: bytemuck::cast_slice(words), stride: 8 * len }
    }
}

impl<'a, P: Piece> Rows<'a, P> {
    /// `y += R x`, for as many rows as `y` has entries.
    pub(crate) fn add_dots(&self, x: &[f64], y: &mut [f64]) {
        let (groups, rest) = y.as_chunks_mut::<GROUP>();
        vectorised!(simd => {
            for (i, y) in groups.iter_mut().enumerate() {
                let sums = self.dots::<_, GROUP>(simd, i * GROUP, x);
                y.iter_mut().zip(sums).for_each(|(y, sum)| *y += sum);
            }
            for (i, y) in rest.iter_mut().enumerate() {
                *y += self.dots::<_, 1>(simd, groups.len() * GROUP + i, x)[0];
            }
        });
    }

    /// `y += R' weights`, for as many rows as there are weights.
    pub(crate) fn add_combination(&self, weights: &[f64], y: &mut [f64]) {
        let (groups, rest) = weights.as_chunks::<GROUP>();
        vectorised!(simd => {
            for (i, &weights) in groups.iter().enumerate() {
                self.add(simd, i * GROUP, weights, y);
            }
            for (i, &weight) in rest.iter().enumerate() {
                self.add(simd, groups.len() * GROUP + i, [weight], y);
            }
        });
    }

    /// `y += factor R'R x`, in one pass over the rows.
    pub(crate) fn add_projection(&self, factor: f64, x: &[f64], y: &mut [f64]) {
        vectorised!(simd => self.project(simd, factor, x, y));
    }

    #[inline(always)]
    pub(super) fn project<S: Simd>(&self, simd: S, factor: f64, x: &[f64], y: &mut [f64]) {
        let count = self.pieces.len() / self.stride;
        let grouped = count / GROUP * GROUP;
        if grouped > 0 {
            // One group is added while the next is fetched, so that memory is never idle.
            let mut weights = self.dots::<S, GROUP>(simd, 0, x).map(|dot| factor * dot);
            for next in (GROUP..grouped).step_by(GROUP) {
                weights = self.add_and_dot(simd, next, weights, x, y).map(|dot| factor * dot);
            }
            self.add(simd, grouped - GROUP, weights, y);
        }
        for row in grouped..count {
            self.add(simd, row, [factor * self.dots::<S, 1>(simd, row, x)[0]], y);
        }
    }

    /// The dot products of `x` with `R` rows from `first` on.
    #[inline(always)]
    fn dots<S: Simd, const R: usize>(&self, simd: S, first: usize, x: &[f64]) -> [f64; R] {
        let x = x.as_chunks::<LANES>().0;
        let rows = self.split::<R>(first, x.len());
        let mut sums = [splat(simd, 0.0); R];
        for i in 0..x.len() {
            for r in 0..R {
                sums[r] = load(simd, rows[r][i].lanes()).mul_add(load(simd, &x[i]), sums[r]);
            }
        }
        totals(sums)
    }

    /// Adds a combination of `R` rows from `first` on to `y`.
    #[inline(always)]
    pub(super) fn add<S: Simd, const R: usize>(
        &self,
        simd: S,
        first: usize,
        weights: [f64; R],
        y: &mut [f64],
    ) {
        let y = y.as_chunks_mut::<LANES>().0;
        let rows = self.split::<R>(first, y.len());
        for i in 0..y.len() {
            let mut sum = load(simd, &y[i]);
            for r in 0..R {
                sum = load(simd, rows[r][i].lanes()).mul_add(weights[r], sum);
            }
            sum.store_array(&mut y[i]);
        }
    }

    /// [`Self::add`] for the group before row `next`, and [`Self::dots`] for the group from it on.
    #[inline(always)]
    fn add_and_dot<S: Simd>(
        &self,
        simd: S,
        next: usize,
        weights: [f64; GROUP],
        x: &[f64],
        y: &mut [f64],
    ) -> [f64; GROUP] {
        let x = x.as_chunks::<LANES>().0;
        let y = &mut y.as_chunks_mut::<LANES>().0[..x.len()];
        let (old, new) = (self.split::<GROUP>(next - GROUP, x.len()), self.split::<GROUP>(next, x.len()));
        let mut sums = [splat(simd, 0.0); GROUP];
        for i in 0..x.len() {
            for r in 0..GROUP {
                sums[r] = load(simd, new[r][i].lanes()).mul_add(load(simd, &x[i]), sums[r]);
            }
            let mut sum = load(simd, &y[i]);
            for r in 0..GROUP {
                sum = load(simd, old[r][i].lanes()).mul_add(weights[r], sum);
            }
            sum.store_array(&mut y[i]);
        }
        totals(sums)
    }

    #[inline(always)]
    fn split<const R: usize>(&self, first: usize, len: usize) -> [&'a [P]; R] {
        let mut rows = [&[][..]; R];
        for (r, row) in rows.iter_mut().enumerate() {
            *row = &self.pieces[(first + r) * self.stride..][..len];
        }
        rows
    }
}

#[inline(always)]
fn totals<S: Simd, const R: usize>(sums: [f64x8<S>; R]) -> [f64; R] {
    let mut totals = [0.0; R];
    for r in 0..R {
        totals[r] = sums[r].reduce_sum();
    }
    totals
}

pub(crate) fn dot(x: &[f64], y: &[f64]) -> f64 {
    vectorised!(simd => dot_with(simd, x, y))
}

/// Long vectors are folded into several sums, which do not wait for each other.
#[inline(always)]
pub(super) fn dot_with<S: Simd>(simd: S, x: &[f64], y: &[f64]) -> f64 {
    let (x, x_rest) = x.as_chunks::<LANES>().0.as_chunks::<GROUP>();
    let (y, y_rest) = y.as_chunks::<LANES>().0.as_chunks::<GROUP>();
    let mut sum = splat(simd, 0.0);
    if !x.is_empty() {
        let mut sums = [sum; GROUP];
        for (x, y) in x.iter().zip(y) {
            for k in 0..GROUP {
                sums[k] = load(simd, &x[k]).mul_add(load(simd, &y[k]), sums[k]);
            }
        }
        sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    for (x, y) in x_rest.iter().zip(y_rest) {
        sum = load(simd, x).mul_add(load(simd, y), sum);
    }
    sum.reduce_sum()
}

/// `y += factor x`.
pub(crate) fn add_multiple(factor: f64, x: &[f64], y: &mut [f64]) {
    vectorised!(simd => Rows::numbers(x, x.len()).add(simd, 0, [factor], y));
}

/// `x *= factor`, for a vector of any length.
pub(crate) fn scale(factor: f64, x: &mut [f64]) {
    vectorised!(_ => x.iter_mut().for_each(|x| *x *= factor));
}
