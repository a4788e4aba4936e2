//! Coordinates on a claim's domains, at fixed values of its discrete variables.

use std::sync::Arc;

use super::Problem;
use super::direct::structure;
use super::gauge::{Gauge, Yardstick, split};
use super::screen::JUDGING;
use crate::decimal::{self, Rational};
use crate::error::Result;
use crate::float::{Float, Real};
use crate::trusted::Case;
use crate::trusted::interval::{Definiteness, ENCLOSED_ORDER, Enclosure, Rigorous, definiteness};
use crate::trusted::tape::{Assignment, Lowering, Machine, Shape, Slot, Tape, Test};
use crate::trusted::terms::{Claim, Structure};

/// A tape from coordinates to the variables, and on to the sides of every comparison.
pub(super) struct Chart {
    pub assignment: Assignment,
    pub tape: Tape,
    /// The coordinates are the entries of these, in order.
    pub inputs: Vec<Slot>,
    /// The input for the constant that is being sharpened.
    pub constant: Option<Slot>,
    /// Each continuous variable, and its value as a witness writes it.
    pub written: Vec<(usize, Slot)>,
    /// What must hold: the hypotheses, and any ends of intervals that the coordinates can pass.
    pub conditions: Vec<Gauge>,
    /// That the eigenvalues on each side of an eigenvector or a projector are apart. At a tie, these jump.
    pub gaps: Vec<Gauge>,
    /// The comparison under attack, by the yardstick that guides this chart's runs.
    pub guide: Gauge,
    /// The same comparison, by the yardstick that all charts share.
    pub target: Gauge,
    /// Its index in the relation.
    pub comparison: usize,
    /// The other comparisons, which only have to be defined.
    pub others: Vec<Slot>,
}

/// A point of a chart.
#[derive(Clone)]
pub(super) struct Position {
    pub chart: Arc<Chart>,
    pub x: Vec<f64>,
    /// How far each coordinate may move in a first step. With 0 it stays.
    pub reach: Vec<f64>,
    /// The value of the constant that is being sharpened.
    pub constant: f64,
    /// Whether the barrier also stands at ties. An optimiser can slide along a barrier, but not along a jump.
    pub avoids_ties: bool,
}

/// A chart under construction, with a starting point.
pub(super) struct Sketch<'a> {
    problem: &'a Problem<'a>,
    pub lowering: Lowering<'a>,
    inputs: Vec<Slot>,
    constant: Option<Slot>,
    x: Vec<f64>,
    reach: Vec<f64>,
    written: Vec<(usize, Slot)>,
    conditions: Vec<Test>,
}

impl<'a> Sketch<'a> {
    pub fn new(problem: &'a Problem<'a>, assignment: &Assignment) -> Self {
        let mut lowering = Lowering::at(problem.claim, assignment);
        let constant = problem.tuning.map(|tuning| {
            let input = lowering.tape.input(Shape::SCALAR);
            lowering.bind(problem.claim.constants[tuning.constant].term, input);
            input
        });
        let (inputs, x, reach, written, conditions) = Default::default();
        Self { problem, lowering, inputs, constant, x, reach, written, conditions }
    }

    pub fn tape(&mut self) -> &mut Tape {
        &mut self.lowering.tape
    }

    /// A column of new coordinates, each with its start and its reach.
    pub fn coordinates(&mut self, starts: impl IntoIterator<Item = (f64, f64)>) -> Slot {
        let before = self.x.len();
        for (start, reach) in starts {
            self.x.push(start);
            self.reach.push(reach);
        }
        let input = self.lowering.tape.input(Shape::new(self.x.len() - before, 1));
        self.inputs.push(input);
        input
    }

    pub fn define(&mut self, variable: usize, written: Slot) -> Result<()> {
        self.written.push((variable, written));
        self.lowering.read(variable, written).map(drop)
    }

    pub fn require(&mut self, conditions: impl IntoIterator<Item = Test>) {
        self.conditions.extend(conditions);
    }

    /// Lowers the claim on the variables defined so far. `yardstick` is told whether a side is 0.
    pub fn finish(
        mut self,
        comparison: usize,
        yardstick: impl FnOnce(bool) -> Yardstick,
    ) -> Result<Position> {
        let Problem { claim, relation, tuning, .. } = self.problem;
        for hypothesis in &claim.hypotheses {
            self.conditions.extend(self.lowering.relation(hypothesis)?);
        }
        let tests = self.lowering.relation(relation)?;
        let Lowering { mut tape, assignment, .. } = self.lowering;
        // What exact arithmetic has settled already would only burden the barrier.
        self.conditions.retain(|test| tape.decides(test) != Some(true));
        let conditions: Vec<Test> = self.conditions.iter().flat_map(|&test| split(&mut tape, test)).collect();
        let conditions =
            conditions.into_iter().map(|test| Gauge::new(&mut tape, test, Yardstick::Ratio)).collect();
        let gaps =
            tape.gaps().into_iter().map(|test| Gauge::new(&mut tape, test, Yardstick::Ratio)).collect();
        let attacked = tests[comparison % tests.len()];
        let yardstick = yardstick(Gauge::is_one_sided(&tape, attacked));
        let [guide, target] =
            [yardstick, Yardstick::Ratio].map(|yardstick| Gauge::new(&mut tape, attacked, yardstick));
        let others = tests.iter().flat_map(|test| [test.lower, test.upper]).collect();
        let Self { inputs, constant, written, x, reach, .. } = self;
        let chart = Chart {
            assignment,
            tape,
            inputs,
            constant,
            written,
            conditions,
            gaps,
            guide,
            target,
            comparison,
            others,
        };
        Ok(Position {
            chart: Arc::new(chart),
            x,
            reach,
            constant: tuning.map_or(0.0, |tuning| tuning.start),
            avoids_ties: false,
        })
    }
}

impl Chart {
    pub fn outputs(&self) -> impl Iterator<Item = Slot> {
        let gauges = self.conditions.iter().chain(&self.gaps).chain([&self.guide, &self.target]);
        gauges.flat_map(Gauge::slots).chain(self.others.iter().copied()).chain(self.variables())
    }

    /// The variables, and every input, so that each coordinate has a place in a machine.
    pub fn variables(&self) -> impl Iterator<Item = Slot> {
        self.written.iter().map(|&(_, slot)| slot).chain(self.inputs.iter().copied()).chain(self.constant)
    }

    /// The work of judging one case.
    pub fn judging(&self) -> f64 {
        super::setup_work(&self.tape) + JUDGING * self.tape.cost(self.outputs()).0
    }

    /// How many numbers a witness has here.
    pub fn size(&self) -> usize {
        self.written.iter().map(|&(_, slot)| self.tape.shape(slot).len()).sum()
    }
}

/// A value that is not a short decimal is rounded to this many digits.
const DIGITS: u32 = 32;
/// A large definite matrix has fewer, so that its least eigenvalue is seen in 64 bits.
const LARGE_DEFINITE_DIGITS: u32 = 10;

impl Position {
    /// Writes the coordinates and the constant into a machine's inputs.
    pub fn load<T: Real>(&self, machine: &mut Machine<Float<T>>) {
        let mut coordinates = self.x.iter().chain([&self.constant]);
        for &input in self.chart.inputs.iter().chain(&self.chart.constant) {
            machine.input(input).iter_mut().zip(&mut coordinates).for_each(|(entry, &x)| *entry = T::of(x));
        }
    }

    /// The exact case at this point, with each coordinate read as its shortest decimal.
    /// With `definite`, a semidefinite matrix is moved just inside its cone.
    pub fn case(&self, claim: &Claim, definite: bool) -> Option<Case> {
        let chart = &self.chart;
        let mut machine = Machine::new(Rigorous { bits: 160 }, &chart.tape, chart.variables()).ok()?;
        let mut coordinates = self.x.iter().chain([&self.constant]);
        for &input in chart.inputs.iter().chain(&chart.constant) {
            for (entry, &coordinate) in machine.input(input).iter_mut().zip(&mut coordinates) {
                *entry = Enclosure::Exact(decimal::from_f64(coordinate)?);
            }
        }
        machine.run();
        let mut entries = vec![Vec::new(); claim.variables.len()];
        for &(variable, slot) in &chart.written {
            let structure = structure(claim, variable);
            let is_large_definite = matches!(structure, Some(Structure::Psd | Structure::Pd))
                && chart.tape.shape(slot).rows >= ENCLOSED_ORDER;
            let digits = if is_large_definite { LARGE_DEFINITE_DIGITS } else { DIGITS };
            let rounded = |value: &Enclosure| {
                let [low, high] = value.ends().filter(|[low, _]| decimal::order(low).abs() < 900)?;
                let straddles = low <= Rational::ZERO && Rational::ZERO <= high;
                Some(if straddles { Rational::ZERO } else { decimal::round_to_digits(&low, digits) })
            };
            entries[variable] = machine.value(slot).ok()?.iter().map(rounded).collect::<Option<_>>()?;
            if let Some(structure) = structure {
                restore_domain(
                    &mut entries[variable],
                    if definite && structure == Structure::Psd { Structure::Pd } else { structure },
                    digits,
                );
            }
        }
        Some(Case::new(chart.assignment.clone(), entries))
    }
}

/// Undoes what rounding to `digits` digits does to symmetry and definiteness.
pub(super) fn restore_domain(matrix: &mut [Rational], structure: Structure, digits: u32) {
    if !structure.is_symmetric() {
        return;
    }
    let n = matrix.len().isqrt();
    for (i, j) in (0..n).flat_map(|j| (0..j).map(move |i| (i, j))) {
        matrix[j + i * n] = matrix[i + j * n].clone();
    }
    let required = match structure {
        Structure::Psd => Definiteness::Semidefinite,
        Structure::Pd => Definiteness::Definite,
        _ => return,
    };
    // Each error is below 10^(1 - digits) sqrt(a_ii a_jj), so n times as much on the diagonal outweighs them.
    let least =
        matrix.iter().step_by(n + 1).filter(|entry| !entry.is_zero()).min().cloned().unwrap_or(Rational::ONE);
    for extra in 1..=4 {
        if definiteness(matrix) >= required {
            return;
        }
        for entry in matrix.iter_mut().step_by(n + 1) {
            *entry +=
                decimal::power_of_ten(decimal::order((&*entry).max(&least)) + extra - i64::from(digits));
        }
    }
}
