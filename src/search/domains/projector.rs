//! `projector`, as Q (Q'Q)^-1 Q' for a free basis Q.
//!
//! A witness may be any symmetric matrix with a gap, and stands for the projector on its top eigenvectors. So rounding
//! needs no repair, but a reader is better served by the projector itself.

use super::coordinates::Coordinates;
use super::form::Form;
use super::sampler::Sampler;
use super::semidefinite::cholesky;
use super::space::{Matrix, Space, entries_of};
use crate::decimal::Rational;
use crate::trusted::tape::{Layout, Op, Pattern, Shape, Slot, Tape};
use crate::trusted::terms::Structure;

/// For each entry of a matrix that only stands for a projector. It makes up for fractions such as 4/13.
const STAND_IN_COST: f64 = 3.0;

pub(super) struct Projector {
    pub layout: Layout,
}

impl Projector {
    fn basis_shape(&self) -> Shape {
        Shape::new(self.layout.shape.rows, self.layout.rank)
    }
}

fn onto(tape: &mut Tape, basis: Slot) -> Slot {
    let gram = tape.inner(basis, basis);
    let inverse = tape.push(Op::Inverse(gram), tape.shape(gram));
    let dual = tape.product(basis, inverse);
    tape.outer(dual, basis)
}

impl Space for Projector {
    fn typical(&self, tape: &mut Tape, free: Slot) -> Slot {
        let basis = tape.pick(Pattern::Block(0, 0), free, self.basis_shape());
        onto(tape, basis)
    }

    fn random(&self, sampler: &mut Sampler) -> Slot {
        let fresh = |sampler: &mut Sampler| sampler.entries(self.basis_shape(), Form::General, false);
        let basis = sampler.near_earlier_or((Structure::Projector, self.layout), Form::General, fresh);
        onto(sampler.tape(), basis)
    }

    fn around(&self, coordinates: &mut Coordinates, value: &Matrix) -> Slot {
        let mut basis = cholesky(value).columns(0, self.layout.rank).into_owned();
        for mut column in basis.column_iter_mut() {
            column.unscale_mut(column.camax().max(f64::MIN_POSITIVE));
        }
        let basis = coordinates.add_array(&entries_of(&basis, false), self.basis_shape());
        onto(&mut coordinates.tape, basis)
    }

    /// The projector on vectors with disjoint supports. Each has a 1 at an index of its own.
    fn small(&self, integers: &[i8]) -> Vec<Rational> {
        let (n, rank) = (self.layout.shape.rows, self.layout.rank);
        let pick = |index: usize, count: usize| i64::from(integers[index]).rem_euclid(count as i64) as usize;
        let vector_and_entry = |i: usize| match (i + pick(n / 2 * (n + 1), n)) % n {
            own if own < rank => (own, 1),
            _ if rank == 0 => (0, 0),
            _ => (pick(integers.len() - 1 - i, rank), i64::from(integers[i])),
        };
        let indices: Vec<(usize, i64)> = (0..n).map(vector_and_entry).collect();
        let mut squares = vec![0; rank.max(1)];
        indices.iter().for_each(|&(vector, entry)| squares[vector] += entry * entry);
        let entry = |[i, j]: [usize; 2]| match (indices[i], indices[j]) {
            ((u, a), (v, b)) if u == v && a * b != 0 => Rational::from(a * b) / Rational::from(squares[u]),
            _ => Rational::ZERO,
        };
        self.layout.shape.positions().map(entry).collect()
    }

    fn restore_equalities(&self, entries: &mut [Rational]) {
        Form::Hermitian.impose(self.layout, entries);
    }

    /// A projector has the squared length of each column on its diagonal, and its rank as its trace.
    fn reading_cost(&self, entries: &[Rational]) -> f64 {
        let n = self.layout.shape.rows;
        let square = |column: &[Rational]| column.iter().fold(Rational::ZERO, |sum, entry| sum + entry.sqr());
        let is_projector = entries.chunks(n).zip(0..).all(|(column, j)| square(column) == column[j])
            && square(entries) == Rational::from(self.layout.rank);
        if is_projector { 0.0 } else { STAND_IN_COST * entries.len() as f64 }
    }
}
