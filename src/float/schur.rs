//! Eigenvalues of any square matrix, by the shifted QR iteration.

use std::ops::Range;

use super::{Complex, Real};

/// An eigenvalue takes about three iterations, and a defective one some dozens.
const ITERATIONS: usize = 300;
/// Every so many iterations the shift is displaced, which breaks the symmetry of a cyclic matrix.
const EXCEPTIONAL: usize = 10;

/// A = `scale` Q T Q*, for a unitary Q and an upper triangular T.
pub(crate) struct Schur<T> {
    n: usize,
    scale: T,
    /// Without Q, only its diagonal is kept right.
    t: Vec<Complex<T>>,
    /// Empty unless eigenvectors are wanted.
    q: Vec<Complex<T>>,
}

impl<T: Real> Schur<T> {
    /// `None` if an entry is not finite, or the iteration does not settle.
    pub fn of(mut a: Vec<Complex<T>>, with_vectors: bool) -> Option<Self> {
        let (n, size) = (a.len().isqrt(), a.iter().map(|entry| entry.size()).sum::<f64>());
        // A power of 2, so that a triangular matrix keeps its eigenvalues exactly.
        let scale = size.is_finite().then(|| size.max(f64::MIN_POSITIVE).log2().floor().exp2())?;
        a.iter_mut().for_each(|entry| *entry = entry.scaled(T::of(1.0 / scale)));
        let identity = (0..n * n).map(|index| Complex::of(f64::from(index % (n + 1) == 0)));
        let q = if with_vectors { identity.collect() } else { Vec::new() };
        let mut schur = Self { n, scale: T::of(scale), t: a, q };
        // To Hessenberg form.
        for (j, k) in (0..n).flat_map(|j| (j + 1..n - 1).rev().map(move |k| (j, k))) {
            schur.eliminate(k, j, 0..n, n);
        }
        (1..n).rev().try_for_each(|last| schur.isolate(last)).map(|()| schur)
    }

    pub fn values(&self) -> impl Iterator<Item = Complex<T>> {
        (0..self.n).map(|k| self.at(k, k).scaled(self.scale))
    }

    /// An eigenvalue of largest magnitude, as that magnitude and a direction.
    pub fn dominant(&self) -> (T, Complex<T>) {
        let diagonal = (0..self.n).map(|k| self.at(k, k));
        let value = diagonal.fold(Complex::of(0.0), |a, b| if b.square() > a.square() { b } else { a });
        let radius = value.square().sqrt();
        (radius * self.scale, if radius > T::of(0.0) { value.scaled(T::of(1.0) / radius) } else { value })
    }

    /// Columns of about unit length: those of T by back substitution, times Q.
    pub fn vectors(&self) -> Vec<Complex<T>> {
        let (n, zero) = (self.n, Complex::of(0.0));
        let vector = |k: usize| {
            let mut y = vec![Complex::of(1.0); k + 1];
            for i in (0..k).rev() {
                let gap = Some(self.at(k, k) - self.at(i, i)).filter(|gap| gap.size() > T::EPSILON);
                let sum = (i + 1..=k).fold(zero, |sum, j| sum + self.at(i, j) * y[j]);
                y[i] = sum * gap.unwrap_or(Complex::of(T::EPSILON)).reciprocal();
            }
            let scale = T::of(1.0 / y.iter().map(|entry| entry.size()).fold(0.0, f64::max));
            (0..n).map(move |i| (0..=k).fold(zero, |sum, j| sum + self.q[i + j * n] * y[j]).scaled(scale))
        };
        (0..n).flat_map(vector).collect()
    }

    fn at(&self, i: usize, j: usize) -> Complex<T> {
        self.t[i + j * self.n]
    }

    /// Iterates until the entry left of the diagonal in row `last` is negligible.
    fn isolate(&mut self, last: usize) -> Option<()> {
        for iteration in 1..ITERATIONS {
            let is_split = |&k: &usize| {
                let beside = self.at(k, k).size() + self.at(k - 1, k - 1).size() + T::EPSILON;
                self.at(k, k - 1).size() <= T::EPSILON * beside
            };
            let first = (1..=last).rfind(is_split).unwrap_or(0);
            if first > 0 {
                self.t[first + (first - 1) * self.n] = Complex::of(0.0);
            }
            if first == last {
                return Some(());
            }
            let displacement =
                if iteration % EXCEPTIONAL == 0 { self.at(last, last - 1).size() } else { 0.0 };
            let shift = self.wilkinson_shift(last) + Complex::of(0.75 * displacement);
            let block = if self.q.is_empty() { first..last + 1 } else { 0..self.n };
            // The first rotation is that of the shifted matrix, and the others chase its bulge down.
            let column = [self.at(first, first) - shift, self.at(first + 1, first)];
            self.rotate(first, column, first..block.end, block.start..(first + 3).min(last + 1));
            for k in first + 1..last {
                self.eliminate(k, k - 1, block.start..(k + 3).min(last + 1), block.end);
            }
        }
        None
    }

    /// The eigenvalue of the 2 by 2 block that ends at `last` which is nearer to its last entry.
    fn wilkinson_shift(&self, last: usize) -> Complex<T> {
        let corner = self.at(last, last);
        let half_gap = (self.at(last - 1, last - 1) - corner).scaled(T::of(0.5));
        let coupling = self.at(last, last - 1) * self.at(last - 1, last);
        let root = (half_gap * half_gap + coupling).sqrt();
        let [sum, difference] = [half_gap + root, half_gap - root];
        let larger = if sum.square() > difference.square() { sum } else { difference };
        if larger.size().is_normal() { corner - coupling * larger.reciprocal() } else { corner }
    }

    /// Makes entry (`k` + 1, `j`) zero. The rotation changes columns in these `rows`, and rows up to column `end`.
    fn eliminate(&mut self, k: usize, j: usize, rows: Range<usize>, end: usize) {
        self.rotate(k, [self.at(k, j), self.at(k + 1, j)], j..end, rows);
        self.t[k + 1 + j * self.n] = Complex::of(0.0);
    }

    /// The similarity in the plane of `k` and `k` + 1 that turns (a, b) onto the first axis.
    fn rotate(&mut self, k: usize, [a, b]: [Complex<T>; 2], columns: Range<usize>, rows: Range<usize>) {
        if !b.square().to_f64().is_normal() {
            return;
        }
        let (n, scale) = (self.n, T::of(1.0) / (a.square() + b.square()).sqrt());
        let (c, s) = (a.scaled(scale), b.scaled(scale));
        let turn = |matrix: &mut [Complex<T>], first: usize, second: usize, c: Complex<T>, s: Complex<T>| {
            let (x, y) = (matrix[first], matrix[second]);
            (matrix[first], matrix[second]) = (c * x + s * y, c.conj() * y - s.conj() * x);
        };
        columns.for_each(|j| turn(&mut self.t, k + j * n, k + 1 + j * n, c.conj(), s.conj()));
        rows.for_each(|i| turn(&mut self.t, i + k * n, i + (k + 1) * n, c, s));
        (0..self.q.len() / n).for_each(|i| turn(&mut self.q, i + k * n, i + (k + 1) * n, c, s));
    }
}
