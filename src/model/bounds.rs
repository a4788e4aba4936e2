//! How far `theta_hat` can be from `theta`: for a given `P`, for a given `n`, and in the limit.

use nalgebra::DMatrix;

use super::{Error, SpikedModel};
use crate::kernel::spectral_norm;

impl SpikedModel {
    /// The Davis-Kahan bound `constant |p_tilde| / (nu - 2 |P|)` on `err`, or `None` unless `|P| < nu / 2`.
    ///
    /// The textbook constant is 2. The bound also holds with 1, and with nothing less.
    pub fn davis_kahan(&self, p: &DMatrix<f64>, constant: f64) -> Result<Option<f64>, Error> {
        let room = self.nu - 2.0 * spectral_norm(&self.symmetric_part(p)?)?;
        let coupling = self.blocks(p)?.p_tilde.iter().fold(0.0, |norm, &x| x.hypot(norm));
        Ok((room > 0.0).then(|| constant * (coupling / room)))
    }
}

/// `sqrt((nu + 1) / nu^2) sqrt(d / n)`. While it is small, `err` is at most a constant times as large, except
/// with a probability that is exponentially small in `d`.
pub fn rate(nu: f64, d: usize, n: u64) -> f64 {
    (nu + 1.0).sqrt() / nu * (d as f64 / n as f64).sqrt()
}

/// What PCA tends to as `d` and `n` grow in proportion.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// `<theta_hat, theta>^2`.
    pub overlap_squared: f64,
    /// The top eigenvalue of `Sigma_hat`.
    pub eigenvalue: f64,
    /// `|theta_hat - theta|`.
    pub err: f64,
}

/// The limits for `d / n -> gamma`. Up to the threshold `nu = sqrt(gamma)`, the spike is lost in the noise.
pub fn limits(nu: f64, gamma: f64) -> Limits {
    if nu <= gamma.sqrt() {
        return Limits { overlap_squared: 0.0, eigenvalue: (1.0 + gamma.sqrt()).powi(2), err: 2f64.sqrt() };
    }
    let overlap_squared = (1.0 - gamma / nu / nu) / (1.0 + gamma / nu);
    let sin_squared = gamma * (1.0 + 1.0 / nu) / (nu + gamma);
    // err^2 = 2 - 2 cos, in a form that does not cancel.
    let err = (2.0 * sin_squared / (1.0 + overlap_squared.sqrt())).sqrt();
    Limits { overlap_squared, eigenvalue: (1.0 + nu) * (1.0 + gamma / nu), err }
}
