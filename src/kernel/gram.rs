//! The Gram matrix `X'X` of a block of columns, of numbers or of packed signs.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, MatMut, MatRef, Par};
use fearless_simd::prelude::*;

use super::simd::{padded, vectorised};

/// From this many columns on, faer's packed product is the faster.
const WIDE: usize = 96;

/// The rows to take at a time: enough to repay the sums across lanes, and few enough to stay in cache.
pub(crate) fn block_height(rows: u64, columns: usize) -> usize {
    let most = (4096 / columns).max(512) as u64;
    padded(rows.div_ceil(rows.div_ceil(most)) as usize)
}

/// Adds `X'X` to the lower triangle of `gram`, for the `order` columns of `block`, each of whole lanes.
/// Entries above the diagonal may change too.
pub(crate) fn add_gram(block: &[f64], order: usize, gram: &mut [f64]) {
    if order < WIDE {
        return add_tiles(block, order, gram);
    }
    let x = MatRef::from_column_major_slice(block, block.len() / order, order);
    let gram = MatMut::from_column_major_slice_mut(gram, order, order);
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    matmul(gram, lower, Accum::Add, x.transpose(), full, x, full, 1.0, Par::Seq);
}

/// Like [`add_gram`], but adds the number of bits in which each two columns differ.
pub(crate) fn add_disagreements(block: &[u64], order: usize, counts: &mut [f64]) {
    add_tiles(block, order, counts);
}

/// A kind of entry, with its inner product.
trait Entry: Copy + Default {
    type Vector<S: Simd>: SimdBase<S, Element = Self>;
    fn add_product<S: Simd>(sum: Self::Vector<S>, x: Self::Vector<S>, y: Self::Vector<S>) -> Self::Vector<S>;
    fn to_f64(self) -> f64;
}

impl Entry for f64 {
    type Vector<S: Simd> = S::f64s;

    #[inline(always)]
    fn add_product<S: Simd>(sum: S::f64s, x: S::f64s, y: S::f64s) -> S::f64s {
        x.mul_add(y, sum)
    }

    fn to_f64(self) -> f64 {
        self
    }
}

impl Entry for u64 {
    type Vector<S: Simd> = S::u64s;

    #[inline(always)]
    fn add_product<S: Simd>(sum: S::u64s, x: S::u64s, y: S::u64s) -> S::u64s {
        sum + (x ^ y).count_ones()
    }

    fn to_f64(self) -> f64 {
        self as i64 as f64
    }
}

fn add_tiles<T: Entry>(block: &[T], order: usize, gram: &mut [f64]) {
    vectorised!(simd => add_tiles_with(simd, block, order, gram));
}

#[inline(always)]
fn add_tiles_with<S: Simd, T: Entry>(simd: S, block: &[T], order: usize, gram: &mut [f64]) {
    // A tile's sums take half of the registers: 32 with the widest vectors, and 16 otherwise.
    if const { S::f64s::LEN == 8 } {
        add_tiles_of::<S, T, 4, 4>(simd, block, order, gram);
    } else {
        add_tiles_of::<S, T, 2, 4>(simd, block, order, gram);
    }
}

/// Covers the lower triangle with tiles of `R` by `C` inner products, each tile in one pass down the block.
#[inline(always)]
fn add_tiles_of<S: Simd, T: Entry, const R: usize, const C: usize>(
    simd: S,
    block: &[T],
    order: usize,
    gram: &mut [f64],
) {
    let (height, width) = (block.len() / order, T::Vector::<S>::LEN);
    for j in (0..order).step_by(C) {
        let right = columns::<T, C>(block, height, j, order);
        for i in (j..order).step_by(R) {
            let left = columns::<T, R>(block, height, i, order);
            let mut sums = [[T::Vector::<S>::splat(simd, T::default()); R]; C];
            let mut k = 0;
            while k < height.saturating_sub(width - 1) {
                for c in 0..C {
                    let y = T::Vector::<S>::from_slice(simd, &right[c][k..][..width]);
                    for r in 0..R {
                        let x = T::Vector::<S>::from_slice(simd, &left[r][k..][..width]);
                        sums[c][r] = T::add_product::<S>(sums[c][r], x, y);
                    }
                }
                k += width;
            }
            let mut totals = [[0.0; R]; C];
            for c in 0..C {
                for r in 0..R {
                    totals[c][r] = sums[c][r].reduce_sum().to_f64();
                }
            }
            for (column, totals) in (j..order).zip(&totals) {
                let entries = &mut gram[column * order..][i..order];
                entries.iter_mut().zip(totals).for_each(|(entry, total)| *entry += total);
            }
        }
    }
}

/// `N` columns from `first` on. The last column stands in for any beyond it.
#[inline(always)]
fn columns<T, const N: usize>(block: &[T], height: usize, first: usize, order: usize) -> [&[T]; N] {
    let mut columns = [&[][..]; N];
    for (k, column) in columns.iter_mut().enumerate() {
        *column = &block[(first + k).min(order - 1) * height..][..height];
    }
    columns
}
