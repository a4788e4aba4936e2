//! Changes of scale and of basis that many claims are invariant under. Whoever uses one checks that.

use nalgebra::{DMatrix, DVector};

use super::direct::Values;
use crate::trusted::terms::Structure;

impl Values {
    /// Scales what stands only for a direction to a largest entry of 1.
    pub fn normalise_directions(&mut self) {
        for (_, _, array) in self.arrays.iter_mut().filter(|(_, structure, _)| is_direction(*structure)) {
            for mut column in array.column_iter_mut() {
                column /= column.amax().max(f64::MIN_POSITIVE);
            }
        }
    }

    /// One array with a largest entry of 1; or else all, by the one factor that does so for the first.
    pub fn rescaled(&self, only: Option<usize>) -> Option<Self> {
        let is_scaled =
            |index: usize| !is_direction(self.arrays[index].1) && only.is_none_or(|only| only == index);
        let scaled = || (0..self.arrays.len()).filter(|&index| is_scaled(index));
        let factor = scaled().map(|index| self.arrays[index].2.amax()).find(|largest| largest.is_normal())?;
        let mut values = self.clone();
        scaled().for_each(|index| values.arrays[index].2 /= factor);
        Some(values)
    }

    /// All arrays in the basis that has the first vector along e1, and makes the first square matrix
    /// as nearly diagonal as that allows.
    pub fn turned(&self) -> Option<Self> {
        let arrays = || self.arrays.iter().map(|(_, _, array)| array).filter(|array| array.nrows() > 1);
        let n = arrays().next()?.nrows();
        let vector =
            arrays().find(|array| array.shape() == (n, 1)).and_then(|vector| vector.try_normalize(0.0));
        let mut basis = DMatrix::identity(n, n);
        if let Some(vector) = &vector {
            let normal: DVector<f64> = vector.column(0) + vector[0].signum() * basis.column(0);
            basis = (&normal * normal.transpose() / normal[0].abs() - basis) * vector[0].signum();
        }
        if let Some(matrix) = arrays().find(|array| array.shape() == (n, n)) {
            let fixed = usize::from(vector.is_some());
            let rest = basis.columns(fixed, n - fixed).into_owned();
            let form =
                if *matrix == matrix.transpose() { matrix.clone() } else { matrix * matrix.transpose() };
            let eigen = (rest.transpose() * form * &rest).try_symmetric_eigen(f64::EPSILON, 100 * n)?;
            basis.columns_mut(fixed, n - fixed).copy_from(&(rest * eigen.eigenvectors));
        }
        let mut values = self.clone();
        for (_, structure, array) in values.arrays.iter_mut().filter(|(_, _, array)| array.nrows() == n) {
            *array = basis.transpose() * &*array;
            if array.ncols() == n && *structure != Some(Structure::Orth) {
                *array *= &basis;
            }
        }
        values.normalise_directions();
        Some(values)
    }
}

fn is_direction(structure: Option<Structure>) -> bool {
    matches!(structure, Some(Structure::Unit | Structure::Orth))
}
