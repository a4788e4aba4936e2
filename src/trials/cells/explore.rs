//! The search of ranges for their weakest cells. It proposes; the cells are then tested on fresh draws.
//!
//! A cell's *weakness* is how much more often it fails than is allowed, with both probabilities in standard
//! deviations of a normal law. A survey of corners, edges and random cells is followed by climbs that slide
//! along the edges. If the claim comes close to failing, they go on with larger pilots.

use std::collections::{HashMap, HashSet};

use rand::RngExt;

use super::failure_event::FailureEvent;
use super::space::{Candidate, Coordinates, Space};
use crate::decimal::format_f64;
use crate::error::Result;
use crate::findings::Exploration;
use crate::float::Tracking;
use crate::trials::parameters::Parameters;
use crate::trials::rare::pilot::{DEEPEST, Pilot, deviations};
use crate::trials::run::plan::{MAX_COST, Plan, Route};
use crate::trials::run::runner::{Account, Runner, StreamKey, for_each_cell};
use crate::trusted::Case;
use crate::trusted::tape::Machine;
use crate::trusted::terms::Domain;

/// The cells of a survey. A third as many do when an earlier search has left leads.
pub(crate) const SURVEY: usize = 96;
/// A cell is searched if the budget pays for this many of its trials.
const AFFORDED_TRIALS: f64 = 8e4;
/// The cells that go on to the next stage, and those that are proposed in the end.
const LEADERS: [usize; 2] = [8, 4];

/// A stage of the search.
struct Stage {
    /// The trials in a round of a pilot.
    size: u64,
    /// The climbs, which are made only if the best weakness is above `worth`.
    climbs: usize,
    worth: f64,
    /// Their first and last step.
    steps: [f64; 2],
    /// The part of the budget that may be spent by its end.
    until: f64,
    /// Cells are judged as if their noise were Gaussian.
    by_twins: bool,
}

const STAGES: [Stage; 3] = [
    Stage {
        size: 256,
        climbs: 3,
        worth: f64::NEG_INFINITY,
        steps: [0.25, 0.03],
        until: 0.28,
        by_twins: false,
    },
    Stage { size: 2048, climbs: 1, worth: -0.6, steps: [0.125, 0.015], until: 0.38, by_twins: false },
    Stage { size: 16384, climbs: 1, worth: -0.1, steps: [0.06, 0.007], until: 0.5, by_twins: false },
];

/// Other noise cannot be tilted, so its pilots see no far tail. Gaussian noise is often a good guide to it.
const TWINS: Stage =
    Stage { size: 512, climbs: 2, worth: -1.0, steps: [0.25, 0.03], until: 0.12, by_twins: true };

/// About `count` cells at the corners, on the edges and inside, the cheapest first.
///
/// Only if no cell is affordable are dearer ones taken. It is an error if all are past the limits.
pub(crate) fn survey<'a>(
    failure: &'a FailureEvent,
    account: &'a Account,
    key: StreamKey,
    count: usize,
) -> Result<(Space<'a>, Vec<Candidate>)> {
    let mut space = Space::new(failure, account, account.total / AFFORDED_TRIALS);
    let ranges: Vec<usize> = (0..space.variables.len()).filter(|&axis| space.is_range(axis)).collect();
    let corners = 1 << ranges.len().min(5);
    let start = |space: &Space, index: usize| {
        let mut stream = key.stream(index as u64);
        let mut coordinates: Coordinates = space.variables.iter().map(|_| stream.random()).collect();
        for (bit, &axis) in ranges.iter().enumerate() {
            if index < corners {
                coordinates[axis] = (index >> (bit % 5) & 1) as f64;
            } else if stream.random_ratio(1, 4) {
                coordinates[axis] = coordinates[axis].round();
            }
        }
        let mut axes: Vec<usize> = ranges.iter().rev().copied().collect();
        let turn = if index < corners { 0 } else { index % axes.len().max(1) };
        axes.rotate_left(turn);
        space.settle(coordinates, axes)
    };
    loop {
        let candidates = for_each_cell((0..count).collect(), |_| 0.0, |index| start(&space, index))?;
        let mut seen = HashSet::new();
        let mut candidates: Vec<Candidate> = candidates
            .into_iter()
            .flatten()
            .filter(|candidate| seen.insert(candidate.case.clone()))
            .collect();
        candidates.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        if !candidates.is_empty() || space.most_cost.is_infinite() {
            if let Some(candidate) = candidates.first().filter(|candidate| candidate.cost.is_infinite()) {
                Plan::new(&failure.query, &Parameters::of(failure.claim, &candidate.case)?)?;
            }
            return Ok((space, candidates));
        }
        space.most_cost = if space.most_cost < MAX_COST { 100.0 * space.most_cost } else { f64::INFINITY };
    }
}

/// The weakest cells that a search finds, from a survey and from `leads`.
pub(crate) fn explore(
    failure: &FailureEvent,
    account: &Account,
    key: StreamKey,
    leads: &[Coordinates],
) -> Result<(Vec<Candidate>, Exploration)> {
    let count = if leads.is_empty() { SURVEY } else { SURVEY / 3 };
    let (space, surveyed) = survey(failure, account, key.with("survey"), count)?;
    let (known, tried) = (HashMap::new(), HashSet::new());
    let mut explorer = Explorer { space, key, stage: &TWINS, known, tried, trials: 0, testable: None };
    let mut leaders =
        explorer.settle(leads.iter().map(|lead| (lead.clone(), explorer.ranges(None))).collect())?;
    leaders.extend(surveyed);
    let mut proposed = Vec::new();
    if failure.claim.variable("noise").is_some_and(|noise| failure.claim.variables[noise].span.is_some()) {
        explorer.search(&TWINS, &leaders)?;
        proposed.extend(
            explorer
                .best(1)
                .into_iter()
                .filter(|(_, weakness)| *weakness > -0.1)
                .map(|(candidate, _)| candidate),
        );
    }
    for stage in &STAGES {
        let is_settled = explorer.search(stage, &leaders)?;
        if !explorer.known.is_empty() {
            leaders = explorer.best(LEADERS[0]).into_iter().map(|(candidate, _)| candidate).collect();
        }
        if is_settled {
            break;
        }
    }
    leaders.truncate(LEADERS[1]);
    // Lest a claim look vacuous because its weakest cells never meet a `given`.
    let testable = explorer.testable.filter(|_| !failure.event.met.is_empty());
    let mut seen = HashSet::new();
    proposed.extend(leaders.into_iter().chain(testable));
    proposed.retain(|candidate| seen.insert(candidate.case.clone()));
    Ok((proposed, summary(failure, explorer.tried.iter(), explorer.trials)?))
}

struct Explorer<'a> {
    space: Space<'a>,
    key: StreamKey,
    stage: &'static Stage,
    /// The cells of this stage, each with its weakness and its turn.
    known: HashMap<Case, (Candidate, f64, usize)>,
    tried: HashSet<Case>,
    trials: u64,
    /// The first cell in which a trial met the hypotheses.
    testable: Option<Candidate>,
}

/// What the pilots of one cell found.
#[derive(Default)]
struct PilotResult {
    weakness: f64,
    trials: u64,
    any_met: bool,
}

impl Explorer<'_> {
    /// Measures `spots` and climbs from the weakest. Returns whether a later stage could add nothing.
    fn search(&mut self, stage: &'static Stage, candidates: &[Candidate]) -> Result<bool> {
        let spent = self.space.account.spent();
        self.stage = stage;
        self.known.clear();
        self.measure(candidates, spent + 0.6 * (stage.until - spent))?;
        let starts = self.best(stage.climbs);
        let is_futile = starts.first().is_none_or(|&(_, weakness)| weakness < stage.worth);
        if is_futile || (self.is_clear() && stage.size > TWINS.size) {
            return Ok(true);
        }
        starts.into_iter().try_for_each(|(start, weakness)| self.climb(start, weakness)).map(|()| false)
    }

    /// The coordinates that are ranges, the last first, but for one.
    fn ranges(&self, but: Option<usize>) -> Vec<usize> {
        (0..self.space.variables.len())
            .rev()
            .filter(|&axis| self.space.is_range(axis) && Some(axis) != but)
            .collect()
    }

    fn settle(&self, moves: Vec<(Coordinates, Vec<usize>)>) -> Result<Vec<Candidate>> {
        let candidates =
            for_each_cell(moves, |_| 0.0, |(coordinates, axes)| self.space.settle(coordinates, axes))?;
        Ok(candidates.into_iter().flatten().collect())
    }

    /// The weakest cells of this stage. Of equals, the one that was tried first is taken.
    fn best(&self, count: usize) -> Vec<(Candidate, f64)> {
        let mut all: Vec<_> = self.known.values().collect();
        all.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.2.cmp(&b.2)));
        all.into_iter().take(count).map(|(candidate, weakness, _)| (candidate.clone(), *weakness)).collect()
    }

    /// Whether some cell fails by more than the noise of a pilot.
    fn is_clear(&self) -> bool {
        self.known.values().any(|&(_, weakness, _)| weakness > 10.0 / (self.stage.size as f64).sqrt())
    }

    fn is_over(&self, until: f64) -> bool {
        self.is_clear() || self.space.account.spent() > until
    }

    /// Finds the weakness of each new one of `spots`, a few at a time, `until` that part of the budget is spent.
    fn measure(&mut self, candidates: &[Candidate], until: f64) -> Result<()> {
        let mut seen = HashSet::new();
        let new: Vec<&Candidate> = candidates
            .iter()
            .filter(|candidate| !self.known.contains_key(&candidate.case) && seen.insert(&candidate.case))
            .collect();
        for batch in new.chunks(LEADERS[0]) {
            // A byte a nanosecond is more than any sampler holds.
            let found = for_each_cell(
                batch.to_vec(),
                |candidate| candidate.cost,
                |candidate| self.run_pilots(&candidate.case),
            )?;
            for (&candidate, PilotResult { weakness, trials, any_met }) in batch.iter().zip(found) {
                self.known.insert(candidate.case.clone(), (candidate.clone(), weakness, self.known.len()));
                if !self.stage.by_twins {
                    self.tried.insert(candidate.case.clone());
                    self.trials += trials;
                    self.testable = self.testable.take().or_else(|| any_met.then(|| candidate.clone()));
                }
            }
            if self.is_over(until) {
                break;
            }
        }
        Ok(())
    }

    /// A pattern search. A move that leaves the hypotheses stops at their edge, or slides along it.
    fn climb(&mut self, mut here: Candidate, mut weakness: f64) -> Result<()> {
        let [first, last] = self.stage.steps;
        let mut step = first;
        while step >= last && !self.is_over(self.stage.until) {
            let mut moves = Vec::new();
            for (axis, &now) in here.coordinates.iter().enumerate() {
                let is_range = self.space.is_range(axis);
                let mut values: Vec<f64> = if is_range { vec![now - step, now + step] } else { Vec::new() };
                if step == first {
                    values.extend(if is_range {
                        vec![0.0, 1.0]
                    } else {
                        self.space.stops(axis).take(16).collect()
                    });
                }
                for value in
                    values.into_iter().map(|value| value.clamp(0.0, 1.0)).filter(|&value| value != now)
                {
                    let mut moved = here.coordinates.clone();
                    moved[axis] = value;
                    moves.extend(is_range.then(|| (moved.clone(), vec![axis])));
                    moves.push((moved, self.ranges(Some(axis))));
                }
            }
            let neighbours = self.settle(moves)?;
            self.measure(&neighbours, self.stage.until)?;
            let gain = if self.space.failure.is_fixed { 1e-9 } else { 0.2 / (self.stage.size as f64).sqrt() };
            let measured = neighbours
                .into_iter()
                .filter_map(|candidate| Some((self.known.get(&candidate.case)?.1, candidate)));
            match measured.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(better, _)| *better > weakness + gain)
            {
                Some(better) => (weakness, here) = better,
                None => step /= 2.0,
            }
        }
        Ok(())
    }

    fn run_pilots(&self, case: &Case) -> Result<PilotResult> {
        let Space { failure, account, .. } = self.space;
        let mut parameters = Parameters::of(failure.claim, case)?;
        let allowed = failure.allowed(&mut parameters)?.value;
        let without_trials = |weakness| Ok(PilotResult { weakness, ..PilotResult::default() });
        if allowed < 0.0 {
            return without_trials(f64::INFINITY);
        }
        if failure.is_fixed {
            return without_trials(fixed_weakness(failure, &mut parameters)?);
        }
        let own = Plan::new(&failure.query, &parameters)?;
        // Without a tilt, a probability that the budget cannot resolve is of no use.
        let resolved =
            if let Route::Bidiagonal { .. } = own.route { 0.0 } else { 50.0 * own.cost / account.total };
        let plan = if self.stage.by_twins { own.twin(&failure.query, &parameters)? } else { Some(own) };
        let Some(plan) = plan else { return without_trials(f64::NEG_INFINITY) };
        let depth = allowed.max(resolved.min(0.5)).ln().max(DEEPEST + 20.0);
        let most_work = account.total * self.stage.until / 32.0;
        let size = self.stage.size.min((most_work / plan.cost) as u64).max(1);
        let (mut runner, mut result) = (Runner::new(&plan, account), without_trials(f64::NEG_INFINITY)?);
        for event in failure.event.parts() {
            // Every cell of a stage draws from the same streams, so that neighbours differ little by chance.
            let pilot =
                Pilot::walk(&mut runner, &event, self.key.nth(self.stage.size), size, depth, most_work)?;
            result.weakness = result.weakness.max(deviations(depth) - pilot.rarity());
            result.trials += pilot.trials;
            result.any_met |= pilot.any_met;
        }
        Ok(result)
    }
}

/// For a relation on the parameters alone: infinite where it is false, and otherwise minus its relative margin.
fn fixed_weakness(failure: &FailureEvent, parameters: &mut Parameters) -> Result<f64> {
    if failure.decide(parameters)? == Ok(false) {
        return Ok(f64::INFINITY);
    }
    let tests = parameters.lowering.relation(&failure.statement.relation)?;
    let sides = tests.iter().flat_map(|test| [test.lower, test.upper]);
    let machine = Machine::new(Tracking, &parameters.lowering.tape, sides)?;
    let margins = tests.iter().map(|test| {
        let [lower, upper] =
            [test.lower, test.upper].map(|side| machine.scalar(side).map_or(f64::NAN, |side| side.value));
        (lower - upper) / (lower.abs() + upper.abs() + f64::from(lower == 0.0 || upper == 0.0))
    });
    Ok(margins.fold(-1.0, f64::max).min(0.0))
}

/// What was searched.
pub(crate) fn summary<'c>(
    failure: &FailureEvent,
    cases: impl Iterator<Item = &'c Case>,
    trials: u64,
) -> Result<Exploration> {
    let claim = failure.claim;
    let cells = cases.map(|case| Parameters::of(claim, case)?.at()).collect::<Result<Vec<_>>>()?;
    let range = |variable: &crate::trusted::terms::Variable| {
        let values = || cells.iter().filter_map(|at| at.number(&variable.name));
        let [low, high] =
            [values().reduce(f64::min)?, values().reduce(f64::max)?].map(|end| format_f64(end, 16));
        match variable.domain {
            Domain::Integers { .. } => Some(format!("{} in {low}..{high}", variable.name)),
            Domain::Interval { .. } => Some(format!("{} in [{low}, {high}]", variable.name)),
            _ => None,
        }
    };
    Ok(Exploration {
        cells: cells.len() as u64,
        trials,
        ranges: claim.variables.iter().filter_map(range).collect(),
    })
}
