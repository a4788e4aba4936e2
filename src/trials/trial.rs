//! Runs the trials of a plan on one thread, without allocating.

use super::draws::Draws;
use super::event::{Truth, excess};
use super::plan::{Input, Plan, Route};
use super::rounded::{Rounded, Tracking};
use super::tilt::Mixture;
use crate::error::{Error, Result};
use crate::eval::Machine;
use crate::kernel::Stream;
use crate::sampler::{Array, Bidiagonal, Dense, LANES, Lanes, Quantity, Vectors};

/// One trial, once it is drawn and evaluated.
pub(super) struct Trial<'a> {
    plan: &'a Plan,
    machine: &'a Machine<Tracking>,
    pub origin: Origin<'a>,
}

/// The random numbers behind a trial, where they are kept.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    /// The chi-square variables of a batch, and this trial's lane.
    Variables(&'a [Lanes], usize),
    Draws(&'a Draws),
    Forgotten,
}

impl Trial<'_> {
    /// The query's term with that index; NaN if it is undefined.
    #[inline]
    pub fn value(&self, index: usize) -> f64 {
        self.machine.scalar(self.plan.values[index]).map_or(f64::NAN, |rounded| rounded.value)
    }

    /// Of the query's comparison with that index.
    #[inline]
    pub fn excess(&self, index: usize) -> Rounded {
        excess(self.machine, &self.plan.tests[index])
    }

    #[inline]
    pub fn truth(&self, index: usize) -> Truth {
        Truth::of(self.excess(index))
    }
}

enum Sampler {
    Bidiagonal {
        sampler: Box<Bidiagonal>,
        vectors: Option<Vectors>,
        wanted: Vec<Quantity>,
        measured: Vec<Lanes>,
    },
    Dense {
        sampler: Box<Dense>,
        scratch: Vec<f64>,
    },
    Draws(Draws),
}

/// A sampler and a machine, with their memory.
pub(super) struct Runner<'a> {
    plan: &'a Plan,
    sampler: Sampler,
    machine: Machine<Tracking>,
}

impl<'a> Runner<'a> {
    pub fn new(plan: &'a Plan) -> Result<Self> {
        let cell = &plan.cell;
        let sampler = match plan.route {
            Route::Bidiagonal { vectors } => plan.bidiagonal().map(|sampler| {
                let wanted: Vec<Quantity> = plan.wanted().collect();
                let (vectors, measured) =
                    (vectors.then(|| Vectors::new(cell)), vec![[0.0; LANES]; wanted.len()]);
                Sampler::Bidiagonal { sampler: Box::new(sampler), vectors, wanted, measured }
            }),
            Route::Dense => Dense::new(cell, &plan.needs())
                .map(|sampler| Sampler::Dense { sampler: Box::new(sampler), scratch: Vec::new() }),
            Route::Draws { distorted } => Ok(Sampler::Draws(Draws::new(cell, distorted))),
        };
        let sampler = sampler.map_err(|error| Error::new(error.to_string()))?;
        Ok(Self { plan, sampler, machine: Machine::new(Tracking, &plan.tape, plan.outputs())? })
    }

    /// Shows `visit` each of `count` trials. Only the bidiagonal model takes a `tilt`.
    pub fn run(
        &mut self,
        stream: &mut Stream,
        count: u64,
        tilt: Option<&Mixture>,
        mut visit: impl FnMut(&Trial),
    ) {
        let (plan, machine) = (self.plan, &mut self.machine);
        let mut finish = |machine: &mut Machine<Tracking>, origin: Origin| {
            machine.run();
            visit(&Trial { plan, machine, origin });
        };
        match &mut self.sampler {
            Sampler::Bidiagonal { sampler, vectors, wanted, measured } => {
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
                            .for_each(|(out, &x)| *out = Rounded::new(x, 0.0));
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
        *out = Rounded { value, error: input.accuracy.relative * value.abs() + input.accuracy.absolute };
    }
}

fn vector(vectors: &Vectors, array: Array) -> &[f64] {
    match array {
        Array::Theta => vectors.theta(),
        Array::ThetaHat => vectors.theta_hat(),
        _ => vectors.deviation(),
    }
}
