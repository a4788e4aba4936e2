//! `correlation`: a semidefinite matrix, scaled to ones on its diagonal.

use super::coordinates::Coordinates;
use super::form::Form;
use super::sampler::Sampler;
use super::semidefinite::{REPAIRS, Semidefinite};
use super::space::{Matrix, Space};
use crate::decimal::{self, Rational};
use crate::trusted::is_in_structure;
use crate::trusted::tape::{Elementary, Layout, Slot, Tape};
use crate::trusted::terms::Structure;

pub(super) struct Correlation {
    pub layout: Layout,
}

impl Correlation {
    fn covariance(&self) -> Semidefinite {
        Semidefinite { structure: Structure::Psd, layout: self.layout }
    }
}

/// a_ij / sqrt(a_ii a_jj)
fn scaled(tape: &mut Tape, covariance: Slot) -> Slot {
    let variances = tape.diagonal(covariance);
    let products = tape.outer(variances, variances);
    let scales = tape.map(Elementary::Sqrt, products);
    tape.divide(covariance, scales)
}

impl Space for Correlation {
    fn typical(&self, tape: &mut Tape, free: Slot) -> Slot {
        let covariance = self.covariance().typical(tape, free);
        scaled(tape, covariance)
    }

    fn random(&self, sampler: &mut Sampler) -> Slot {
        let fresh = |sampler: &mut Sampler| self.covariance().random_factor(sampler);
        let factor = sampler.near_earlier_or((Structure::Correlation, self.layout), Form::General, fresh);
        self.typical(sampler.tape(), factor)
    }

    fn around(&self, coordinates: &mut Coordinates, value: &Matrix) -> Slot {
        let mut value = value.clone();
        value.fill_diagonal(1.0.into());
        let covariance = self.covariance().around(coordinates, &value);
        scaled(&mut coordinates.tape, covariance)
    }

    /// The cosines between vectors e_a - e_b, which are 0, 1/2, 1 and their negatives. With a = b = 0, a vector is
    /// orthogonal to all others.
    fn small(&self, integers: &[i8]) -> Vec<Rational> {
        let vector = |i: usize| {
            let (a, b) = (integers[i], integers[integers.len() - 1 - i]);
            (a, if a == b { 0 } else { b })
        };
        let entry = |[i, j]: [usize; 2]| {
            let ((a, b), (c, d)) = (vector(i), vector(j));
            let inner = i8::from(a == c) + i8::from(b == d) - i8::from(a == d) - i8::from(b == c);
            if i == j { Rational::ONE } else { Rational::from(inner) / Rational::from(2) }
        };
        self.layout.shape.positions().map(entry).collect()
    }

    fn restore_equalities(&self, entries: &mut [Rational]) {
        Form::Hermitian.impose(self.layout, entries);
        entries.iter_mut().step_by(self.layout.shape.rows + 1).for_each(|entry| *entry = Rational::ONE);
    }

    /// Moves towards the identity, by a few units of the last digit.
    fn repair(&self, entries: &mut [Rational], digits: u32, interior: bool) {
        self.restore_equalities(entries);
        let last_place = -i64::from(digits);
        for place in last_place..=(last_place + REPAIRS).min(0) {
            if is_in_structure(if interior { Structure::Pd } else { Structure::Psd }, self.layout, entries) {
                return;
            }
            let factor = Rational::ONE - decimal::power_of_ten(place);
            entries
                .iter_mut()
                .for_each(|entry| *entry = decimal::round_to_place(&(&*entry * &factor), last_place));
            self.restore_equalities(entries);
        }
    }

    fn most_digits(&self) -> Option<u32> {
        self.covariance().most_digits()
    }
}
