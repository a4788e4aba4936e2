//! Means and probabilities over a grid of cells.

mod experiment;
mod moments;

use std::ops::Range;

pub use self::experiment::Experiment;
use self::experiment::{is_relation, without_place};
use self::moments::Moments;
use crate::error::Result;
use crate::findings::{Estimate, SimulatedCell, Simulation, Statistic, Unreliable, Weighted};
use crate::model::limits;
use crate::options::Options;
use crate::trials::cells::grid;
use crate::trials::parameters::Parameters;
use crate::trials::rare::pilot::DEEPEST;
use crate::trials::rare::weighted::Importance;
use crate::trials::run::event::{Event, Truth};
use crate::trials::run::plan::{Plan, Query};
use crate::trials::run::runner::{Account, Runner, StreamKey, Tally, for_each_cell};
use crate::trials::run::trial::Trial;
use crate::trials::shortcuts::sampler::{Matrix, Quantity};
use crate::trusted::Case;
use crate::trusted::confidence::{binomial_lower, binomial_upper};
use crate::trusted::terms::{Claim, Relation, Statement};

/// A relation is rare, and gets importance sampling, if it has fewer plain hits than this many, and than this
/// part of the trials.
const RARE: (u64, f64) = (10_000, 0.02);
/// The nanoseconds that the pilot of a rare relation may take, however few the trials.
const PILOT_WORK: f64 = 1e9;
/// Weighted trials are doubled, up to this many times, while their effective sample size is below this part of
/// `--trials` and below this many, which give a standard error of 2%.
const DOUBLINGS: u64 = 3;
const ENOUGH: (f64, f64) = (0.006, 2500.0);
/// With fewer hits or misses than this, a count is too far from normal for a standard error.
const FEWEST_HITS: u64 = 5;
/// The chance that plain trials contradict a weighted estimate that is right.
const FALSE_ALARM: f64 = 1e-9;

/// Estimates the mean of each expression, and the probability of each relation, in every cell.
///
/// A rare relation on Gaussian draws is estimated by importance sampling, from as many trials again, or more
/// if their weights are uneven. An estimate that cannot be trusted says why in [`Estimate::unreliable`].
///
/// ```
/// use spikecheck::Options;
/// use spikecheck::trials::{Experiment, simulate};
///
/// let of = vec!["err > 0.6".to_owned()];
/// let experiment = Experiment { d: vec![2], n: vec![400], nu: vec![2.0], of, ..Experiment::default() };
/// let probability = simulate(&experiment, &Options::default())?.cells[0].of[0].value.get();
/// assert!((probability / 3.564e-24 - 1.0).abs() < 0.1);
/// # Ok::<(), spikecheck::Error>(())
/// ```
///
/// # Errors
/// If a parameter is out of range, a text has a mistake, or a cell is past a limit. No trial has run by then.
pub fn simulate(experiment: &Experiment, options: &Options) -> Result<Simulation> {
    let claim = experiment.claim()?;
    let task = Task::new(&claim, experiment.trials, options);
    let plan = |case: Case| Ok((Plan::new(&task.query, &Parameters::of(&claim, &case)?)?, case));
    let sized = |case| plan(case).map(|(plan, case)| (case, plan.cost, plan.bytes));
    let cells = grid::cells(&claim).and_then(|cells| cells.into_iter().flatten().map(sized).collect());
    let cells: Vec<(Case, f64, f64)> = cells.map_err(without_place)?;

    let wanted = cells.len();
    let account =
        Account::new(options, cells.iter().map(|cell| cell.1).sum::<f64>() * experiment.trials as f64);
    let cells = for_each_cell(cells, |cell| cell.2, |(case, ..)| task.cell(&case, &account))?;
    let cells: Vec<SimulatedCell> = cells.into_iter().filter(|cell| cell.trials > 0).collect();
    let interrupted = cells.len() < wanted || cells.iter().any(|cell| cell.trials < experiment.trials);
    Ok(Simulation { version: 1, seed: options.seed, interrupted, cells })
}

/// Where an expression is among the query's terms, or a relation among its comparisons.
enum Measure {
    Mean(usize),
    Probability(Range<usize>),
}

struct Task<'a> {
    query: Query<'a>,
    /// One for each step of the claim.
    measures: Vec<Measure>,
    trials: u64,
    options: &'a Options,
}

impl<'a> Task<'a> {
    fn new(claim: &'a Claim, trials: u64, options: &'a Options) -> Self {
        let (mut terms, mut comparisons) = (Vec::new(), Vec::new());
        let mut measure = |step: &'a Statement| {
            if is_relation(&step.text) {
                let start = comparisons.len();
                comparisons.extend(&step.relation.comparisons);
                Measure::Probability(start..comparisons.len())
            } else {
                terms.push(step.relation.comparisons[0].left);
                Measure::Mean(terms.len() - 1)
            }
        };
        let measures = claim.steps.iter().map(&mut measure).collect();
        Self { query: Query::new(claim, terms, comparisons), measures, trials, options }
    }

    fn cell(&self, case: &Case, account: &Account) -> Result<SimulatedCell> {
        let claim = self.query.claim;
        let mut parameters = Parameters::of(claim, case)?;
        let plan = Plan::new(&self.query, &parameters)?;
        let key = StreamKey(self.options.seed).with(&format!("{:?}", plan.cell));
        let empty = || Totals { trials: 0, measured: vec![Measured::default(); self.measures.len()] };
        let record = |totals: &mut Totals, trial: &Trial| self.record(totals, trial);
        let totals = Runner::new(&plan, account).run(key, self.trials, None, empty, record)?;
        let mut of = Vec::new();
        for ((measure, measured), step) in self.measures.iter().zip(&totals.measured).zip(&claim.steps) {
            let text = step.text.clone();
            of.push(match measure {
                Measure::Mean(index) => mean(text, &measured.moments, limit(&plan, *index)),
                Measure::Probability(_) => {
                    let plain = self.count(text, measured, totals.trials);
                    let weighted = self.weigh(&plain, &step.relation, &parameters, key, account)?;
                    better(plain, weighted, totals.trials)
                }
            });
        }
        Ok(SimulatedCell { at: parameters.at()?, trials: totals.trials, of })
    }

    #[inline]
    fn record(&self, totals: &mut Totals, trial: &Trial) {
        totals.trials += 1;
        for (measure, measured) in self.measures.iter().zip(&mut totals.measured) {
            match measure {
                Measure::Mean(index) => measured.moments.add(trial.value(*index)),
                Measure::Probability(indices) => {
                    let (mut holds, mut doubtful) = (true, false);
                    for index in indices.clone() {
                        let (truth, comparator) =
                            (trial.truth(index), self.query.comparisons[index].comparator);
                        holds &= truth == Truth::True || (truth == Truth::Close && !comparator.is_strict());
                        doubtful |= matches!(truth, Truth::Close | Truth::Undefined);
                    }
                    measured.hits += u64::from(holds);
                    measured.doubtful += u64::from(doubtful);
                }
            }
        }
    }

    /// The estimate from plain trials. With no hit, or no miss, the error is as if there had been one.
    fn count(&self, text: String, &Measured { hits, doubtful, .. }: &Measured, trials: u64) -> Estimate {
        let (count, fewer) = (trials as f64, hits.min(trials - hits));
        let rarer = fewer.max(1) as f64 / count;
        let se = (rarer * (1.0 - rarer).max(0.5) / count).sqrt();
        let unreliable = if doubtful as f64 / count > se {
            Some(Unreliable::Doubtful)
        } else {
            (1..FEWEST_HITS).contains(&fewer).then_some(Unreliable::FewTrials)
        };
        let value = Statistic::Probability(hits as f64 / count);
        let below = (hits + doubtful == 0).then(|| binomial_upper(0, trials, self.options.alpha));
        Estimate { text, value, se, unreliable, limit: None, doubtful, below, weighted: None }
    }

    /// A weighted estimate of the relation or its negation, if that is rare and can be tilted towards.
    fn weigh(
        &self,
        estimate: &Estimate,
        relation: &Relation,
        parameters: &Parameters,
        key: StreamKey,
        account: &Account,
    ) -> Result<Option<Weighted>> {
        let plain = estimate.value.get();
        let rarer = plain.min(1.0 - plain);
        let query = Query::new(self.query.claim, Vec::new(), relation.comparisons.iter().collect());
        let plan = Plan::new(&query, parameters)?;
        let is_rare = rarer < RARE.1 && rarer * (self.trials as f64) < RARE.0 as f64;
        if !is_rare || !plan.is_invariant_gaussian() || estimate.doubtful > self.trials / 100 {
            return Ok(None);
        }
        let all = 0..relation.comparisons.len();
        let event =
            if plain < 0.5 { Event { met: all, broken: 0..0 } } else { Event { met: 0..0, broken: all } };
        let mut runner = Runner::new(&plan, account);
        let most_work = (self.trials as f64 * 4.0 * (plan.cost + 500.0)).max(PILOT_WORK);
        let Some(mut importance) =
            Importance::aim(&mut runner, &event, key.with("pilot"), DEEPEST, most_work)?
        else {
            return Ok(None);
        };
        let enough = (ENOUGH.0 * self.trials as f64).min(ENOUGH.1);
        for round in 0..=DOUBLINGS {
            let count = importance.counts().trials.max(self.trials);
            importance.draw(&mut runner, &event, key.with("weighted").nth(round), count)?;
            if importance.estimate().is_some_and(|weighted| weighted.effective >= enough) {
                break;
            }
        }
        Ok(importance.estimate())
    }
}

fn mean(text: String, moments: &Moments, limit: Option<f64>) -> Estimate {
    let (value, se, unreliable) = (Statistic::Mean(moments.mean()), moments.se(), moments.unreliable());
    Estimate { text, value, se, unreliable, limit, doubtful: moments.undefined, below: None, weighted: None }
}

/// The weighted estimate, unless the `trials` behind the plain one contradict it or make a better one.
fn better(plain: Estimate, weighted: Option<Weighted>, trials: u64) -> Estimate {
    let is_negated = plain.value.get() >= 0.5;
    let rarer = |probability: f64| if is_negated { 1.0 - probability } else { probability };
    let hits = (rarer(plain.value.get()) * trials as f64).round() as u64;
    let least = binomial_lower(hits.saturating_sub(plain.doubtful), trials, FALSE_ALARM);
    let is_better = |weighted: &Weighted| {
        let is_sounder = weighted.unreliable.is_none() || hits < FEWEST_HITS;
        is_sounder && weighted.se < plain.se && weighted.estimate + 6.0 * weighted.se >= least
    };
    let Some(found) = weighted.filter(is_better) else { return plain };
    let value = Statistic::Probability(rarer(found.estimate));
    // A doubtful plain trial stands for far more weight than any tilted one.
    let is_doubtful = plain.doubtful as f64 / trials as f64 > found.se;
    let unreliable = found.unreliable.or(is_doubtful.then_some(Unreliable::Doubtful));
    Estimate { value, se: found.se, unreliable, below: None, weighted, ..plain }
}

/// What theory says of the plan's value with that index, as `d` and `n` grow in proportion.
fn limit(plan: &Plan, index: usize) -> Option<f64> {
    let limits = limits(plan.cell.nu, plan.cell.d as f64 / plan.cell.n as f64);
    match plan.quantities.iter().find(|input| input.slot == plan.values[index])?.what {
        Quantity::Err => Some(limits.err),
        Quantity::Cos => Some(limits.overlap_squared.sqrt()),
        Quantity::Eig(Matrix::SigmaHat, 1) | Quantity::Norm(Matrix::SigmaHat) => Some(limits.eigenvalue),
        _ => None,
    }
}

struct Totals {
    trials: u64,
    measured: Vec<Measured>,
}

/// What is kept of one measure: the moments of an expression, or the counts of a relation.
#[derive(Clone, Default)]
struct Measured {
    moments: Moments,
    hits: u64,
    doubtful: u64,
}

impl Tally for Totals {
    fn merge(&mut self, later: Self) {
        self.trials += later.trials;
        for (measured, later) in self.measured.iter_mut().zip(later.measured) {
            measured.moments.merge(later.moments);
            measured.hits += later.hits;
            measured.doubtful += later.doubtful;
        }
    }
}
