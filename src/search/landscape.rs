//! The functions that the optimiser descends, with their gradients and their rounding errors.

use super::chart::Position;
use super::gauge::{Excess, Gauge};
use super::root::edge;
use super::suspicion::apparent_cause;
use super::{Problem, Tally, Tuning};
use crate::error::Result;
use crate::float::{Adjoint, Float, Real};
use crate::trusted::tape::{Cause, Fault, Machine, Slot};

/// A score counts only for what it exceeds this many estimated rounding errors by.
const CAUTION: f64 = 3.0;

/// How hard a wall that is hugged pulls the logarithm of its slack.
const PULL: f64 = 0.1;

/// A wish to be near some walls. A violation in a thin layer along one shows no slope from further away.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Hug {
    /// Bit `i % 64` is set for the hypothesis of index `i`.
    pub walls: u64,
    /// The relative slack to keep.
    pub slack: f64,
}

/// What one admissible point achieves.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    /// What a run maximises, less its error: the excess by the chart's guide, or the constant's progress.
    pub score: f64,
    /// The estimated rounding error of the score.
    pub noise: f64,
    /// Like the score, but comparable between charts. Above 0 it is a violation, unless a constant is sharpened.
    pub merit: f64,
    /// By how much the comparison holds, relative to its sides or their terms; 0 if rounding hides that.
    pub margin: f64,
    /// Whether a hypothesis is met only to within rounding.
    pub on_edge: bool,
}

/// A chart, ready to be evaluated in `T`.
pub(super) struct Landscape<T: Real> {
    pub position: Position,
    pub tally: Tally,
    pub hug: Hug,
    /// The first point inside the walls at which the relation was undefined, for the greatest cause.
    pub undefined_at: Option<(Cause, Position)>,
    machine: Machine<Float<T>>,
    adjoint: Adjoint<T>,
    tuning: Option<Tuning>,
    /// What depends on the constant.
    dependents: Vec<Slot>,
    /// The conditions that fix the constant's edge. The violation is a condition when a constant is sharpened.
    driven: Vec<Gauge>,
    /// The other conditions.
    walls: Vec<Gauge>,
    /// How many of the walls are hypotheses. The rest are ties.
    hypotheses: usize,
    /// The work of one run of the machine.
    cost: f64,
    seeds: Vec<(Slot, f64)>,
}

impl<T: Real> Landscape<T> {
    pub fn new(problem: &Problem, position: Position) -> Result<Self> {
        let chart = &position.chart;
        let machine = Machine::differentiable(Float::default(), &chart.tape, chart.outputs())?;
        let dependents = chart.constant.map(|constant| machine.dependents(constant)).unwrap_or_default();
        let violation = problem.tuning.map(|_| chart.target.reversed());
        let is_driven = |gauge: &Gauge| gauge.slots().iter().any(|slot| dependents.contains(slot));
        let (driven, mut walls): (_, Vec<_>) =
            chart.conditions.iter().copied().chain(violation).partition(is_driven);
        let hypotheses = walls.len();
        walls.extend(chart.gaps.iter().filter(|gap| position.avoids_ties && !is_driven(gap)));
        let cost = chart.tape.cost(chart.outputs()).0 * T::COST;
        let tally = Tally { work: super::setup_work(&chart.tape), ..Tally::default() };
        let (adjoint, tuning) = (Adjoint::new(), problem.tuning);
        Ok(Self {
            position,
            tally,
            hug: Hug::default(),
            undefined_at: None,
            machine,
            adjoint,
            tuning,
            dependents,
            driven,
            walls,
            hypotheses,
            cost,
            seeds: Vec::new(),
        })
    }

    pub fn has_walls(&self) -> bool {
        !self.walls.is_empty()
    }

    /// Runs the machine at the current position. Fails if the relation has no value there.
    fn evaluate(&mut self) -> Result<(), Fault> {
        self.tally.cases += 1;
        self.tally.work += self.cost;
        self.position.load(&mut self.machine);
        self.machine.run();
        self.seeds.clear();
        self.position.chart.others.iter().try_for_each(|&slot| self.machine.scalar(slot).map(drop))
    }

    /// Differentiates the seeds, and returns the rounding error of their sum.
    fn differentiate(&mut self) -> f64 {
        self.tally.work += self.cost;
        self.adjoint.run(&self.machine, self.seeds.drain(..).map(|(slot, weight)| (slot, T::of(weight))));
        self.adjoint.rounding_error(&self.machine)
    }

    fn add_gradient(&self, factor: f64, gradient: &mut [f64]) {
        let derivatives =
            self.position.chart.inputs.iter().flat_map(|&input| self.adjoint.by(&self.machine, input));
        gradient
            .iter_mut()
            .zip(derivatives)
            .for_each(|(sum, derivative)| *sum += factor * derivative.to_f64());
    }

    fn seed(&mut self, excess: &Excess, weight: f64) {
        self.seeds.extend(excess.slopes.map(|(slot, slope)| (slot, weight * slope)));
    }

    /// The rounding error of a gauge's difference. That of the scaled excess can cancel, as in |x| / |x|.
    fn difference_noise(&mut self, gauge: &Gauge) -> f64 {
        self.seeds.extend([(gauge.test.lower, 1.0), (gauge.test.upper, -1.0)]);
        self.differentiate()
    }

    /// How far the hypotheses are from being met: 0 once they are, and infinite where that is undefined.
    pub fn shortfall(&mut self, gradient: &mut [f64]) -> f64 {
        let defined = self.evaluate().is_ok();
        let mut total = 0.0;
        for index in 0..self.walls.len() {
            let wall = self.walls[index];
            let Ok(excess) = wall.excess(&self.machine) else { return self.undefined() };
            if !is_met(&wall, &excess) {
                total += excess.value + f64::EPSILON;
                self.seed(&excess, 1.0);
            }
        }
        if total > 0.0 {
            self.differentiate();
            gradient.fill(0.0);
            self.add_gradient(1.0, gradient);
        } else if !defined {
            self.note_undefined();
            return self.undefined();
        } else {
            // The next evaluation is of this case again.
            self.tally.cases -= 1;
        }
        total
    }

    fn note_undefined(&mut self) {
        let known = self.undefined_at.as_ref().map(|&(cause, _)| cause);
        if self.tuning.is_none() && known != Some(Cause::Negative) {
            let cause = apparent_cause(
                &self.machine,
                &self.position.chart.tape,
                self.position.chart.others.iter().copied(),
            );
            if cause > known {
                self.undefined_at = cause.map(|cause| (cause, self.position.clone()));
            }
        }
    }

    fn undefined(&mut self) -> f64 {
        self.tally.undefined += 1;
        f64::INFINITY
    }

    /// Minus the score, plus `barrier` times the sum of -log(slack) over the walls; and what the point achieves.
    pub fn objective(&mut self, barrier: f64, gradient: &mut [f64]) -> Option<(f64, Reading)> {
        let defined = self.evaluate();
        let (mut penalty, mut on_edge) = (0.0, false);
        for index in 0..self.walls.len() {
            let wall = self.walls[index];
            let excess = wall.scaled(&self.machine).inspect_err(|_| self.tally.undefined += 1).ok()?;
            is_met(&wall, &excess).then_some(())?;
            on_edge |= excess.value > -64.0 * T::EPSILON;
            if excess.value < 0.0 {
                let log_slack = (-excess.value).ln();
                let is_hugged = index < self.hypotheses && self.hug.walls >> (index % 64) & 1 == 1;
                let offset = if is_hugged { log_slack - self.hug.slack.ln() } else { 0.0 };
                penalty += PULL * offset * offset - barrier * log_slack;
                self.seed(&excess, (2.0 * PULL * offset - barrier) / excess.value);
            }
        }
        if defined == Err(Fault::Undefined) {
            self.note_undefined();
        }
        gradient.fill(0.0);
        let reading = defined.and_then(|()| match self.tuning {
            None => self.violation(gradient),
            Some(tuning) => self.constant(tuning, gradient),
        });
        let reading = reading
            .ok()
            .filter(|reading| reading.score.is_finite() && gradient.iter().all(|slope| slope.is_finite()));
        *if reading.is_some() { &mut self.tally.met } else { &mut self.tally.undefined } += 1;
        reading.map(|reading| (penalty - reading.score, Reading { on_edge, ..reading }))
    }

    fn violation(&mut self, gradient: &mut [f64]) -> Result<Reading, Fault> {
        let (guide, target) = (self.position.chart.guide, self.position.chart.target);
        let (excess, shared) = (guide.excess(&self.machine)?, target.excess(&self.machine)?);
        self.seed(&excess, -1.0);
        let mut noise = self.differentiate();
        self.add_gradient(1.0, gradient);
        let per_difference = |excess: &Excess| excess.slopes[0].1.max(-excess.slopes[1].1);
        if excess.value > 0.0 {
            noise = noise.max(self.difference_noise(&guide) * per_difference(&excess));
        }
        let shared_noise = noise * (per_difference(&shared) / per_difference(&excess));
        let (score, merit) = (excess.value - CAUTION * noise, shared.value - CAUTION * shared_noise);
        let scaled = target.scaled(&self.machine)?;
        let margin = if -shared.value > CAUTION * shared_noise { -scaled.value } else { 0.0 };
        Ok(Reading { score, noise, merit, margin, on_edge: false })
    }

    /// Moves the constant to the last value at which this point refutes the claim. Its gradient follows
    /// from the implicit function theorem, on the condition that gives out there.
    fn constant(&mut self, tuning: Tuning, gradient: &mut [f64]) -> Result<Reading, Fault> {
        let input = self.dependents[0];
        if !self.seeds.is_empty() {
            self.differentiate();
            self.add_gradient(1.0, gradient);
        }
        let scales: Vec<f64> = self
            .driven
            .iter()
            .map(|gauge| gauge.scaled(&self.machine).map_or(1.0, |excess| excess.slopes[0].1))
            .collect();
        let mut binding = 0;
        let slack = |constant: f64| {
            self.machine.input(input)[0] = T::of(constant);
            self.machine.rerun(&self.dependents);
            self.tally.work += 30.0 * T::COST * self.dependents.len() as f64;
            let mut least = f64::MAX;
            for (index, gauge) in self.driven.iter().enumerate() {
                let slack = -gauge.scaled(&self.machine).ok()?.difference * scales[index];
                if slack < least {
                    (least, binding) = (slack, index);
                }
            }
            Some(least)
        };
        let constant =
            edge(slack, self.position.constant, tuning.limit(), tuning.unit()).ok_or(Fault::Undecided)?;
        let (progress, rate) = tuning.progress(constant);
        let binding = self.driven.get(binding).copied();
        let Some(binding) = binding.filter(|_| constant != tuning.limit()) else {
            return self.beyond_limit(tuning);
        };
        let error = self.difference_noise(&binding);
        let slope = self.adjoint.by(&self.machine, input)[0].to_f64();
        self.add_gradient(rate / slope, gradient);
        let noise = (rate * error / slope).abs();
        if noise < 1.0 {
            self.position.constant = constant;
        }
        // A ratio of two rounding errors can be any size, and is worth nothing.
        let score = if noise < 0.1 { progress - CAUTION * noise } else { f64::NAN };
        Ok(Reading { score, noise, merit: score, margin: 0.0, on_edge: false })
    }

    /// The reading where the claim is refuted however far the constant goes, unless that is rounding's doing.
    fn beyond_limit(&mut self, tuning: Tuning) -> Result<Reading, Fault> {
        let target = self.position.chart.target;
        let is_clear = target.scaled(&self.machine)?.difference > CAUTION * self.difference_noise(&target);
        is_clear.then_some(()).ok_or(Fault::Undecided)?;
        // Nor if this is just the far side of the values that work.
        for other in [0.0, -tuning.limit()] {
            if self.slacks(other).is_some_and(|slacks| slacks.last().is_some_and(|&slack| slack < 0.0)) {
                self.position.constant = tuning.start;
                return Err(Fault::Undecided);
            }
        }
        self.position.constant = tuning.limit();
        let score = tuning.progress(tuning.limit()).0;
        Ok(Reading { score, noise: 0.0, merit: score, margin: 0.0, on_edge: false })
    }

    /// By how much each driven condition holds at another value of the constant.
    fn slacks(&mut self, constant: f64) -> Option<Vec<f64>> {
        self.position.constant = constant;
        self.evaluate().ok()?;
        self.driven.iter().map(|gauge| Some(-gauge.scaled(&self.machine).ok()?.difference)).collect()
    }

    /// Whether the last reading is far from the limits of `f64`, both of precision and of range.
    pub fn is_steady(&self, reading: &Reading, gradient: &[f64]) -> bool {
        let grain = f64::EPSILON
            * self.position.x.iter().zip(gradient).map(|(x, slope)| (x * slope).abs()).sum::<f64>();
        let is_moderate = |value: &T| value.to_f64() == 0.0 || (1e-40..1e40).contains(&value.to_f64().abs());
        let values =
            self.position.chart.written.iter().filter_map(|&(_, slot)| self.machine.value(slot).ok());
        grain + reading.noise * (f64::EPSILON / T::EPSILON) < 1e-7 && values.flatten().all(is_moderate)
    }

    /// 1 if a larger constant takes this point further from refuting the claim, -1 if nearer, and else 0.
    pub fn trend(&mut self) -> f64 {
        let (Some(tuning), start) = (self.tuning, self.position.constant) else { return 0.0 };
        let step = 1e4 * tuning.unit();
        let pair = self
            .slacks(start)
            .zip(self.slacks(start + step))
            .or_else(|| self.slacks(start - step).zip(self.slacks(start)));
        let change =
            |(before, after): (&f64, &f64)| f64::from(i8::from(after < before) - i8::from(after > before));
        // The comparison under attack is the last, and outweighs the hypotheses.
        pair.and_then(|(before, after)| before.iter().zip(&after).map(change).rfind(|&change| change != 0.0))
            .unwrap_or(0.0)
    }

    /// The two sides of the comparison under attack, at the last evaluation.
    pub fn sides(&self) -> Option<[f64; 2]> {
        self.position.chart.target.sides(&self.machine).ok()
    }
}

fn is_met(wall: &Gauge, excess: &Excess) -> bool {
    excess.difference < 0.0 || (excess.difference == 0.0 && !wall.test.strict)
}
