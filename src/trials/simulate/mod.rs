//! Means and probabilities over a grid of cells.

mod experiment;
mod running_mean;

use std::ops::Range;

pub use self::experiment::Experiment;
use self::experiment::without_place;
use self::running_mean::RunningMean;
use super::cells::grid;
use super::parameters::Parameters;
use super::query::Query;
use super::rare::{DEEPEST, Importance, PILOT_OVERHEAD};
use super::run::{Event, Planner, Runner, Tally, Trial, Truth};
use super::streams::StreamKey;
use super::work::{Account, for_each_cell};
use crate::error::Result;
use crate::findings::{Estimate, SimulatedCell, Simulation, Statistic, Unreliable, Weighted};
use crate::options::{Options, SECOND, Work};
use crate::trusted::Case;
use crate::trusted::confidence::{Alpha, binomial_lower, binomial_upper};
use crate::trusted::terms::{Claim, Relation, Statement, TermId};

/// A relation is rare, and gets importance sampling, if it has fewer plain hits than this many, and than this
/// part of the trials.
const RARE: (u64, f64) = (10_000, 0.02);
/// The pilots of a rare relation may run this many times `--trials`, and take this much however few those are.
const PILOT_TRIALS: f64 = 4.0;
const PILOT_WORK: Work = SECOND;
/// A relation gets no importance sampling if more than one trial in this many is doubtful.
const DOUBTFUL: u64 = 100;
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
    let (claim, expressions) = experiment.claim()?;
    let simulator = Simulator::new(&claim, expressions, experiment.trials, options);
    let sized = |case: Case| {
        let plan = simulator.planner.plan(&Parameters::of(&claim, &case)?)?;
        Ok((case, plan.cost, plan.bytes))
    };
    let cells = grid::cells(&claim).and_then(|cells| cells.into_iter().flatten().map(sized).collect());
    let cells: Vec<(Case, Work, f64)> = cells.map_err(without_place)?;

    let wanted = cells.len();
    let account =
        Account::new(options, cells.iter().map(|cell| cell.1).sum::<f64>() * experiment.trials as f64);
    let cells = for_each_cell(cells, |cell| cell.2, |(case, ..)| simulator.cell(&case, &account))?;
    let cells: Vec<SimulatedCell> = cells.into_iter().filter(|cell| cell.trials > 0).collect();
    let interrupted = cells.len() < wanted || cells.iter().any(|cell| cell.trials < experiment.trials);
    Ok(Simulation { version: 1, seed: options.seed, interrupted, cells })
}

/// Where an expression is among the query's terms, or a relation among its comparisons.
enum Measure {
    Mean(usize),
    Probability(Range<usize>),
}

struct Simulator<'a> {
    planner: Planner<'a>,
    /// One for each step of the claim.
    measures: Vec<Measure>,
    trials: u64,
    options: &'a Options,
}

impl<'a> Simulator<'a> {
    fn new(claim: &'a Claim, expressions: Vec<Option<TermId>>, trials: u64, options: &'a Options) -> Self {
        let (mut terms, mut comparisons) = (Vec::new(), Vec::new());
        let measure = |(step, expression): (&'a Statement, Option<TermId>)| {
            if let Some(term) = expression {
                terms.push(term);
                return Measure::Mean(terms.len() - 1);
            }
            comparisons.extend(&step.relation.comparisons);
            Measure::Probability(comparisons.len() - step.relation.comparisons.len()..comparisons.len())
        };
        let measures = claim.steps.iter().zip(expressions).map(measure).collect();
        Self { planner: Planner::new(Query { claim, terms, comparisons }), measures, trials, options }
    }

    fn cell(&self, case: &Case, account: &Account) -> Result<SimulatedCell> {
        let claim = self.planner.query.claim;
        let mut parameters = Parameters::of(claim, case)?;
        let plan = self.planner.plan(&parameters)?;
        let (at, shortcut) = (parameters.at()?, plan.shortcut());
        tracing::debug!(%at, plan.cost, by_shortcut = shortcut.is_some(), "simulating a cell");
        let key =
            StreamKey(self.options.seed).with(&shortcut.map_or_else(|| at.to_string(), |it| it.label()));
        let empty = || Totals { trials: 0, measured: vec![Measured::default(); self.measures.len()] };
        let record = |totals: &mut Totals, trial: &Trial| self.record(totals, trial);
        let totals = Runner::new(&plan, account).run(key, self.trials, None, empty, record)?;
        let mut of = Vec::new();
        for ((measure, measured), step) in self.measures.iter().zip(&totals.measured).zip(&claim.steps) {
            let text = step.text.clone();
            of.push(match measure {
                Measure::Mean(index) => mean(
                    text,
                    &measured.running,
                    shortcut.and_then(|it| it.limit(plan.outputs.values[*index])),
                ),
                Measure::Probability(_) => {
                    let plain = self.count(text, measured, totals.trials);
                    let weighted = self.weigh(&plain, &step.relation, &parameters, key, account)?;
                    better(plain, weighted, totals.trials)
                }
            });
        }
        Ok(SimulatedCell { at, trials: totals.trials, of })
    }

    #[inline]
    fn record(&self, totals: &mut Totals, trial: &Trial) {
        totals.trials += 1;
        for (measure, measured) in self.measures.iter().zip(&mut totals.measured) {
            match measure {
                Measure::Mean(index) => measured.running.add(trial.value(*index)),
                Measure::Probability(indices) => {
                    let (mut holds, mut doubtful) = (true, false);
                    for index in indices.clone() {
                        let truth = trial.truth(index);
                        if matches!(truth, Truth::True | Truth::False) {
                            holds &= truth == Truth::True;
                        } else {
                            let is_strict = self.planner.query.comparisons[index].comparator.is_strict();
                            (holds, doubtful) = (holds && truth == Truth::Close && !is_strict, true);
                        }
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
        let below = (hits + doubtful == 0).then(|| binomial_upper(0, trials, Alpha::new(self.options.alpha)));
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
        let query = Query {
            terms: Vec::new(),
            comparisons: relation.comparisons.iter().collect(),
            ..self.planner.query
        };
        let plan = Planner::new(query).plan(parameters)?;
        let is_rare = rarer < RARE.1 && rarer * (self.trials as f64) < RARE.0 as f64;
        if !is_rare || !plan.can_tilt_everything() || estimate.doubtful > self.trials / DOUBTFUL {
            return Ok(None);
        }
        let all = 0..relation.comparisons.len();
        let event =
            if plain < 0.5 { Event { met: all, broken: 0..0 } } else { Event { met: 0..0, broken: all } };
        let mut runner = Runner::new(&plan, account);
        let most_work = (self.trials as f64 * PILOT_TRIALS * (plan.cost + PILOT_OVERHEAD)).max(PILOT_WORK);
        let Some(mut importance) =
            Importance::fit(&mut runner, &event, key.with("pilot"), DEEPEST, most_work)?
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

fn mean(text: String, running: &RunningMean, limit: Option<f64>) -> Estimate {
    let (value, se, unreliable) = (Statistic::Mean(running.mean()), running.se(), running.unreliable());
    Estimate { text, value, se, unreliable, limit, doubtful: running.undefined, below: None, weighted: None }
}

/// The weighted estimate, unless the `trials` behind the plain one contradict it or make a better one.
fn better(plain: Estimate, weighted: Option<Weighted>, trials: u64) -> Estimate {
    let is_negated = plain.value.get() >= 0.5;
    let rarer = |probability: f64| if is_negated { 1.0 - probability } else { probability };
    let hits = (rarer(plain.value.get()) * trials as f64).round() as u64;
    let least = binomial_lower(hits.saturating_sub(plain.doubtful), trials, Alpha::new(FALSE_ALARM));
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

struct Totals {
    trials: u64,
    measured: Vec<Measured>,
}

/// What is kept of one measure: the running of an expression, or the counts of a relation.
#[derive(Clone, Default)]
struct Measured {
    running: RunningMean,
    hits: u64,
    doubtful: u64,
}

impl Tally for Totals {
    fn merge(&mut self, later: Self) {
        self.trials += later.trials;
        for (measured, later) in self.measured.iter_mut().zip(later.measured) {
            measured.running.merge(later.running);
            measured.hits += later.hits;
            measured.doubtful += later.doubtful;
        }
    }
}
