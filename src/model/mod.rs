//! The spiked covariance model `X = W + sqrt(nu) eps theta`, its estimator, and the bounds on its error.
//!
//! ```
//! use nalgebra::dvector;
//! use spikecheck::kernel::Stream;
//! use spikecheck::model::{SpikedModel, rate, sample_covariance};
//!
//! let model = SpikedModel::new(4.0, dvector![1.0, 2.0, 2.0])?;
//! let draws = model.draw(1000, &mut Stream::new(0, 0))?;
//! let sigma_hat = sample_covariance(&model.samples(&draws)?)?;
//! let err = model.estimate(&sigma_hat)?.err;
//! assert!(err <= 5.0 * rate(4.0, 3, 1000));
//!
//! let p = model.perturbation(&sigma_hat)?;
//! assert!(model.davis_kahan(&p, 2.0)?.is_some_and(|bound| err <= bound));
//! # Ok::<(), spikecheck::model::Error>(())
//! ```

mod bounds;
mod error;
mod estimator;
mod laws;
mod perturbation;

use nalgebra::{DMatrix, DVector};
use rand::Rng;

pub use bounds::{Limits, limits, rate};
pub use error::Error;
pub use estimator::{Estimate, sample_covariance};
pub use laws::{Direction, Noise, Signal};
pub use perturbation::{Blocks, Terms};

/// The law of `X = W + sqrt(nu) eps theta`: isotropic noise, with a hidden direction of extra variance.
#[derive(Clone, Debug, PartialEq)]
pub struct SpikedModel {
    nu: f64,
    theta: DVector<f64>,
    noise: Noise,
    signal: Signal,
}

/// The hidden ingredients of `n` samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Draws {
    /// The noise: row `i` is `w_i`.
    pub noise: DMatrix<f64>,
    /// The signal: entry `i` is `eps_i`.
    pub signal: DVector<f64>,
}

impl SpikedModel {
    /// A spike of strength `nu` along `theta`, which is normalised. Noise and signal are Gaussian.
    pub fn new(nu: f64, theta: DVector<f64>) -> Result<Self, Error> {
        if !(nu > 0.0 && nu.is_finite()) {
            return Err(Error::Strength(nu));
        }
        if !theta.iter().all(|x| x.is_finite()) || theta.iter().all(|&x| x == 0.0) {
            return Err(Error::Direction);
        }
        // Dividing by the largest entry first keeps the squares in range.
        let theta = (&theta / theta.amax()).normalize();
        Ok(Self { nu, theta, noise: Noise::default(), signal: Signal::default() })
    }

    /// The same model with another law for `W`.
    pub fn with_noise(self, noise: Noise) -> Self {
        Self { noise, ..self }
    }

    /// The same model with another law for `eps`.
    pub fn with_signal(self, signal: Signal) -> Self {
        Self { signal, ..self }
    }

    /// The dimension `d`.
    pub fn dim(&self) -> usize {
        self.theta.len()
    }

    /// The strength of the spike, which is also the eigengap of `Sigma`.
    pub fn nu(&self) -> f64 {
        self.nu
    }

    /// The unit direction of the spike.
    pub fn theta(&self) -> &DVector<f64> {
        &self.theta
    }

    /// The covariance `Sigma = I + nu theta theta'`.
    pub fn covariance(&self) -> DMatrix<f64> {
        DMatrix::identity(self.dim(), self.dim()) + &self.theta * self.theta.transpose() * self.nu
    }

    /// Draws the noise and the signal of `n` independent samples. `n` may be less than `d`.
    pub fn draw<R: Rng + ?Sized>(&self, n: usize, rng: &mut R) -> Result<Draws, Error> {
        if n == 0 {
            return Err(Error::NoSamples);
        }
        let mut noise = DMatrix::zeros(n, self.dim());
        for mut row in noise.row_iter_mut() {
            row.tr_copy_from(&self.noise.draw(self.dim(), rng));
        }
        Ok(Draws { noise, signal: DVector::from_fn(n, |_, _| self.signal.draw(rng)) })
    }

    /// The samples `x_i = w_i + sqrt(nu) eps_i theta`, one to a row.
    pub fn samples(&self, draws: &Draws) -> Result<DMatrix<f64>, Error> {
        self.check_draws(draws)?;
        Ok(&draws.noise + &draws.signal * self.theta.transpose() * self.nu.sqrt())
    }

    fn check_draws(&self, draws: &Draws) -> Result<(), Error> {
        if draws.signal.is_empty() {
            return Err(Error::NoSamples);
        }
        error::check_shape(&draws.noise, (draws.signal.len(), self.dim()))?;
        error::check_finite(draws.noise.iter().chain(&draws.signal))
    }

    /// `(M + M') / 2`, for a finite `d` by `d` matrix.
    fn symmetric_part(&self, matrix: &DMatrix<f64>) -> Result<DMatrix<f64>, Error> {
        error::check_shape(matrix, (self.dim(), self.dim()))?;
        error::check_finite(matrix)?;
        Ok(matrix.zip_map(&matrix.transpose(), f64::midpoint))
    }
}
