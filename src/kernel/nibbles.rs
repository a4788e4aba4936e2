//! The Gram matrix of many columns of signs, for processors with no vector population count.
//!
//! A byte shuffle looks up 32 nibbles at once in a table of 16. The indices are a nibble from each of 32
//! columns. The table has their distances from the nibbles of a pair of columns, in the two halves of a byte.
//! So one shuffle compares 256 pairs of signs, and three results can be added before a half overflows.

use fearless_simd::{prelude::*, u8x16, u8x32};

use super::panels::transpose;
use super::simd::{Aligned, vectorised};

/// A tile has the columns of a panel on its left, and `PAIRS` pairs of columns on its right.
const PANEL: usize = 64;
const PAIRS: usize = 2;

/// Bytes of a column that are packed at a time, and whose counts fit in 16 bits.
const DEPTH: usize = 512;

/// Triples of nibbles whose counts fit in 8 bits.
const RUN: usize = 21;

/// One nibble from each column of a panel.
type Row = [u8; PANEL];

/// For the two halves of each byte, the number of bits in which they differ from each nibble.
static DISTANCES: [[u8; 16]; 256] = {
    let (mut table, mut i) = ([[0; 16]; 256], 0usize);
    while i < 256 * 16 {
        let different = (i / 16) ^ (i % 16 * 0x11);
        table[i / 16][i % 16] = ((different & 15).count_ones() + 16 * (different >> 4).count_ones()) as u8;
        i += 1;
    }
    table
};

/// As [`add_sign_gram`](super::gram::add_sign_gram).
pub(super) fn add_products(x: &[u64], order: usize, len: usize, gram: &mut [f64], scratch: &mut Aligned) {
    let x: &[u8] = bytemuck::cast_slice(x);
    let stride = x.len() / order;
    for first in (0..len.div_ceil(8)).step_by(DEPTH) {
        let signs = (len - 8 * first).min(8 * DEPTH);
        let depth = signs.div_ceil(8).next_multiple_of(16);
        let column = |j: usize| &x[j.min(order - 1) * stride + first..][..depth];
        // The low nibbles of a column, its high ones, and zeros up to a whole triple.
        let nibbles = (2 * depth).next_multiple_of(3);
        let bytes = nibbles * (PANEL + order.div_ceil(2 * PAIRS) * PAIRS);
        let (rows, pairs) =
            bytemuck::cast_slice_mut(scratch.at_least(bytes.div_ceil(8))).split_at_mut(nibbles * PANEL);
        let rows: &mut [Row] = rows.as_chunks_mut().0;
        rows[2 * depth..].fill([0; PANEL]);
        vectorised!(_ => for (j, out) in pairs.chunks_exact_mut(nibbles).enumerate() {
            pair(column(2 * j), column(2 * j + 1), out);
        });
        for i in (0..order).step_by(PANEL) {
            vectorised!(simd => pack(simd, std::array::from_fn(|c| column(i + c)), rows));
            vectorised!(simd => for j in (0..order.min(i + PANEL)).step_by(2 * PAIRS) {
                let counts = count(simd, rows, &pairs[j / 2 * nibbles..]);
                for (j, counts) in (j..order).zip(counts.as_flattened()) {
                    for (entry, &count) in gram[j * order..][i..order].iter_mut().zip(counts) {
                        *entry += f64::from(signs as i32 - 2 * i32::from(count));
                    }
                }
            });
        }
    }
}

/// Joins the nibbles of two columns into bytes.
#[inline(always)]
fn pair(first: &[u8], second: &[u8], out: &mut [u8]) {
    let (low, rest) = out.split_at_mut(first.len());
    let (high, padding) = rest.split_at_mut(first.len());
    for ((low, high), (a, b)) in low.iter_mut().zip(high).zip(first.iter().zip(second)) {
        (*low, *high) = (a & 15 | b << 4, a >> 4 | b & 0xf0);
    }
    padding.fill(0);
}

#[inline(always)]
fn pack<S: Simd>(simd: S, columns: [&[u8]; PANEL], rows: &mut [Row]) {
    let (low, high) = rows.split_at_mut(columns[0].len());
    for (group, columns) in columns.as_chunks::<16>().0.iter().enumerate() {
        for (k, (low, high)) in low.chunks_exact_mut(16).zip(high.chunks_exact_mut(16)).enumerate() {
            let mut square = [u8x16::splat(simd, 0); 16];
            for c in 0..16 {
                square[c] = u8x16::from_slice(simd, &columns[c][16 * k..][..16]);
            }
            for (bytes, (low, high)) in transpose(square).into_iter().zip(low.iter_mut().zip(high)) {
                (bytes & 15).store_slice(&mut low[16 * group..][..16]);
                (bytes >> 4).store_slice(&mut high[16 * group..][..16]);
            }
        }
    }
}

/// The number of bits in which each column of a panel differs from each column of the first `pairs`.
#[inline(always)]
fn count<S: Simd>(simd: S, rows: &[Row], pairs: &[u8]) -> [[[u16; PANEL]; 2]; PAIRS] {
    let mut counts = [[[0; PANEL]; 2]; PAIRS];
    for (run, triples) in rows.as_chunks::<3>().0.chunks(RUN).enumerate() {
        let right: [&[[u8; 3]]; PAIRS] =
            std::array::from_fn(|c| &pairs[c * rows.len()..].as_chunks().0[run * RUN..][..triples.len()]);
        // The sums of whole bytes, which wrap, and of their high halves.
        let [mut whole, mut high] = [[[u8x32::splat(simd, 0); 2]; PAIRS]; 2];
        for (k, triple) in triples.iter().enumerate() {
            for c in 0..PAIRS {
                let mut sums = [u8x32::splat(simd, 0); 2];
                for (row, &byte) in triple.iter().zip(&right[c][k]) {
                    let table =
                        u8x32::block_splat(u8x16::load_array_ref(simd, &DISTANCES[usize::from(byte)]));
                    for r in 0..2 {
                        sums[r] +=
                            table.swizzle_dyn_within_blocks(u8x32::from_slice(simd, &row[32 * r..][..32]));
                    }
                }
                for r in 0..2 {
                    whole[c][r] += sums[r];
                    high[c][r] += sums[r] >> 4;
                }
            }
        }
        for c in 0..PAIRS {
            for r in 0..2 {
                for (counts, sums) in counts[c].iter_mut().zip([whole[c][r] - (high[c][r] << 4), high[c][r]])
                {
                    for lane in 0..32 {
                        counts[32 * r + lane] += u16::from(sums[lane]);
                    }
                }
            }
        }
    }
    counts
}
