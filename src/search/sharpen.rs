//! The best value of a constant: explore, polish to the last digits, and certify from the refuting side.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::closed_form::guess;
use super::descent::{Effort, Find, descend};
use super::direct::{DIRECT_COORDINATES, Values};
use super::gauge::Yardstick;
use super::hunt::Hunt;
use super::landscape::Landscape;
use super::record::Record;
use super::simplify::simplest;
use super::starts::random_start;
use super::{Problem, Tally, Tuning, WORK};
use crate::certify::{Counterexample, Judgement};
use crate::claim::{Claim, Verdict};
use crate::decimal::{self, Rational};
use crate::error::Result;
use crate::eval::constant_value;
use crate::findings::{Best, Findings, Refutation, Sharp, SharpAtSize};
use crate::kernel::Stream;
use crate::options::Options;

/// The part of the budget that goes to exploring, and the part by which polishing ends.
const EXPLORING: f64 = 0.7;
const POLISHING: f64 = 0.92;
/// The significant digits of the value.
const DIGITS: u32 = 13;
/// A larger case must be better by this much to be preferred.
const SAME: f64 = 2e-12;

/// Finds the best value of the constant with that index.
pub(crate) fn sharpen(claim: &Claim, constant: usize, options: &Options) -> Result<Findings> {
    let mut problem = Problem::new(claim, &claim.conclusion.relation, options);
    let tuning = problem.tune(constant)?;
    let mut record = Record::new(claim);
    let mut hunt = Hunt::new(&problem);
    let limit = tuning.progress(tuning.limit()).0;
    while problem.budget.spent(record.tally.work) < EXPLORING && !hunt.is_thorough() {
        let (finds, tally) = hunt.round()?;
        record.tally += tally;
        finds.into_iter().for_each(|find| hunt.keep(find));
        if hunt.leaders().next().is_some_and(|smallest| smallest.reading.score >= limit) {
            break;
        }
    }
    let explored = hunt.leaders().map(|find| find.reading.score).fold(f64::NEG_INFINITY, f64::max);
    let mut finds = problem.polish(hunt.elite().cloned().collect(), &mut record.tally)?;
    let by_size = problem.by_size(&finds);

    rank(&mut finds);
    for find in finds.iter().take(8) {
        // A value that grows with each gain in precision, and is still held back by rounding, has no bound.
        let climbing = find.reading.noise > 1e-6
            && find.reading.score > explored - 0.1
            && find.position.constant * tuning.direction > 0.0;
        let unbounded = find.reading.score >= limit || (find.wide && climbing && find.reading.score > 2.0);
        let Some((value, found)) = problem.back_off(find, unbounded)? else { continue };
        let name = &claim.constants[constant].name;
        let best = if tuning.direction > 0.0 { Best::Least } else { Best::Greatest };
        let mut sharp = Sharp { unbounded, ..Sharp::new(name, decimal::format_padded(&value, 12), best) };
        if !unbounded {
            let is_zero = find.position.constant.abs() < 1e-5 * tuning.unit();
            sharp.guess = if is_zero { Some("0".to_owned()) } else { guess(find.position.constant) };
            sharp.by_size = by_size;
        }
        let fixed = claim.with_constant(constant, &value);
        let refutation = Some(Refutation::new(&fixed, &problem.simplify_at(&fixed, found, find)?)?);
        let search = Some(record.finish());
        return Ok(Findings { refutation, search, sharp: Some(sharp), ..Findings::new(Verdict::Refuted) });
    }
    // No value was refuted, so all that can be told is how the claim fares as it stands.
    let time = options.time.map(|time| time.mul_f64(1.0 - POLISHING));
    super::test(claim, &claim.conclusion.relation, &Options { time, ..options.clone() })
}

/// The best first; but of those that are as good, the smallest.
fn rank(finds: &mut [Find]) {
    finds.sort_by(|a, b| b.reading.score.total_cmp(&a.reading.score));
    let Some(top) = finds.first().map(|best| best.reading.score) else { return };
    let tied = finds.partition_point(|find| find.reading.score >= top - SAME);
    finds[..tied].sort_by_key(|find| find.position.chart.size());
}

impl Problem<'_> {
    /// Sets the search to push `constant` the way in which the claim gets harder to refute, by a vote of random cases.
    fn tune(&mut self, constant: usize) -> Result<Tuning> {
        let claim = self.claim;
        let (name, term) = (&claim.constants[constant].name, claim.constants[constant].term);
        let relations = claim.hypotheses.iter().chain([self.relation]).flat_map(|relation| relation.sides());
        let roots = relations.chain(claim.variables.iter().flat_map(|variable| variable.domain.terms()));
        let start = constant_value(claim, term).filter(|start| start.is_finite());
        let Some(start) = start.filter(|_| claim.reads(roots, term)) else {
            let problem = if start.is_some() {
                "has no part in the conclusion or its hypotheses"
            } else {
                "is not a finite scalar"
            };
            return Err(claim.error(claim.graph.span(term), format!("`{name}` {problem}")));
        };
        self.tuning = Some(Tuning { constant, start, direction: 1.0 });
        let mut votes = 0.0;
        for index in 0..64 {
            let rng = &mut Stream::new(!self.seed, index);
            let Some(assignment) = self.random_assignment(rng)? else { continue };
            let mut landscape = Landscape::<f64>::new(self, random_start(self, &assignment, rng)?)?;
            votes += landscape.trend();
            if landscape.tally.work * index as f64 > WORK / 50.0 && votes != 0.0 {
                break;
            }
        }
        Ok(*self.tuning.insert(Tuning { constant, start, direction: if votes >= 0.0 { 1.0 } else { -1.0 } }))
    }

    /// Longer runs from the best finds: all in `f64`, then the leaders in double-double. Returns old and new.
    fn polish(&self, mut finds: Vec<Find>, tally: &mut Tally) -> Result<Vec<Find>> {
        // The number of finds to run from, the work of each run, and whether it is wide.
        let passes =
            [(24, 400.0, false), (6, 100.0, false), (4, 60.0, true), (2, 40.0, true), (2, 40.0, true)];
        for (pass, (count, share, wide)) in passes.into_iter().enumerate() {
            if pass > 2 && self.budget.spent(tally.work) > POLISHING && self.budget.is_timed() {
                break;
            }
            let starts = self.spread(&mut finds, count);
            let run = |(index, find): (usize, &Find)| {
                let barrier = [1e-6, 1e-8, 1e-8, 1e-11, 1e-12][pass];
                let effort = Effort {
                    work: WORK / share,
                    barrier,
                    rival: f64::NEG_INFINITY,
                    patience: 1.0,
                    enough: self.enough(),
                };
                let start = if (index + pass) % 2 == 1 { self.freed(find)? } else { None };
                descend(self, start.unwrap_or_else(|| find.position.clone()), effort, wide)
            };
            let runs: Vec<_> = starts.par_iter().enumerate().map(run).collect::<Result<_>>()?;
            for (find, more) in runs {
                finds.extend(find);
                *tally += more;
            }
        }
        Ok(finds)
    }

    /// Up to `count` finds, each twice: the best, the smallest that is nearly as good, then the best of each size.
    fn spread(&self, finds: &mut [Find], count: usize) -> Vec<Find> {
        rank(finds);
        let Some(top) = finds.first().map(|best| best.reading.score) else { return Vec::new() };
        let nearly = (0..finds.len()).take_while(|&index| finds[index].reading.score > top - 1e-5);
        let mut chosen = vec![0];
        chosen.extend(nearly.min_by_key(|&index| finds[index].position.chart.size()));
        let mut sizes = Vec::new();
        for (index, find) in finds.iter().enumerate() {
            if !sizes.contains(&find.position.chart.size()) {
                sizes.push(find.position.chart.size());
                chosen.push(index);
            }
        }
        let mut distinct = Vec::new();
        for index in chosen.into_iter().chain(0..finds.len()) {
            if !distinct.contains(&index) && 2 * distinct.len() < count {
                distinct.push(index);
            }
        }
        distinct.into_iter().flat_map(|index| [finds[index].clone(), finds[index].clone()]).collect()
    }

    /// The same point with every entry free, if they are not too many.
    fn freed(&self, find: &Find) -> Result<Option<super::chart::Position>> {
        let Some(values) = Values::at(self.claim, &find.position) else { return Ok(None) };
        let mut position = values.position(self, find.position.chart.comparison, |_| Yardstick::Ratio)?;
        position.constant = find.position.constant;
        Ok((position.x.len() <= DIRECT_COORDINATES).then_some(position))
    }

    /// The best value at each value of the first variable that sets a size.
    fn by_size(&self, finds: &[Find]) -> Vec<SharpAtSize> {
        let Some(&variable) = self.sizes.first() else { return Vec::new() };
        let mut best: BTreeMap<Option<i64>, &Find> = BTreeMap::new();
        for find in finds {
            let leader = best.entry(find.position.chart.assignment[variable]).or_insert(find);
            *leader = if find.reading.score > leader.reading.score { find } else { leader };
        }
        let row = |(choice, find): (Option<i64>, &Find)| {
            let mut assignment = vec![None; self.claim.variables.len()];
            assignment[variable] = choice;
            SharpAtSize { at: self.claim.describe(&assignment), value: find.position.constant }
        };
        best.into_iter().map(row).collect()
    }

    /// The decimal nearest to the find's constant at which its case is certified to refute the claim.
    fn back_off(&self, find: &Find, unbounded: bool) -> Result<Option<(Rational, Counterexample)>> {
        let Some(tuning) = self.tuning else { return Ok(None) };
        let reached = find.position.constant;
        let scale = reached.abs().max(1e-9 * tuning.unit());
        let steps = [1e-12, 1e-11, 1e-10, 1e-9, 1e-7, 1e-5, 1e-3, 0.1];
        let mut values: Vec<f64> =
            steps.iter().map(|step| reached - tuning.direction * step * scale).collect();
        if unbounded {
            // A round value, at which a witness can be short.
            values.insert(
                0,
                tuning.direction * 10f64.powf((0.5 * scale).min(1e18 * tuning.unit()).log10().floor()),
            );
        }
        for value in values.into_iter().filter_map(decimal::from_f64) {
            let value = decimal::round_to_digits(&value, DIGITS);
            let fixed = self.claim.with_constant(tuning.constant, &value);
            let mut position = find.position.clone();
            position.constant = decimal::to_f64(&value);
            if let Judgement::Refutes(found) = self.at(&fixed).certify(&position)? {
                return Ok(Some((value, found)));
            }
        }
        Ok(None)
    }

    /// The problem of refuting `fixed`, which is the claim with its constant at one value.
    fn at<'b>(&self, fixed: &'b Claim) -> Problem<'b> {
        let (sizes, budget) = (self.sizes.clone(), self.budget.clone());
        Problem {
            claim: fixed,
            relation: &fixed.conclusion.relation,
            tuning: None,
            sizes,
            seed: self.seed,
            budget,
        }
    }

    fn simplify_at(&self, fixed: &Claim, found: Counterexample, find: &Find) -> Result<Counterexample> {
        let problem = self.at(fixed);
        let effort = Effort { work: WORK / 500.0, barrier: 1e-13, rival: 0.0, patience: 10.0, enough: 0.0 };
        let start = problem.freed(find)?.map(|start| descend(&problem, start, effort, true)).transpose()?;
        let start = start.and_then(|(find, _)| find).filter(|find| find.reading.merit > 0.0);
        simplest(&problem, vec![found], &start.iter().collect::<Vec<_>>())
    }
}
