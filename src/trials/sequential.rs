//! Tests cells on fresh draws, each until it is decided or is seen to be beyond the budget.
//!
//! `alpha` is shared equally over the cells, and in each over the lower and the upper bound. Plain trials are
//! looked at on a fixed schedule, and look `j` from 0 takes the part `1 / ((j + 1) (j + 2))`. Weighted trials
//! take half of the lower bound's share, and may be looked at whenever.

use super::bench::{Bench, Key, Meter, for_each_cell};
use super::event::{Counts, Truth};
use super::plan::{Plan, Route};
use super::point::Point;
use super::question::Question;
use super::trial::Trial;
use super::weighted::Importance;
use crate::certify::Case;
use crate::certify::confidence::{binomial_lower, binomial_upper};
use crate::claim::Verdict;
use crate::error::Result;
use crate::findings::TestedCell;

/// Each look has this many times the trials of the last.
const GROWTH: f64 = 1.5;
/// A cell that plain trials would take more than this many to decide is tried by importance sampling.
const MANY_TRIALS: f64 = 3e5;
/// A pilot gives up on an event whose logarithm is this far below that of the allowed probability.
const FAR_BELOW: f64 = 50.0;
/// The part of the budget that goes to cells which can be refuted only by luck, and cannot be confirmed.
const SPECULATION: f64 = 1.0 / 8.0;

/// The terms on which cells are tested.
pub(super) struct Rules<'a> {
    pub question: &'a Question<'a>,
    pub meter: &'a Meter,
    pub key: Key,
    pub alpha: f64,
    /// The part of the budget that one cell may take to be confirmed.
    pub patience: f64,
}

/// What was found in the cells that the budget reached.
pub(super) struct Results {
    /// The weakest first.
    pub cells: Vec<(Case, TestedCell)>,
    /// Some trial met the hypotheses with every value defined.
    pub any_tested: bool,
    /// The cells in which a pilot found no failure at all.
    pub out_of_reach: usize,
}

#[derive(Clone, Copy)]
enum Step {
    Plain(u64),
    Aim,
    Weighted(u64),
}

/// The test of one cell.
struct Contest {
    case: Case,
    key: Key,
    alpha: f64,
    allowed: f64,
    cost: f64,
    bytes: f64,
    work: f64,
    looks: i32,
    counts: Counts,
    lower: f64,
    upper: f64,
    rare: Rare,
    /// Whether weighted trials can reach every way of failing, so that their estimate is worth giving.
    trusts_weights: bool,
}

enum Rare {
    Unavailable,
    Untried,
    OutOfReach,
    Aimed(Box<Importance>),
}

impl Rules<'_> {
    /// Tests `cases`, until one is refuted.
    pub fn test(&self, cases: Vec<Case>) -> Result<Results> {
        let count = cases.len() as f64;
        let mut contests =
            for_each_cell(cases, |_| 0.0, |case| Contest::new(self, case, self.alpha / count))?;
        while !self.meter.is_cut_short()
            && contests.iter().all(|contest| contest.verdict() != Verdict::Refuted)
        {
            let round = self.round(&mut contests);
            if round.is_empty() {
                break;
            }
            for_each_cell(
                round,
                |(contest, ..)| contest.bytes,
                |(contest, step, work)| contest.take(self, step, work),
            )?;
        }
        contests.retain(|contest| contest.looks > 0);
        contests.sort_by(|a, b| b.weakness().partial_cmp(&a.weakness()).unwrap_or(std::cmp::Ordering::Equal));
        let any_tested = contests.iter().any(Contest::is_tested);
        let out_of_reach = contests.iter().filter(|contest| matches!(contest.rare, Rare::OutOfReach)).count();
        let cells = contests.into_iter().map(|contest| contest.finish(self)).collect::<Result<_>>()?;
        Ok(Results { cells, any_tested, out_of_reach })
    }

    /// The next step, and its work, of the cells that have had the least.
    fn round<'c>(&self, contests: &'c mut [Contest]) -> Vec<(&'c mut Contest, Step, f64)> {
        let open = contests.iter().filter(|contest| contest.verdict() == Verdict::Held).count().max(1) as f64;
        // A clock ends the work by itself, so under one only the hopeless is given up.
        let slack = if self.meter.is_timed { 30.0 } else { 1.0 };
        let mut left = slack * self.meter.left();
        let outlook = Outlook {
            left,
            confirming: left.min(slack * self.patience * self.meter.total),
            speculating: slack * SPECULATION * self.meter.total / open,
            aiming: self.meter.left() / (2.0 * open),
            any_tested: contests.iter().any(Contest::is_tested),
        };
        let next =
            |contest: &'c mut Contest| contest.next(&outlook).map(|(step, work)| (contest, step, work));
        let mut steps: Vec<_> = contests.iter_mut().filter_map(next).collect();
        let is_first = self.meter.done() == 0.0;
        steps.sort_by(|a, b| (a.0.work + a.2).total_cmp(&(b.0.work + b.2)));
        let least = steps.first().map_or(0.0, |(contest, _, work)| contest.work + work);
        steps.retain(|(contest, _, work)| {
            let fits = *work <= left || (is_first && *work == least && left > 0.0);
            let is_due = fits && contest.work + work <= 2.0 * least;
            left -= if is_due { *work } else { 0.0 };
            is_due
        });
        steps
    }
}

/// The work that one cell may have, for each purpose.
struct Outlook {
    left: f64,
    confirming: f64,
    speculating: f64,
    aiming: f64,
    any_tested: bool,
}

impl Contest {
    fn new(rules: &Rules, case: Case, alpha: f64) -> Result<Self> {
        let question = rules.question;
        let mut point = Point::of(question.claim, &case)?;
        let mut contest = Self {
            case,
            key: rules.key.with(&point.at()?.to_string()),
            alpha,
            allowed: question.allowed(&mut point)?,
            cost: 0.0,
            bytes: 0.0,
            work: 0.0,
            looks: 0,
            counts: Counts::default(),
            lower: 0.0,
            upper: 1.0,
            rare: Rare::Unavailable,
            trusts_weights: false,
        };
        if question.is_fixed {
            let truth = question.decide(&mut point)?;
            (contest.lower, contest.upper) =
                (f64::from(truth == Truth::False), f64::from(truth != Truth::True));
            (contest.looks, contest.counts.tested) = (1, u64::from(truth != Truth::Undefined));
            return Ok(contest);
        }
        let plan = Plan::new(&question.query, &point)?;
        if matches!(plan.route, Route::Bidiagonal { .. }) && question.statement.probability.is_some() {
            contest.rare = Rare::Untried;
        }
        Ok(Self {
            cost: plan.cost,
            bytes: plan.bytes,
            trusts_weights: plan.is_invariant_gaussian(),
            ..contest
        })
    }

    /// The margins cover the rounding of `allowed`.
    fn verdict(&self) -> Verdict {
        if self.lower > self.allowed + 1e-12 * self.allowed.abs() && self.looks > 0 {
            Verdict::Refuted
        } else if self.upper <= self.allowed * (1.0 - 1e-12) {
            Verdict::Confirmed
        } else {
            Verdict::Held
        }
    }

    fn is_tested(&self) -> bool {
        self.counts.tested > 0 || self.importance().is_some_and(|importance| importance.counts().tested > 0)
    }

    fn importance(&self) -> Option<&Importance> {
        if let Rare::Aimed(importance) = &self.rare { Some(importance) } else { None }
    }

    /// What cells are ranked by.
    fn weakness(&self) -> (bool, bool, f64, f64) {
        let plain = self.counts.hits as f64 / self.counts.trials.max(1) as f64;
        let estimate =
            self.importance().and_then(Importance::estimate).map_or(plain, |weighted| weighted.estimate);
        let (verdict, allowed) = (self.verdict(), self.allowed.max(f64::MIN_POSITIVE));
        (verdict == Verdict::Refuted, verdict == Verdict::Held, estimate / allowed, self.upper / allowed)
    }

    /// The next step that is worth its work, and that work.
    fn next(&self, outlook: &Outlook) -> Option<(Step, f64)> {
        if self.cost == 0.0 {
            return None;
        }
        let first = (2e5 / self.cost).clamp(1.0, 256.0).floor();
        let count =
            ((first * GROWTH.powi(self.looks)).ceil() as u64).saturating_sub(self.counts.trials).max(1);
        let plain = Some((Step::Plain(count), count as f64 * self.cost));
        if self.looks == 0 || (!outlook.any_tested && self.work < outlook.speculating / 4.0) {
            return plain;
        }
        if self.verdict() != Verdict::Held {
            return None;
        }
        let Counts { trials, hits, doubtful, .. } = self.counts;
        let (trials, hits, suspects) = (trials as f64, hits as f64, (hits + doubtful) as f64);
        let is_rare = trials >= 100.0 && hits < 0.02 * trials && self.allowed < 0.02;
        let needed = self.trials_to_decide(hits / trials);
        match &self.rare {
            Rare::Untried if is_rare && (needed > MANY_TRIALS || needed * self.cost > outlook.confirming) => {
                return Some((Step::Aim, outlook.aiming.min(4e4 * (self.cost + 500.0))));
            }
            Rare::Aimed(importance) => {
                if let Some(step) = self.next_weighted(importance, outlook) {
                    return Some(step);
                }
            }
            _ => {}
        }
        // The rates that are still plausible, and most favour each verdict.
        let [least, most] =
            [suspects - 2.0 * suspects.sqrt(), hits + 2.0 * hits.sqrt() + 2.0].map(|k| k / trials);
        let work = |rate: f64| (self.trials_to_decide(rate.clamp(0.0, 1.0)) - trials) * self.cost;
        let may_confirm = least < self.allowed && work(least) <= outlook.confirming;
        let may_refute = most > self.allowed && work(most) <= outlook.left;
        let is_tilted = self.trusts_weights && matches!(self.rare, Rare::Aimed(_) | Rare::OutOfReach);
        let has_hope = trials < 1e4 || (!is_tilted && (hits > 0.0 || self.work < outlook.speculating));
        plain.filter(|_| may_confirm || (may_refute && has_hope))
    }

    /// About how many plain trials tell a failure `rate` from the allowed one.
    fn trials_to_decide(&self, rate: f64) -> f64 {
        let term = |p: f64, log_ratio: f64| if p > 0.0 { p * log_ratio } else { 0.0 };
        let divergence = term(rate, (rate / self.allowed).ln())
            + term(1.0 - rate, (-rate).ln_1p() - (-self.allowed).ln_1p());
        -self.look_alpha().ln() / divergence.abs()
    }

    fn next_weighted(&self, importance: &Importance, outlook: &Outlook) -> Option<(Step, f64)> {
        let (drawn, cost) = (importance.counts().trials, self.cost + importance.cost());
        let count = (drawn / 2).max((outlook.aiming / cost).clamp(256.0, 4096.0) as u64);
        let is_worthwhile = importance.estimate().map_or(drawn == 0, |weighted| {
            let gap = (weighted.estimate + 3.0 * weighted.se - self.allowed) / weighted.se;
            let needed = 2.0 * (200.0 / self.alpha).ln() * drawn as f64 / (gap * gap);
            (gap > 0.0 && needed * cost <= outlook.left) || (weighted.effective < 400.0 && drawn < 50_000)
        });
        is_worthwhile.then_some((Step::Weighted(count), count as f64 * cost))
    }

    fn look_alpha(&self) -> f64 {
        self.alpha / 2.0 / f64::from((self.looks + 1) * (self.looks + 2))
    }

    fn take(&mut self, rules: &Rules, step: Step, work: f64) -> Result<()> {
        let Question { claim, query, failure, .. } = rules.question;
        let plan = Plan::new(query, &Point::of(claim, &self.case)?)?;
        let mut bench = Bench::new(&plan, rules.meter);
        self.work += work;
        match (step, &mut self.rare) {
            (Step::Plain(count), rare) => {
                let record = |counts: &mut Counts, trial: &Trial| _ = failure.count(trial, counts);
                let counts =
                    bench.run(self.key.nth(self.looks as u64), count, None, Counts::default, record)?;
                if counts.trials == 0 {
                    return Ok(());
                }
                let share = if matches!(rare, Rare::Unavailable) { 1.0 } else { 0.5 };
                self.counts.add(counts);
                let (Counts { trials, hits, doubtful, .. }, alpha) = (self.counts, self.look_alpha());
                self.lower = self.lower.max(binomial_lower(hits, trials, share * alpha));
                self.upper = self.upper.min(binomial_upper(hits + doubtful, trials, alpha));
                self.looks += 1;
            }
            (Step::Weighted(count), Rare::Aimed(importance)) => {
                let key = self.key.with("weighted").nth(importance.counts().trials);
                importance.draw(&mut bench, failure, key, count)?;
                self.lower = self.lower.max(importance.lower(self.alpha / 4.0));
            }
            (_, rare) => {
                let (key, depth) = (self.key.with("pilot"), self.allowed.ln() - FAR_BELOW);
                let importance = Importance::aim(&mut bench, failure, key, depth, 8.0 * work)?;
                *rare = importance.map_or(Rare::OutOfReach, |importance| Rare::Aimed(Box::new(importance)));
            }
        }
        Ok(())
    }

    fn finish(self, rules: &Rules) -> Result<(Case, TestedCell)> {
        let Counts { trials, hits: failures, doubtful, unmet, .. } = self.counts;
        let (verdict, at) = (self.verdict(), Point::of(rules.question.claim, &self.case)?.at()?);
        let weighted = self.importance().and_then(Importance::estimate);
        let weighted = weighted.filter(|_| self.trusts_weights || verdict == Verdict::Refuted);
        let Self { case, lower, upper, allowed, .. } = self;
        Ok((
            case,
            TestedCell { at, verdict, trials, failures, doubtful, unmet, lower, upper, allowed, weighted },
        ))
    }
}
