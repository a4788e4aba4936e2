//! A quick look in `f64` at a case that is given entry by entry, to tell whether it is worth judging.

use super::Problem;
use super::chart::Position;
use super::gauge::{Gauge, Yardstick};
use super::suspicion::apparent_cause;
use crate::decimal;
use crate::error::Result;
use crate::float::Float;
use crate::trusted::tape::{Assignment, Cause, Fault, Lowering, Machine, Shape, Slot, Tape};
use crate::trusted::{Case, Judgement, judge_up_to};

/// Sides this close, relative to their terms, may be equal or in either order.
const ROUNDING: f64 = 1e-11;
/// The work of judging a case, against that of looking at it.
pub(super) const JUDGING: f64 = 700.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Look {
    Unmet,
    Undefined,
    /// The relation holds, with these two sides nearest and this relative margin.
    Holds([f64; 2], f64),
    /// Rounding or overflow hides the answer.
    Doubtful,
    /// The relation fails by this much: the logarithm of the ratio of its sides, or their difference over their terms.
    Fails(f64),
}

impl Look {
    pub fn excess(self) -> f64 {
        if let Self::Fails(excess) = self { excess } else { 0.0 }
    }
}

/// The claim at one assignment. It does not check that a matrix is definite.
pub(super) struct Screen {
    tape: Tape,
    machine: Machine<Float<f64>>,
    /// Each continuous variable, its input and its shape.
    pub inputs: Vec<(usize, Slot, Shape)>,
    conditions: Vec<Gauge>,
    conclusions: Vec<Gauge>,
    /// The value of each variable, which must be defined.
    values: Vec<Slot>,
    /// The work of one look.
    pub cost: f64,
    /// The work that it took to build.
    pub setup: f64,
}

impl Screen {
    pub fn new(problem: &Problem, assignment: &Assignment) -> Result<Self> {
        let claim = problem.claim;
        let mut lowering = Lowering::at(claim, assignment);
        let (mut inputs, mut values, mut conditions) = (Vec::new(), Vec::new(), Vec::new());
        for variable in claim.continuous() {
            let shape = lowering.shape(variable)?;
            let input = lowering.tape.input(shape);
            inputs.push((variable, input, shape));
            values.push(lowering.read(variable, input)?);
            conditions.extend(lowering.interval_ends(variable)?);
        }
        for hypothesis in &claim.hypotheses {
            conditions.extend(lowering.relation(hypothesis)?);
        }
        let conclusions = lowering.relation(problem.relation)?;
        let tape = &mut lowering.tape;
        conditions.retain(|test| tape.decides(test) != Some(true));
        let [conditions, conclusions] = [conditions, conclusions].map(|tests| {
            tests.into_iter().map(|test| Gauge::new(tape, test, Yardstick::Ratio)).collect::<Vec<_>>()
        });
        let outputs =
            || conditions.iter().chain(&conclusions).flat_map(Gauge::slots).chain(values.iter().copied());
        let machine = Machine::new(Float::default(), tape, outputs())?;
        let (cost, setup) = (tape.cost(outputs()).0, super::setup_work(tape));
        Ok(Self { tape: lowering.tape, machine, inputs, conditions, conclusions, values, cost, setup })
    }

    /// The work of judging one case.
    pub fn judging(&self) -> f64 {
        self.setup + JUDGING * self.cost
    }

    /// `entries` are those of each continuous variable in turn.
    pub fn look(&mut self, mut entries: impl Iterator<Item = f64>) -> Look {
        for &(_, input, _) in &self.inputs {
            self.machine.input(input).iter_mut().zip(&mut entries).for_each(|(input, entry)| *input = entry);
        }
        self.machine.run();
        self.read()
            .unwrap_or_else(|fault| if fault == Fault::Undefined { Look::Undefined } else { Look::Doubtful })
    }

    pub fn look_at(&mut self, case: &Case) -> Look {
        let variables: Vec<usize> = self.inputs.iter().map(|&(variable, ..)| variable).collect();
        self.look(variables.into_iter().flat_map(|variable| &case.entries[variable]).map(decimal::to_f64))
    }

    /// After a look that was [`Look::Undefined`]: why, if only the relation was.
    pub fn cause(&self) -> Option<Cause> {
        let mut others = self.conditions.iter().flat_map(Gauge::slots).chain(self.values.iter().copied());
        others.all(|slot| self.machine.value(slot).is_ok()).then(|| {
            apparent_cause(&self.machine, &self.tape, self.conclusions.iter().flat_map(Gauge::slots))
        })?
    }

    fn read(&self) -> Result<Look, Fault> {
        self.values.iter().try_for_each(|&value| self.machine.value(value).map(drop))?;
        let mut on_open_edge = false;
        for condition in &self.conditions {
            let excess = condition.scaled(&self.machine)?;
            if excess.value > ROUNDING || (excess.difference == 0.0 && condition.test.strict) {
                return Ok(Look::Unmet);
            }
            on_open_edge |= excess.value > -ROUNDING && condition.test.strict;
        }
        let (mut nearest, mut worst) = (None, f64::NEG_INFINITY);
        for conclusion in &self.conclusions {
            let excess = conclusion.scaled(&self.machine)?.value;
            if excess > worst {
                (nearest, worst) = (Some(conclusion), excess);
            }
        }
        let nearest = nearest.ok_or(Fault::Undecided)?;
        Ok(match worst {
            _ if on_open_edge && worst > -ROUNDING => Look::Doubtful,
            _ if on_open_edge => Look::Unmet,
            ROUNDING.. => Look::Fails(nearest.excess(&self.machine)?.value),
            _ if worst > -ROUNDING => Look::Doubtful,
            _ => Look::Holds(nearest.sides(&self.machine)?, -worst),
        })
    }
}

impl Problem<'_> {
    /// Judges at up to 256 bits: enough for all that a search in double-double can see.
    pub(super) fn judge(&self, case: &Case) -> Result<Judgement> {
        judge_up_to(self.claim, self.relation, case, 256)
    }

    /// Judges the case at `position`; failing that, the one just inside the cone of definite matrices.
    pub(super) fn certify(&self, position: &Position) -> Result<Judgement> {
        let mut cases: Vec<Case> =
            [false, true].into_iter().filter_map(|definite| position.case(self.claim, definite)).collect();
        cases.dedup();
        let mut judgement = Judgement::Undecided;
        for case in &cases {
            if matches!(judgement, Judgement::Undecided | Judgement::Inadmissible(_)) {
                judgement = judge_up_to(self.claim, self.relation, case, 512)?;
            }
        }
        Ok(judgement)
    }

    /// By how much `case` fails, or 0 if `f64` cannot see that it does.
    pub(super) fn excess(&self, case: &Case) -> Result<f64> {
        Ok(Screen::new(self, &case.assignment)?.look_at(case).excess())
    }
}
