//! The perturbation `P = Sigma_hat - Sigma`, split into blocks and into terms.

use nalgebra::{DMatrix, DVector};

use super::{Draws, Error, SpikedModel, sample_covariance};

/// The blocks of `U'PU = [[p11, p_tilde'], [p_tilde, P22]]`, where `U = (theta | U2)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocks {
    /// `theta' P theta`, which moves the top eigenvalue.
    pub p11: f64,
    /// `U2' P theta`, which turns the top eigenvector.
    pub p_tilde: DVector<f64>,
    /// `U2' P U2`, which moves the other eigenvalues.
    pub p22: DMatrix<f64>,
}

/// The three terms that sum to `P`.
#[derive(Clone, Debug, PartialEq)]
pub struct Terms {
    /// `P1 = nu (mean(eps_i^2) - 1) theta theta'`.
    pub signal: DMatrix<f64>,
    /// `P2 = sqrt(nu) (w_bar theta' + theta w_bar')`.
    pub cross: DMatrix<f64>,
    /// `P3 = mean(w_i w_i') - I`.
    pub noise: DMatrix<f64>,
    /// `mean(eps_i w_i)`.
    pub w_bar: DVector<f64>,
}

impl SpikedModel {
    /// `P = Sigma_hat - Sigma`, for the symmetric part of `sigma_hat`.
    pub fn perturbation(&self, sigma_hat: &DMatrix<f64>) -> Result<DMatrix<f64>, Error> {
        Ok(self.symmetric_part(sigma_hat)? - self.covariance())
    }

    /// The orthogonal matrix `U = (theta | U2)` of eigenvectors of `Sigma`.
    ///
    /// `U2` is the last `d - 1` columns of the reflection that takes `theta` to the first axis.
    pub fn basis(&self) -> DMatrix<f64> {
        let mut v = self.theta.clone();
        v[0] += if v[0] >= 0.0 { 1.0 } else { -1.0 };
        let mut basis = DMatrix::identity(self.dim(), self.dim()) - &v * v.transpose() / v[0].abs();
        basis.set_column(0, &self.theta);
        basis
    }

    /// The blocks of the symmetric part of `p`, in [`Self::basis`].
    pub fn blocks(&self, p: &DMatrix<f64>) -> Result<Blocks, Error> {
        let u = self.basis();
        let rotated = self.symmetric_part(&(u.transpose() * self.symmetric_part(p)? * u))?;
        Ok(Blocks {
            p11: rotated[(0, 0)],
            p_tilde: rotated.column(0).remove_row(0),
            p22: rotated.remove_row(0).remove_column(0),
        })
    }

    /// The terms of the perturbation that `draws` cause.
    pub fn terms(&self, draws: &Draws) -> Result<Terms, Error> {
        self.check_draws(draws)?;
        let (n, theta) = (draws.signal.len() as f64, &self.theta);
        let w_bar = draws.noise.tr_mul(&draws.signal) / n;
        Ok(Terms {
            signal: theta * theta.transpose() * (self.nu * (draws.signal.norm_squared() / n - 1.0)),
            cross: (&w_bar * theta.transpose() + theta * w_bar.transpose()) * self.nu.sqrt(),
            noise: sample_covariance(&draws.noise)? - DMatrix::identity(self.dim(), self.dim()),
            w_bar,
        })
    }
}
