//! How the trials of one cell are run: the cheapest sampler that is exact for what is read, and a tape for the rest.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::model::{Direction, Noise, Signal};
use crate::trials::parameters::Parameters;
use crate::trials::shortcuts::accuracy::{Accuracy, Scales};
use crate::trials::shortcuts::invariance::is_invariant;
use crate::trials::shortcuts::sampler::{
    Array, Bidiagonal, Cell, Dense, MAX_DIMENSION, Matrix, Needs, Quantity, Sum, TooLarge,
};
use crate::trials::shortcuts::supplied::{self, Supplied};
use crate::trusted::tape::{Elementary, Lowering, Op, Shape, Slot, Tape, Test};
use crate::trusted::terms::{Claim, Comparison, TermId};

/// The bytes that one thread's trials may hold.
pub(crate) const MAX_BYTES: f64 = 1.5 * (1 << 30) as f64;
/// The nanoseconds that one trial may take, by the estimate of [`Plan::cost`].
pub(crate) const MAX_COST: f64 = 60e9;

/// What each trial is asked.
pub(crate) struct Query<'a> {
    pub claim: &'a Claim,
    /// Scalars, whose values are wanted.
    pub terms: Vec<TermId>,
    pub comparisons: Vec<&'a Comparison>,
    pub readings: Vec<(TermId, Supplied)>,
    /// The arrays that are read, and the terms that are computed from what is read, operands first.
    pub computed: Vec<TermId>,
    /// Whether it reads arrays and is the same in every basis: for any `theta`, and for one on the first axis.
    is_invariant: [bool; 2],
}

impl<'a> Query<'a> {
    pub fn new(claim: &'a Claim, terms: Vec<TermId>, comparisons: Vec<&'a Comparison>) -> Self {
        let pairs = comparisons.iter().map(|comparison| [comparison.left, comparison.right]);
        let sides: Vec<[TermId; 2]> = pairs.chain(terms.iter().map(|&term| [term; 2])).collect();
        let reached = supplied::readings(claim, sides.iter().flatten().copied());
        let readings: Vec<_> = reached.iter().filter_map(|&(id, reading)| Some((id, reading?))).collect();
        let is_array = |reading: Supplied| matches!(reading, Supplied::Array(_));
        let computed =
            reached.iter().filter(|(_, reading)| reading.is_none_or(is_array)).map(|&(id, _)| id).collect();
        let reads_arrays = readings.iter().any(|&(_, reading)| is_array(reading));
        let is_invariant =
            [false, true].map(|is_on_axis| reads_arrays && is_invariant(claim, &sides, is_on_axis));
        Self { claim, terms, comparisons, readings, computed, is_invariant }
    }

    fn route(&self, cell: &Cell) -> Route {
        let reads = |wanted: fn(Supplied) -> bool| self.readings.iter().any(|&(_, reading)| wanted(reading));
        let needs_moments = |reading| match reading {
            Supplied::Array(array) => !matches!(array, Array::Theta | Array::ThetaHat | Array::Deviation),
            _ => matches!(reading, Supplied::Quantity(Quantity::TermNorm(_) | Quantity::NormMax(_))),
        };
        if reads(|reading| reading == Supplied::Draws) {
            Route::Draws { distorted: false }
        } else if cell.noise == Noise::Gaussian
            && self.is_invariant[usize::from(cell.direction == Direction::Axis)]
        {
            Route::Bidiagonal { vectors: false }
        } else if cell.noise == Noise::Gaussian && !reads(needs_moments) {
            Route::Bidiagonal { vectors: reads(|reading| matches!(reading, Supplied::Array(_))) }
        } else {
            Route::Dense
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// Without `vectors`, any arrays are in the model's own basis, whose first axis is `theta`.
    Bidiagonal {
        vectors: bool,
    },
    Dense,
    /// The tape works from every draw, as the setting's text does. Distorted draws follow no law.
    Draws {
        distorted: bool,
    },
}

/// A value that the sampler writes to the tape.
#[derive(Clone, Copy)]
pub(crate) struct Input<T> {
    pub what: T,
    pub slot: Slot,
    pub accuracy: Accuracy,
}

pub(crate) struct Plan {
    pub cell: Cell,
    pub route: Route,
    pub tape: Tape,
    pub quantities: Vec<Input<Quantity>>,
    pub arrays: Vec<Input<Array>>,
    /// For explicit draws, the variable and the input of `theta`, the noise and the signal.
    pub draws: Vec<(usize, Slot)>,
    /// The query's terms and comparisons.
    pub values: Vec<Slot>,
    pub tests: Vec<Test>,
    /// The further values that a pilot may push up or down.
    pub probes: Range<usize>,
    /// Roughly the nanoseconds that a trial takes. All budgets are in this unit, so no verdict reads a clock.
    pub cost: f64,
    /// Roughly the bytes that a thread holds.
    pub bytes: f64,
}

impl Plan {
    /// A plan within the limits.
    pub fn new(query: &Query, parameters: &Parameters) -> Result<Self> {
        let plan = Self::draft(query, parameters, None)?;
        plan.excess().map_or(Ok(plan), |excess| Err(parameters.lowering.error(None, excess)))
    }

    /// The plan for the same cell with Gaussian noise, if that one can be tilted and this one cannot.
    pub fn twin(&self, query: &Query, parameters: &Parameters) -> Result<Option<Self>> {
        let route = query.route(&Cell { noise: Noise::Gaussian, ..self.cell });
        (route != self.route).then(|| Self::draft(query, parameters, Some(route))).transpose()
    }

    /// A plan of any size, on `route` if one is given. Nothing large is allocated.
    pub fn draft(query: &Query, parameters: &Parameters, route: Option<Route>) -> Result<Self> {
        let mut parameters = parameters.clone();
        let cell = parameters.cell()?;
        let mut plan = Self {
            cell,
            route: route.unwrap_or_else(|| query.route(&cell)),
            tape: Tape::default(),
            quantities: Vec::new(),
            arrays: Vec::new(),
            draws: Vec::new(),
            values: Vec::new(),
            tests: Vec::new(),
            probes: 0..0,
            cost: 0.0,
            bytes: 0.0,
        };
        let lowering = &mut parameters.lowering;
        let mut shortcuts = Vec::new();
        match plan.route {
            Route::Draws { .. } => plan.bind_draws(lowering)?,
            Route::Bidiagonal { vectors: false } => shortcuts = plan.bind_in_basis(query, lowering)?,
            _ => query.readings.iter().try_for_each(|&(id, reading)| plan.bind(lowering, id, reading))?,
        }
        plan.values = query.terms.iter().map(|&term| lowering.term(term)).collect::<Result<_>>()?;
        shortcuts.resize(query.comparisons.len(), None);
        let tests = query.comparisons.iter().zip(shortcuts);
        plan.tests = tests
            .map(|(each, shortcut)| shortcut.map_or_else(|| lowering.comparison(each), Ok))
            .collect::<Result<_>>()?;
        if let Route::Bidiagonal { .. } = plan.route {
            plan.drop_unread(&lowering.tape);
            plan.add_probes(query, lowering);
        }
        plan.tape = parameters.lowering.tape;
        (plan.cost, plan.bytes) = plan.demands();
        Ok(plan)
    }

    fn bind_draws(&mut self, lowering: &mut Lowering) -> Result<()> {
        let variables = lowering.claim.variables.iter().enumerate();
        for (index, _) in variables.filter(|(_, variable)| variable.is_drawn()) {
            let shape = lowering.shape(index)?;
            let input = lowering.tape.input(shape);
            lowering.read(index, input)?;
            self.draws.push((index, input));
        }
        Ok(())
    }

    pub fn bind(&mut self, lowering: &mut Lowering, id: TermId, reading: Supplied) -> Result<()> {
        let slot = match reading {
            Supplied::Quantity(quantity) => self.quantity(&mut lowering.tape, quantity),
            Supplied::Eig(matrix, k) => match supplied::eigenvalue(lowering, &self.cell, id, matrix, k)? {
                // The rank is at most n.
                Quantity::Eig(Matrix::SigmaHat, k) if k as u64 > self.cell.n => lowering.tape.number(0),
                quantity => self.quantity(&mut lowering.tape, quantity),
            },
            Supplied::Angle => {
                let tape = &mut lowering.tape;
                let [sin, cos] = [Quantity::Sin, Quantity::Cos].map(|quantity| self.quantity(tape, quantity));
                let tangent = half_tangent(tape, sin, cos);
                let half = tape.map(Elementary::Atan, tangent);
                tape.add(half, half)
            }
            Supplied::Determinant if self.cell.n < self.cell.d as u64 => lowering.tape.number(0),
            Supplied::Determinant if self.route == Route::Dense => {
                let (term, array) = (lowering.claim.names["Sigma_hat"], Array::Sum(Sum::SigmaHat));
                self.bind(lowering, term, Supplied::Array(array))?;
                let matrix = lowering.term(term)?;
                lowering.tape.reduce(Op::Determinant, matrix)
            }
            Supplied::Determinant => {
                let logarithm = self.quantity(&mut lowering.tape, Quantity::LogDet);
                lowering.tape.map(Elementary::Exp, logarithm)
            }
            // A determinant may have read it already.
            Supplied::Array(what) if self.arrays.iter().any(|input| input.what == what) => return Ok(()),
            Supplied::Array(what) => {
                let shape = supplied::shape(what, self.cell.d);
                let slot = lowering.tape.input(shape);
                self.arrays.push(Input { what, slot, accuracy: Scales::of(&self.cell).array(what) });
                let is_matrix = matches!(what, Array::Sum(_) | Array::P22);
                if is_matrix { lowering.tape.symmetric(slot) } else { slot }
            }
            Supplied::Draws => return Err(Error::new("only explicit draws can be read")),
        };
        lowering.bind(id, slot);
        Ok(())
    }

    pub fn quantity(&mut self, tape: &mut Tape, what: Quantity) -> Slot {
        let known = self.quantities.iter().find(|input| input.what == what).map(|input| input.slot);
        known.unwrap_or_else(|| {
            let slot = tape.input(Shape::SCALAR);
            let mut accuracy = Scales::of(&self.cell).quantity(what);
            if let Route::Bidiagonal { .. } = self.route {
                accuracy.at_most = Bidiagonal::relative_accuracy(what);
            }
            self.quantities.push(Input { what, slot, accuracy });
            slot
        })
    }

    pub fn outputs(&self) -> impl Iterator<Item = Slot> {
        self.tests.iter().flat_map(|test| [test.lower, test.upper]).chain(self.values.iter().copied())
    }

    /// The quantities that take an eigenvalue problem, or a whole matrix, of their own.
    fn further_problems(&self) -> usize {
        let problems = self.quantities.iter().map(|input| match input.what {
            Quantity::Eig(Matrix::SigmaHat, 1) | Quantity::Norm(Matrix::SigmaHat) => 0,
            Quantity::Eig(..) | Quantity::SpikedEig(..) => 1,
            Quantity::Trace(_) | Quantity::Frobenius(_) | Quantity::LogDet => 1,
            Quantity::Norm(_) => 2,
            _ => 0,
        });
        problems.sum()
    }

    /// What is asked of the bidiagonal model: the quantities, and last the angle if there are vectors to build.
    pub fn wanted(&self) -> impl Iterator<Item = Quantity> {
        let angle = [Quantity::Sin, Quantity::Cos].into_iter().filter(|_| !self.arrays.is_empty());
        self.quantities.iter().map(|input| input.what).chain(angle)
    }

    pub fn bidiagonal(&self) -> Result<Bidiagonal, TooLarge> {
        Bidiagonal::new(&self.cell, Bidiagonal::columns(&self.cell, self.wanted()))
    }

    pub fn needs(&self) -> Needs {
        Needs::of(self.quantities.iter().map(|input| input.what), self.arrays.iter().map(|input| input.what))
    }

    /// Whether the chi-square variables of the bidiagonal model are all that is random.
    pub fn is_invariant_gaussian(&self) -> bool {
        self.route == Route::Bidiagonal { vectors: false } && self.cell.signal == Signal::Gaussian
    }

    /// The nanoseconds and the bytes.
    fn demands(&self) -> (f64, f64) {
        let (d, n, problems) = (self.cell.d as f64, self.cell.n as f64, self.further_problems() as f64);
        let (multiplications, numbers) = self.tape.cost(self.outputs());
        let (sampling, bytes) = match self.route {
            Route::Bidiagonal { vectors } => {
                let columns = Bidiagonal::columns(&self.cell, self.wanted());
                let solving = problems * (30.0 + 25.0 * columns as f64);
                let building = f64::from(vectors) * (60.0 + 5.0 * d);
                (Bidiagonal::cost(&self.cell, columns) + solving + building, 384.0 * d)
            }
            Route::Dense => {
                Dense::demands(&self.cell, &self.needs()).unwrap_or((f64::INFINITY, f64::INFINITY))
            }
            Route::Draws { .. } => (8.0 * n * d, 8.0 * n * d),
        };
        // The steps on parameters alone run once, and are most of a small tape.
        let evaluating = if numbers < 100 {
            10.0 + multiplications / 20.0
        } else {
            multiplications + 2.0 * numbers as f64
        };
        (sampling + evaluating, bytes + 24.0 * numbers as f64)
    }

    /// The limit that the plan is past, if any.
    pub fn excess(&self) -> Option<String> {
        if self.cell.d > MAX_DIMENSION {
            Some(format!("d is past the limit of {MAX_DIMENSION} for trials"))
        } else if self.route == Route::Dense
            && let Err(too_large) = Dense::demands(&self.cell, &self.needs())
        {
            Some(too_large.to_string())
        } else if self.bytes > MAX_BYTES {
            Some(format!(
                "one trial would hold more than the limit of {} GiB",
                MAX_BYTES / f64::from(1 << 30)
            ))
        } else if self.cost > MAX_COST {
            Some(format!("one trial would take more than the limit of about {} s", MAX_COST / 1e9))
        } else {
            None
        }
    }
}

/// `tan(angle / 2) = sin / (1 + cos)`.
pub(crate) fn half_tangent(tape: &mut Tape, sin: Slot, cos: Slot) -> Slot {
    let one = tape.number(1);
    let denominator = tape.add(one, cos);
    tape.divide(sin, denominator)
}
