//! Many runs: where to start each, and what to keep of them.
//!
//! Runs go in rounds. Each run has its own random stream and sees only earlier rounds, so the outcome
//! does not depend on the number of threads.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use rayon::prelude::*;

use super::chart::Position;
use super::descent::{Effort, Find, Trail, descend, descend_in_f64};
use super::direct::{DIRECT_COORDINATES, Values};
use super::landscape::Hug;
use super::starts::{normal, random_start, random_yardstick, weighted};
use super::{Problem, Tally, WORK};
use crate::error::Result;
use crate::kernel::Stream;
use crate::trusted::tape::{Assignment, Cause, Choices, Lowering, assign, assignments};

/// The best finds kept for each stratum.
const ELITE: usize = 4;
/// The part of the work that may go to runs in double-double.
const WIDE_SHARE: f64 = 0.15;
/// A default budget ends after this many runs, and this many more for each number of the largest case.
const RUNS: u64 = 1500;
const RUNS_PER_NUMBER: u64 = 150;

/// The cases of about one size.
#[derive(Default)]
struct Stratum {
    /// Over the root of the size, since a larger case needs more runs, and each costs more.
    work: f64,
    /// The best first.
    elite: Vec<Find>,
}

pub(super) struct Hunt<'a> {
    problem: &'a Problem<'a>,
    /// By the values of the variables that set sizes.
    strata: BTreeMap<Vec<i64>, Stratum>,
    work: f64,
    /// The most numbers that a case has had.
    largest: usize,
    /// Some integer has too many values for each to be tried.
    has_long_range: bool,
    /// Only cases with fewer numbers than this are tried.
    pub smaller_than: usize,
    /// Where the runs of the last round found the relation undefined.
    pub undefined: Vec<(Cause, Position)>,
    runs: u64,
    wide_work: f64,
}

/// What one run leaves.
#[derive(Default)]
struct Run {
    stratum: Vec<i64>,
    find: Option<Find>,
    undefined_at: Option<(Cause, Position)>,
    tally: Tally,
    wide_work: f64,
    size: usize,
}

impl<'a> Hunt<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let has_long_range = !matches!(assignments(problem.claim, 500), Ok(Some(_)));
        Self {
            problem,
            strata: BTreeMap::new(),
            work: 0.0,
            largest: 0,
            has_long_range,
            smaller_than: usize::MAX,
            undefined: Vec::new(),
            runs: 0,
            wide_work: 0.0,
        }
    }

    pub fn is_new(&self) -> bool {
        self.runs == 0
    }

    /// Whether a default budget has had so many runs that more would only repeat them, as for a few scalars.
    pub fn is_thorough(&self) -> bool {
        let (budget, usual) = (&self.problem.budget, RUNS + RUNS_PER_NUMBER * self.largest as u64);
        !budget.is_timed() && !self.has_long_range && self.runs as f64 >= budget.effort * usual as f64
    }

    /// Whether the least integers give a case with fewer numbers than `smaller_than`.
    pub fn has_smaller(&self) -> Result<bool> {
        let Some(least) = assign(self.problem.claim, |_, choices| choices.low)? else { return Ok(true) };
        Ok(Values::size(self.problem.claim, &least).ok().is_none_or(|size| size < self.smaller_than))
    }

    /// The best find of each stratum, the smallest first.
    pub fn leaders(&self) -> impl Iterator<Item = &Find> {
        self.strata.values().filter_map(|stratum| stratum.elite.first())
    }

    pub fn elite(&self) -> impl Iterator<Item = &Find> {
        self.strata.values().flat_map(|stratum| &stratum.elite)
    }

    /// Runs a round. Returns the best point of each run, for the caller to [`keep`](Self::keep), and the cost.
    pub fn round(&mut self) -> Result<(Vec<Find>, Tally)> {
        // Rounds grow to about a fortieth of the default budget, so that an easy claim is over quickly.
        let per_run = self.work / self.runs as f64;
        let count =
            if self.runs == 0 { 8 } else { ((WORK / 40.0 / per_run) as u64).clamp(4, self.runs.min(256)) };
        let runs: Vec<Run> = (self.runs..self.runs + count)
            .into_par_iter()
            .map(|index| self.run(index))
            .collect::<Result<_>>()?;
        self.runs += count;
        let (mut finds, mut total) = (Vec::new(), Tally::default());
        self.undefined.clear();
        for Run { stratum, find, undefined_at, tally, wide_work, size } in runs {
            self.undefined.extend(undefined_at);
            total += tally;
            self.largest = self.largest.max(size);
            self.wide_work += wide_work;
            self.strata.entry(stratum).or_default().work += tally.work / (size.max(1) as f64).sqrt();
            finds.extend(find);
        }
        self.work += total.work;
        Ok((finds, total))
    }

    pub fn keep(&mut self, find: Find) {
        // Among near-equalities the newest wins, so that the elite of a tight claim keeps changing.
        let ceiling =
            if self.problem.tuning.is_none() && find.reading.merit <= 0.0 { -1e-7 } else { f64::INFINITY };
        let elite = &mut self.strata.entry(self.stratum(&find.position.chart.assignment)).or_default().elite;
        let rank = |find: &Find| {
            if find.reading.merit > 0.0 { find.reading.merit } else { find.reading.merit.min(ceiling) }
        };
        elite.insert(elite.partition_point(|other| rank(other) > rank(&find)), find);
        elite.truncate(ELITE);
    }

    fn stratum(&self, assignment: &Assignment) -> Vec<i64> {
        // Exact up to 16, and to four leading bits above.
        let coarse = |value: i64| value & (-1 << value.unsigned_abs().max(1).ilog2().saturating_sub(3));
        self.problem.sizes.iter().filter_map(|&variable| assignment[variable]).map(coarse).collect()
    }

    fn run(&self, index: u64) -> Result<Run> {
        let rng = &mut Stream::new(self.problem.seed, index);
        let idle = Run { tally: Tally { work: 2e4, ..Tally::default() }, ..Run::default() };
        let Some(mut start) = self.start(rng)?.filter(|start| start.chart.size() < self.smaller_than) else {
            return Ok(idle);
        };
        start.avoids_ties = rng.random_bool(0.3);
        let (stratum, size) = (self.stratum(&start.chart.assignment), start.chart.size());
        let best = self.strata.get(&stratum).and_then(|stratum| stratum.elite.first());
        let rival =
            self.problem.tuning.map_or(0.0, |_| best.map_or(f64::NEG_INFINITY, |best| best.reading.score));
        let (work, barrier) = (
            WORK / weighted(rng, &[(60.0, 3), (20.0, 1)]),
            weighted(rng, &[(1e-2, 3), (1e-4, 2), (1e-6, 1), (1e-8, 1)]),
        );
        let some_walls = rng.random();
        let effort = Effort {
            rival,
            patience: weighted(rng, &[(10.0, 3), (100.0, 2), (1e4, 1)]),
            hug: Hug {
                walls: weighted(rng, &[(0, 6), (some_walls, 1), (u64::MAX, 1)]),
                slack: 10f64.powf(rng.random_range(-11.0..-2.0)),
            },
            enough: self.problem.enough(),
            ..Effort::new(work, barrier)
        };
        let Trail { best: mut find, mut tally, undefined_at } = descend_in_f64(self.problem, start, effort)?;
        let mut wide_work = 0.0;
        let affordable = self.wide_work < WIDE_SHARE * self.work && rng.random_bool(0.2);
        if let Some(narrow) =
            find.take_if(|find| affordable && find.is_in_doubt(rival) && find.reading.score <= rival)
        {
            let effort = Effort { barrier: narrow.reading.noise.min(1e-3), work: WORK / 200.0, ..effort };
            let (wide, more) = descend(self.problem, narrow.position.clone(), effort, true)?;
            (find, wide_work) = (wide.or(Some(narrow)), more.work);
            tally += more;
        }
        // A new best constant steers all later runs, so it gets a second reading.
        let is_leader = |find: &mut Find| {
            self.problem.tuning.is_some() && !find.wide && find.reading.score > rival + 1e-9
        };
        if let Some(leader) = find.take_if(is_leader) {
            let (wide, more) =
                descend(self.problem, leader.position.clone(), Effort { work: 0.0, ..effort }, true)?;
            find = wide.map(|wide| {
                if wide.reading.score >= leader.reading.score {
                    leader
                } else {
                    Find { steady: leader.steady, ..wide }
                }
            });
            tally += more;
        }
        Ok(Run { stratum, find, undefined_at, tally, wide_work, size })
    }

    fn start(&self, rng: &mut Stream) -> Result<Option<Position>> {
        // Of two sizes, the one that has had less work.
        let work = |assignment: &Assignment| {
            self.strata.get(&self.stratum(assignment)).map_or(0.0, |stratum| stratum.work)
        };
        let candidates = [self.problem.random_assignment(rng)?, self.problem.random_assignment(rng)?];
        let is_small = |assignment: &Assignment| {
            self.smaller_than == usize::MAX
                || Values::size(self.problem.claim, assignment).is_ok_and(|size| size < self.smaller_than)
        };
        let Some(assignment) =
            candidates.into_iter().flatten().filter(is_small).min_by(|a, b| work(a).total_cmp(&work(b)))
        else {
            return Ok(None);
        };
        let own = self.strata.get(&self.stratum(&assignment)).and_then(|stratum| stratum.elite.choose(rng));
        let other = self.leaders().choose(rng);
        let best = self.leaders().max_by(|a, b| a.reading.merit.total_cmp(&b.reading.merit));
        let mut start =
            match weighted(rng, &[(0, 15), (1, 2), (2, if self.has_long_range { 12 } else { 2 }), (3, 1)]) {
                1 => own.map(|find| Self::shaken(find.position.clone(), rng)),
                2 => own.map(|find| self.neighbour(find, None, rng)).transpose()?.flatten(),
                3 => if rng.random() { best } else { other }
                    .map(|find| self.neighbour(find, Some(&assignment), rng))
                    .transpose()?
                    .flatten(),
                _ => None,
            };
        if start.is_none() {
            start = Some(random_start(self.problem, &assignment, rng)?);
        }
        Ok(start)
    }

    fn shaken(mut position: Position, rng: &mut Stream) -> Position {
        position.shake(10f64.powf(rng.random_range(-2.0..0.7)), rng);
        position
    }

    /// A start near `find` with all its entries free, at `assignment` or else at integers near its own.
    fn neighbour(
        &self,
        find: &Find,
        assignment: Option<&Assignment>,
        rng: &mut Stream,
    ) -> Result<Option<Position>> {
        let Problem { claim, .. } = *self.problem;
        let chart = &find.position.chart;
        let nearby = |variable: usize, Choices { low, high, .. }| {
            let value = chart.assignment[variable].unwrap_or(low);
            let stride = ((1 + value.abs()) as f64).powf(rng.random());
            let step = if rng.random_bool(0.5) { 0 } else { (stride * normal(rng)).round() as i64 };
            value.saturating_add(step).clamp(low, high)
        };
        let assignment =
            assignment.map_or_else(|| assign(claim, nearby), |assignment| Ok(Some(assignment.clone())))?;
        let assignment = assignment.filter(|assignment| !Lowering::at(claim, assignment).is_excluded());
        let Some((assignment, values)) = assignment.zip(Values::at(claim, &find.position)) else {
            return Ok(None);
        };
        let values = values.resized(claim, &assignment, rng)?;
        let mut position =
            values.position(self.problem, chart.comparison, |one_sided| random_yardstick(one_sided, rng))?;
        position.constant = find.position.constant;
        Ok((position.x.len() <= DIRECT_COORDINATES).then(|| Self::shaken(position, rng)))
    }
}

impl Problem<'_> {
    /// Values for the discrete variables, with extra weight on the ends of each range and on small values.
    pub(super) fn random_assignment(&self, rng: &mut Stream) -> Result<Option<Assignment>> {
        for _ in 0..20 {
            let pick = |_, Choices { low, high, .. }| match weighted(rng, &[(0, 2), (1, 2), (2, 3), (3, 3)]) {
                0 => low,
                1 => high,
                2 => rng.random_range(low..=high),
                _ => {
                    let origin = 0.clamp(low, high);
                    let end = if origin == high || (origin > low && rng.random()) { low } else { high };
                    let distance = (((end - origin).abs() + 2) as f64).powf(rng.random()) as i64 - 1;
                    (origin + (end - origin).signum() * distance).clamp(low, high)
                }
            };
            let found = assign(self.claim, pick)?;
            if found.as_ref().is_some_and(|assignment| !Lowering::at(self.claim, assignment).is_excluded()) {
                return Ok(found);
            }
        }
        Ok(None)
    }
}
