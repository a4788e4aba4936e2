//! Approximate eigenvectors at any precision.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// A floating-point number.
pub(crate) trait Approximate:
    Clone
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
}

/// Convergence is quadratic, so even thousands of bits take far fewer.
const SWEEPS: usize = 40;

/// The eigenvalues of the symmetric `a`, descending, and its eigenvectors as columns, by cyclic Jacobi
/// rotations. An entry counts as zero below `epsilon` times the largest.
pub(crate) fn jacobi<T: Approximate>(mut a: Vec<T>, [zero, one]: [T; 2], epsilon: T) -> (Vec<T>, Vec<T>) {
    let n = a.len().isqrt();
    let mut q: Vec<T> =
        (0..n * n).map(|index| if index % (n + 1) == 0 { one.clone() } else { zero.clone() }).collect();
    let largest =
        a.iter().map(|entry| entry.clone().abs()).fold(zero.clone(), |a, b| if b > a { b } else { a });
    let negligible = epsilon * largest;
    for _ in 0..SWEEPS {
        let mut rotated = false;
        for (i, j) in (1..n).flat_map(|j| (0..j).map(move |i| (i, j))) {
            let off = a[i + j * n].clone();
            if off.clone().abs() <= negligible {
                continue;
            }
            rotated = true;
            // The tangent t is the smaller root of t^2 + 2 tau t - 1.
            let (a_ii, a_jj) = (a[i + i * n].clone(), a[j + j * n].clone());
            let tau = (a_jj.clone() - a_ii.clone()) / (off.clone() + off.clone());
            let root = (one.clone() + tau.clone() * tau.clone()).sqrt();
            let t = one.clone() / if tau < zero { tau - root } else { tau + root };
            let c = one.clone() / (one.clone() + t.clone() * t.clone()).sqrt();
            let s = t.clone() * c.clone();
            for matrix in [&mut a, &mut q] {
                for k in 0..n {
                    let (x, y) = (matrix[k + i * n].clone(), matrix[k + j * n].clone());
                    matrix[k + i * n] = c.clone() * x.clone() - s.clone() * y.clone();
                    matrix[k + j * n] = s.clone() * x + c.clone() * y;
                }
            }
            let shift = t * off;
            [a[i + i * n], a[j + j * n]] = [a_ii - shift.clone(), a_jj + shift];
            [a[i + j * n], a[j + i * n]] = [zero.clone(), zero.clone()];
            for k in 0..n {
                a[i + k * n] = a[k + i * n].clone();
                a[j + k * n] = a[k + j * n].clone();
            }
        }
        if !rotated {
            break;
        }
    }
    let mut order: Vec<usize> = (0..n).collect();
    order.sort_by(|&i, &j| a[j + j * n].partial_cmp(&a[i + i * n]).unwrap_or(std::cmp::Ordering::Equal));
    let values = order.iter().map(|&k| a[k + k * n].clone()).collect();
    (values, order.iter().flat_map(|&k| &q[k * n..][..n]).cloned().collect())
}
