//! The sequential test of one cell.
//!
//! The cell's `alpha` is shared equally by the lower and the upper bound. Plain trials are looked at on a fixed
//! schedule, and look `j` from 0 takes the part `1 / ((j + 1) (j + 2))`. Where there can be weighted trials, they
//! take half of the lower bound's share, and may be looked at whenever.

use super::diagnosis::{Doubt, diagnose};
use super::schedule::Schedule;
use crate::error::Result;
use crate::findings::TestedCell;
use crate::model::Noise;
use crate::trials::cells::failure_event::{Allowed, FailureEvent};
use crate::trials::parameters::Parameters;
use crate::trials::rare::weighted::Importance;
use crate::trials::run::event::Counts;
use crate::trials::run::plan::{Plan, Route};
use crate::trials::run::runner::{Runner, StreamKey};
use crate::trials::run::trial::Trial;
use crate::trusted::Case;
use crate::trusted::confidence::{binomial_lower, binomial_upper};
use crate::trusted::tape::Op;
use crate::trusted::terms::Verdict;

/// Each look has this many times the trials of the last.
const GROWTH: f64 = 1.5;
/// A cell that plain trials would take more than this many to decide is tried by importance sampling.
const MANY_TRIALS: f64 = 3e5;
/// A pilot gives up on an event whose logarithm is this far below that of the allowed probability.
const FAR_BELOW: f64 = 50.0;
/// About the trials that such a pilot takes.
const PILOT_TRIALS: f64 = 3e4;
/// If this many trials or more are all unresolved, an identity may be behind it. Then even the least probability
/// is not met.
const UNANIMOUS: u64 = 16;

#[derive(Clone, Copy)]
pub(crate) enum Batch {
    Plain(u64),
    Aim,
    Weighted(u64),
}

/// The test of one cell.
pub(crate) struct CellTest {
    case: Case,
    key: StreamKey,
    alpha: f64,
    allowed: Allowed,
    /// The nanoseconds of a trial, with the settling of doubts at the last look.
    cost: f64,
    pub bytes: f64,
    pub work: f64,
    looks: i32,
    counts: Counts,
    lower: f64,
    upper: f64,
    rare: Rare,
    /// Whether weighted trials can reach every way of failing, so that their estimate is worth giving.
    trusts_weights: bool,
    /// What is behind the unresolved trials, once that has been looked into.
    doubt: Option<Doubt>,
    /// Whether an undefined value counts against the statement. With no probability, single points do not.
    needs_values: bool,
}

enum Rare {
    Unavailable,
    Untried,
    OutOfReach,
    Aimed(Box<Importance>),
}

/// The work that one cell may have, for each purpose.
pub(crate) struct Allowance {
    pub refuting: f64,
    pub confirming: f64,
    /// Waiting for a first failure.
    pub speculating: f64,
    /// Waiting for a first trial that meets the hypotheses.
    pub seeking: f64,
    /// The pilot of importance sampling.
    pub aiming: f64,
}

impl CellTest {
    pub fn new(schedule: &Schedule, case: Case, alpha: f64) -> Result<Self> {
        let failure = schedule.failure;
        let mut parameters = Parameters::of(failure.claim, &case)?;
        let mut test = Self {
            case,
            key: schedule.key.with(&parameters.at()?.to_string()),
            alpha,
            allowed: failure.allowed(&mut parameters)?,
            cost: 0.0,
            bytes: 0.0,
            work: 0.0,
            looks: 0,
            counts: Counts::default(),
            lower: 0.0,
            upper: 1.0,
            rare: Rare::Unavailable,
            trusts_weights: false,
            doubt: None,
            needs_values: failure.statement.probability.is_some(),
        };
        if failure.is_fixed {
            let holds = failure.decide(&mut parameters)?;
            (test.lower, test.upper) = (f64::from(holds == Ok(false)), f64::from(holds != Ok(true)));
            (test.looks, test.counts.tested) = (1, u64::from(holds != Err(Doubt::Undefined)));
            test.doubt = holds.err();
            return Ok(test);
        }
        let plan = Plan::new(&failure.query, &parameters)?;
        if matches!(plan.route, Route::Bidiagonal { .. }) && failure.statement.probability.is_some() {
            test.rare = Rare::Untried;
        }
        Ok(Self {
            cost: plan.cost,
            bytes: plan.bytes,
            trusts_weights: plan.is_invariant_gaussian(),
            needs_values: test.needs_values || plan.cell.noise != Noise::Rademacher,
            ..test
        })
    }

    pub fn verdict(&self) -> Verdict {
        if self.lower > self.allowed.high && self.looks > 0 {
            Verdict::Refuted
        } else if self.upper <= self.allowed.low {
            Verdict::Confirmed
        } else {
            Verdict::Held
        }
    }

    /// The trials that are undefined or may be, or may be tied in a strict relation, and count against the claim.
    fn open_trials(&self) -> [u64; 2] {
        [if self.needs_values { self.counts.undefined } else { 0 }, self.counts.unresolved]
    }

    /// Whether the claim cannot hold unless some of that many `open` trials pass.
    fn depends_on(&self, open: u64) -> bool {
        let Counts { trials, hits, .. } = self.counts;
        open > 0 && binomial_lower(hits + open, trials, self.look_alpha()) > self.allowed.high
    }

    fn is_unanimous(&self) -> bool {
        self.counts.trials >= UNANIMOUS && self.counts.unresolved == self.counts.trials
    }

    /// Whether [`Self::diagnose`] could make the cell suspect, or show that nothing was tested.
    pub fn needs_diagnosis(&self) -> bool {
        let [undefined, unresolved] = self.open_trials();
        self.verdict() == Verdict::Held
            && unresolved > 0
            && (self.depends_on(undefined + unresolved) || self.is_unanimous())
    }

    pub fn diagnose(&mut self, schedule: &Schedule) -> Result<()> {
        self.doubt =
            Some(diagnose(schedule.failure, &self.case, schedule.account, self.key.with("scrutiny"))?);
        Ok(())
    }

    /// What makes the cell suspect, if it is.
    pub fn suspicion(&self) -> Option<Doubt> {
        match self.doubt {
            _ if self.verdict() != Verdict::Held => None,
            _ if self.depends_on(self.open_trials()[0]) => Some(Doubt::Undefined),
            Some(Doubt::Tied) => self.doubt,
            Some(Doubt::Undefined) if self.needs_values => self.doubt,
            _ => None,
        }
    }

    /// Whether some trial met the hypotheses, with values that are not known to be undefined.
    pub fn may_be_tested(&self) -> bool {
        self.is_tested() || (self.counts.unresolved > 0 && self.doubt != Some(Doubt::Undefined))
    }

    pub fn is_begun(&self) -> bool {
        self.looks > 0
    }

    /// Whether some trial met the hypotheses with every value defined.
    pub fn is_tested(&self) -> bool {
        self.counts.tested > 0 || self.importance().is_some_and(|importance| importance.counts().tested > 0)
    }

    pub fn is_out_of_reach(&self) -> bool {
        matches!(self.rare, Rare::OutOfReach)
    }

    fn importance(&self) -> Option<&Importance> {
        if let Rare::Aimed(importance) = &self.rare { Some(importance) } else { None }
    }

    /// What cells are ranked by.
    pub fn weakness(&self) -> (bool, bool, bool, bool, f64, f64) {
        let plain = self.counts.hits as f64 / self.counts.trials.max(1) as f64;
        let estimate =
            self.importance().and_then(Importance::estimate).map_or(plain, |weighted| weighted.estimate);
        let (verdict, allowed) = (self.verdict(), self.allowed.value.max(f64::MIN_POSITIVE));
        (
            verdict == Verdict::Refuted,
            self.suspicion().is_some(),
            self.may_be_tested(),
            verdict == Verdict::Held,
            estimate / allowed,
            self.upper / allowed,
        )
    }

    /// The next step that is worth its work, and that work.
    pub fn next(&self, allowance: &Allowance) -> Option<(Batch, f64)> {
        if self.cost == 0.0 {
            return None;
        }
        let first = (2e5 / self.cost).clamp(1.0, 256.0).floor();
        let count =
            ((first * GROWTH.powi(self.looks)).ceil() as u64).saturating_sub(self.counts.trials).max(1);
        let plain = Some((Batch::Plain(count), count as f64 * self.cost));
        if self.looks == 0 || self.work < allowance.seeking {
            return plain;
        }
        if self.verdict() != Verdict::Held {
            return None;
        }
        let Counts { trials, hits, doubtful, .. } = self.counts;
        let (trials, hits, suspects) = (trials as f64, hits as f64, (hits + doubtful) as f64);
        let is_rare = trials >= 100.0 && hits < 0.02 * trials && self.allowed.value < 0.02;
        let needed = self.trials_to_decide(hits / trials);
        match &self.rare {
            Rare::Untried
                if is_rare && (needed > MANY_TRIALS || needed * self.cost > allowance.confirming) =>
            {
                return Some((Batch::Aim, allowance.aiming.min(PILOT_TRIALS * (self.cost + 500.0))));
            }
            Rare::Aimed(importance) => {
                if let Some(step) = self.next_weighted(importance, allowance) {
                    return Some(step);
                }
            }
            _ => {}
        }
        // The rates that are still plausible, and most favour each verdict.
        let [least, most] =
            [suspects - 2.0 * suspects.sqrt(), hits + 2.0 * hits.sqrt() + 2.0].map(|k| k / trials);
        let work = |rate: f64| (self.trials_to_decide(rate.clamp(0.0, 1.0)) - trials) * self.cost;
        let is_hopeless = self.is_unanimous() && self.work > allowance.aiming / 64.0;
        let may_confirm = least < self.allowed.value && work(least) <= allowance.confirming && !is_hopeless;
        let open: u64 = self.open_trials().iter().sum();
        let against = (hits + open as f64) / trials;
        let may_suspect = open > 0
            && against > self.allowed.value
            && !self.depends_on(open)
            && work(against) <= allowance.refuting;
        let may_refute = most > self.allowed.value && work(most) <= allowance.refuting;
        let is_tilted = self.trusts_weights && matches!(self.rare, Rare::Aimed(_) | Rare::OutOfReach);
        let has_hope = trials < 1e4 || (!is_tilted && (hits > 0.0 || self.work < allowance.speculating));
        plain.filter(|_| may_confirm || may_suspect || (may_refute && has_hope))
    }

    /// About how many plain trials tell a failure `rate` from the allowed one.
    fn trials_to_decide(&self, rate: f64) -> f64 {
        let term = |p: f64, log_ratio: f64| if p > 0.0 { p * log_ratio } else { 0.0 };
        let divergence = term(rate, (rate / self.allowed.value).ln())
            + term(1.0 - rate, (-rate).ln_1p() - (-self.allowed.value).ln_1p());
        -self.look_alpha().ln() / divergence.abs()
    }

    fn next_weighted(&self, importance: &Importance, allowance: &Allowance) -> Option<(Batch, f64)> {
        let (drawn, cost) = (importance.counts().trials, self.cost + importance.cost());
        let count = (drawn / 2).max((allowance.aiming / cost).clamp(256.0, 4096.0) as u64);
        let is_worthwhile = importance.estimate().map_or(drawn == 0, |weighted| {
            let gap = (weighted.estimate + 3.0 * weighted.se - self.allowed.value) / weighted.se;
            let needed = 2.0 * (200.0 / self.alpha).ln() * drawn as f64 / (gap * gap);
            (gap > 0.0 && needed * cost <= allowance.refuting)
                || (weighted.effective < 400.0 && drawn < 50_000)
        });
        is_worthwhile.then_some((Batch::Weighted(count), count as f64 * cost))
    }

    fn look_alpha(&self) -> f64 {
        self.alpha / 2.0 / f64::from((self.looks + 1) * (self.looks + 2))
    }

    pub fn take(&mut self, schedule: &Schedule, step: Batch, work: f64) -> Result<()> {
        let FailureEvent { claim, query, event, .. } = schedule.failure;
        let plan = Plan::new(query, &Parameters::of(claim, &self.case)?)?;
        let mut runner = Runner::new(&plan, schedule.account);
        self.work += work;
        match (step, &mut self.rare) {
            (Batch::Plain(count), rare) => {
                let record = |counts: &mut Counts, trial: &Trial| _ = event.count(trial, counts);
                let counts =
                    runner.run(self.key.nth(self.looks as u64), count, None, Counts::default, record)?;
                if counts.trials == 0 {
                    return Ok(());
                }
                let share = if matches!(rare, Rare::Unavailable) { 1.0 } else { 0.5 };
                self.counts.add(counts);
                self.cost = plan.cost + runner.settling() / counts.trials as f64;
                let (Counts { trials, hits, doubtful, .. }, alpha) = (self.counts, self.look_alpha());
                self.lower = self.lower.max(binomial_lower(hits, trials, share * alpha));
                self.upper = self.upper.min(binomial_upper(hits + doubtful, trials, alpha));
                self.looks += 1;
                // Trials that read no draw are all alike.
                if hits > 0 && !plan.tape.operations(plan.outputs()).any(|(op, _)| matches!(op, Op::Input(_)))
                {
                    (self.lower, self.upper) = (1.0, 1.0);
                }
            }
            (Batch::Weighted(count), Rare::Aimed(importance)) => {
                let key = self.key.with("weighted").nth(importance.counts().trials);
                importance.draw(&mut runner, event, key, count)?;
                self.lower = self.lower.max(importance.lower(self.alpha / 4.0));
            }
            (_, rare) => {
                let (key, depth) = (self.key.with("pilot"), self.allowed.value.ln() - FAR_BELOW);
                let importance = Importance::aim(&mut runner, event, key, depth, 4.0 * work)?;
                *rare = importance.map_or(Rare::OutOfReach, |importance| Rare::Aimed(Box::new(importance)));
            }
        }
        Ok(())
    }

    pub fn finish(self, schedule: &Schedule) -> Result<(Case, TestedCell)> {
        let Counts { trials, hits: failures, doubtful, unmet, .. } = self.counts;
        let verdict = if self.suspicion().is_some() { Verdict::Suspect } else { self.verdict() };
        let at = Parameters::of(schedule.failure.claim, &self.case)?.at()?;
        let weighted = self.importance().and_then(Importance::estimate);
        let weighted = weighted.filter(|_| self.trusts_weights || verdict == Verdict::Refuted);
        let Self { case, lower, upper, allowed: Allowed { value: allowed, .. }, .. } = self;
        Ok((
            case,
            TestedCell { at, verdict, trials, failures, doubtful, unmet, lower, upper, allowed, weighted },
        ))
    }
}
