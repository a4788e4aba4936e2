//! A counterexample that a person can read: turned to the axes, scaled to 1, and rounded one coordinate
//! at a time while the optimiser moves the others to keep the violation.

use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rayon::prelude::*;

use super::chart::Position;
use super::descent::{Effort, Find, descend};
use super::direct::{DIRECT_COORDINATES, Values};
use super::gauge::Yardstick;
use super::landscape::Landscape;
use super::shorten::{complexity, visible};
use super::{Problem, WORK};
use crate::certify::{Counterexample, Judgement};
use crate::claim::Family;
use crate::error::Result;
use crate::eval::{Real, Wide};
use crate::kernel::Stream;

const ATTEMPTS: usize = 8;
/// Arrays are tried as integers up to each of these.
const GRIDS: [f64; 14] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 12.0, 20.0, 40.0, 99.0, 300.0];

/// The simplest of `certified`, and of what can be made of `finds`, which come with the largest violation first.
pub(super) fn simplest(
    problem: &Problem,
    mut certified: Vec<Counterexample>,
    finds: &[&Find],
) -> Result<Counterexample> {
    let mut candidates = Vec::new();
    if let Some(best) = finds.first().filter(|best| best.position.chart.size() <= 2 * DIRECT_COORDINATES) {
        let floor = visible(best.reading.merit);
        let finds: Vec<&Find> = finds.iter().copied().filter(|find| find.reading.merit >= floor).collect();
        let attempt = |index: usize| {
            let (find, rng) = (finds[index / 2 % finds.len()], Stream::new(problem.seed, index as u64));
            Simplifier { problem, floor, wide: find.wide || floor < 1e-11, rng, work: 0.0 }
                .run(find, index.is_multiple_of(2))
        };
        let attempts: Vec<Vec<Position>> =
            (0..ATTEMPTS).into_par_iter().map(attempt).collect::<Result<_>>()?;
        candidates
            .extend(attempts.iter().flatten().filter_map(|position| position.case(problem.claim, false)));
        // What the lattice found is simple, but its violation may be too faint to see.
        if !candidates.is_empty() {
            certified.sort_by_key(|found| !problem.is_visible(found.case(), floor));
        }
        let mut ranked: Vec<_> = candidates.iter().map(|case| (complexity(case), case)).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, case) in ranked.into_iter().take(4) {
            if let Judgement::Refutes(found) = problem.judge(case)? {
                certified.retain(|other| problem.is_visible(other.case(), floor));
                certified.push(found);
                break;
            }
        }
    }
    let best = certified.into_iter().min_by(|a, b| complexity(a.case()).total_cmp(&complexity(b.case())));
    problem.shorten(best.expect("there is a counterexample to simplify"), visible)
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
        let (barrier, enough) = (0.02 * self.floor, 2.0 * self.floor);
        let effort = Effort { work: WORK / 1500.0, barrier, rival: self.floor, patience: 30.0, enough };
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
                let mut fixed = position.clone();
                (fixed.x[index], fixed.reach[index]) = (simple(position.x[index], level), 0.0);
                position = self.repaired(fixed)?.unwrap_or(position);
            }
        }
        Ok(Some(position))
    }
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
        let mut rest = &mut position.x[..];
        for &input in &self.chart.inputs {
            let own = rest.split_off_mut(..self.chart.tape.shape(input).len()).unwrap_or_default();
            let largest = own.iter().fold(f64::MIN_POSITIVE, |largest, x| x.abs().max(largest));
            let step = if whole { 1.0 } else { simple(largest / grid, 1) };
            own.iter_mut().for_each(|x| *x = simple((*x / largest * grid).round() * step, 12));
        }
        position
    }
}

impl Values {
    /// Scales what stands only for a direction to a largest entry of 1.
    fn normalise_directions(&mut self) {
        for (_, _, array) in self.arrays.iter_mut().filter(|(_, family, _)| is_direction(*family)) {
            for mut column in array.column_iter_mut() {
                column /= column.amax().max(f64::MIN_POSITIVE);
            }
        }
    }

    /// One array with a largest entry of 1; or else all, by the one factor that does so for the first.
    fn rescaled(&self, only: Option<usize>) -> Option<Self> {
        let is_scaled =
            |index: usize| !is_direction(self.arrays[index].1) && only.is_none_or(|only| only == index);
        let scaled = || (0..self.arrays.len()).filter(|&index| is_scaled(index));
        let factor = scaled().map(|index| self.arrays[index].2.amax()).find(|largest| largest.is_normal())?;
        let mut values = self.clone();
        scaled().for_each(|index| values.arrays[index].2 /= factor);
        Some(values)
    }

    /// All arrays in the basis that has the first vector along e1, and makes the first square matrix
    /// as nearly diagonal as that allows.
    fn turned(&self) -> Option<Self> {
        let arrays = || self.arrays.iter().map(|(_, _, array)| array).filter(|array| array.nrows() > 1);
        let n = arrays().next()?.nrows();
        let vector =
            arrays().find(|array| array.shape() == (n, 1)).and_then(|vector| vector.try_normalize(0.0));
        let mut basis = DMatrix::identity(n, n);
        if let Some(vector) = &vector {
            let normal: DVector<f64> = vector.column(0) + vector[0].signum() * basis.column(0);
            basis = (&normal * normal.transpose() / normal[0].abs() - basis) * vector[0].signum();
        }
        if let Some(matrix) = arrays().find(|array| array.shape() == (n, n)) {
            let fixed = usize::from(vector.is_some());
            let rest = basis.columns(fixed, n - fixed).into_owned();
            let form =
                if *matrix == matrix.transpose() { matrix.clone() } else { matrix * matrix.transpose() };
            let eigen = (rest.transpose() * form * &rest).try_symmetric_eigen(f64::EPSILON, 100 * n)?;
            basis.columns_mut(fixed, n - fixed).copy_from(&(rest * eigen.eigenvectors));
        }
        let mut values = self.clone();
        for (_, family, array) in values.arrays.iter_mut().filter(|(_, _, array)| array.nrows() == n) {
            *array = basis.transpose() * &*array;
            if array.ncols() == n && *family != Some(Family::Orth) {
                *array *= &basis;
            }
        }
        values.normalise_directions();
        Some(values)
    }
}

fn is_direction(family: Option<Family>) -> bool {
    matches!(family, Some(Family::Unit | Family::Orth))
}
