//! A relation with no probability must hold for every draw, so it is refuted by draws that are written out.

use super::bench::{Bench, Key, Meter};
use super::event::Counts;
use super::plan::{Plan, Route};
use super::point::Point;
use super::question::Question;
use super::trial::{Origin, Trial};
use crate::certify::{Case, Counterexample, Judgement, judge};
use crate::decimal;
use crate::error::Result;
use crate::search;

/// The most entries, `n d`, that a witness holds.
pub(super) const MAX_ENTRIES: f64 = 1e5;
/// Draws of up to this many entries are shortened.
const SHORTENED: f64 = 500.0;
/// Failing trials that are judged in one cell before the next is tried.
const JUDGED: usize = 3;

/// Hunts for draws that refute the relation, in the smallest of `cases` first, with about `work`.
pub(super) fn hunt(
    question: &Question,
    cases: &[Case],
    meter: &Meter,
    key: Key,
    work: f64,
) -> Result<Option<Counterexample>> {
    let entries = |plan: &Plan| plan.cell.n as f64 * plan.cell.d as f64;
    let mut plans = Vec::new();
    for case in cases {
        let point = Point::of(question.claim, case)?;
        let plan = Plan::draft(&question.query, &point, Some(Route::Draws { distorted: true }))?;
        if entries(&plan) <= MAX_ENTRIES && plan.cost <= work {
            plans.push((case, plan));
        }
    }
    plans.sort_by(|a, b| entries(&a.1).total_cmp(&entries(&b.1)));
    plans.truncate(16);
    // A brief pass over the cells, and then a longer one.
    for (pass, part) in [0.1, 0.9].into_iter().enumerate() {
        for (index, (case, plan)) in plans.iter().enumerate() {
            let count = (part * work / plans.len() as f64 / plan.cost).ceil() as u64;
            if let Some(found) =
                hunt_in(question, case, Bench::new(plan, meter), key.nth((2 * index + pass) as u64), count)?
            {
                let relation = &question.statement.relation;
                let is_small = entries(plan) <= SHORTENED;
                return if is_small { search::shorten(question.claim, relation, found) } else { Ok(found) }
                    .map(Some);
            }
        }
    }
    Ok(None)
}

fn hunt_in(
    question: &Question,
    case: &Case,
    mut bench: Bench,
    key: Key,
    count: u64,
) -> Result<Option<Counterexample>> {
    // The first failure of each block is kept.
    let record = |failures: &mut Vec<[Vec<f64>; 3]>, trial: &Trial| {
        if let Origin::Draws(draws) = trial.origin
            && failures.is_empty()
            && question.failure.count(trial, &mut Counts::default())
        {
            failures.push(draws.entries.clone());
        }
    };
    for draws in bench.run(key, count, None, Vec::new, record)?.into_iter().take(JUDGED) {
        let mut case = case.clone();
        for (&(variable, _), entries) in bench.plan.draws.iter().zip(draws) {
            case.entries[variable] = entries.into_iter().filter_map(decimal::from_f64).collect();
        }
        if let Judgement::Refutes(found) = judge(question.claim, &question.statement.relation, &case)? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
