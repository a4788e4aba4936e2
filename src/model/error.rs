//! What the model refuses.

use nalgebra::DMatrix;

use crate::kernel;

/// Why the model has no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// `nu` is not a positive, finite number.
    #[error("nu must be positive and finite, not {0}")]
    Strength(f64),
    /// `theta` is empty, zero or not finite.
    #[error("theta must be finite and not zero")]
    Direction,
    /// There are no samples.
    #[error("at least one sample is needed")]
    NoSamples,
    /// An entry is NaN or infinite, or a result overflows.
    #[error("an entry is NaN or infinite, or the result overflows")]
    NotFinite,
    /// A matrix does not fit the model.
    #[error("expected a {} by {} matrix, found {} by {}", expected.0, expected.1, found.0, found.1)]
    Shape {
        /// The rows and columns that fit.
        expected: (usize, usize),
        /// The rows and columns given.
        found: (usize, usize),
    },
    /// The two largest eigenvalues agree to within rounding, so no direction is the top one.
    #[error("the top eigenvalue {0} is tied, so its eigenvector is not determined")]
    Tie(f64),
    /// A name is not that of a law.
    #[error("unknown {kind} `{name}`: the choices are {choices}")]
    UnknownLaw {
        /// `noise`, `signal` or `direction`.
        kind: &'static str,
        /// The name given.
        name: String,
        /// The names that exist.
        choices: String,
    },
    /// A kernel failed for another reason.
    #[error(transparent)]
    Kernel(kernel::Error),
}

impl From<kernel::Error> for Error {
    fn from(error: kernel::Error) -> Self {
        if error == kernel::Error::NotFinite { Self::NotFinite } else { Self::Kernel(error) }
    }
}

pub(super) fn check_shape(matrix: &DMatrix<f64>, expected: (usize, usize)) -> Result<(), Error> {
    let found = matrix.shape();
    if found == expected { Ok(()) } else { Err(Error::Shape { expected, found }) }
}

pub(super) fn check_finite<'a>(entries: impl IntoIterator<Item = &'a f64>) -> Result<(), Error> {
    if entries.into_iter().all(|x| x.is_finite()) { Ok(()) } else { Err(Error::NotFinite) }
}
