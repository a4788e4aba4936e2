//! What an audit reports.

use std::fmt;

use nalgebra::DMatrix;

use super::problem::Answer;
use crate::kernel::Eigenpair;

/// A larger input is described, and not printed.
const PRINTED_ENTRIES: usize = 200;
/// A longer vector is cut short.
const PRINTED_COORDINATES: usize = 40;

/// What is wrong with an answer. Errors are relative to the norm of the matrix, or of the covariance.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The code panicked, with this message.
    #[error("the code panicked: {0}")]
    Panic(String),
    /// The vector has the wrong number of entries.
    #[error("the vector has {found} entries, not {expected}")]
    Length {
        /// The entries that it has.
        found: usize,
        /// The dimension.
        expected: usize,
    },
    /// A number is NaN or infinite.
    #[error("the answer is NaN or infinite")]
    NotFinite,
    /// The value is not the largest eigenvalue.
    #[error(
        "the value is not the largest eigenvalue: it is off by {error:.1e} of the norm, and {allowed:.1e} is allowed"
    )]
    Value {
        /// Its distance from the largest.
        error: f64,
        /// What rounding and the tolerance account for.
        allowed: f64,
    },
    /// The vector is not normalised.
    #[error("the vector has norm {norm}, not 1")]
    NotUnit {
        /// Its norm.
        norm: f64,
    },
    /// The vector does not belong to the largest eigenvalue.
    #[error(
        "the vector is not the top one: its residual is {residual:.1e} of the norm, and {allowed:.1e} is allowed"
    )]
    Vector {
        /// `|A v - lambda v|`, for the true largest eigenvalue `lambda`.
        residual: f64,
        /// What rounding and the tolerance account for.
        allowed: f64,
    },
    /// The vector is within the tolerance, and still too far from the spike that the samples were drawn from.
    #[error("the vector is {err:.2e} from the true spike, and the statistical bound is {bound:.2e}")]
    Statistical {
        /// Its distance from the spike, with the better sign.
        err: f64,
        /// `3 * rate`.
        bound: f64,
    },
}

impl Fault {
    /// The error, as a multiple of what is allowed.
    pub(super) fn excess(&self) -> f64 {
        match *self {
            Self::Value { error, allowed } | Self::Vector { residual: error, allowed } => error / allowed,
            _ => f64::INFINITY,
        }
    }
}

/// An input on which audited code is wrong, with the right answer.
#[derive(Clone)]
#[non_exhaustive]
pub struct Failure {
    /// What is wrong.
    pub fault: Fault,
    /// The matrix or the samples. The entries convert exactly to the audited precision.
    pub input: Box<DMatrix<f64>>,
    /// The top eigenpair of the matrix, or of the samples' covariance with divisor `n`.
    pub expected: Box<Eigenpair>,
    evidence: String,
}

impl Failure {
    pub(super) fn new(
        fault: Fault,
        input: DMatrix<f64>,
        expected: Eigenpair,
        found: Option<Answer>,
        written: fn(f64) -> String,
    ) -> Self {
        let list = |entries: &[f64]| entries.iter().map(|&x| written(x + 0.0)).collect::<Vec<_>>().join(", ");
        let pair = |value: Option<f64>, vector: &[f64]| {
            let value = value.map(|value| format!("value {}, ", written(value)));
            let (shown, rest) = vector.split_at(vector.len().min(PRINTED_COORDINATES));
            let more = if rest.is_empty() { "" } else { ", ..." };
            format!("{}vector [{}{more}]", value.unwrap_or_default(), list(shown))
        };
        let matrix = if input.len() <= PRINTED_ENTRIES {
            let rows: Vec<_> = input.row_iter().map(|row| list(row.transpose().as_slice())).collect();
            format!("dmatrix![{}]", rows.join("; "))
        } else {
            format!("{} by {}, in the field `input`", input.nrows(), input.ncols())
        };
        let has_value = found.as_ref().is_none_or(|found| found.value.is_some());
        let right = pair(has_value.then_some(expected.value), expected.vector.as_slice());
        let found = found.map(|Answer { value, vector }| format!("\n  found:    {}", pair(value, &vector)));
        let evidence = format!("  input:    {matrix}\n  expected: {right}{}", found.unwrap_or_default());
        Self { fault, input: input.into(), expected: expected.into(), evidence }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n{}", self.fault, self.evidence)
    }
}

/// The same as `Display`, so that `unwrap` and `?` in a test show the input.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Failure {}
