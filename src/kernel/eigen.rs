//! The whole eigendecomposition of a symmetric matrix, tuned for small orders.

use super::{Error, scale_of};

/// With the matrix scaled to 1, an off-diagonal entry below this counts as zero.
const NEGLIGIBLE: f64 = f64::EPSILON * f64::EPSILON;

/// QL sweeps allowed for one eigenvalue. Two or three are usual.
const MAX_SWEEPS: usize = 60;

/// After this many, an entry that is small beside the whole matrix counts as zero too. A long cluster at the level
/// of rounding may never split by its own scale.
const PATIENT_SWEEPS: usize = 30;

/// Decomposes symmetric matrices, and keeps its memory between calls.
///
/// Eigenvalues are within a small multiple of `order * epsilon * |A|`, at any scale.
///
/// ```
/// let mut eigen = spikecheck::kernel::SymmetricEigen::default();
/// eigen.decompose(&[2.0, 1.0, 1.0, 2.0], 2)?;
/// assert_eq!(eigen.values(), [3.0, 1.0]);
/// # Ok::<(), spikecheck::kernel::Error>(())
/// ```
#[derive(Default)]
pub struct SymmetricEigen {
    values: Vec<f64>,
    vectors: Vec<f64>,
    #[cfg(feature = "faer")]
    scaled: Vec<f64>,
    #[cfg(feature = "faer")]
    workspace: Option<faer::dyn_stack::MemBuffer>,
}

impl SymmetricEigen {
    /// Finds the eigenvalues and eigenvectors of `(A + A') / 2`, for a column-major `A`.
    ///
    /// # Panics
    /// If `entries` does not hold `order * order` numbers.
    pub fn decompose(&mut self, entries: &[f64], order: usize) -> Result<(), Error> {
        self.vectors.resize(order * order, 0.0);
        self.solve(entries, order)
    }

    /// Like [`Self::decompose`], but faster, and leaves [`Self::vectors`] empty.
    pub fn decompose_values(&mut self, entries: &[f64], order: usize) -> Result<(), Error> {
        self.vectors.clear();
        self.solve(entries, order)
    }

    /// The eigenvalues, in descending order.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Orthonormal eigenvectors, as the columns of a column-major matrix, in the order of the values.
    pub fn vectors(&self) -> &[f64] {
        &self.vectors
    }

    fn solve(&mut self, entries: &[f64], order: usize) -> Result<(), Error> {
        assert_eq!(entries.len(), order * order, "the matrix must have order * order entries");
        let scale = scale_of(entries)?;
        let entry =
            |i: usize, j: usize| 0.5 * (entries[i + j * order] * scale + entries[j + i * order] * scale);
        self.values.resize(order, 0.0);
        match order {
            2 => self.solve_two(entry(0, 0), entry(1, 0), entry(1, 1)),
            ..=4 => self.solve_small::<4>(entry)?,
            5..=8 => self.solve_small::<8>(entry)?,
            9..=12 => self.solve_small::<12>(entry)?,
            13..=20 => self.solve_small::<20>(entry)?,
            21..=32 => self.solve_small::<32>(entry)?,
            _ => self.solve_large(entry)?,
        }
        let unscale = 1.0 / scale;
        self.values.iter_mut().for_each(|value| *value *= unscale);
        if self.values.iter().all(|value| value.is_finite()) { Ok(()) } else { Err(Error::NotFinite) }
    }

    fn solve_two(&mut self, a: f64, b: f64, c: f64) {
        let (values, [x, y]) = diagonalise_two(a, b, c);
        self.values.copy_from_slice(&values);
        if !self.vectors.is_empty() {
            self.vectors.copy_from_slice(&[x, y, -y, x]);
        }
    }

    /// Works on columns padded to the fixed height `H`, so that the loops over them are unrolled.
    fn solve_small<const H: usize>(&mut self, entry: impl Fn(usize, usize) -> f64) -> Result<(), Error> {
        let order = self.values.len();
        let (mut matrix, mut basis) = ([[0.0; H]; H], [[0.0; H]; H]);
        for j in 0..order {
            (0..order).for_each(|i| matrix[j][i] = entry(i, j));
            basis[j][j] = 1.0;
        }
        let basis = &mut basis[..if self.vectors.is_empty() { 0 } else { order }];
        let (mut diagonal, mut off) = tridiagonalise(&mut matrix[..order], basis);
        diagonalise(&mut diagonal[..order], &mut off[..order], basis)?;
        self.store_descending(&diagonal[..order], basis);
        Ok(())
    }

    #[inline(always)]
    fn store_descending(&mut self, diagonal: &[f64], basis: &[impl AsRef<[f64]>]) {
        let order = diagonal.len();
        for (j, &value) in diagonal.iter().enumerate() {
            let before = diagonal[..j].iter().filter(|&&other| other >= value).count();
            let rank = before + diagonal[j..].iter().filter(|&&other| other > value).count();
            self.values[rank] = value;
            if let Some(vector) = basis.get(j) {
                self.vectors[rank * order..][..order].copy_from_slice(&vector.as_ref()[..order]);
            }
        }
    }

    /// The same QL iteration, after nalgebra's reduction.
    #[cfg(not(feature = "faer"))]
    fn solve_large(&mut self, entry: impl Fn(usize, usize) -> f64) -> Result<(), Error> {
        let order = self.values.len();
        let matrix = nalgebra::DMatrix::from_fn(order, order, entry);
        let (mut q, mut diagonal, off) = matrix.symmetric_tridiagonalize().unpack();
        let wanted = if self.vectors.is_empty() { 0 } else { order };
        let mut basis: Vec<_> = q.as_mut_slice().chunks_mut(order).take(wanted).collect();
        diagonalise(diagonal.as_mut_slice(), off.push(0.0).as_mut_slice(), &mut basis)?;
        self.store_descending(diagonal.as_slice(), &basis);
        Ok(())
    }

    #[cfg(feature = "faer")]
    fn solve_large(&mut self, entry: impl Fn(usize, usize) -> f64) -> Result<(), Error> {
        use faer::diag::DiagMut;
        use faer::dyn_stack::{MemBuffer, MemStack};
        use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
        use faer::{MatMut, MatRef, Par};

        let order = self.values.len();
        // faer sorts upwards, so it is given -A.
        self.scaled.clear();
        self.scaled
            .extend((0..order).flat_map(|j| (0..order).map(move |i| (i, j))).map(|(i, j)| -entry(i, j)));
        let vectors = (!self.vectors.is_empty())
            .then(|| MatMut::from_column_major_slice_mut(&mut self.vectors, order, order));
        let wanted = if vectors.is_some() { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
        let need = self_adjoint_evd_scratch::<f64>(order, wanted, Par::Seq, Default::default());
        self.workspace.take_if(|buffer| !MemStack::new(buffer).can_hold(need));
        let stack = MemStack::new(self.workspace.get_or_insert_with(|| MemBuffer::new(need)));
        let matrix = MatRef::from_column_major_slice(&self.scaled, order, order);
        let values = DiagMut::from_slice_mut(&mut self.values);
        self_adjoint_evd(matrix, values, vectors, Par::Seq, stack, Default::default())
            .map_err(|_| Error::NoConvergence)?;
        self.values.iter_mut().for_each(|value| *value = -*value);
        Ok(())
    }
}

/// The eigenvalues of `[[a, b], [b, c]]` and its top eigenvector, by one Jacobi rotation, whose tangent is
/// found without cancellation.
#[inline]
pub(super) fn diagonalise_two(a: f64, b: f64, c: f64) -> ([f64; 2], [f64; 2]) {
    let half_gap = 0.5 * (a - c).abs();
    let radius = (half_gap * half_gap + b * b).sqrt();
    let tan = if radius > 1e-150 { b / (half_gap + radius) } else { 0.0 };
    let cos = 1.0 / (1.0 + tan * tan).sqrt();
    ([a.max(c) + tan * b, a.min(c) - tan * b], if a >= c { [cos, tan * cos] } else { [tan * cos, cos] })
}

/// Householder's reduction. Returns the diagonal and the off-diagonal, and reflects the columns of `basis`.
/// Column `k` is left with reflection `k`: its `tau` on the diagonal, and its `v` below.
pub(super) fn tridiagonalise<const H: usize>(
    matrix: &mut [[f64; H]],
    basis: &mut [[f64; H]],
) -> ([f64; H], [f64; H]) {
    let order = matrix.len();
    let (mut diagonal, mut off) = ([0.0; H], [0.0; H]);
    for k in 0..order - 1 {
        let mut v = matrix[k];
        (diagonal[k], off[k]) = (v[k], v[k + 1]);
        let tail: f64 = v[k + 2..order].iter().map(|x| x * x).sum();
        if tail <= NEGLIGIBLE * NEGLIGIBLE {
            matrix[k][k] = 0.0;
            continue;
        }
        // The reflection I - tau v v' takes the column below the diagonal to a multiple of its first axis.
        let norm = (tail + off[k] * off[k]).sqrt().copysign(off[k]);
        v[k + 1] += norm;
        off[k] = -norm;
        let (below, tau) = (k + 1..order, 1.0 / (norm * v[k + 1]));
        (matrix[k][k], matrix[k][k + 1]) = (tau, v[k + 1]);
        let product = |columns: &[[f64; H]]| {
            below.clone().fold([0.0; H], |sum, j| add_multiple(sum, tau * v[j], &columns[j]))
        };
        let p = product(matrix);
        let w = add_multiple(p, -0.5 * tau * below.clone().map(|j| p[j] * v[j]).sum::<f64>(), &v);
        for j in below.clone() {
            matrix[j] = add_multiple(add_multiple(matrix[j], -v[j], &w), -w[j], &v);
        }
        if !basis.is_empty() {
            let u = product(basis);
            below.for_each(|j| basis[j] = add_multiple(basis[j], -v[j], &u));
        }
    }
    diagonal[order - 1] = matrix[order - 1][order - 1];
    (diagonal, off)
}

#[inline(always)]
fn add_multiple<const H: usize>(mut y: [f64; H], factor: f64, x: &[f64; H]) -> [f64; H] {
    for i in 0..H {
        y[i] += factor * x[i];
    }
    y
}

/// The implicit QL iteration. Leaves the eigenvalues in `diagonal`, and rotates the columns of `basis`.
fn diagonalise(diagonal: &mut [f64], off: &mut [f64], basis: &mut [impl AsMut<[f64]>]) -> Result<(), Error> {
    let last = diagonal.len() - 1;
    for first in 0..last {
        for sweeps in 0.. {
            let negligible = if sweeps < PATIENT_SWEEPS { NEGLIGIBLE } else { f64::EPSILON };
            let splits = |&i: &usize| {
                off[i].abs() <= 0.5 * f64::EPSILON * (diagonal[i].abs() + diagonal[i + 1].abs()) + negligible
            };
            let end = (first..last).find(splits).unwrap_or(last);
            if end == first {
                break;
            }
            if sweeps == MAX_SWEEPS {
                return Err(Error::NoConvergence);
            }
            let columns = basis.get_mut(first..=end).unwrap_or_default();
            sweep(&mut diagonal[first..=end], &mut off[first..=end], columns);
        }
    }
    Ok(())
}

/// Chases one bulge up an unreduced block, with Wilkinson's shift.
fn sweep(diagonal: &mut [f64], off: &mut [f64], basis: &mut [impl AsMut<[f64]>]) {
    let last = diagonal.len() - 1;
    let (half_gap, square) = (0.5 * (diagonal[1] - diagonal[0]), off[0] * off[0]);
    let shift = diagonal[0] - square / (half_gap + (half_gap * half_gap + square).sqrt().copysign(half_gap));
    let (mut sin, mut cos, mut moved, mut g) = (1.0, 1.0, 0.0, diagonal[last] - shift);
    for i in (0..last).rev() {
        let (f, b, lower) = (sin * off[i], cos * off[i], diagonal[i + 1] - moved);
        let square = f * f + g * g;
        if square < 1e-280 {
            // The bulge has underflowed, and the block splits here.
            (diagonal[i + 1], off[i + 1], off[last]) = (lower, 0.0, 0.0);
            return;
        }
        // The root and the reciprocal do not wait for each other, which shortens the critical path.
        let (radius, reciprocal) = (square.sqrt(), 1.0 / square);
        let t = ((diagonal[i] - lower) * f + 2.0 * g * b) * reciprocal;
        (sin, cos) = (f * reciprocal * radius, g * reciprocal * radius);
        (moved, g) = (f * t, g * t - b);
        (diagonal[i + 1], off[i + 1]) = (lower + moved, radius);
        if let Some([left, right]) = basis.get_mut(i..i + 2) {
            for (x, y) in left.as_mut().iter_mut().zip(right.as_mut()) {
                (*x, *y) = (cos * *x - sin * *y, sin * *x + cos * *y);
            }
        }
    }
    (diagonal[0], off[0], off[last]) = (diagonal[0] - moved, g, 0.0);
}
