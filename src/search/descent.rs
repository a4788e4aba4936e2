//! One run of the optimiser: first into the hypotheses, then towards a violation, behind a shrinking barrier.

use super::bfgs::Bfgs;
use super::chart::Position;
use super::landscape::{Hug, Landscape, Reading};
use super::{Problem, Tally};
use crate::error::Result;
use crate::float::{Real, Wide};
use crate::trusted::tape::Cause;

/// When a run ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Effort {
    pub work: f64,
    /// The first weight of the barrier.
    pub barrier: f64,
    /// The score to beat.
    pub rival: f64,
    /// A run gives up when, at its present pace, it would not beat the rival in this many windows of steps.
    pub patience: f64,
    /// The barrier shrinks once a window of steps gains less than this many times its weight.
    pub settled: f64,
    /// For the first stage.
    pub hug: Hug,
    /// See [`Bfgs`].
    pub boldness: f64,
    /// A merit that is enough.
    pub enough: f64,
}

impl Effort {
    /// A run that goes on for as long as it gains, within `work`.
    pub fn new(work: f64, barrier: f64) -> Self {
        let (rival, enough) = (f64::NEG_INFINITY, f64::INFINITY);
        Self { work, barrier, rival, patience: 1.0, settled: 0.2, hug: Hug::default(), boldness: 0.0, enough }
    }
}

/// The best point of a run.
#[derive(Clone)]
pub(super) struct Find {
    pub position: Position,
    pub reading: Reading,
    /// The lower and the upper side there.
    pub sides: [f64; 2],
    /// Whether it was evaluated in [`Wide`].
    pub wide: bool,
    /// The best score that the run had far from the limits of floating point.
    pub steady: f64,
}

impl Find {
    pub fn size(&self) -> usize {
        self.position.chart.size()
    }

    /// Whether rounding has no part in what was read here.
    pub fn is_clear(&self) -> bool {
        !self.reading.on_edge && self.reading.noise < 1e-6 * self.reading.score.abs().clamp(1e-3, 1.0)
    }

    /// Whether rounding, and not the claim, kept the score from `rival`.
    pub fn is_in_doubt(&self, rival: f64) -> bool {
        self.reading.score + 40.0 * self.reading.noise >= rival
    }
}

const LEAST_BARRIER: f64 = 1e-13;

/// Runs from `start`, in `f64` or else in [`Wide`].
pub(super) fn descend(
    problem: &Problem,
    start: Position,
    effort: Effort,
    wide: bool,
) -> Result<(Option<Find>, Tally)> {
    let run = if wide {
        Descent::<Wide>::run(problem, start, effort)
    } else {
        descend_in_f64(problem, start, effort)
    };
    run.map(|Trail { best, tally, .. }| (best, tally))
}

/// All that a run met.
pub(super) struct Trail {
    pub best: Option<Find>,
    pub tally: Tally,
    /// See [`Landscape::undefined_at`].
    pub undefined_at: Option<(Cause, Position)>,
}

pub(super) fn descend_in_f64(problem: &Problem, start: Position, effort: Effort) -> Result<Trail> {
    Descent::<f64>::run(problem, start, effort)
}

/// Moves from `start` into the hypotheses, and reads the [`Landscape::trend`] there. Also returns the work.
pub(super) fn trend(problem: &Problem, start: Position, work: f64) -> Result<(f64, f64)> {
    let (mut descent, mut bfgs) = Descent::<f64>::new(problem, start, Effort::new(work, 0.0))?;
    let is_inside = descent.enter(&mut bfgs);
    let trend = descent.at(&bfgs.x, &mut [], |landscape, _| if is_inside { landscape.trend() } else { 0.0 });
    Ok((trend, descent.landscape.tally.work))
}

struct Descent<'a, T: Real> {
    problem: &'a Problem<'a>,
    landscape: Landscape<T>,
    effort: Effort,
    free: Vec<usize>,
    gradient: Vec<f64>,
    best: Option<Find>,
}

impl<'a, T: Real> Descent<'a, T> {
    fn new(problem: &'a Problem, start: Position, effort: Effort) -> Result<(Self, Bfgs)> {
        let free: Vec<usize> = (0..start.x.len()).filter(|&index| start.reach[index] > 0.0).collect();
        let [x, reach] = [&start.x, &start.reach].map(|all| free.iter().map(|&index| all[index]).collect());
        let gradient = vec![0.0; start.x.len()];
        let landscape = Landscape::new(problem, start)?;
        Ok((
            Self { problem, landscape, effort, free, gradient, best: None },
            Bfgs::new(x, reach, effort.boldness),
        ))
    }

    fn run(problem: &'a Problem, start: Position, effort: Effort) -> Result<Trail> {
        let (mut descent, mut bfgs) = Self::new(problem, start, effort)?;
        if !descent.landscape.has_walls() || descent.enter(&mut bfgs) {
            descent.climb(&mut bfgs);
        }
        let Landscape { tally, undefined_at, .. } = descent.landscape;
        Ok(Trail { best: descent.best, tally, undefined_at })
    }

    /// Evaluates `function` with the free coordinates at `x`, and gives the gradient by those.
    fn at<R>(
        &mut self,
        x: &[f64],
        gradient: &mut [f64],
        function: impl FnOnce(&mut Landscape<T>, &mut [f64]) -> R,
    ) -> R {
        self.free.iter().zip(x).for_each(|(&index, &x)| self.landscape.position.x[index] = x);
        let result = function(&mut self.landscape, &mut self.gradient);
        self.free.iter().zip(gradient).for_each(|(&index, slope)| *slope = self.gradient[index]);
        result
    }

    /// Counts the optimiser's own work for a step, and says whether another may follow.
    fn may_step(&mut self) -> bool {
        self.landscape.tally.work += 200.0 + 0.8 * self.free.len().pow(2) as f64;
        let satisfied = self.best.as_ref().is_some_and(|best| best.reading.merit >= self.effort.enough);
        !satisfied && self.landscape.tally.work < self.effort.work && !self.problem.budget.is_cut_short()
    }

    /// Moves until the hypotheses are met, and says whether they are.
    fn enter(&mut self, bfgs: &mut Bfgs) -> bool {
        bfgs.resume(&mut |x: &[f64], gradient: &mut [f64]| self.shortfall(x, gradient));
        let mut history = Vec::new();
        while bfgs.value > 0.0 && self.may_step() {
            history.push(bfgs.value);
            let stalled = history.len() > 20 && bfgs.value > 0.9 * history[history.len() - 20];
            if stalled || !bfgs.step(&mut |x: &[f64], gradient: &mut [f64]| self.shortfall(x, gradient)) {
                break;
            }
        }
        bfgs.forget();
        bfgs.value <= 0.0
    }

    /// Flat and far below zero inside the hypotheses, so that a line search stops at the first point there.
    fn shortfall(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let shortfall = self.at(x, gradient, Landscape::shortfall);
        if shortfall > 0.0 {
            return shortfall;
        }
        gradient.fill(0.0);
        -1e3
    }

    fn climb(&mut self, bfgs: &mut Bfgs) {
        let mut barrier = if self.landscape.has_walls() { self.effort.barrier } else { 0.0 };
        let window = 4 + self.free.len() / 3;
        for stage in 0.. {
            self.landscape.hug = if stage == 0 { self.effort.hug } else { Hug::default() };
            bfgs.resume(&mut |x: &[f64], gradient: &mut [f64]| self.objective(barrier, x, gradient));
            loop {
                let before = bfgs.value;
                let mut step = || {
                    self.may_step()
                        && bfgs
                            .step(&mut |x: &[f64], gradient: &mut [f64]| self.objective(barrier, x, gradient))
                };
                let completed = (0..window).all(|_| step());
                let (gain, Some(best)) = (before - bfgs.value, &self.best) else { return };
                let settled = gain
                    < (self.effort.settled * barrier).max(best.reading.noise).max(1e-15 * bfgs.value.abs());
                if !completed
                    || settled
                    || gain * self.effort.patience < self.effort.rival - best.reading.score - 30.0 * barrier
                {
                    break;
                }
            }
            let Some(Find { reading, .. }) = self.best else { return };
            let hopeless = stage > 0 && reading.score + 30.0 * barrier < self.effort.rival;
            if hopeless || barrier <= LEAST_BARRIER.max(reading.noise) || !self.may_step() {
                return;
            }
            barrier *= 0.04;
        }
    }

    fn objective(&mut self, barrier: f64, x: &[f64], gradient: &mut [f64]) -> f64 {
        let Some((value, reading)) =
            self.at(x, gradient, |landscape, gradient| landscape.objective(barrier, gradient))
        else {
            return f64::INFINITY;
        };
        // A clear violation beats any point that is not one, whatever the guide says.
        let rank = |reading: &Reading| {
            (reading.merit > 0.0, if reading.merit > 0.0 { reading.merit } else { reading.score })
        };
        if self.best.as_ref().is_none_or(|best| rank(&reading) > rank(&best.reading)) {
            let (position, sides) =
                (self.landscape.position.clone(), self.landscape.sides().unwrap_or_default());
            let before = self.best.as_ref().map_or(f64::NEG_INFINITY, |best| best.steady);
            let is_steady =
                self.problem.tuning.is_some() && self.landscape.is_steady(&reading, &self.gradient);
            let steady = if is_steady { reading.score } else { before };
            self.best = Some(Find { position, reading, sides, wide: T::EPSILON < f64::EPSILON, steady });
        }
        value
    }
}
