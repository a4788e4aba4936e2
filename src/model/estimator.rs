//! Principal component analysis: `theta` is estimated by the top eigenvector of the sample covariance.

use nalgebra::{DMatrix, DVector};

use super::{Error, SpikedModel};
use crate::kernel::{self, Extremes};

/// `Sigma_hat = (1/n) sum_i x_i x_i'`, for the `n` rows of `samples`. They are not centred.
pub fn sample_covariance(samples: &DMatrix<f64>) -> Result<DMatrix<f64>, Error> {
    if samples.nrows() == 0 {
        return Err(Error::NoSamples);
    }
    Ok(kernel::covariance(samples)?)
}

/// The top principal component, beside the truth.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    /// The unit top eigenvector, with the sign that makes `<theta_hat, theta> >= 0`.
    pub theta_hat: DVector<f64>,
    /// The top eigenvalue.
    pub eigenvalue: f64,
    /// Its distance from the next eigenvalue. Rounding moves `theta_hat` by about `epsilon |Sigma_hat| / gap`.
    pub gap: f64,
    /// `|theta_hat - theta|`.
    pub err: f64,
}

impl SpikedModel {
    /// Estimates `theta` from the symmetric part of `sigma_hat`. A tie at the top is an [`Error::Tie`].
    ///
    /// An eigenvector has no sign of its own, and every bound on `err` is false unless it is aligned.
    pub fn estimate(&self, sigma_hat: &DMatrix<f64>) -> Result<Estimate, Error> {
        let mut solver = Extremes::new(true);
        let eigenvalue = solver.top(self.symmetric_part(sigma_hat)?.as_slice(), self.dim())?;
        let gap = solver.gap()?;
        if gap == 0.0 {
            return Err(Error::Tie(eigenvalue));
        }
        let top = DVector::from_column_slice(solver.vector());
        let theta_hat = if top.dot(&self.theta) >= 0.0 { top } else { -top };
        Ok(Estimate { err: (&theta_hat - &self.theta).norm(), theta_hat, eigenvalue, gap })
    }
}
