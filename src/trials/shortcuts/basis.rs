//! The part of a plan that works in the basis of the bidiagonal model, and the values that its pilots may push.

use std::collections::HashSet;

use super::pencil::Shortcuts;
use super::supplied::{self, Supplied};
use crate::error::Result;
use crate::trials::run::plan::{Plan, Query, Route, half_tangent};
use crate::trials::shortcuts::sampler::{Array, Matrix, Quantity, Sum};
use crate::trusted::tape::{Elementary, Lowering, Op, Shape, Slot, Tape, Test, Zip};
use crate::trusted::terms::{Kind, TermId};

/// A pilot pushes at most this many quantities, from the two ends of their list, and this many other scalars.
const MAX_PROBES: (usize, usize) = (4, 2);

impl Plan {
    /// Binds what `query` reads. Returns the shortcut of each comparison that has one.
    pub fn bind_in_basis(&mut self, query: &Query, lowering: &mut Lowering) -> Result<Vec<Option<Test>>> {
        let (names, mut reads_vectors, mut reads_matrices) = (&query.claim.names, false, false);
        for &(id, reading) in &query.readings {
            match reading {
                Supplied::Array(Array::Theta | Array::ThetaHat | Array::Deviation) => reads_vectors = true,
                // The two ends of the spectrum are kept apart, so that a pilot can push each.
                Supplied::Quantity(Quantity::Norm(matrix)) if matrix != Matrix::SigmaHat => {
                    let tape = &mut lowering.tape;
                    let [top, bottom] =
                        [1, matrix.order(self.cell.d)].map(|k| self.quantity(tape, Quantity::Eig(matrix, k)));
                    let bottom = tape.map(Elementary::Negate, bottom);
                    let norm = tape.zip(Zip::Max, top, bottom);
                    lowering.bind(id, norm);
                }
                _ => {
                    reads_matrices |= matches!(reading, Supplied::Array(_));
                    self.bind(lowering, id, reading)?;
                }
            }
        }
        if !reads_vectors && !reads_matrices {
            return Ok(Vec::new());
        }
        let one = lowering.tape.number(1);
        let theta = padded(&mut lowering.tape, vec![one], self.cell.d);
        lowering.bind(names["theta"], theta);
        if reads_matrices {
            // `theta_hat` is then found from its definition, unless there is a shortcut past it.
            self.bind(lowering, names["Sigma_hat"], Supplied::Array(Array::Sum(Sum::SigmaHat)))?;
        } else {
            self.bind_in_plane(query, lowering);
        }
        let mut shortcuts = Shortcuts::bind(self, lowering, &query.computed);
        Ok(query.comparisons.iter().map(|comparison| shortcuts.comparison(comparison)).collect())
    }

    /// With no matrix to fix the basis, `theta_hat` may lie in the plane of the first two axes.
    fn bind_in_plane(&mut self, query: &Query, lowering: &mut Lowering) {
        let tape = &mut lowering.tape;
        let [sin, cos] = [Quantity::Sin, Quantity::Cos].map(|quantity| self.quantity(tape, quantity));
        // cos - 1 = -sin tan(angle / 2)
        let tangent = half_tangent(tape, sin, cos);
        let shortfall = tape.multiply(sin, tangent);
        let [theta_hat, deviation] = [cos, tape.map(Elementary::Negate, shortfall)]
            .map(|along| padded(tape, vec![along, sin], self.cell.d));
        lowering.bind(query.claim.names["theta_hat"], theta_hat);
        for &(id, _) in
            query.readings.iter().filter(|(_, reading)| *reading == Supplied::Array(Array::Deviation))
        {
            lowering.bind(id, deviation);
        }
    }

    fn needed<'t>(&self, tape: &'t Tape) -> HashSet<&'t Op> {
        tape.operations(self.outputs().collect::<Vec<_>>()).map(|(op, _)| op).collect()
    }

    /// Drops the inputs that shortcuts have gone past.
    pub fn drop_unread(&mut self, tape: &Tape) {
        let needed = self.needed(tape);
        self.quantities.retain(|input| needed.contains(tape.op(input.slot)));
        self.arrays.retain(|input| needed.contains(tape.op(input.slot)));
    }

    /// The quantities; and where the tape works from whole matrices or spectra, the scalars that it reduces them to.
    pub fn add_probes(&mut self, query: &Query, lowering: &mut Lowering) {
        let (claim, first) = (query.claim, self.values.len());
        let reads_matrices = !self.arrays.is_empty() && self.route == Route::Bidiagonal { vectors: false };
        if reads_matrices {
            for k in [1, (self.cell.d as u64).min(self.cell.n) as usize] {
                self.quantity(&mut lowering.tape, Quantity::Eig(Matrix::SigmaHat, k));
            }
        }
        let (count, half) = (self.quantities.len(), MAX_PROBES.0 / 2);
        let ends = (0..count).filter(|&index| index < half || index + half >= count);
        self.values.extend(ends.map(|index| self.quantities[index].slot));
        if reads_matrices || count > MAX_PROBES.0 {
            let is_scalar = |id: TermId| claim.graph.kind(id) == Kind::Scalar;
            let reductions = query.computed.iter().filter(|&&id| {
                let is_reduction = is_scalar(id) && !claim.graph[id].operands().into_iter().all(is_scalar);
                is_reduction && claim.graph.is_closed(id) && supplied::is_random(claim, [id])
            });
            let slots: Vec<Slot> = reductions.filter_map(|&id| lowering.term(id).ok()).collect();
            let needed = self.needed(&lowering.tape);
            let is_needed = |slot: &Slot| needed.contains(lowering.tape.op(*slot));
            self.values.extend(slots.into_iter().filter(is_needed).take(MAX_PROBES.1));
        }
        self.probes = first..self.values.len();
    }
}

/// The vector of `d` entries that starts with `entries`, and is 0 after them.
fn padded(tape: &mut Tape, mut entries: Vec<Slot>, d: usize) -> Slot {
    if d > entries.len() {
        entries.push(tape.filled(0, Shape::new(d - entries.len(), 1)));
    }
    tape.push(Op::Join(entries), Shape::new(d, 1))
}
