//! Runs the trials of a plan on one thread, without allocating.

use std::cell::RefCell;

use super::draws::Draws;
use super::event::Truth;
use super::plan::{Input, Plan, Route};
use super::settle::{First, Replay, Settler};
use crate::error::{Error, Result};
use crate::float::{Rounded, Tracking};
use crate::kernel::Stream;
use crate::trials::rare::mixture::Mixture;
use crate::trials::shortcuts::sampler::{Array, Bidiagonal, Dense, LANES, Lanes, Quantity, Vectors};
use crate::trusted::tape::{Arithmetic, Fault, Machine};

/// A value whose error is more than this part of it gets a second opinion.
const SHARP: f64 = 1e-3;

/// One trial, once it is drawn and evaluated. What `f64` leaves in doubt is settled when it is asked for.
pub(crate) struct Trial<'a> {
    first: First<'a>,
    settler: &'a RefCell<Settler>,
    pub origin: Origin<'a>,
}

/// The random numbers behind a trial, where they are kept.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    /// The chi-square variables of a batch, and this trial's lane.
    Variables(&'a [Lanes], usize),
    Draws(&'a Draws),
    Forgotten,
}

impl Trial<'_> {
    /// The query's term with that index; NaN if it is undefined. Its error is infinite above the range of an
    /// `f64`, and is not 0 below it.
    #[inline]
    pub fn value(&self, index: usize) -> Rounded {
        match self.first.machine.scalar(self.first.plan.values[index]) {
            Ok(&rounded) if rounded.error <= SHARP * rounded.value.abs() && rounded.error.is_finite() => {
                rounded
            }
            Err(Fault::Undefined) => Rounded::UNKNOWN,
            _ => self.settler.borrow_mut().value(self.first, index).unwrap_or(Rounded::UNKNOWN),
        }
    }

    /// By how much the side that should be the smaller exceeds the other, in the query's comparison with that
    /// index. It has a clear sign if the comparison is decided, even by an exact tie. It is NaN if a side is
    /// undefined, or may be.
    #[inline]
    pub fn excess(&self, index: usize) -> Rounded {
        self.compare(index).unwrap_or(Rounded::UNKNOWN)
    }

    #[inline]
    pub fn truth(&self, index: usize) -> Truth {
        Truth::of(self.excess(index))
    }

    /// Whether a side of that comparison is certainly undefined.
    pub fn is_undefined(&self, index: usize) -> bool {
        matches!(self.compare(index), Err(Fault::Undefined))
    }

    pub fn is_strict(&self, index: usize) -> bool {
        self.first.plan.tests[index].strict
    }

    /// All that the sampler wrote to the tape.
    pub fn inputs(&self, replay: &Replay) -> impl Iterator<Item = &Rounded> {
        replay.inputs(self.first.machine)
    }

    #[inline]
    fn compare(&self, index: usize) -> Result<Rounded, Fault> {
        let (machine, test) = (self.first.machine, &self.first.plan.tests[index]);
        let rough = match (machine.scalar(test.lower), machine.scalar(test.upper)) {
            (Ok(lower), Ok(upper)) => Ok(Tracking.subtract(lower, upper)),
            (Err(Fault::Undefined), _) | (_, Err(Fault::Undefined)) => return Err(Fault::Undefined),
            _ => Err(Fault::Undecided),
        };
        if rough.is_ok_and(Rounded::is_nonzero) {
            return rough;
        }
        self.settler.borrow_mut().excess(self.first, index).unwrap_or(rough)
    }
}

enum Sampler {
    Bidiagonal {
        sampler: Box<Bidiagonal>,
        vectors: Option<Vectors>,
        wanted: Vec<Quantity>,
        measured: Vec<Lanes>,
        scratch: Vec<f64>,
    },
    Dense {
        sampler: Box<Dense>,
        scratch: Vec<f64>,
    },
    Draws(Draws),
}

/// A sampler and a machine, with their memory.
pub(crate) struct Worker<'a> {
    plan: &'a Plan,
    sampler: Sampler,
    machine: Machine<Tracking>,
    settler: RefCell<Settler>,
    trials: u64,
}

impl<'a> Worker<'a> {
    pub fn new(plan: &'a Plan) -> Result<Self> {
        let cell = &plan.cell;
        let sampler = match plan.route {
            Route::Bidiagonal { vectors } => plan.bidiagonal().map(|sampler| {
                let wanted: Vec<Quantity> = plan.wanted().collect();
                let (vectors, measured) =
                    (vectors.then(|| Vectors::new(cell)), vec![[0.0; LANES]; wanted.len()]);
                Sampler::Bidiagonal {
                    sampler: Box::new(sampler),
                    vectors,
                    wanted,
                    measured,
                    scratch: Vec::new(),
                }
            }),
            Route::Dense => Dense::new(cell, &plan.needs())
                .map(|sampler| Sampler::Dense { sampler: Box::new(sampler), scratch: Vec::new() }),
            Route::Draws { distorted } => Ok(Sampler::Draws(Draws::new(cell, distorted))),
        };
        let sampler = sampler.map_err(|error| Error::new(error.to_string()))?;
        let machine = Machine::new(Tracking, &plan.tape, plan.outputs())?;
        Ok(Self { plan, sampler, machine, settler: RefCell::default(), trials: 0 })
    }

    /// The nanoseconds that the last run spent on doubtful trials, beyond the plan's cost.
    pub fn settling(&self) -> f64 {
        self.settler.borrow().work
    }

    /// Shows `visit` each of `count` trials. Only the bidiagonal model takes a `tilt`.
    pub fn run(
        &mut self,
        stream: &mut Stream,
        count: u64,
        tilt: Option<&Mixture>,
        mut visit: impl FnMut(&Trial),
    ) {
        self.settler.get_mut().reset();
        let (plan, machine, settler, trials) =
            (self.plan, &mut self.machine, &self.settler, &mut self.trials);
        let mut finish = |machine: &mut Machine<Tracking>, origin: Origin| {
            machine.run();
            *trials += 1;
            visit(&Trial { first: First { plan, machine, number: *trials }, settler, origin });
        };
        match &mut self.sampler {
            Sampler::Bidiagonal { sampler, vectors, wanted, measured, scratch } => {
                for first in (0..count).step_by(LANES) {
                    sampler.draw(stream);
                    if let Some(tilt) = tilt {
                        tilt.apply(stream, sampler.variables_mut());
                    }
                    sampler.measure(wanted, measured);
                    for lane in 0..LANES.min((count - first) as usize) {
                        for (input, lanes) in plan.quantities.iter().zip(&*measured) {
                            write(machine, input, &[lanes[lane]]);
                        }
                        if let (Some(vectors), [.., sin, cos]) = (&mut *vectors, &measured[..]) {
                            vectors.draw(stream, sin[lane], cos[lane]);
                            plan.arrays
                                .iter()
                                .for_each(|input| write(machine, input, vector(vectors, input.what)));
                        } else {
                            for input in &plan.arrays {
                                scratch.resize(plan.tape.shape(input.slot).len(), 0.0);
                                sampler.write(input.what, lane, scratch);
                                write(machine, input, scratch);
                            }
                        }
                        finish(machine, Origin::Variables(sampler.variables(), lane));
                    }
                }
            }
            Sampler::Dense { sampler, scratch } => {
                for _ in 0..count {
                    sampler.draw(stream);
                    plan.quantities
                        .iter()
                        .for_each(|input| write(machine, input, &[sampler.measure(input.what)]));
                    for input in &plan.arrays {
                        scratch.resize(plan.tape.shape(input.slot).len(), 0.0);
                        sampler.write(input.what, scratch);
                        write(machine, input, scratch);
                    }
                    finish(machine, Origin::Forgotten);
                }
            }
            Sampler::Draws(draws) => {
                for _ in 0..count {
                    draws.draw(stream);
                    for (&(_, slot), entries) in plan.draws.iter().zip(&draws.entries) {
                        machine
                            .input(slot)
                            .iter_mut()
                            .zip(entries)
                            .for_each(|(out, &x)| *out = Rounded::exact(x));
                    }
                    finish(machine, Origin::Draws(draws));
                }
            }
        }
    }
}

#[inline]
fn write<T>(machine: &mut Machine<Tracking>, input: &Input<T>, values: &[f64]) {
    for (out, &value) in machine.input(input.slot).iter_mut().zip(values) {
        *out = Rounded { value, error: input.accuracy.error(value) };
    }
}

fn vector(vectors: &Vectors, array: Array) -> &[f64] {
    match array {
        Array::Theta => vectors.theta(),
        Array::ThetaHat => vectors.theta_hat(),
        _ => vectors.deviation(),
    }
}
