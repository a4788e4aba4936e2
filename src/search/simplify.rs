//! A counterexample that a person can read: turned to the axes, scaled to 1, and rounded one coordinate
//! at a time while the optimiser moves the others to keep the violation.

use rand::RngExt;
use rayon::prelude::*;

use super::chart::Position;
use super::descent::{Effort, Find, descend};
use super::direct::{DIRECT_COORDINATES, Values};
use super::gauge::Yardstick;
use super::landscape::Landscape;
use super::shorten::complexity;
use super::{Problem, WORK};
use crate::error::Result;
use crate::float::{Real, Wide};
use crate::kernel::Stream;
use crate::trusted::{Case, Counterexample, Judgement};

/// A relative violation of this size is plain to see.
const PLAIN: f64 = 0.005;
/// Arrays are tried as integers up to each of these.
const GRIDS: [f64; 14] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 12.0, 20.0, 40.0, 99.0, 300.0];

/// How much of a violation a simpler case must keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Aim {
    Visible,
    Whole,
}

impl Aim {
    pub fn floor(self, excess: f64) -> f64 {
        match self {
            Self::Visible => PLAIN.min(excess / 4.0),
            Self::Whole => 0.99 * excess,
        }
    }
}

impl Problem<'_> {
    /// The simplest of `certified`, and of what can be made of `finds`, which come with the largest violation first.
    pub(super) fn simplest(
        &self,
        mut certified: Vec<Counterexample>,
        finds: &[&Find],
        aim: Aim,
    ) -> Result<Counterexample> {
        let simpler = |a: &Case, b: &Case| complexity(self.claim, a).total_cmp(&complexity(self.claim, b));
        if let Some(best) = finds.first().filter(|best| best.size() <= 2 * DIRECT_COORDINATES) {
            let floor = aim.floor(best.reading.merit);
            let finds: Vec<&Find> =
                finds.iter().copied().filter(|find| find.reading.merit >= floor).collect();
            let attempt = |index: usize| {
                let (find, rng) = (finds[index / 2 % finds.len()], Stream::new(self.seed, index as u64));
                let wide = floor < 1e-11 || (find.wide && index >= 2);
                Simplifier { problem: self, floor, wide, rng, work: 0.0 }.run(find, index % 4 != 1)
            };
            let attempts = (0..if aim == Aim::Visible { 8 } else { 2 }).into_par_iter().map(attempt);
            let positions: Vec<Vec<Position>> = attempts.collect::<Result<_>>()?;
            let mut cases: Vec<Case> =
                positions.iter().flatten().filter_map(|position| position.case(self.claim, false)).collect();
            cases.sort_by(simpler);
            for case in cases.iter().take(4) {
                if let Judgement::Refutes(found) = self.judge(case)? {
                    // What was certified first may be simpler still, but only by being too faint to see.
                    certified.retain(|other| {
                        floor < 1e-10 || self.excess(other.case()).is_ok_and(|excess| excess >= floor)
                    });
                    certified.push(found);
                    break;
                }
            }
        }
        let best = certified.into_iter().min_by(|a, b| simpler(a.case(), b.case()));
        self.shorten(best.expect("there is a counterexample to simplify"), aim)
    }
}

struct Simplifier<'a> {
    problem: &'a Problem<'a>,
    /// The least violation to keep.
    floor: f64,
    wide: bool,
    rng: Stream,
    work: f64,
}

impl Simplifier<'_> {
    /// Points with short coordinates that keep the violation.
    fn run(mut self, find: &Find, turn: bool) -> Result<Vec<Position>> {
        let comparison = find.position.chart.comparison;
        let Some(mut values) = Values::at(self.problem.claim, &find.position) else { return Ok(Vec::new()) };
        values.normalise_directions();
        // Whether the claim is invariant under a change shows in whether the violation is kept.
        let mut offer = |values: &mut Values, changed: Option<Values>| -> Result<()> {
            if let Some(changed) = changed
                && self.keeps(&self.position(&changed, comparison)?)?
            {
                *values = changed;
            }
            Ok(())
        };
        let turned = values.turned().filter(|_| turn);
        offer(&mut values, turned)?;
        for only in [None].into_iter().chain((0..values.arrays.len()).map(Some)) {
            let rescaled = values.rescaled(only);
            offer(&mut values, rescaled)?;
        }
        let start = self.position(&values, comparison)?;
        let mut found = Vec::new();
        for grid in GRIDS {
            let on_grid = [true, false].map(|whole| start.on_grid(grid, whole));
            for position in on_grid {
                if self.keeps(&position)? {
                    found.push(position);
                }
            }
            if !found.is_empty() {
                break;
            }
        }
        found.extend(self.dive(start)?);
        Ok(found)
    }

    fn position(&self, values: &Values, comparison: usize) -> Result<Position> {
        values.position(self.problem, comparison, |_| Yardstick::Ratio)
    }

    fn keeps(&mut self, position: &Position) -> Result<bool> {
        fn merit<T: Real>(problem: &Problem, position: &Position, work: &mut f64) -> Result<Option<f64>> {
            let mut landscape = Landscape::<T>::new(problem, position.clone())?;
            let reading = landscape.objective(0.0, &mut vec![0.0; position.x.len()]);
            *work += landscape.tally.work;
            Ok(reading.map(|(_, reading)| reading.merit))
        }
        let merit =
            if self.wide { merit::<Wide> } else { merit::<f64> }(self.problem, position, &mut self.work)?;
        Ok(merit.is_some_and(|merit| merit >= self.floor))
    }

    /// `position`, or a point that its free coordinates can reach, if that keeps the violation.
    fn repaired(&mut self, position: Position) -> Result<Option<Position>> {
        if self.keeps(&position)? {
            return Ok(Some(position));
        }
        if self.work > WORK / 50.0 {
            return Ok(None);
        }
        let (rival, enough) = (self.floor, 2.0 * self.floor);
        let effort =
            Effort { rival, patience: 30.0, enough, ..Effort::new(WORK / 1500.0, 0.02 * self.floor) };
        let (find, tally) = descend(self.problem, position, effort, self.wide)?;
        self.work += tally.work;
        Ok(find.filter(|find| find.reading.merit >= self.floor).map(|find| find.position))
    }

    /// Fixes the coordinates one by one: first all that can be 0, then those that can be 1 or -1, and so on.
    fn dive(&mut self, mut position: Position) -> Result<Option<Position>> {
        // With zeros first the rest tends to extremes, so some attempts offer 0 and 1 together.
        let first = self.rng.random_range(-1..=0);
        for level in first..=16 {
            let mut free: Vec<usize> =
                (0..position.x.len()).filter(|&index| position.reach[index] > 0.0).collect();
            let distances: Vec<f64> = position
                .x
                .iter()
                .map(|&x| (x - simple(x, level)).abs() * self.rng.random_range(1.0..2.0))
                .collect();
            free.sort_by(|&i, &j| distances[i].total_cmp(&distances[j]));
            for index in free {
                if self.work > WORK / 25.0 || self.problem.budget.is_cut_short() {
                    return Ok(Some(position));
                }
                for value in offers(position.x[index], level) {
                    let mut fixed = position.clone();
                    (fixed.x[index], fixed.reach[index]) = (value, 0.0);
                    if let Some(repaired) = self.repaired(fixed)? {
                        position = repaired;
                        break;
                    }
                }
            }
        }
        Ok(Some(position))
    }
}

/// What to try in place of `x`. Before its own first digit come the powers of ten between it and 1.
fn offers(x: f64, level: i32) -> Vec<f64> {
    let order = if level == 1 && x != 0.0 { x.abs().log10().round() as i32 } else { 0 };
    let powers = [1, 2, 3, 4, 6].into_iter().filter(|&power| power <= order.abs());
    let powers = powers.map(|power| simple(10f64.powi(power * order.signum()).copysign(x), 1));
    powers.chain([simple(x, level)]).collect()
}

/// At level -1, zero; at 0, the nearest of -1, 0 and 1; above, `x` to that many digits.
fn simple(x: f64, level: i32) -> f64 {
    match level {
        ..0 => 0.0,
        0 => x.round().clamp(-1.0, 1.0),
        _ => format!("{x:.*e}", level as usize - 1).parse().unwrap_or(x),
    }
}

impl Position {
    /// Each input as integers up to `grid`, if `whole`; otherwise at its own scale, in about that many steps.
    fn on_grid(&self, grid: f64, whole: bool) -> Self {
        let mut position = self.clone();
        position.for_each_input(|x, largest| {
            let step = if whole { 1.0 } else { simple(largest / grid, 1) };
            simple((x / largest * grid).round() * step, 12)
        });
        position
    }
}
