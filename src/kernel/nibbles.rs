//! The Gram matrix of many columns of signs, for processors with no vector population count.
//!
//! A byte shuffle looks up 32 nibbles at once in a table of 16. With a nibble from each of 32 columns as the
//! indices, and the table of distances from one more column's nibble, it compares 128 pairs of signs.

use fearless_simd::{prelude::*, u8x16, u8x32};

use super::panels::transpose;
use super::simd::{Aligned, vectorised};

/// A tile has the columns of a panel on its left, and `RIGHT` on its right.
const PANEL: usize = 64;
const RIGHT: usize = 4;

/// Bytes of a column that are packed at a time, and whose counts fit in 16 bits.
const DEPTH: usize = 512;

/// Bytes whose counts fit in 8 bits.
const RUN: usize = 31;

/// The low and the high nibbles of one byte from each column of a panel.
type Row = [[u8; PANEL]; 2];

/// For the low and the high nibble of each byte, the number of bits in which it differs from each nibble.
static DISTANCES: [[[u8; 16]; 2]; 256] = {
    let (mut table, mut i) = ([[[0; 16]; 2]; 256], 0usize);
    while i < 256 * 32 {
        let (byte, half, nibble) = (i / 32, i / 16 % 2, i % 16);
        table[byte][half][nibble] = ((byte >> (4 * half) & 15) ^ nibble).count_ones() as u8;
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
        let rows: &mut [u8] = bytemuck::cast_slice_mut(scratch.at_least(depth * size_of::<Row>() / 8));
        let rows: &mut [Row] = rows.as_chunks_mut().0.as_chunks_mut().0;
        for i in (0..order).step_by(PANEL) {
            vectorised!(simd => pack(simd, std::array::from_fn(|c| column(i + c)), rows));
            vectorised!(simd => for j in (0..order.min(i + PANEL)).step_by(RIGHT) {
                let counts = count(simd, rows, std::array::from_fn(|c| column(j + c)));
                for (j, counts) in (j..order).zip(&counts) {
                    for (entry, &count) in gram[j * order..][i..order].iter_mut().zip(counts) {
                        *entry += f64::from(signs as i32 - 2 * i32::from(count));
                    }
                }
            });
        }
    }
}

#[inline(always)]
fn pack<S: Simd>(simd: S, columns: [&[u8]; PANEL], rows: &mut [Row]) {
    for (group, columns) in columns.as_chunks::<16>().0.iter().enumerate() {
        for (k, rows) in rows.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            let mut square = [u8x16::splat(simd, 0); 16];
            for c in 0..16 {
                square[c] = u8x16::from_slice(simd, &columns[c][16 * k..][..16]);
            }
            for (bytes, [low, high]) in transpose(square).into_iter().zip(rows) {
                (bytes & 15).store_slice(&mut low[16 * group..][..16]);
                (bytes >> 4).store_slice(&mut high[16 * group..][..16]);
            }
        }
    }
}

/// The number of bits in which each column of a panel differs from each of `right`.
#[inline(always)]
fn count<S: Simd>(simd: S, rows: &[Row], right: [&[u8]; RIGHT]) -> [[u16; PANEL]; RIGHT] {
    let mut counts = [[0; PANEL]; RIGHT];
    for (run, rows) in rows.chunks(RUN).enumerate() {
        let right = right.map(|column| &column[run * RUN..][..rows.len()]);
        let mut sums = [[u8x32::splat(simd, 0); 2]; RIGHT];
        for (k, row) in rows.iter().enumerate() {
            for half in 0..2 {
                for c in 0..RIGHT {
                    let table = &DISTANCES[usize::from(right[c][k])][half];
                    let table = u8x32::block_splat(u8x16::load_array_ref(simd, table));
                    for r in 0..2 {
                        let nibbles = u8x32::from_slice(simd, &row[half][32 * r..][..32]);
                        sums[c][r] += table.swizzle_dyn_within_blocks(nibbles);
                    }
                }
            }
        }
        for c in 0..RIGHT {
            for r in 0..2 {
                for lane in 0..32 {
                    counts[c][32 * r + lane] += u16::from(sums[c][r][lane]);
                }
            }
        }
    }
    counts
}
