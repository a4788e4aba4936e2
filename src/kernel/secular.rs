//! One eigenvalue of a symmetric tridiagonal matrix in each lane, with its vector's angle to the first axis.
//!
//! Write `T = [[a, b e1'], [b e1, T22]]`, and `q(x)` for the last pivot of `x - T22`, factored from the bottom.
//! The eigenvalues of `T` solve the secular equation `x - a = b^2 / q(x)`, one between each two of `T22`, and
//! `tan^2(angle) = b^2 q'(x) / q(x)^2`. Each pass replaces `q` by its tangent and solves the quadratic that is
//! left. The signs of the pivots keep a bracket, which is halved whenever that step is of no use.
//!
//! Errors are relative to the eigenvalue and to `T22`, so a huge `a` costs no accuracy.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::simd::{Lanes, load, splat, vectorised};

/// After this many passes every second one bisects, so that `MAX_PASSES` suffice to close any bracket.
const FREE_PASSES: usize = 32;
const MAX_PASSES: usize = FREE_PASSES + 2 * 64;

/// A row of `T22`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Row {
    /// The square of the entry that joins it to the row above.
    pub(crate) coupling_squared: Lanes,
    pub(crate) diagonal: Lanes,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Root {
    pub(crate) value: Lanes,
    pub(crate) tan_squared: Lanes,
}

/// The `k`-th largest eigenvalue, from 1, of the matrices with first entry `corner` and further `rows`.
pub(crate) fn eigenvalue(corner: &Lanes, rows: &[Row], k: usize) -> Root {
    if rows.is_empty() {
        return Root { value: *corner, tan_squared: Lanes::default() };
    }
    vectorised!(simd => solve(load(simd, corner), rows, k))
}

#[inline(always)]
fn solve<S: Simd>(a: f64x8<S>, rows: &[Row], k: usize) -> Root {
    let b_squared = load(a.simd, &rows[0].coupling_squared);
    let (mut low, mut high, scale) = bracket(a, rows, k);
    let mut x = if k == 1 { high } else { low };
    let mut done = mask64x8::splat(a.simd, false);
    for pass in 0.. {
        let (q, slope, poles_above) = last_pivot(x, rows);
        let (excess, pull) = (x - a, b_squared / q);
        let between_poles = poles_above.simd_eq((k - 1) as f64);
        let below_root = poles_above.simd_ge(k as f64) | (between_poles & excess.simd_lt(pull));
        (low, high) = (below_root.select(x, low), below_root.select(high, x));

        let inverse_slope = slope.recip();
        let to_pole = q * inverse_slope;
        let step = tangent_step(excess, to_pole, b_squared * inverse_slope);
        let tolerance = (x.abs() + scale) * (2.0 * f64::EPSILON);
        // A short step proves little right beside a pole.
        let arrived = between_poles & step.abs().simd_le(tolerance.min(to_pole.abs() * 0.25));
        done |= arrived | !(high - low).simd_gt(tolerance);
        if done.all_true() || pass == MAX_PASSES {
            // At the root `excess q = b^2`, and the larger of the two factors is the better known.
            let ratio = excess.abs().simd_gt(q.abs()).select(excess * (excess / b_squared), pull / q);
            return Root { value: *arrived.select(x + step, x), tan_squared: *(ratio * slope) };
        }
        let may_step = mask64x8::splat(a.simd, pass < FREE_PASSES || pass % 2 == 0);
        let useful = may_step & between_poles & (x + step).simd_gt(low) & (x + step).simd_lt(high);
        x = done.select(x, useful.select(x + step, low * 0.5 + high * 0.5));
    }
    unreachable!("the last pass returns")
}

/// `q(x)`, `q'(x)`, and the number of eigenvalues of `T22` above `x`.
#[inline(always)]
fn last_pivot<S: Simd>(x: f64x8<S>, rows: &[Row]) -> (f64x8<S>, f64x8<S>, f64x8<S>) {
    let simd = x.simd;
    let mut q = x - load(simd, &rows[rows.len() - 1].diagonal);
    let mut slope = splat(simd, 1.0);
    let mut negative = q.simd_lt(0.0).select(slope, splat(simd, 0.0));
    for [row, below] in rows.array_windows().rev() {
        let (inverse, square) = (q.recip(), load(simd, &below.coupling_squared));
        q = (-square).mul_add(inverse, x - load(simd, &row.diagonal));
        slope = (square * inverse * inverse).mul_add(slope, 1.0);
        negative = q.simd_lt(0.0).select(negative + 1.0, negative);
    }
    (q, slope, negative)
}

/// The root `s` of `(u + s)(p + s) = w` for which `p + s` has the sign of `p`, without cancellation.
#[inline(always)]
fn tangent_step<S: Simd>(u: f64x8<S>, p: f64x8<S>, w: f64x8<S>) -> f64x8<S> {
    let (sum, root) = (u + p, spread(u - p, w).copysign(p));
    let inverse = splat(u.simd, 2.0) / (sum + root);
    (sum * p).simd_gt(0.0).select(w * inverse - u * (p * inverse), (root - sum) * 0.5)
}

/// `sqrt(difference^2 + 4 w)`: the distance between the eigenvalues of a 2 by 2 matrix. If the square
/// overflows, `w` is negligible.
#[inline(always)]
fn spread<S: Simd>(difference: f64x8<S>, w: f64x8<S>) -> f64x8<S> {
    difference.mul_add(difference, w * 4.0).min(f64::MAX).sqrt().max(difference.abs())
}

/// Bounds on eigenvalue `k`, and one on the norm of `T22`.
#[inline(always)]
fn bracket<S: Simd>(a: f64x8<S>, rows: &[Row], k: usize) -> (f64x8<S>, f64x8<S>, f64x8<S>) {
    let simd = a.simd;
    let (b_squared, second) = (load(simd, &rows[0].coupling_squared), load(simd, &rows[0].diagonal));
    let (mut least, mut most, mut widest) = (second, second, splat(simd, 0.0));
    for row in &rows[1..] {
        (least, most) = (least.min(load(simd, &row.diagonal)), most.max(load(simd, &row.diagonal)));
        widest = widest.max(load(simd, &row.coupling_squared));
    }
    (least, most) = (least - widest.sqrt() * 2.0, most + widest.sqrt() * 2.0);
    // Inner eigenvalues interlace those of T22. An end moves monotonically with T22, and lies beyond that of
    // the leading 2 by 2 block.
    let (low, high) = match k {
        1 => (larger_of_two(a, second, b_squared), larger_of_two(a, most, b_squared)),
        _ if k > rows.len() => {
            (-larger_of_two(-a, -least, b_squared), -larger_of_two(-a, -second, b_squared))
        }
        _ => (least, most),
    };
    let scale = least.abs().max(most.abs());
    let margin = (low.abs().max(high.abs()) + scale) * (2.0 * f64::EPSILON);
    (low - margin, high + margin, scale)
}

/// The larger eigenvalue of `[[a, b], [b, c]]`.
#[inline(always)]
fn larger_of_two<S: Simd>(a: f64x8<S>, c: f64x8<S>, b_squared: f64x8<S>) -> f64x8<S> {
    a.max(c) + b_squared * 2.0 / ((a - c).abs() + spread(a - c, b_squared))
}
