//! What the evaluator asks of its numbers, and the linear algebra that follows from that.

use std::cmp::Ordering;

use super::{Elementary, Known, Spectral, Zip};
use crate::trusted::decimal::Rational;

/// Why an operation has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// It has none: a division by zero, an eigenvector at a tie.
    Undefined,
    /// This arithmetic cannot tell, for lack of precision or of range.
    Undecided,
}

/// Numbers and their operations. Matrices are column-major, and those here are `n` by `n`.
pub(crate) trait Arithmetic {
    type Number: Clone;
    /// What [`Arithmetic::decompose`] keeps for the functions of a spectrum.
    type Spectrum: Default;

    fn number(&self, value: &Rational) -> Self::Number;
    /// A finite `value`, exactly.
    fn constant(&self, value: f64) -> Self::Number;
    fn pi(&self) -> Self::Number;
    fn add(&self, a: &Self::Number, b: &Self::Number) -> Self::Number;
    fn subtract(&self, a: &Self::Number, b: &Self::Number) -> Self::Number;
    fn multiply(&self, a: &Self::Number, b: &Self::Number) -> Self::Number;
    fn max(&self, a: &Self::Number, b: &Self::Number) -> Self::Number;
    fn divide(&self, a: &Self::Number, b: &Self::Number) -> Result<Self::Number, Fault>;
    fn power(&self, a: &Self::Number, b: &Self::Number) -> Result<Self::Number, Fault>;
    fn apply(&self, function: Elementary, a: &Self::Number) -> Result<Self::Number, Fault>;
    /// The root of the sum of squares.
    fn length(&self, entries: &[Self::Number]) -> Result<Self::Number, Fault>;

    /// How `a` compares with zero, if that is known.
    fn sign(&self, a: &Self::Number) -> Option<Ordering>;
    /// 1 or -1, when it is not known which.
    fn either_sign(&self) -> Self::Number;
    /// Something that grows with |a|, to choose pivots by.
    fn size(&self, a: &Self::Number) -> f64;
    /// Roughly `a`, to choose methods by.
    fn estimate(&self, a: &Self::Number) -> f64;
    /// The precision, to choose the lengths of series by.
    fn bits(&self) -> usize;
    /// `a`, give or take the magnitude of `radius`. An arithmetic that keeps no errors returns `a`.
    fn widened(&self, a: &Self::Number, radius: &Self::Number) -> Self::Number;

    fn determinant(&self, a: &[Self::Number], n: usize) -> Self::Number;
    fn spectral_radius(
        &self,
        re: &[Self::Number],
        im: Option<&[Self::Number]>,
    ) -> Result<Self::Number, Fault>;

    /// Replaces `a` by its inverse.
    fn invert(&self, a: &mut [Self::Number], zero_and_one: [&Self::Number; 2]) -> Result<(), Fault>
    where
        Self: Sized,
    {
        invert(self, a, zero_and_one).map(drop)
    }

    /// Writes the eigenvalues of the symmetric `a`, descending. Only `with_vectors` may a vector or a matrix be asked of it.
    fn decompose(
        &self,
        a: &[Self::Number],
        with_vectors: bool,
        values: &mut [Self::Number],
        spectrum: &mut Self::Spectrum,
    ) -> Result<(), Fault>;
    /// Adds to a decomposition what is `known` of its matrix.
    fn constrain(&self, known: Known, values: &mut [Self::Number], spectrum: &mut Self::Spectrum);
    fn eigenvector(&self, spectrum: &Self::Spectrum, k: usize, out: &mut [Self::Number])
    -> Result<(), Fault>;
    /// For `0 < count < n`.
    fn projector(
        &self,
        spectrum: &Self::Spectrum,
        count: usize,
        out: &mut [Self::Number],
    ) -> Result<(), Fault>;
    fn function(&self, spectrum: &Self::Spectrum, f: Spectral, out: &mut [Self::Number])
    -> Result<(), Fault>;
    fn matrix_power(
        &self,
        spectrum: &Self::Spectrum,
        exponent: &Self::Number,
        out: &mut [Self::Number],
    ) -> Result<(), Fault>;
    fn pseudoinverse(&self, spectrum: &Self::Spectrum, out: &mut [Self::Number]) -> Result<(), Fault>;

    /// out = a b, where `a` and `out` have `rows` rows.
    fn product(&self, a: &[Self::Number], b: &[Self::Number], rows: usize, out: &mut [Self::Number]);

    fn negate(&self, a: &Self::Number) -> Self::Number {
        self.apply(Elementary::Negate, a).expect("every number has a negative")
    }

    fn min(&self, a: &Self::Number, b: &Self::Number) -> Self::Number {
        self.negate(&self.max(&self.negate(a), &self.negate(b)))
    }

    #[inline(always)]
    fn zip(&self, zip: Zip, a: &Self::Number, b: &Self::Number) -> Result<Self::Number, Fault> {
        match zip {
            Zip::Add => Ok(self.add(a, b)),
            Zip::Subtract => Ok(self.subtract(a, b)),
            Zip::Multiply => Ok(self.multiply(a, b)),
            Zip::Max => Ok(self.max(a, b)),
            Zip::Divide => self.divide(a, b),
            Zip::Power => self.power(a, b),
        }
    }
}

/// Inverts `a` in place, by Gauss-Jordan elimination with partial pivoting. Returns its determinant.
pub(crate) fn invert<A: Arithmetic>(
    arithmetic: &A,
    a: &mut [A::Number],
    [zero, one]: [&A::Number; 2],
) -> Result<A::Number, Fault> {
    let n = a.len().isqrt();
    let mut determinant = one.clone();
    let mut swaps = Vec::new();
    for k in 0..n {
        let size = |i: &usize| arithmetic.size(&a[i + k * n]);
        let best = (k..n).rev().max_by(|i, j| size(i).total_cmp(&size(j))).unwrap_or(k);
        if best != k {
            (0..n).for_each(|j| a.swap(k + j * n, best + j * n));
            determinant = arithmetic.subtract(zero, &determinant);
            swaps.push((k, best));
        }
        // Column k is about to be e_k, so it takes over column k of the inverse, which is e_k until now.
        let pivot = std::mem::replace(&mut a[k + k * n], one.clone());
        let reciprocal = arithmetic.divide(one, &pivot)?;
        determinant = arithmetic.multiply(&determinant, &pivot);
        (0..n).for_each(|j| a[k + j * n] = arithmetic.multiply(&a[k + j * n], &reciprocal));
        for i in (0..n).filter(|&i| i != k) {
            let factor = std::mem::replace(&mut a[i + k * n], zero.clone());
            for j in 0..n {
                a[i + j * n] =
                    arithmetic.subtract(&a[i + j * n], &arithmetic.multiply(&factor, &a[k + j * n]));
            }
        }
    }
    for &(k, best) in swaps.iter().rev() {
        (0..n).for_each(|i| a.swap(i + k * n, i + best * n));
    }
    Ok(determinant)
}
