//! `simplex` and `stochastic`: weights that are not negative, over their sum.

use dashu_base::Abs;

use super::coordinates::Coordinates;
use super::form::Form;
use super::sampler::Sampler;
use super::space::{Matrix, Space, entries_of};
use crate::decimal::Rational;
use crate::trusted::tape::{Elementary, Layout, Op, Shape, Slot, Tape};

/// A vector that is a distribution, or a square matrix with one in each row.
pub(super) struct Stochastic {
    pub layout: Layout,
}

impl Stochastic {
    /// The indices of the entries of each distribution.
    fn distributions(&self) -> impl Iterator<Item = impl Iterator<Item = usize> + Clone> {
        let (count, length) = (self.layout.shape.columns, self.layout.shape.len());
        (0..count).map(move |first| (first..length).step_by(count))
    }
}

/// A vector over its sum, or each row of a matrix over its own.
pub(super) fn normalised(tape: &mut Tape, weights: Slot) -> Slot {
    let Shape { rows, columns } = tape.shape(weights);
    let sums = if columns == 1 {
        tape.reduce(Op::Sum, weights)
    } else {
        let ones = tape.filled(1, Shape::new(columns, rows));
        tape.product(weights, ones)
    };
    tape.divide(weights, sums)
}

impl Space for Stochastic {
    fn typical(&self, tape: &mut Tape, free: Slot) -> Slot {
        let weights = tape.map(Elementary::Abs, free);
        normalised(tape, weights)
    }

    /// The weights are squares, so that a face is a smooth minimum of the coordinates.
    fn random(&self, sampler: &mut Sampler) -> Slot {
        let roots = sampler.entries(self.layout.shape, Form::General, false);
        let weights = sampler.tape().multiply(roots, roots);
        normalised(sampler.tape(), weights)
    }

    fn around(&self, coordinates: &mut Coordinates, value: &Matrix) -> Slot {
        let mut weights = entries_of(value, false);
        for indices in self.distributions().filter(|it| it.clone().all(|k| value[k].re == 0.0)) {
            indices.for_each(|k| weights[k] = 1.0);
        }
        let free = coordinates.add_array(&weights, self.layout.shape);
        self.typical(&mut coordinates.tape, free)
    }

    fn small(&self, integers: &[i8]) -> Vec<Rational> {
        let mut entries = vec![Rational::ZERO; integers.len()];
        for (row, indices) in self.distributions().enumerate() {
            let weight = |k: usize| i64::from(integers[k].abs());
            match indices.clone().map(weight).sum::<i64>() {
                0 => entries[row * (self.layout.shape.rows + 1)] = Rational::ONE,
                sum => indices.for_each(|k| entries[k] = Rational::from(weight(k)) / Rational::from(sum)),
            }
        }
        entries
    }

    /// The largest entry of each distribution takes up the error, so that zeros stay.
    fn restore_equalities(&self, entries: &mut [Rational]) {
        entries.iter_mut().for_each(|entry| *entry = entry.clone().abs());
        for indices in self.distributions() {
            let missing = indices.clone().fold(Rational::ONE, |missing, k| missing - &entries[k]);
            if let Some(largest) = indices.max_by_key(|&k| &entries[k]) {
                entries[largest] += missing;
            }
        }
    }
}
