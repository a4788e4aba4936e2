//! The chart whose coordinates are the entries of the witness themselves.

use nalgebra::DMatrix;
use rand::RngExt;

use super::Problem;
use super::chart::{Position, Sketch};
use super::gauge::Yardstick;
use super::starts::normal;
use crate::error::Result;
use crate::float::Float;
use crate::kernel::Stream;
use crate::trusted::tape::{Assignment, Lowering, Machine, Pattern, Shape};
use crate::trusted::terms::{Claim, Domain, Structure};

/// The most coordinates for a run in the direct chart.
pub(super) const DIRECT_COORDINATES: usize = 400;

/// A value for each continuous variable.
#[derive(Clone, Debug)]
pub(super) struct Values {
    pub assignment: Assignment,
    /// Each variable, its family if it is an array, and its entries.
    pub arrays: Vec<(usize, Option<Structure>, DMatrix<f64>)>,
}

pub(super) fn structure(claim: &Claim, variable: usize) -> Option<Structure> {
    if let Domain::Array { structure, .. } = claim.variables[variable].domain {
        Some(structure)
    } else {
        None
    }
}

impl Values {
    pub fn at(claim: &Claim, position: &Position) -> Option<Self> {
        let chart = &position.chart;
        let mut machine = Machine::new(Float::<f64>::default(), &chart.tape, chart.variables()).ok()?;
        position.load(&mut machine);
        machine.run();
        let array = |&(variable, slot): &(usize, _)| {
            let Shape { rows, columns } = chart.tape.shape(slot);
            let entries =
                machine.value(slot).ok().filter(|entries| entries.iter().all(|entry| entry.is_finite()))?;
            Some((variable, structure(claim, variable), DMatrix::from_column_slice(rows, columns, entries)))
        };
        Some(Self {
            assignment: chart.assignment.clone(),
            arrays: chart.written.iter().map(array).collect::<Option<_>>()?,
        })
    }

    /// How many numbers a case has at `assignment`.
    pub fn size(claim: &Claim, assignment: &Assignment) -> Result<usize> {
        let mut lowering = Lowering::at(claim, assignment);
        claim.continuous().map(|variable| Ok(lowering.shape(variable)?.len())).sum()
    }

    /// Arrays of ones, of the right shapes.
    pub fn ones(claim: &Claim, assignment: &Assignment) -> Result<Self> {
        let mut lowering = Lowering::at(claim, assignment);
        let array = |variable| {
            let Shape { rows, columns } = lowering.shape(variable)?;
            Ok((variable, structure(claim, variable), DMatrix::repeat(rows, columns, 1.0)))
        };
        Ok(Self {
            assignment: assignment.clone(),
            arrays: claim.continuous().map(array).collect::<Result<_>>()?,
        })
    }

    /// The values at other sizes: some indices dropped, or some repeated or left empty.
    pub fn resized(&self, claim: &Claim, assignment: &Assignment, rng: &mut Stream) -> Result<Self> {
        let mut resized = Self::ones(claim, assignment)?;
        let (turn, repeat) = (rng.random_range(0..720_720usize), rng.random_bool(0.5));
        let source = |index: usize, old: usize, new: usize| match index {
            _ if new < old => Some(if index >= turn % old { index + old - new } else { index }),
            _ if index < old => Some(index),
            _ => repeat.then_some(turn % old),
        };
        for ((_, _, new), (_, _, old)) in resized.arrays.iter_mut().zip(&self.arrays) {
            let (rows, columns) = new.shape();
            *new = DMatrix::from_fn(rows, columns, |i, j| {
                source(i, old.nrows(), rows).zip(source(j, old.ncols(), columns)).map_or(0.0, |at| old[at])
            });
        }
        Ok(resized)
    }

    /// The direct chart at these values. A symmetric matrix has a coordinate for each entry of its lower
    /// triangle, and a definite one for each entry of a factor.
    pub fn position(
        &self,
        problem: &Problem,
        comparison: usize,
        yardstick: impl FnOnce(bool) -> Yardstick,
    ) -> Result<Position> {
        let mut sketch = Sketch::new(problem, &self.assignment);
        for (variable, structure, array) in &self.arrays {
            let (n, shape) = (array.nrows(), Shape::new(array.nrows(), array.ncols()));
            let gram = matches!(structure, Some(Structure::Psd | Structure::Pd));
            let mut entries = if gram { factor(array) } else { array.clone() }.as_slice().to_vec();
            let mut table: Vec<_> = (0..shape.len() as u32).map(Some).collect();
            if *structure == Some(Structure::Sym) {
                entries = (0..n).flat_map(|i| (0..=i).map(move |j| array[(i, j)])).collect();
                let packed = |i: usize, j: usize| Some((i.max(j) * (i.max(j) + 1) / 2 + i.min(j)) as u32);
                table = (0..n * n).map(|index| packed(index % n, index / n)).collect();
            }
            let largest = entries.iter().fold(0.0, |largest, entry| entry.abs().max(largest));
            let floor = if largest > 0.0 { 0.01 * largest } else { 0.1 };
            let input =
                sketch.coordinates(entries.into_iter().map(|entry| (entry, 0.1 * entry.abs().max(floor))));
            let core = sketch.tape().pick(Pattern::Table(table), input, shape);
            let written = if gram { sketch.tape().outer(core, core) } else { core };
            sketch.define(*variable, written)?;
            let ends = sketch.lowering.interval_ends(*variable)?;
            sketch.require(ends);
        }
        sketch.finish(comparison, yardstick)
    }
}

impl Position {
    /// Moves each free coordinate at random, by about `size` times its reach.
    pub fn shake(&mut self, size: f64, rng: &mut Stream) {
        self.x.iter_mut().zip(&self.reach).for_each(|(x, reach)| *x += size * reach * normal(rng));
    }

    /// Replaces each coordinate by a function of it and of the largest magnitude in its input.
    pub fn for_each_input(&mut self, replace: impl Fn(f64, f64) -> f64) {
        let mut rest = &mut self.x[..];
        for &input in &self.chart.inputs {
            let own = rest.split_off_mut(..self.chart.tape.shape(input).len()).unwrap_or_default();
            let largest = own.iter().fold(f64::MIN_POSITIVE, |largest, x| x.abs().max(largest));
            own.iter_mut().for_each(|x| *x = replace(*x, largest));
        }
    }
}

/// G with G G' = A, by Cholesky's method with pivoting, which leaves zeros where the rank is short.
fn factor(a: &DMatrix<f64>) -> DMatrix<f64> {
    let n = a.nrows();
    let (mut rest, mut factor) = (a.clone(), DMatrix::zeros(n, n));
    for k in 0..n {
        let significant = |&i: &usize| rest[(i, i)] > 1e-15 * a[(i, i)];
        let Some(pivot) =
            (0..n).rev().filter(significant).max_by(|&i, &j| rest[(i, i)].total_cmp(&rest[(j, j)]))
        else {
            break;
        };
        let column = rest.column(pivot) / rest[(pivot, pivot)].sqrt();
        rest -= &column * column.transpose();
        rest.row_mut(pivot).fill(0.0);
        rest.column_mut(pivot).fill(0.0);
        factor.set_column(k, &column);
    }
    factor
}
