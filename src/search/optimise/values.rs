//! A case in floating point, apart from any coordinates.

use std::sync::Arc;

use rand::RngExt;

use super::parametrisation::Position;
use crate::decimal;
use crate::float::Float;
use crate::kernel::Stream;
use crate::search::domains::{Matrix, Member};
use crate::search::problem::Compiled;
use crate::search::violation::Scale;
use crate::trusted::Case;
use crate::trusted::tape::{Machine, Shape, Slot};

/// With more coordinates than this, the steps of BFGS cost more than a run can pay.
pub(in crate::search) const MOST_COORDINATES: usize = 400;

#[derive(Clone)]
pub(in crate::search) struct Values {
    pub compiled: Arc<Compiled>,
    /// One for each member.
    pub matrices: Vec<Matrix>,
}

impl Values {
    /// `None` if one is undefined or not finite.
    pub fn at(position: &Position) -> Option<Self> {
        let (parametrisation, compiled) = (&position.parametrisation, position.compiled().clone());
        let mut machine =
            Machine::new(Float::<f64>::default(), &parametrisation.tape, parametrisation.variables()).ok()?;
        position.load(&mut machine);
        machine.run();
        let matrix = |(member, &slot): (&Member, &Slot)| {
            let entries = machine.value(slot).ok()?;
            entries.iter().all(|entry| entry.is_finite()).then(|| member.matrix(entries))
        };
        let matrices =
            compiled.members.iter().zip(&parametrisation.written).map(matrix).collect::<Option<_>>()?;
        Some(Self { compiled, matrices })
    }

    pub fn of_case(compiled: Arc<Compiled>, case: &Case) -> Self {
        let matrix =
            |it: &Member| it.matrix(&it.entries(case).iter().map(decimal::to_f64).collect::<Vec<_>>());
        Self { matrices: compiled.members.iter().map(matrix).collect(), compiled }
    }

    /// The values at the sizes of `compiled`: some indices dropped, or some repeated or left empty. A family drops its
    /// last members, or repeats its first.
    pub fn resized(&self, compiled: Arc<Compiled>, rng: &mut Stream) -> Self {
        let (pivot, repeats) = (rng.random::<u32>() as usize, rng.random_bool(0.5));
        let source = |index: usize, old: usize, new: usize| match index {
            _ if new < old => Some(if index >= pivot % old { index + old - new } else { index }),
            _ if index < old => Some(index),
            _ => repeats.then_some(pivot % old),
        };
        let matrix = |member: &Member| {
            let first =
                self.compiled.members.iter().position(|old| old.variable == member.variable).unwrap_or(0);
            let old = &self.matrices[first + member.index % self.compiled.members[first].layout.members];
            let Shape { rows, columns } = member.layout.shape;
            Matrix::from_fn(rows, columns, |i, j| {
                let place = source(i, old.nrows(), rows).zip(source(j, old.ncols(), columns));
                place.map(|place| old[place]).unwrap_or_default()
            })
        };
        Self { matrices: compiled.members.iter().map(matrix).collect(), compiled }
    }

    /// These values, in coordinates that reach the whole of each domain.
    pub fn position(&self, conclusion: usize, scale: Scale) -> Position {
        let mut coordinates = self.compiled.coordinates();
        for (member, value) in self.compiled.members.iter().zip(&self.matrices) {
            member.start_at(&mut coordinates, value);
        }
        Position::new(&self.compiled, coordinates, conclusion, scale)
    }
}
