//! `complex normal`, as the sum of z_k q_k q_k' / q_k'q_k over orthogonal vectors q_k.
//!
//! The vectors are not normalised, so that rational coordinates give a matrix that is exactly normal. The coordinates
//! form one complex array. Its last column is z, and Gram-Schmidt makes q_k of e_k plus its column k.

use nalgebra::Complex;

use super::coordinates::Coordinates;
use super::form::Form;
use super::sampler::Sampler;
use super::space::{Matrix, Space, entries_of};
use crate::decimal::{self, Rational};
use crate::trusted::interval::{Enclosure, Rigorous};
use crate::trusted::is_in_structure;
use crate::trusted::tape::{Elementary, Layout, Machine, Op, Pattern, Shape, Slot, Tape};
use crate::trusted::terms::Structure;

/// The digits of an entry grow with the square of the order times those of a coordinate.
const DIGITS: u32 = 10;
/// Rational arithmetic stays exact up to eight times this many bits.
const BITS: usize = 2048;
/// An eigendecomposition of order n is given up after this many times n iterations.
const ITERATIONS: usize = 100;
/// The Hermitian part of this multiple of A has the eigenvectors of A, unless two eigenvalues line up just so.
const TURN: Complex<f64> = Complex::new(0.83, 0.557);

pub(super) struct Normal {
    pub layout: Layout,
}

impl Normal {
    /// Coordinates of `value`, or of a normal matrix near it.
    fn coordinates(&self, value: &Matrix) -> Vec<f64> {
        let scaled = value * TURN / Complex::from(value.camax().max(f64::MIN_POSITIVE));
        let (n, hermitian) = (value.ncols(), scaled.hermitian_part());
        let eigen = hermitian.try_symmetric_eigen(f64::EPSILON, ITERATIONS * n);
        let mut vectors = eigen.map_or_else(|| Matrix::identity(n, n), |eigen| eigen.eigenvectors);
        let eigenvalues = (vectors.adjoint() * value * &vectors).diagonal();
        for (k, mut vector) in vectors.column_iter_mut().enumerate() {
            vector /= vector[vector.icamax()];
            vector[k] -= 1.0;
        }
        vectors.set_column(n - 1, &eigenvalues);
        entries_of(&vectors, true)
    }

    /// The exact matrix of these coordinates, or 0 if their vectors are dependent.
    fn exactly(&self, coordinates: impl Iterator<Item = Rational>) -> Vec<Rational> {
        let mut tape = Tape::default();
        let input = tape.input(self.layout.member());
        let matrix = self.typical(&mut tape, input);
        let entries = Machine::new(Rigorous { bits: BITS }, &tape, [matrix]).ok().and_then(|mut machine| {
            machine
                .input(input)
                .iter_mut()
                .zip(coordinates)
                .for_each(|(entry, x)| *entry = Enclosure::Exact(x));
            machine.run();
            machine.value(matrix).ok()?.iter().map(|entry| entry.exact().cloned()).collect()
        });
        entries.unwrap_or_else(|| vec![Rational::ZERO; self.layout.member().len()])
    }
}

impl Space for Normal {
    /// A complex matrix X is worked on as [re X, -im X; im X, re X]. The result is H + i K, for Hermitian H and K.
    fn typical(&self, tape: &mut Tape, free: Slot) -> Slot {
        let (n, [re, im]) = (self.layout.shape.rows, tape.halves(free));
        let (identity, two) = (tape.identity(n), tape.number(2));
        let (shifted, negated) = (tape.add(re, identity), tape.map(Elementary::Negate, im));
        let (mut rest, mut sums) = (tape.identity(2 * n), [tape.filled(0, Shape::new(2 * n, 2 * n)); 2]);
        for k in 0..n {
            let mut projector = rest;
            if k + 1 < n {
                let columns = [shifted, im, negated, shifted]
                    .map(|it| tape.pick(Pattern::Block(0, k), it, Shape::new(n, 1)));
                let vector = tape.push(Op::Join(columns.to_vec()), Shape::new(2 * n, 2));
                let vector = tape.product(rest, vector);
                let (outer, squares) = (tape.outer(vector, vector), tape.multiply(vector, vector));
                let (outer, square) = (tape.multiply(two, outer), tape.reduce(Op::Sum, squares));
                projector = tape.divide(outer, square);
                rest = tape.subtract(rest, projector);
            }
            for (sum, part) in sums.iter_mut().zip([re, im]) {
                let eigenvalue = tape.entry(part, k, n - 1);
                let term = tape.multiply(eigenvalue, projector);
                *sum = tape.add(*sum, term);
            }
        }
        let [[h_re, h_im], [k_re, k_im]] =
            sums.map(|sum| [0, n].map(|row| tape.pick(Pattern::Block(row, 0), sum, self.layout.shape)));
        let parts = [tape.subtract(h_re, k_im), tape.add(h_im, k_re)];
        tape.side_by_side(&parts)
    }

    fn random(&self, sampler: &mut Sampler) -> Slot {
        let free = sampler.entries(self.layout.shape, Form::General, true);
        let matrix = self.typical(sampler.tape(), free);
        sampler.scaled(matrix, 1.0)
    }

    fn around(&self, coordinates: &mut Coordinates, value: &Matrix) -> Slot {
        let free = coordinates.add_array(&self.coordinates(value), self.layout.member());
        self.typical(&mut coordinates.tape, free)
    }

    fn small(&self, integers: &[i8]) -> Vec<Rational> {
        self.exactly(integers.iter().map(|&integer| integer.into()))
    }

    fn repair(&self, entries: &mut [Rational], digits: u32, _interior: bool) {
        let ((n, length), floats) =
            ((self.layout.shape.rows, self.layout.shape.len()), entries.iter().map(decimal::to_f64));
        let floats: Vec<f64> = floats.collect();
        if is_in_structure(Structure::Normal, self.layout, entries) || !floats.iter().all(|x| x.is_finite()) {
            return;
        }
        let value = Matrix::from_fn(n, n, |i, j| Complex::new(floats[i + j * n], floats[length + i + j * n]));
        let order = entries.iter().filter(|it| !it.is_zero()).map(decimal::order).max().unwrap_or(0);
        let rounded = |(x, index): (f64, usize)| {
            let order = if index % length >= length - n { order } else { 0 };
            decimal::round_to_place(
                &decimal::from_f64(x).unwrap_or_default(),
                order + 1 - i64::from(digits.min(DIGITS)),
            )
        };
        entries.clone_from_slice(&self.exactly(self.coordinates(&value).into_iter().zip(0..).map(rounded)));
    }

    fn has_scale(&self) -> bool {
        true
    }
}
