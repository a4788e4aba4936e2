//! The best value of a constant: explore, polish to the last digits, and certify from the refuting side.

use std::collections::BTreeMap;

use super::closed_form::guess;
use super::descent::{Effort, Find, descend, trend};
use super::hunt::Hunt;
use super::record::Record;
use super::simplify::Aim;
use super::starts::random_start;
use super::{Problem, Tuning, WORK};
use crate::decimal::{self, Rational};
use crate::error::Result;
use crate::findings::{Best, Findings, Refutation, Sharp, SharpAtSize};
use crate::kernel::Stream;
use crate::options::Options;
use crate::probe::constant_value;
use crate::trusted::terms::{Claim, Verdict};
use crate::trusted::{Counterexample, Judgement};

/// The part of the budget that goes to exploring.
const EXPLORING: f64 = 0.65;
/// The significant digits of the value.
const DIGITS: u32 = 13;
/// The logarithm of the factor by which a value must pass all steady ones to count as unbounded.
const RUNAWAY: f64 = 0.3;

/// Finds the best value of the constant with that index.
pub(crate) fn sharpen(claim: &Claim, constant: usize, options: &Options) -> Result<Findings> {
    let mut problem = Problem::new(claim, &claim.conclusion.relation, options);
    let tuning = problem.tune(constant)?;
    let mut record = Record::new(claim);
    let mut hunt = Hunt::new(&problem);
    let (limit, mut steady) = (problem.enough(), f64::NEG_INFINITY);
    while problem.budget.spent(record.tally.work) < EXPLORING && !hunt.is_thorough() {
        let (finds, tally) = hunt.round()?;
        record.tally += tally;
        for find in finds {
            steady = steady.max(find.steady);
            if problem.is_credible(&find) {
                hunt.keep(find);
            }
        }
        if hunt.leaders().next().is_some_and(|smallest| smallest.reading.score >= limit) {
            break;
        }
    }
    let mut finds: Vec<Find> = hunt.elite().cloned().collect();
    problem.polish(&mut finds, &mut record.tally)?;
    let rest = Options { time: options.time.map(|time| time.mul_f64(0.2)), ..options.clone() };
    let by_size = problem.by_size(&finds);

    // A value that is far beyond all steady ones has been held back by floating point alone.
    let steady = finds.iter().map(|find| find.steady).fold(steady, f64::max);
    let is_unbounded = |find: &Find| {
        let is_outward = find.position.constant * tuning.direction > 1e3 * tuning.unit();
        find.reading.score >= limit
            || (is_outward && steady.is_finite() && find.reading.score > steady + RUNAWAY)
    };
    let far = finds.partition_point(|find| {
        is_unbounded(find) && find.reading.score > finds[0].reading.score.min(25.0) - 2.0
    });
    finds[..far].sort_by_key(Find::size);
    for find in finds.iter().take(40) {
        let unbounded = is_unbounded(find);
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
        // So far from the limit that was reached, a search of its own finds a simpler case.
        let afresh = unbounded.then(|| super::test(&fixed, &fixed.conclusion.relation, &rest)).transpose()?;
        let refutation = match afresh.and_then(|findings| findings.refutation) {
            None => Some(Refutation::new(&fixed, &problem.simplify_at(&fixed, found, find)?)?),
            simple => simple,
        };
        let search = Some(record.finish());
        return Ok(Findings { refutation, search, sharp: Some(sharp), ..Findings::new(Verdict::Refuted) });
    }
    // No value was refuted, so all that can be told is how the claim fares as it stands.
    super::test(claim, &claim.conclusion.relation, &rest)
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
        let (mut votes, mut work) = (0.0, 0.0);
        for index in 0..64 {
            let rng = &mut Stream::new(!self.seed, index);
            let Some(assignment) = self.random_assignment(rng)? else { continue };
            let (vote, more) = trend(self, random_start(self, &assignment, rng)?, WORK / 2000.0)?;
            (votes, work) = (votes + vote, work + more);
            if work > WORK / 100.0 && votes != 0.0 {
                break;
            }
        }
        Ok(*self.tuning.insert(Tuning { constant, start, direction: if votes >= 0.0 { 1.0 } else { -1.0 } }))
    }

    /// A find that refutes every value ends the search, so it has to be certified first.
    pub(super) fn is_credible(&self, find: &Find) -> bool {
        find.reading.score < self.enough() || matches!(self.back_off(find, true), Ok(Some(_)))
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
            values =
                vec![tuning.direction * 10f64.powf((0.5 * scale).min(1e15 * tuning.unit()).log10().floor())];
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
        let effort = Effort { enough: f64::MIN_POSITIVE, ..Effort::new(WORK / 500.0, 1e-13) };
        let start = problem.freed(find)?.map(|start| descend(&problem, start, effort, true)).transpose()?;
        let start = start.and_then(|(find, _)| find).filter(|find| find.reading.merit > 0.0);
        problem.simplest(vec![found], &start.iter().collect::<Vec<_>>(), Aim::Visible)
    }
}
