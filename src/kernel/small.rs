//! The ends of the spectrum of a small symmetric matrix, from its whole tridiagonal form.

use nalgebra::DVector;

use super::eigen::{diagonalise_two, tridiagonalise};
use super::ritz::Tridiagonal;
use super::{Eigenpair, Error, finite, scale_of};

/// Past this order the Lanczos iteration is the faster.
pub(super) const MAX_ORDER: usize = 20;

/// Calls `$solve::<H>` with a column height `H` that holds `$order`.
macro_rules! with_height {
    ($solve:ident($matrix:expr), $order:expr) => {
        match $order {
            ..=4 => $solve::<4>($matrix),
            5..=8 => $solve::<8>($matrix),
            9..=12 => $solve::<12>($matrix),
            _ => $solve::<MAX_ORDER>($matrix),
        }
    };
}

pub(super) fn top_eigenpair(entries: &[f64], order: usize) -> Result<Eigenpair, Error> {
    let matrix = Scaled::new(entries, order)?;
    let (value, vector) = if order == 2 {
        let ([value, _], vector) =
            diagonalise_two(matrix.entry(0, 0), matrix.entry(1, 0), matrix.entry(1, 1));
        (value, vector.to_vec())
    } else {
        with_height!(top(&matrix), order)
    };
    Ok(Eigenpair { value: finite(value / matrix.scale)?, vector: DVector::from_vec(vector) })
}

pub(super) fn spectral_norm(entries: &[f64], order: usize) -> Result<f64, Error> {
    let matrix = Scaled::new(entries, order)?;
    let norm = if order == 2 {
        let ([top, bottom], _) = diagonalise_two(matrix.entry(0, 0), matrix.entry(1, 0), matrix.entry(1, 1));
        top.max(-bottom)
    } else {
        with_height!(norm(&matrix), order)
    };
    finite(norm.abs() / matrix.scale)
}

/// The lower triangle of a column-major matrix, brought near 1.
struct Scaled<'a> {
    entries: &'a [f64],
    order: usize,
    scale: f64,
}

impl<'a> Scaled<'a> {
    fn new(entries: &'a [f64], order: usize) -> Result<Self, Error> {
        let scale = scale_of((0..order).flat_map(|j| &entries[j * order..][j..order]))?;
        Ok(Self { entries, order, scale })
    }

    fn entry(&self, row: usize, column: usize) -> f64 {
        self.entries[column * self.order + row] * self.scale
    }

    /// Leaves the reflections in `columns`, and returns the tridiagonal matrix with its signed off-diagonal.
    fn reduce<const H: usize>(&self, columns: &mut [[f64; H]; H]) -> (Tridiagonal, [f64; H]) {
        for (j, column) in columns[..self.order].iter_mut().enumerate() {
            (0..self.order).for_each(|i| column[i] = self.entry(i.max(j), i.min(j)));
        }
        let (diagonal, off) = tridiagonalise(&mut columns[..self.order], &mut []);
        let mut reduced = Tridiagonal::default();
        reduced.clear(self.order);
        (0..self.order).for_each(|i| reduced.push(diagonal[i], off[i].abs()));
        (reduced, off)
    }
}

fn top<const H: usize>(matrix: &Scaled) -> (f64, Vec<f64>) {
    let mut reflections = [[0.0; H]; H];
    let (mut reduced, off) = matrix.reduce(&mut reflections);
    let value = reduced.refine(1.0, reduced.largest(1.0));
    let (mut z, mut sign) = (reduced.into_vector(), 1.0);
    for (z, off) in z.iter_mut().zip(off) {
        *z *= sign;
        sign *= off.signum();
    }
    for (k, v) in reflections[..matrix.order.saturating_sub(2)].iter().enumerate().rev() {
        let (tau, v, z) = (v[k], &v[k + 1..], &mut z[k + 1..]);
        let weight = tau * z.iter().zip(v).map(|(z, v)| z * v).sum::<f64>();
        z.iter_mut().zip(v).for_each(|(z, v)| *z -= weight * v);
    }
    (value, z)
}

fn norm<const H: usize>(matrix: &Scaled) -> f64 {
    matrix.reduce(&mut [[0.0; H]; H]).0.outer_end().1
}
