//! `unit`, `orth` and `unitary`. Any columns of full rank stand for what Gram-Schmidt makes of them.

use super::coordinates::Coordinates;
use super::form::Form;
use super::sampler::Sampler;
use super::space::{Matrix, Space, entries_of};
use crate::decimal::Rational;
use crate::trusted::tape::{Layout, Slot};
use crate::trusted::terms::Structure;

/// A unit vector that is not along an axis has to be normalised in the reader's head.
const OBLIQUE_COST: f64 = 4.0;

pub(super) struct Directions {
    pub structure: Structure,
    pub layout: Layout,
}

impl Space for Directions {
    fn random(&self, sampler: &mut Sampler) -> Slot {
        let fresh =
            |sampler: &mut Sampler| sampler.entries(self.layout.shape, Form::General, self.layout.complex);
        sampler.near_earlier_or((self.structure, self.layout), Form::General, fresh)
    }

    fn around(&self, coordinates: &mut Coordinates, value: &Matrix) -> Slot {
        coordinates.add_array(&entries_of(value, self.layout.complex), self.layout.member())
    }

    /// That it has full rank is only likely.
    fn small(&self, integers: &[i8]) -> Vec<Rational> {
        let (all_zero, columns) = (integers.iter().all(|&integer| integer == 0), self.layout.shape.columns);
        let entry =
            |([i, j], &integer): ([usize; 2], &i8)| integer + i8::from(all_zero && i == j && j < columns);
        self.layout.member().positions().zip(integers).map(entry).map(Rational::from).collect()
    }

    fn normalise(&self, value: &mut Matrix) {
        for mut column in value.column_iter_mut() {
            column.unscale_mut(column.camax().max(f64::MIN_POSITIVE));
        }
    }

    fn reading_cost(&self, entries: &[Rational]) -> f64 {
        let is_oblique = entries.iter().filter(|entry| !entry.is_zero()).count() > 1;
        if self.structure == Structure::Unit && is_oblique { OBLIQUE_COST } else { 0.0 }
    }

    fn is_frame(&self) -> bool {
        true
    }
}
