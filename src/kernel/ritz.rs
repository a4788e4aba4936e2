//! The top eigenpair of the small tridiagonal matrix `T` that Lanczos's or Householder's method builds.
//!
//! Each method takes a `sign`, and works on `sign T` (up to the signs of the vector's entries), so that the
//! same code serves both ends of the spectrum. The norm of `T` is taken to be near 1.

/// Stands in for a pivot that is exactly zero.
const TINY_PIVOT: f64 = 1e-100;

#[derive(Clone, Copy, Debug, Default)]
struct Row {
    diagonal: f64,
    /// The entry that joins this row to the next. That of the last row lies outside `T`.
    coupling: f64,
    /// The multipliers of the factorisations from the top and from the bottom.
    down: f64,
    up: f64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Tridiagonal {
    rows: Vec<Row>,
    vector: Vec<f64>,
    norm_bound: f64,
}

impl Tridiagonal {
    pub(super) fn clear(&mut self, capacity: usize) {
        self.rows.clear();
        self.rows.reserve(capacity);
        self.norm_bound = 0.0;
    }

    pub(super) fn push(&mut self, diagonal: f64, coupling: f64) {
        self.norm_bound = self.norm_bound.max(self.coupling() + diagonal.abs() + coupling);
        self.rows.push(Row { diagonal, coupling, ..Row::default() });
    }

    /// The entry that will join the last row to the next.
    pub(super) fn coupling(&self) -> f64 {
        self.rows.last().map_or(0.0, |row| row.coupling)
    }

    /// Replaces that entry by another that is as negligible beside the norm.
    pub(super) fn recouple(&mut self, coupling: f64) {
        if let Some(row) = self.rows.last_mut() {
            row.coupling = coupling;
        }
    }

    /// The largest absolute row sum, which is within a factor of 3 of the norm.
    pub(super) fn norm_bound(&self) -> f64 {
        self.norm_bound
    }

    /// The unit eigenvector from the last call of [`Self::refine`].
    pub(super) fn vector(&self) -> &[f64] {
        &self.vector
    }

    pub(super) fn into_vector(self) -> Vec<f64> {
        self.vector
    }

    /// The sign of the eigenvalue of largest magnitude, and that magnitude.
    pub(super) fn outer_end(&self) -> (f64, f64) {
        let likely = if self.gershgorin(1.0) >= self.gershgorin(-1.0) { 1.0 } else { -1.0 };
        let end = self.largest(likely);
        if self.overlap_bound(-likely, end).is_some() {
            (likely, end)
        } else {
            (-likely, self.largest(-likely))
        }
    }

    /// An upper bound on the eigenvalues.
    fn gershgorin(&self, sign: f64) -> f64 {
        let (mut bound, mut above) = (f64::NEG_INFINITY, 0.0);
        for (i, row) in self.rows.iter().enumerate() {
            let below = if i + 1 < self.rows.len() { row.coupling } else { 0.0 };
            bound = bound.max(above + sign * row.diagonal + below);
            above = below;
        }
        bound
    }

    /// The largest eigenvalue, by Laguerre's iteration, which descends to it from Gershgorin's bound.
    pub(super) fn largest(&self, sign: f64) -> f64 {
        let mut x = self.gershgorin(sign);
        let m = self.rows.len() as f64;
        while let Some([p, slope, half_curvature]) = self.characteristic(sign, x) {
            let discriminant = (m - 1.0) * ((m - 1.0) * slope * slope - 2.0 * m * p * half_curvature);
            let step = m * p / (slope + discriminant.max(0.0).sqrt());
            x -= step;
            if step.is_nan() || step <= f64::EPSILON * self.norm_bound {
                break;
            }
        }
        x
    }

    /// A multiple of `det(x - T)` and its next two Taylor coefficients, if `x` is above the spectrum.
    fn characteristic(&self, sign: f64, x: f64) -> Option<[f64; 3]> {
        let (mut p, mut previous, mut square) = ([1.0, 0.0, 0.0], [0.0; 3], 0.0);
        for row in &self.rows {
            let shifted = x - sign * row.diagonal;
            let next = [
                shifted * p[0] - square * previous[0],
                shifted * p[1] + (p[0] - square * previous[1]),
                shifted * p[2] + (p[1] - square * previous[2]),
            ];
            (previous, p, square) = (p, next, row.coupling * row.coupling);
            if !(1e-60..1e60).contains(&p[0]) {
                if p[0] <= 0.0 {
                    return None;
                }
                let scale = super::unit_scale(p[0]);
                (previous, p) = (previous.map(|c| c * scale), p.map(|c| c * scale));
            }
        }
        Some(p)
    }

    /// If `x` is above the spectrum of `T`, a bound on the overlap of the first Lanczos vector `q` with any
    /// eigenvector of the operator whose eigenvalue is at least `x`.
    ///
    /// The next Lanczos vector is `p(A) q` with `p(x) = det(x - T) / prod(couplings)`, and has length 1.
    pub(super) fn overlap_bound(&self, sign: f64, x: f64) -> Option<f64> {
        let (mut bound, mut carried) = (1.0, 0.0);
        for row in &self.rows {
            let pivot = x - sign * row.diagonal - carried;
            if pivot <= 0.0 {
                return None;
            }
            let multiplier = row.coupling / pivot;
            bound *= multiplier;
            carried = multiplier * row.coupling;
        }
        Some(bound)
    }

    /// The number of eigenvalues above `x`, which is that of the negative pivots of `x - T`.
    pub(super) fn count_above(&self, x: f64) -> usize {
        let mut carried = 0.0;
        let is_negative = |row: &&Row| {
            let pivot = nonzero(x - row.diagonal - carried);
            carried = row.coupling * row.coupling / pivot;
            pivot < 0.0
        };
        self.rows.iter().filter(is_negative).count()
    }

    /// Finds the eigenvector for the eigenvalue `x`, and returns its Rayleigh quotient.
    ///
    /// `x - T` is factored from both ends, and the factors meet at the row where the vector is largest
    /// (Fernando's twisted factorisation). Its small entries then have small relative errors.
    pub(super) fn refine(&mut self, sign: f64, x: f64) -> f64 {
        let (m, rows) = (self.rows.len(), &mut self.rows[..]);
        let (mut from_above, mut from_below) = (0.0, 0.0);
        for (i, j) in (0..m - 1).zip((1..m).rev()) {
            rows[i].down = rows[i].coupling / nonzero(x - sign * rows[i].diagonal - from_above);
            from_above = rows[i].down * rows[i].coupling;
            rows[j - 1].up = rows[j - 1].coupling / nonzero(x - sign * rows[j].diagonal - from_below);
            from_below = rows[j - 1].up * rows[j - 1].coupling;
        }
        rows[m - 1].up = 0.0;

        let (mut twist, mut defect, mut from_above) = (0, f64::INFINITY, 0.0);
        for (i, row) in rows.iter().enumerate() {
            let pivot = x - sign * row.diagonal - from_above - row.up * row.coupling;
            if pivot.abs() < defect.abs() {
                (twist, defect) = (i, pivot);
            }
            from_above = row.down * row.coupling;
        }

        let z = &mut self.vector;
        z.resize(m, 0.0);
        z[twist] = 1.0;
        (0..twist).rev().for_each(|i| z[i] = z[i + 1] * rows[i].down);
        (twist + 1..m).for_each(|i| z[i] = z[i - 1] * rows[i - 1].up);
        let square: f64 = z.iter().map(|z| z * z).sum();
        let factor = 1.0 / square.sqrt();
        z.iter_mut().for_each(|z| *z *= factor);
        x - defect / square
    }
}

fn nonzero(pivot: f64) -> f64 {
    if pivot == 0.0 { TINY_PIVOT } else { pivot }
}
