//! Shows that equations have a root in a small box, by the theorem of Poincaré and Miranda: if each F_i is
//! continuous on [-1, 1]^m, negative where t_i = -1 and positive where t_i = 1, then all are zero at some t.

use std::cmp::Ordering;

use super::Case;
use super::decimal::Rational;
use super::error::Result;
use super::interval::{Enclosure, Rigorous};
use super::tape::{Arithmetic, Elementary, Machine, Op, Slot, Tape};

/// The most unknowns. Each triples the [`Case::grid`].
pub(crate) const UNKNOWNS: usize = 4;
/// The most parts of faces on which a sign is sought.
const EVALUATIONS: usize = 4000;

/// A box of values of the unknowns: the centre and the radius of each.
pub(super) type Cell = Vec<[Rational; 2]>;

impl Case {
    /// The box of all that the case may stand for.
    pub(super) fn whole_cell(&self) -> Cell {
        vec![[Rational::ZERO, Rational::ONE]; self.directions.len()]
    }

    /// Encloses the entries of `variable` over `cell`.
    pub(super) fn enclose(
        &self,
        math: Rigorous,
        variable: usize,
        cell: &Cell,
    ) -> impl Iterator<Item = Enclosure> {
        self.entries[variable].iter().enumerate().map(move |(index, entry)| {
            let moves = self
                .directions
                .iter()
                .zip(cell)
                .filter_map(|(direction, t)| Some((direction[variable].get(index)?, t)));
            moves.fold(math.number(entry), |sum, (step, [centre, radius])| {
                math.widened(&math.add(&sum, &math.number(&(step * centre))), &math.number(&(step * radius)))
            })
        })
    }

    /// The entries of `variable` with each unknown at -1, 0 and 1. A domain that has those has the whole box: it is
    /// convex, or like `normal` is where some quadratics vanish.
    pub(super) fn grid(&self, variable: usize) -> Vec<Vec<Rational>> {
        let steps =
            self.directions.iter().map(|direction| &direction[variable]).filter(|step| !step.is_empty());
        steps.fold(vec![self.entries[variable].clone()], |points, step| {
            let moved = |point: &[Rational], sign: i8| {
                point.iter().zip(step).map(|(x, step)| x + step * Rational::from(sign)).collect()
            };
            points.iter().flat_map(|point| [-1, 0, 1].map(|sign| moved(point, sign))).collect()
        })
    }
}

/// Whether all entries of `residuals` are zero together somewhere in the box of `case`, which has one unknown for
/// each of those that is not zero throughout. `inputs` are the variables, each with its input.
pub(super) fn has_root(
    math: Rigorous,
    tape: &Tape,
    inputs: &[(usize, Slot)],
    residuals: &[Slot],
    case: &Case,
) -> Result<bool> {
    let mut machine = Machine::new(math, tape, residuals.iter().copied())?;
    let run = |machine: &mut Machine<Rigorous>, cell: &Cell| {
        for &(variable, input) in inputs {
            machine
                .input(input)
                .iter_mut()
                .zip(case.enclose(math, variable, cell))
                .for_each(|(input, entry)| *input = entry);
        }
        machine.run();
    };
    run(&mut machine, &case.whole_cell());
    if residuals.iter().any(|&residual| machine.value(residual).is_err())
        || !is_continuous(math, tape, residuals, &machine)
    {
        return Ok(false);
    }
    let sign = |machine: &Machine<Rigorous>, (residual, index): (Slot, usize)| {
        math.sign(&machine.value(residual).ok()?[index])
    };
    let mut equations = tape.equations(residuals);
    equations.retain(|&equation| sign(&machine, equation) != Some(Ordering::Equal));
    if equations.len() != case.directions.len() {
        return Ok(false);
    }
    let face = |unknown: usize, side: Ordering| {
        let mut cell = case.whole_cell();
        cell[unknown] = [Rational::from(side as i8), Rational::ZERO];
        (equations[unknown], side, cell)
    };
    let mut pending: Vec<_> =
        (0..equations.len()).flat_map(|i| [face(i, Ordering::Less), face(i, Ordering::Greater)]).collect();
    for _ in 0..EVALUATIONS {
        let Some((equation, side, mut cell)) = pending.pop() else { return Ok(true) };
        run(&mut machine, &cell);
        let widest = (0..cell.len()).filter(|&i| !cell[i][1].is_zero()).max_by_key(|&i| &cell[i][1]);
        match (sign(&machine, equation), widest) {
            (Some(found), _) if found == side => {}
            (None, Some(widest)) => {
                let [centre, radius] = std::mem::take(&mut cell[widest]);
                let half = radius / Rational::from(2);
                for centre in [&centre - &half, &centre + &half] {
                    cell[widest] = [centre, half.clone()];
                    pending.push((equation, side, cell.clone()));
                }
            }
            (Some(_), _) | (None, None) => break,
        }
    }
    Ok(false)
}

/// Whether no operation that `outputs` need jumps within the enclosures of the last run.
fn is_continuous(math: Rigorous, tape: &Tape, outputs: &[Slot], machine: &Machine<Rigorous>) -> bool {
    let is_decided = |slot| machine.scalar(slot).is_ok_and(|value| math.sign(value).is_some());
    let needed = tape.needed(outputs.iter().copied());
    (0..tape.len()).map(Slot).filter(|slot| needed[slot.0]).all(|slot| match *tape.op(slot) {
        Op::Sign(_) | Op::Orientation(_) => is_decided(slot),
        Op::Branch(condition, ..) => is_decided(condition),
        Op::Map(Elementary::Floor, _) => {
            machine.value(slot).is_ok_and(|all| all.iter().all(|it| it.exact().is_some()))
        }
        // Each of these is continuous wherever intervals give it a value.
        Op::Input(_)
        | Op::Number(_)
        | Op::Pi
        | Op::Zip(..)
        | Op::Map(
            Elementary::Negate
            | Elementary::Abs
            | Elementary::Sqrt
            | Elementary::Exp
            | Elementary::Log
            | Elementary::Sin
            | Elementary::Cos
            | Elementary::Atan
            | Elementary::Gamma
            | Elementary::Erfc,
            _,
        )
        | Op::Product(..)
        | Op::Pick(..)
        | Op::Join(_) => true,
        Op::Sum(_)
        | Op::Max(_)
        | Op::Length(_)
        | Op::Either(..)
        | Op::Inverse(_)
        | Op::Determinant(_)
        | Op::ComplexDeterminant(..)
        | Op::SpectralRadius(..)
        | Op::Sort(_)
        | Op::Symmetric(_) => true,
        Op::Spectrum(_) | Op::Eigenvector(..) | Op::Projector(..) | Op::Function(..) | Op::Power(..) => true,
        // It has a value only where the rank is the same throughout.
        Op::Pseudoinverse(_) => true,
    })
}

impl Tape {
    /// Each entry of `residuals`, but only one triangle of a symmetric one.
    pub fn equations(&self, residuals: &[Slot]) -> Vec<(Slot, usize)> {
        let of = |&residual: &Slot| {
            let entries = self.shape(residual).positions().enumerate();
            entries
                .filter(move |(_, [row, column])| row >= column || !self.is_symmetric(residual))
                .map(move |(index, _)| (residual, index))
        };
        residuals.iter().flat_map(of).collect()
    }
}
