//! One statement of a claim, sorted into what selects cells and what each trial is asked.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use crate::error::Result;
use crate::findings::LeftOut;
use crate::trials::parameters::Parameters;
use crate::trials::run::event::Event;
use crate::trials::run::plan::Query;
use crate::trials::run::settle::Decision;
use crate::trials::shortcuts::supplied::is_random;
use crate::trials::tests::diagnosis::Doubt;
use crate::trusted::tape::{Fault, Test};
use crate::trusted::terms::{Claim, Comparison, Statement};

/// The chance of failure that a statement allows in one cell.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Allowed {
    /// The nearest `f64` that is on the same side of 0 and of 1.
    pub value: f64,
    /// No `f64` up to this exceeds it.
    pub low: f64,
    /// Every `f64` above this exceeds it.
    pub high: f64,
}

pub(crate) struct FailureEvent<'a> {
    pub claim: &'a Claim,
    pub statement: &'a Statement,
    /// The comparisons of `given` that read only parameters.
    selectors: Vec<&'a Comparison>,
    /// The other comparisons of `given`, and then those of the statement.
    pub query: Query<'a>,
    /// The former hold and one of the latter does not.
    pub event: Event,
    /// Nothing depends on the draws, so a cell fails always or never.
    pub is_fixed: bool,
    /// For each reason, the cells that it has left out.
    left_out: Mutex<BTreeMap<String, BTreeSet<String>>>,
}

impl<'a> FailureEvent<'a> {
    pub fn new(claim: &'a Claim, statement: &'a Statement) -> Self {
        let reads_draws = |comparison: &&Comparison| is_random(claim, [comparison.left, comparison.right]);
        let hypotheses = claim.hypotheses.iter().flat_map(|relation| &relation.comparisons);
        let (mut comparisons, selectors): (Vec<_>, Vec<_>) = hypotheses.partition(reads_draws);
        let givens = comparisons.len();
        comparisons.extend(&statement.relation.comparisons);
        let event = Event { met: 0..givens, broken: givens..comparisons.len() };
        let is_fixed = !comparisons.iter().any(reads_draws);
        Self {
            claim,
            statement,
            selectors,
            query: Query::new(claim, Vec::new(), comparisons),
            event,
            is_fixed,
            left_out: Mutex::default(),
        }
    }

    /// Whether each condition for a cell is certainly met: the hypotheses on parameters, and a probability above 0.
    /// A cell that misses none for certain, and does not meet all, is recorded as left out.
    ///
    /// One condition may guard the next, as `k < d` does `eig(Sigma, k + 1)`. So a mistake is one only while
    /// all are met.
    pub fn conditions(&self, parameters: &mut Parameters) -> Result<Vec<bool>> {
        const MET: Decision = Ok(Some(true));
        const MISSED: Decision = Ok(Some(false));
        let mut decisions = Vec::new();
        let mut add = |found: Result<[Decision; 2]>| {
            let is_guarded = decisions.iter().any(|&decision| decision != MET);
            decisions.extend(
                found
                    .or_else(|error| if is_guarded { Ok([Err(Fault::Undecided); 2]) } else { Err(error) })?,
            );
            Ok(())
        };
        self.selectors.iter().try_for_each(|selector| add(parameters.conditions(selector)))?;
        add(self
            .probability_beside(parameters, 0, true)
            .and_then(|test| Ok([parameters.decide(&test)?, MET])))?;
        if let Some(open) = decisions.iter().position(|&decision| decision != MET)
            && !decisions.contains(&MISSED)
        {
            let reason = self.reason(open / 2, decisions[open] == Err(Fault::Undefined));
            let at = parameters.at()?.to_string();
            self.left_out
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(reason)
                .or_default()
                .insert(at);
        }
        Ok(decisions.into_iter().map(|decision| decision == MET).collect())
    }

    /// Why the selector with that index, or the probability after the last, leaves a cell out.
    fn reason(&self, index: usize, is_undefined: bool) -> String {
        let text = |given: &&Comparison| {
            format!("`{}`", given.texts.join(&format!(" {} ", given.comparator.symbol())))
        };
        match (self.selectors.get(index).map(text), is_undefined) {
            (Some(given), true) => format!("{given} is undefined"),
            (Some(given), false) => format!("intervals do not decide {given}"),
            (None, true) => "the probability is undefined".to_owned(),
            (None, false) => "intervals do not decide whether the probability is above 0".to_owned(),
        }
    }

    /// The cells that have been left out so far.
    pub fn left_out(&self) -> Vec<LeftOut> {
        let group = |(reason, cells): (&String, &BTreeSet<String>)| {
            Some(LeftOut {
                reason: reason.clone(),
                cells: cells.len() as u64,
                example: cells.first()?.clone(),
            })
        };
        self.left_out.lock().unwrap_or_else(PoisonError::into_inner).iter().filter_map(group).collect()
    }

    /// That the probability, which is 1 if the statement has none, is above `number`, or at least that.
    fn probability_beside(&self, parameters: &mut Parameters, number: i32, strict: bool) -> Result<Test> {
        let [lower, one] = [number, 1].map(|number| parameters.lowering.tape.number(number));
        let upper = self.statement.probability.map_or(Ok(one), |term| parameters.lowering.term(term))?;
        Ok(Test { lower, upper, strict, sides: [upper, lower] })
    }

    /// For a cell that meets the conditions.
    pub fn allowed(&self, parameters: &mut Parameters) -> Result<Allowed> {
        const LEAST: f64 = f64::from_bits(1);
        let Test { lower: one, upper: probability, sides, .. } =
            self.probability_beside(parameters, 1, false)?;
        let at_most_one = |strict| Test { lower: probability, upper: one, strict, sides };
        let room = parameters.room(&at_most_one(false))?;
        let [least, most] = if parameters.decide(&at_most_one(true))? == Ok(Some(true)) {
            [LEAST, 1f64.next_down()]
        } else {
            match parameters.decide(&at_most_one(false))? {
                Ok(Some(true)) => [0.0, 1f64.next_down()],
                Ok(Some(false)) => [f64::MIN, -LEAST],
                _ => [f64::MIN, 1f64.next_down()],
            }
        };
        // Twice the error covers the rounding of each end. `max` and `min` pass over a NaN.
        let [low, high] = [-2.0, 2.0].map(|side| room.value + side * room.error);
        Ok(Allowed {
            value: room.value.min(most).max(least),
            low: low.max(least.min(0.0)).min(most),
            high: high.min(most).max(least),
        })
    }

    /// Whether a fixed relation holds, or else why that is not known.
    pub fn decide(&self, parameters: &mut Parameters) -> Result<Result<bool, Doubt>> {
        let (mut holds, mut is_defined, mut doubts) = (true, true, Vec::new());
        for test in parameters.lowering.relation(&self.statement.relation)? {
            match parameters.decide(&test)? {
                Ok(Some(part)) => holds &= part,
                decision => {
                    is_defined &= decision.is_ok();
                    doubts.push(parameters.doubt(&test)?);
                }
            }
        }
        Ok(match doubts.into_iter().max() {
            Some(doubt) if holds || !is_defined => Err(doubt),
            _ => Ok(holds),
        })
    }
}
