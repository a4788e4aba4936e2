//! Draws that are written out and judged in intervals. They refute a relation that has no probability, and show
//! that the hypotheses of a proof can be met.

use crate::decimal;
use crate::error::Result;
use crate::search;
use crate::trials::cells::failure_event::FailureEvent;
use crate::trials::parameters::Parameters;
use crate::trials::run::event::{Counts, Event};
use crate::trials::run::plan::{Plan, Route};
use crate::trials::run::runner::{Account, Runner, StreamKey};
use crate::trials::run::trial::{Origin, Trial};
use crate::trials::shortcuts::sampler::Cell;
use crate::trusted::terms::Claim;
use crate::trusted::{Admissible, Case, Counterexample, Judgement, judge};

/// The most entries, `n d`, that a witness holds.
pub(crate) const MAX_ENTRIES: u64 = 100_000;
/// Draws of up to this many entries are shortened.
const SHORTENED: usize = 750;
/// Trials that are judged in one cell before the next is tried.
const JUDGED: usize = 3;

/// Whether a witness can hold the draws of that cell.
pub(crate) fn fits(claim: &Claim, case: &Case) -> Result<bool> {
    Ok(entries(&mut Parameters::of(claim, case)?)? <= MAX_ENTRIES)
}

fn entries(parameters: &mut Parameters) -> Result<u64> {
    parameters.cell().map(|Cell { n, d, .. }| n.saturating_mul(d as u64))
}

/// Hunts for draws that refute the relation.
pub(crate) fn counterexample(draws: &DrawSearch, cases: &[Case]) -> Result<Option<Counterexample>> {
    let FailureEvent { claim, statement, event, .. } = draws.failure;
    match draws.find(cases, event, |judgement| matches!(judgement, Judgement::Refutes(_)))? {
        Some(Judgement::Refutes(found)) if found.case().size() <= SHORTENED => {
            search::shorten(claim, &statement.relation, found).map(Some)
        }
        Some(Judgement::Refutes(found)) => Ok(Some(found)),
        _ => Ok(None),
    }
}

/// Hunts for draws that meet the hypotheses, and at which the relation is defined and not false.
pub(crate) fn admissible(draws: &DrawSearch, cases: &[Case]) -> Result<Option<Admissible>> {
    let event = Event { broken: 0..0, ..draws.failure.event.clone() };
    let is_wanted = |judgement: &Judgement| matches!(judgement, Judgement::Holds(_) | Judgement::TooClose(_));
    Ok(draws.find(cases, &event, is_wanted)?.and_then(Judgement::unrefuted))
}

pub(crate) struct DrawSearch<'a> {
    pub failure: &'a FailureEvent<'a>,
    pub account: &'a Account,
    pub key: StreamKey,
    /// About the nanoseconds that its trials may take.
    pub work: f64,
}

impl DrawSearch<'_> {
    /// The first judgement that `is_wanted`, of trials in `event`. The smallest of `cases` are tried first.
    fn find(
        &self,
        cases: &[Case],
        event: &Event,
        is_wanted: fn(&Judgement) -> bool,
    ) -> Result<Option<Judgement>> {
        let FailureEvent { claim, statement, query, .. } = self.failure;
        let mut plans = Vec::new();
        for case in cases {
            let mut parameters = Parameters::of(claim, case)?;
            let entries = entries(&mut parameters)?;
            if entries <= MAX_ENTRIES {
                plans.push((
                    entries,
                    case,
                    Plan::draft(query, &parameters, Some(Route::Draws { distorted: true }))?,
                ));
            }
        }
        plans.retain(|(.., plan)| plan.cost <= self.work && plan.excess().is_none());
        plans.sort_by_key(|&(entries, ..)| entries);
        plans.truncate(16);
        // Ever longer passes over the cells, each at the cost of a trial that the last one found.
        let mut costs: Vec<f64> = plans.iter().map(|(.., plan)| plan.cost).collect();
        for (pass, part) in (0..).zip([0.001, 0.01, 0.1, 0.9]) {
            for ((index, (_, case, plan)), cost) in (0..).zip(&plans).zip(&mut costs) {
                let count = (part * self.work / plans.len() as f64 / *cost).ceil() as u64;
                let mut runner = Runner::new(plan, self.account);
                let found = Self::draws(case, &mut runner, event, self.key.nth(pass).nth(index), count)?;
                *cost = plan.cost + runner.settling() / count as f64;
                for case in found {
                    let judgement = judge(claim, &statement.relation, &case)?;
                    if is_wanted(&judgement) {
                        return Ok(Some(judgement));
                    }
                }
            }
        }
        Ok(None)
    }

    /// `cell` with the draws of a few of `count` trials, which are in `event`.
    fn draws(
        cell: &Case,
        runner: &mut Runner,
        event: &Event,
        key: StreamKey,
        count: u64,
    ) -> Result<Vec<Case>> {
        let plan = runner.plan;
        // The first of each block is kept.
        let record = |kept: &mut Vec<[Vec<f64>; 3]>, trial: &Trial| {
            if let Origin::Draws(draws) = trial.origin
                && kept.is_empty()
                && event.count(trial, &mut Counts::default())
            {
                kept.push(draws.entries.clone());
            }
        };
        let with_draws = |draws: [Vec<f64>; 3]| {
            let mut case = cell.clone();
            for (&(variable, _), entries) in plan.draws.iter().zip(draws) {
                case.entries[variable] = entries.into_iter().filter_map(decimal::from_f64).collect();
            }
            case
        };
        let kept = runner.run(key, count, None, Vec::new, record)?;
        Ok(kept.into_iter().take(JUDGED).map(with_draws).collect())
    }
}
