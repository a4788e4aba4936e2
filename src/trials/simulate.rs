//! Means and probabilities over a grid of cells.

use std::ops::Range;

use super::bench::{Bench, Key, Meter, Tally, for_each_cell};
use super::event::{Event, Truth};
use super::grid;
use super::moments::Moments;
use super::pilot::DEEPEST;
use super::plan::{Plan, Query};
use super::point::Point;
use super::trial::Trial;
use super::weighted::Importance;
use crate::certify::Case;
use crate::certify::confidence::binomial_upper;
use crate::claim::{self, Claim, Comparator, Comparison, Kind, Relation, Statement};
use crate::error::{Error, Result};
use crate::findings::{Estimate, SimulatedCell, Simulation, Statistic};
use crate::model::{Direction, Noise, Signal, limits};
use crate::options::Options;
use crate::sampler::{Matrix, Quantity};

/// The most trials in a cell. The confidence bounds are tested up to here.
const MAX_TRIALS: u64 = 1_000_000_000_000;
/// The most expressions and relations in one experiment.
const MAX_MEASURES: usize = 100;
/// A relation is rare, and gets importance sampling, if it has fewer plain hits than this many, and than this
/// part of the trials.
const RARE: (u64, f64) = (10_000, 0.02);
/// The nanoseconds that the pilot of a rare relation may take.
const PILOT_WORK: f64 = 4e9;

/// What [`simulate`] measures, and where. Each combination of the parameters and the laws is a cell.
#[derive(Clone, Debug, PartialEq)]
pub struct Experiment {
    /// The dimensions, from 2.
    pub d: Vec<usize>,
    /// The numbers of samples.
    pub n: Vec<u64>,
    /// The strengths of the spike.
    pub nu: Vec<f64>,
    /// The laws of the noise. If there is none, it is Gaussian, and cells do not name it.
    pub noise: Vec<Noise>,
    /// The laws of the signal, likewise.
    pub signal: Vec<Signal>,
    /// The choices of `theta`. If there is none, it is the first axis.
    pub direction: Vec<Direction>,
    /// Scalar expressions and relations in the names of `use sample`.
    pub of: Vec<String>,
    /// The trials in each cell.
    pub trials: u64,
}

/// 100,000 trials of `err` on the default grid of `use sample`.
impl Default for Experiment {
    fn default() -> Self {
        Self {
            d: vec![4, 16],
            n: vec![100, 1000],
            nu: vec![1.0, 4.0],
            noise: Vec::new(),
            signal: Vec::new(),
            direction: Vec::new(),
            of: vec!["err".to_owned()],
            trials: 100_000,
        }
    }
}

/// Estimates the mean of each expression, and the probability of each relation, in every cell.
///
/// A rare relation on Gaussian draws is estimated by importance sampling, from as many trials again.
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
    let plan = |case: Case| Ok((Plan::new(&task.query, &Point::of(&claim, &case)?)?, case));
    let sized = |case| plan(case).map(|(plan, case)| (case, plan.cost, plan.bytes));
    let cells = grid::cells(&claim).and_then(|cells| cells.into_iter().flatten().map(sized).collect());
    let cells: Vec<(Case, f64, f64)> = cells.map_err(without_place)?;

    let wanted = cells.len();
    let meter = Meter::new(options, cells.iter().map(|cell| cell.1).sum::<f64>() * experiment.trials as f64);
    let cells = for_each_cell(cells, |cell| cell.2, |(case, ..)| task.cell(&case, &meter))?;
    let cells: Vec<SimulatedCell> = cells.into_iter().filter(|cell| cell.trials > 0).collect();
    let interrupted = cells.len() < wanted || cells.iter().any(|cell| cell.trials < experiment.trials);
    Ok(Simulation { version: 1, seed: options.seed, interrupted, cells })
}

/// The claim behind an experiment is nothing that the user wrote, so a message cannot point into it.
fn without_place(error: Error) -> Error {
    Error::new(error.message())
}

impl Experiment {
    /// A claim over the same grid, with a step for each relation. An expression is compared with itself.
    fn claim(&self) -> Result<Claim> {
        self.check_ranges()?;
        fn quantifier(name: &str, values: impl Iterator<Item = impl ToString>) -> String {
            let values: Vec<String> = values.map(|value| value.to_string()).collect();
            if values.is_empty() {
                String::new()
            } else {
                format!("for {name} in {{{}}}\n", values.join(", "))
            }
        }
        let lines = [
            quantifier("d", self.d.iter()),
            quantifier("n", self.n.iter()),
            quantifier("nu", self.nu.iter().map(|nu| format!("{nu:e}"))),
            quantifier("noise", self.noise.iter()),
            quantifier("signal", self.signal.iter()),
            quantifier("direction", self.direction.iter()),
        ];
        let text = format!("use sample\n{}show 0 <= 0", lines.concat());
        let mut claim = crate::parse(&text).map_err(without_place)?.remove(0);
        for text in &self.of {
            if claim.steps.iter().all(|step| step.text != *text) {
                let relation = relation(&mut claim, text)?;
                claim.steps.push(Statement { relation, probability: None, text: text.clone(), line: 0 });
                let in_text = |error: Error| Error::new(format!("in `{text}`: {}", error.message()));
                crate::eval::probe(&claim).map_err(in_text)?;
            }
        }
        Ok(claim)
    }

    fn check_ranges(&self) -> Result<()> {
        let largest = crate::limits::INTEGER as u64;
        let problem = if self.d.is_empty() || self.d.iter().any(|&d| d < 2 || d as u64 > largest) {
            format!("d must be from 2 to {}", super::plan::MAX_DIMENSION)
        } else if self.n.is_empty() || self.n.iter().any(|n| !(1..=largest).contains(n)) {
            format!("n must be from 1 to {largest:e}")
        } else if self.nu.is_empty() || self.nu.iter().any(|nu| !(nu.is_finite() && *nu > 0.0)) {
            "nu must be positive and finite".to_owned()
        } else if !(1..=MAX_TRIALS).contains(&self.trials) {
            format!("the trials must number from 1 to {MAX_TRIALS:e}")
        } else if !(1..=MAX_MEASURES).contains(&self.of.len()) {
            format!("the expressions and relations must number from 1 to {MAX_MEASURES}")
        } else {
            return Ok(());
        };
        Err(Error::new(problem))
    }
}

fn is_relation(text: &str) -> bool {
    text.contains(['<', '>', '=', '≤', '≥'])
}

fn relation(claim: &mut Claim, text: &str) -> Result<Relation> {
    if is_relation(text) {
        return claim::parse_relation(&mut claim.graph, &claim.names, "--of", text);
    }
    let term = claim::parse_expression(&mut claim.graph, &claim.names, "--of", text)?;
    let kind = claim.graph.kind(term);
    if kind != Kind::Scalar {
        let error = Error::new(format!("`{text}` is {}, and only a scalar has a mean here", kind.noun()));
        return Err(error.help("take a norm or an entry of it"));
    }
    let texts = [text, text].map(str::to_owned);
    let comparison =
        Comparison { left: term, comparator: Comparator::AtMost, right: term, texts, span: None };
    Ok(Relation { comparisons: vec![comparison], text: text.to_owned() })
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

    fn cell(&self, case: &Case, meter: &Meter) -> Result<SimulatedCell> {
        let claim = self.query.claim;
        let mut point = Point::of(claim, case)?;
        let plan = Plan::new(&self.query, &point)?;
        let key = Key(self.options.seed).with(&format!("{:?}", plan.cell));
        let empty = || Totals { trials: 0, moments: vec![Moments::default(); self.measures.len()] };
        let record = |totals: &mut Totals, trial: &Trial| self.record(totals, trial);
        let totals = Bench::new(&plan, meter).run(key, self.trials, None, empty, record)?;
        let mut of = Vec::new();
        for ((measure, moments), step) in self.measures.iter().zip(&totals.moments).zip(&claim.steps) {
            let (mean, se) = moments.mean_and_se();
            let (text, value, doubtful) = (step.text.clone(), Statistic::Mean(mean), moments.doubtful);
            let mut estimate =
                Estimate { text, value, se, limit: None, doubtful, below: None, weighted: None };
            match measure {
                Measure::Mean(index) => estimate.limit = limit(&plan, *index),
                Measure::Probability(_) => {
                    self.count(&mut estimate, moments.count, totals.trials);
                    self.weigh(&mut estimate, &step.relation, &point, key, meter)?;
                }
            }
            of.push(estimate);
        }
        Ok(SimulatedCell { at: point.at()?, trials: totals.trials, of })
    }

    #[inline]
    fn record(&self, totals: &mut Totals, trial: &Trial) {
        totals.trials += 1;
        for (measure, moments) in self.measures.iter().zip(&mut totals.moments) {
            match measure {
                Measure::Mean(index) => moments.add(trial.value(*index)),
                Measure::Probability(indices) => {
                    let (mut holds, mut doubtful) = (true, false);
                    for index in indices.clone() {
                        let (truth, comparator) =
                            (trial.truth(index), self.query.comparisons[index].comparator);
                        holds &= truth == Truth::True || (truth == Truth::Close && !comparator.is_strict());
                        doubtful |= matches!(truth, Truth::Close | Truth::Undefined);
                    }
                    moments.count += u64::from(holds);
                    moments.doubtful += u64::from(doubtful);
                }
            }
        }
    }

    /// The estimate from plain trials. With no hit, or no miss, the error is as if there had been one.
    fn count(&self, estimate: &mut Estimate, hits: u64, trials: u64) {
        let rarer = hits.min(trials - hits).max(1) as f64 / trials as f64;
        estimate.value = Statistic::Probability(hits as f64 / trials as f64);
        estimate.se = (rarer * (1.0 - rarer).max(0.5) / trials as f64).sqrt();
        estimate.below = (hits == 0).then(|| binomial_upper(0, trials, self.options.alpha));
    }

    /// Replaces the estimate by a weighted one, if the relation or its negation is rare and can be tilted towards.
    fn weigh(
        &self,
        estimate: &mut Estimate,
        relation: &Relation,
        point: &Point,
        key: Key,
        meter: &Meter,
    ) -> Result<()> {
        let plain = estimate.value.get();
        let rarer = plain.min(1.0 - plain);
        let query = Query::new(self.query.claim, Vec::new(), relation.comparisons.iter().collect());
        let plan = Plan::new(&query, point)?;
        let is_rare = rarer < RARE.1 && rarer * (self.trials as f64) < RARE.0 as f64;
        if !is_rare || !plan.is_invariant_gaussian() || estimate.doubtful > self.trials / 100 {
            return Ok(());
        }
        let all = 0..relation.comparisons.len();
        let event =
            if plain < 0.5 { Event { met: all, broken: 0..0 } } else { Event { met: 0..0, broken: all } };
        let mut bench = Bench::new(&plan, meter);
        let Some(mut importance) =
            Importance::aim(&mut bench, &event, key.with("pilot"), DEEPEST, PILOT_WORK)?
        else {
            return Ok(());
        };
        importance.draw(&mut bench, &event, key.with("weighted"), self.trials)?;
        if let Some(weighted) = importance.estimate().filter(|weighted| weighted.se < estimate.se) {
            let probability = if plain < 0.5 { weighted.estimate } else { 1.0 - weighted.estimate };
            (estimate.value, estimate.se) = (Statistic::Probability(probability), weighted.se);
            (estimate.below, estimate.weighted) = (None, Some(weighted));
        }
        Ok(())
    }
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
    moments: Vec<Moments>,
}

impl Tally for Totals {
    fn merge(&mut self, later: Self) {
        self.trials += later.trials;
        self.moments.iter_mut().zip(later.moments).for_each(|(moments, later)| moments.merge(later));
    }
}
