//! One input, its right answer, and how far from that an answer may be.
//!
//! A backward-stable solver is exact for a matrix within `c d epsilon |A|` of the given one. So its value is
//! that near to the top eigenvalue, and its vector leaves a residual that small, whatever the gap.

use nalgebra::{DMatrix, DVector};

use super::{Centring, Failure, Fault, Precision};
use crate::kernel::{Eigenpair, SymmetricEigen, covariance};
use crate::model::{SpikedModel, rate};

/// The `c` of a backward error. It covers the solver's rounding and that of the reference.
const STABILITY: f64 = 16.0;
/// An answer must have `err <= 3 * rate` wherever the exact component has `err <= 2 * rate`.
/// So an unlucky draw raises no false alarm.
const RATES_ALLOWED: f64 = 3.0;
const RATES_OF_THE_EXACT: f64 = 2.0;

pub(super) struct Answer {
    pub value: Option<f64>,
    pub vector: Vec<f64>,
}

pub(super) struct Problem {
    /// Its entries are exact in the audited precision.
    pub input: DMatrix<f64>,
    /// The input as that precision prints it.
    written: fn(f64) -> String,
    /// The matrix whose top eigenpair is wanted.
    matrix: DMatrix<f64>,
    top: Eigenpair,
    /// Its norm, but not 0.
    norm: f64,
    /// The error allowed to the length of the vector.
    unit: f64,
    /// The error allowed to the value and the residual, relative to `norm`.
    allowed: f64,
    /// The true direction, and the distance from it that is allowed.
    bound: Option<(DVector<f64>, f64)>,
}

impl Problem {
    pub fn eigenpair<T: Precision>(matrix: &DMatrix<f64>, tolerance: f64) -> Self {
        let input = in_precision::<T>(matrix);
        Self::new::<T>(input.clone(), input, tolerance)
    }

    /// `None` if rounding leaves the component open, as it does for constant samples.
    pub fn component<T: Precision>(
        samples: &DMatrix<f64>,
        centring: Centring,
        tolerance: f64,
        truth: Option<&SpikedModel>,
    ) -> Option<Self> {
        let input = in_precision::<T>(samples);
        let (n, d) = input.shape();
        let (centred, mean) = match centring {
            Centring::Centred => (centred(&centred(&input)), input.row_mean().norm()),
            Centring::Uncentred => (input.clone(), 0.0),
        };
        let mut problem = Self::new::<T>(input, covariance(&centred).expect("it is in range"), tolerance);

        // A sum of n terms moves each by about sqrt(n) epsilon. Samples that move by `shift` move their
        // covariance by `shift (2 spread + shift)`, where one that is centred last moves by `epsilon mean^2`.
        let spread = problem.matrix.trace().sqrt();
        let shift = STABILITY / 4.0 * (n as f64).sqrt() * T::EPSILON * spread.hypot(mean);
        let rounding = shift * (2.0 * spread + shift) / problem.norm;
        problem.allowed += rounding;
        problem.bound = truth.and_then(|model| {
            let rate = rate(model.nu(), d, n as u64);
            let is_typical = distance(&problem.top.vector, model.theta()) <= RATES_OF_THE_EXACT * rate;
            is_typical.then(|| (model.theta().clone(), RATES_ALLOWED * rate))
        });
        (rounding < 0.1 && problem.top.value > T::TINY.sqrt()).then_some(problem)
    }

    fn new<T: Precision>(input: DMatrix<f64>, matrix: DMatrix<f64>, tolerance: f64) -> Self {
        let d = matrix.nrows();
        let mut eigen = SymmetricEigen::default();
        eigen.decompose(matrix.as_slice(), d).expect("the matrix is finite");
        let values = eigen.values();
        let top = Eigenpair { value: values[0], vector: DVector::from_column_slice(&eigen.vectors()[..d]) };
        // Below this norm, underflow costs more than rounding does.
        let norm = values[0].max(-values[d - 1]).max(T::TINY / T::EPSILON);
        let unit = rounding::<T>(d) + tolerance;
        let written = |x| format!("{:?}", T::nearest(x));
        Self { input, written, matrix, top, norm, unit, allowed: unit, bound: None }
    }

    /// Returns the vector of an answer that passes.
    pub fn judge(&self, answer: Result<Answer, Fault>) -> Result<Vec<f64>, Failure> {
        let (fault, found) = match answer {
            Ok(answer) => match self.fault(&answer) {
                None => return Ok(answer.vector),
                Some(fault) => (fault, Some(answer)),
            },
            Err(fault) => (fault, None),
        };
        Err(Failure::new(fault, self.input.clone(), self.top.clone(), found, self.written))
    }

    fn fault(&self, Answer { value, vector }: &Answer) -> Option<Fault> {
        let Self { norm, allowed, .. } = *self;
        if vector.len() != self.matrix.nrows() {
            return Some(Fault::Length { found: vector.len(), expected: self.matrix.nrows() });
        }
        if !vector.iter().chain(value).all(|x| x.is_finite()) {
            return Some(Fault::NotFinite);
        }
        let vector = DVector::from_column_slice(vector);
        let top = self.top.value / norm;
        let error = value.map_or(0.0, |value| (value / norm - top).abs());
        if error > allowed {
            return Some(Fault::Value { error, allowed });
        }
        if (vector.norm() - 1.0).abs() > self.unit {
            return Some(Fault::NotUnit { norm: vector.norm() });
        }
        let residual = (&self.matrix / norm * &vector - &vector * top).norm();
        if residual > allowed {
            return Some(Fault::Vector { residual, allowed });
        }
        let (theta, bound) = self.bound.as_ref()?;
        let err = distance(&vector, theta);
        (err > *bound).then_some(Fault::Statistical { err, bound: *bound })
    }
}

/// The error that rounding accounts for at order `d`, relative to the norm.
pub(super) fn rounding<T: Precision>(d: usize) -> f64 {
    STABILITY * d as f64 * T::EPSILON
}

fn in_precision<T: Precision>(matrix: &DMatrix<f64>) -> DMatrix<f64> {
    matrix.map(|x| T::nearest(x).into())
}

/// A second pass removes what the rounding of a large mean left.
fn centred(samples: &DMatrix<f64>) -> DMatrix<f64> {
    let mean = samples.row_mean();
    samples.map_with_location(|_, j, x| x - mean[j])
}

/// The distance between two unit vectors, with the better sign.
fn distance(u: &DVector<f64>, v: &DVector<f64>) -> f64 {
    (u - v).norm().min((u + v).norm())
}
