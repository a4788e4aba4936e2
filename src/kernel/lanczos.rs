//! The ends of the spectrum of a symmetric operator, by the Lanczos iteration.
//!
//! The basis is kept orthogonal to working precision and is never restarted. So a wide gap costs a few
//! products, and at worst the iteration becomes a full tridiagonalisation: it cannot fail to converge.
//!
//! A small residual shows that a Ritz value is near an eigenvalue, and not that this is the top one: one that is
//! `g` higher is missed with a chance of about `residual / g`. So a thorough run goes on until a higher eigenvalue
//! would have to be all but orthogonal to the random start.

use fearless_simd::prelude::*;

use super::random::{GOLDEN_GAMMA, mix};
use super::ritz::Tridiagonal;
use super::simd::{Aligned, Lanes, padded, vectorised};
use super::vector::{Rows, dot_with};
use super::{Error, finite, unit_scale};

/// Adds `A x` to `y`. Both vectors are padded with zeros to whole lanes.
pub(crate) type Operator<'a> = dyn FnMut(&[f64], &mut [f64]) + 'a;

/// The residual, relative to the norm, at which an eigenpair has converged.
const TOLERANCE: f64 = 2.0 * f64::EPSILON;

/// A thorough run rules out eigenvalues that are further than this above its answer, times the order and the norm.
const MARGIN: f64 = 4.0 * f64::EPSILON;

/// The chance that it rules one out wrongly. The overlap of the start with a given unit vector is below `t` with
/// a chance of at most `t sqrt(order)`, since no section of a unit cube has a volume above `sqrt(2)` (Ball).
const MISS: f64 = 1e-9;

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Top,
    Norm,
}

/// The iteration's memory, which is kept between calls.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lanczos {
    thorough: bool,
    order: usize,
    seed: u64,
    /// The orthonormal vectors, end to end.
    basis: Aligned,
    /// The operator in that basis, times `scale`.
    projected: Tridiagonal,
    scale: f64,
    spare: Aligned,
    value: f64,
    vector: Aligned,
}

impl Lanczos {
    /// A `thorough` run takes about a third more steps. Only an operator whose top eigenvalues are all but
    /// never nearly tied, such as a large random one, can do without.
    pub(crate) fn new(thorough: bool) -> Self {
        Self { thorough, ..Self::default() }
    }

    /// Sets the order of the next operator, and the seed of its random start.
    pub(crate) fn prepare(&mut self, order: usize, seed: u64) {
        (self.order, self.seed) = (order, seed);
        self.spare.resize(padded(order));
    }

    /// The largest eigenvalue.
    pub(crate) fn top(&mut self, operator: &mut Operator) -> Result<f64, Error> {
        self.value = self.iterate(operator, Goal::Top)?;
        self.vector.reset(padded(self.order));
        Rows::numbers(&self.basis, self.spare.len())
            .add_combination(self.projected.vector(), &mut self.vector);
        Ok(self.value)
    }

    /// A padded unit eigenvector for the last call of [`Self::top`].
    pub(crate) fn vector(&self) -> &[f64] {
        &self.vector
    }

    /// After [`Self::top`], the distance to the second eigenvalue; zero if rounding could account for it.
    ///
    /// A Krylov space holds one vector of each eigenspace, so this takes a second run, from another start,
    /// with the top vector moved to the bottom of the spectrum.
    pub(crate) fn gap(&mut self, operator: &mut Operator) -> Result<f64, Error> {
        if self.order == 1 {
            return Ok(f64::INFINITY);
        }
        let (vector, scale) = (std::mem::take(&mut self.vector), self.scale);
        let (value, norm, resolution) = (self.value * scale, self.projected.norm_bound(), self.resolution());
        let mut deflated = |x: &[f64], y: &mut [f64]| {
            operator(x, y);
            y.iter_mut().for_each(|y| *y *= scale);
            Rows::numbers(&vector, x.len()).add_projection(-(value + norm), x, y);
        };
        let second = self.iterate(&mut deflated, Goal::Top);
        self.vector = vector;
        let gap = value - second?;
        Ok(if gap > resolution { gap / scale } else { 0.0 })
    }

    /// After [`Self::top`], whether [`Self::gap`] is zero. A basis of the whole space needs no second run.
    pub(crate) fn is_tied(&mut self, operator: &mut Operator) -> Result<bool, Error> {
        if self.projected.vector().len() < self.order {
            return Ok(self.gap(operator)? == 0.0);
        }
        Ok(self.projected.count_above(self.value * self.scale - self.resolution()) > 1)
    }

    /// The scaled residual at which to stop.
    fn tolerance(&self) -> f64 {
        TOLERANCE * self.projected.norm_bound()
    }

    /// The least scaled distance at which two eigenvalues are told apart.
    fn resolution(&self) -> f64 {
        4.0 * self.order as f64 * TOLERANCE * self.projected.norm_bound()
    }

    /// The largest absolute eigenvalue.
    pub(crate) fn norm(&mut self, operator: &mut Operator) -> Result<f64, Error> {
        self.iterate(operator, Goal::Norm)
    }

    fn iterate(&mut self, operator: &mut Operator, goal: Goal) -> Result<f64, Error> {
        self.start();
        let (mut steps, mut last_test, mut end) = (0, 0, None);
        loop {
            let mut beta = self.extend(operator, steps)?;
            steps += 1;
            let is_invariant = beta <= self.tolerance();
            // Only the zero operator sends a random vector to 0.
            let exhausted =
                steps == self.order || is_invariant && (!self.thorough || self.tolerance() == 0.0);
            if is_invariant && !exhausted {
                beta = self.leave_subspace(steps);
            }
            // A test costs as much as several steps when the order is small or the basis is long.
            if exhausted || steps - last_test >= (256 / self.order).max(steps / 16) {
                last_test = steps;
                // The value settles long before the run may end, and until then need not be found again.
                let must_go_on = |(sign, value)| self.rules_out(sign, value) == Some(false);
                if self.thorough && !exhausted && end.is_some_and(must_go_on) {
                    continue;
                }
                let (sign, estimate) = *end.insert(match goal {
                    Goal::Top => (1.0, self.projected.largest(1.0)),
                    Goal::Norm => self.projected.outer_end(),
                });
                if let Some(value) = self.converged(goal, sign, estimate, if exhausted { 0.0 } else { beta })
                {
                    return finite(value / self.scale);
                }
            }
        }
    }

    /// Begins the basis with a random unit vector.
    fn start(&mut self) {
        self.projected.clear(self.order);
        self.basis.reset(self.spare.len() * self.order.min(24).next_multiple_of(2));
        fill_random(&mut self.seed, &mut self.basis[..self.order]);
    }

    /// The first `steps` vectors span an invariant subspace, to rounding, and the next is noise or nothing. This
    /// makes it a random one, with a coupling that changes the operator as little as rounding does, and returns that.
    fn leave_subspace(&mut self, steps: usize) -> f64 {
        let (len, spare) = (self.spare.len(), &mut *self.spare);
        let (basis, next) = self.basis[..(steps + 1) * len].split_at_mut(steps * len);
        next.fill(0.0);
        fill_random(&mut self.seed, &mut next[..self.order]);
        vectorised!(simd => orthonormalise(simd, Rows::numbers(basis, len), next, spare));
        let coupling = self.tolerance() / 4.0;
        self.projected.recouple(coupling);
        coupling
    }

    /// Multiplies basis vector `step` by the operator, and makes the next from it. Returns their coupling.
    fn extend(&mut self, operator: &mut Operator, step: usize) -> Result<f64, Error> {
        let len = self.spare.len();
        if self.basis.len() < (step + 2) * len {
            self.basis.resize((step + 2) * len);
        }
        let (basis, next) = self.basis[..(step + 2) * len].split_at_mut((step + 1) * len);
        operator(&basis[step * len..], next);
        if step == 0 {
            self.scale = unit_scale(next.iter().fold(0.0, |largest, x| x.abs().max(largest)));
        }
        let (coupling, spare) = (self.projected.coupling(), &mut *self.spare);
        let (alpha, beta) = vectorised!(simd => recur(simd, basis, coupling, self.scale, next, spare));
        self.projected.push(alpha, beta);
        if (alpha + beta).is_finite() { Ok(beta) } else { Err(Error::NotFinite) }
    }

    /// The scaled answer, if the Ritz value `estimate` at the end `sign` gives it. `beta` is 0 if the basis cannot grow.
    fn converged(&mut self, goal: Goal, sign: f64, estimate: f64, beta: f64) -> Option<f64> {
        let value = self.settled(sign, estimate, beta)?;
        if beta > 0.0 && self.thorough && !self.rules_out(sign, value)? {
            return None;
        }
        match goal {
            Goal::Top => Some(value),
            // The other end need not converge, if it cannot hide a larger eigenvalue.
            Goal::Norm if beta == 0.0 || self.rules_out(-sign, value) == Some(true) => Some(value.abs()),
            Goal::Norm if self.thorough => None,
            Goal::Norm => self.settled(-sign, self.projected.largest(-sign), beta).map(|far| far.max(value)),
        }
    }

    /// The Ritz value near `estimate`, if its residual is small. That is `beta` times the last entry of its vector.
    fn settled(&mut self, sign: f64, estimate: f64, beta: f64) -> Option<f64> {
        let value = self.projected.refine(sign, estimate);
        (beta * self.projected.vector().last()?.abs() <= self.tolerance()).then_some(value)
    }

    /// Whether `sign` times the operator has no eigenvalue more than the margin above the scaled
    /// `value`. `None` if the basis already shows one.
    fn rules_out(&self, sign: f64, value: f64) -> Option<bool> {
        let (order, least_norm) = (self.order as f64, value.abs().max(self.projected.norm_bound() / 3.0));
        let overlap = self.projected.overlap_bound(sign, value + MARGIN * order * least_norm);
        overlap.map(|overlap| overlap * order.sqrt() <= MISS)
    }
}

/// Makes `vector` the direction of a uniform point of the cube.
fn fill_random(seed: &mut u64, vector: &mut [f64]) {
    for entry in &mut *vector {
        *seed = seed.wrapping_add(GOLDEN_GAMMA);
        *entry = (mix(*seed) | 1) as i64 as f64;
    }
    let factor = 1.0 / vector.iter().map(|x| x * x).sum::<f64>().sqrt();
    vector.iter_mut().for_each(|x| *x *= factor);
}

/// Turns `next = A q`, for the last `q` of `basis`, into a unit vector orthogonal to all of it.
/// Returns the new diagonal and off-diagonal entries of the projection of `scale A`.
#[inline(always)]
fn recur<S: Simd>(
    simd: S,
    basis: &[f64],
    coupling: f64,
    scale: f64,
    next: &mut [f64],
    spare: &mut [f64],
) -> (f64, f64) {
    let (rows, last) = (Rows::numbers(basis, next.len()), basis.len() / next.len() - 1);
    next.iter_mut().for_each(|x| *x *= scale);
    let alpha = dot_with(simd, &basis[last * next.len()..], next);
    match last.checked_sub(1) {
        Some(previous) => rows.add(simd, previous, [-coupling, -alpha], next),
        None => rows.add(simd, 0, [-alpha], next),
    }
    (alpha, orthonormalise(simd, rows, next, spare))
}

/// Turns `next` into a unit vector orthogonal to `rows`, and returns the length of that part of it.
#[inline(always)]
fn orthonormalise<S: Simd>(simd: S, rows: Rows<Lanes>, next: &mut [f64], spare: &mut [f64]) -> f64 {
    let mut square = dot_with(simd, next, next);
    // Gram-Schmidt is repeated only if it cancelled much of the vector; twice is enough.
    for _ in 0..2 {
        spare.copy_from_slice(next);
        rows.project(simd, -1.0, spare, next);
        let before = std::mem::replace(&mut square, dot_with(simd, next, next));
        if square > 0.5 * before {
            break;
        }
    }
    let beta = square.sqrt();
    let factor = beta * (1.0 / square);
    next.iter_mut().for_each(|x| *x *= factor);
    beta
}
