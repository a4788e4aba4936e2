//! Tests cells on fresh draws, each until it is decided or is seen to be beyond the budget.

use super::cell_test::{Allowance, Batch, CellTest};
use super::diagnosis::Doubt;
use crate::error::Result;
use crate::findings::TestedCell;
use crate::trials::cells::failure_event::FailureEvent;
use crate::trials::run::runner::{Account, StreamKey, for_each_cell};
use crate::trusted::Case;
use crate::trusted::terms::Verdict;

/// The part of the budget that goes to cells which can be refuted only by luck, and cannot be confirmed.
const SPECULATION: f64 = 1.0 / 8.0;
/// The most cells whose unresolved trials are looked into.
const DIAGNOSED: usize = 4;

/// The terms on which cells are tested.
pub(crate) struct Schedule<'a> {
    pub failure: &'a FailureEvent<'a>,
    pub account: &'a Account,
    pub key: StreamKey,
    /// It is shared equally over the cells.
    pub alpha: f64,
    /// The part of the budget that one cell may take to be confirmed.
    pub patience: f64,
}

/// What was found in the cells that the budget reached.
pub(crate) struct Results {
    /// The weakest first.
    pub cells: Vec<(Case, TestedCell)>,
    /// What makes the first cell suspect, if it is.
    pub suspicion: Option<Doubt>,
    /// Some trial met the hypotheses with every value defined, for all that is known.
    pub any_tested: bool,
    /// The cells in which a pilot found no failure at all.
    pub out_of_reach: usize,
}

impl Schedule<'_> {
    /// Tests `cases`, until one is refuted.
    pub fn test(&self, cases: Vec<Case>) -> Result<Results> {
        let count = cases.len() as f64;
        let mut tests = for_each_cell(cases, |_| 0.0, |case| CellTest::new(self, case, self.alpha / count))?;
        while !self.account.is_cut_short() && tests.iter().all(|test| test.verdict() != Verdict::Refuted) {
            let round = self.round(&mut tests);
            if round.is_empty() {
                break;
            }
            for_each_cell(round, |(test, ..)| test.bytes, |(test, step, work)| test.take(self, step, work))?;
        }
        tests.retain(CellTest::is_begun);
        self.diagnose(&mut tests)?;
        tests.sort_by(|a, b| b.weakness().partial_cmp(&a.weakness()).unwrap_or(std::cmp::Ordering::Equal));
        let suspicion = tests.first().and_then(CellTest::suspicion);
        let any_tested = tests.iter().any(CellTest::may_be_tested);
        let out_of_reach = tests.iter().filter(|test| test.is_out_of_reach()).count();
        let cells = tests.into_iter().map(|test| test.finish(self)).collect::<Result<_>>()?;
        Ok(Results { cells, suspicion, any_tested, out_of_reach })
    }

    /// Looks into the unresolved trials of a few cells, until the statement is refuted or suspect.
    fn diagnose(&self, tests: &mut [CellTest]) -> Result<()> {
        let is_decisive = |test: &CellTest| test.verdict() == Verdict::Refuted || test.suspicion().is_some();
        let open: Vec<usize> = (0..tests.len()).filter(|&index| tests[index].needs_diagnosis()).collect();
        for &index in open.iter().step_by(open.len().div_ceil(DIAGNOSED).max(1)) {
            if !tests.iter().any(is_decisive) {
                tests[index].diagnose(self)?;
            }
        }
        Ok(())
    }

    /// The next step, and its work, of the cells that have had the least.
    fn round<'c>(&self, tests: &'c mut [CellTest]) -> Vec<(&'c mut CellTest, Batch, f64)> {
        let open = tests.iter().filter(|test| test.verdict() == Verdict::Held).count().max(1) as f64;
        // A clock ends the work by itself, so under one only the hopeless is given up.
        let slack = if self.account.is_timed { 30.0 } else { 1.0 };
        let mut left = slack * self.account.left();
        let any_tested = tests.iter().any(CellTest::is_tested);
        let allowance = Allowance {
            refuting: left,
            confirming: left.min(slack * self.patience * self.account.total),
            speculating: slack * SPECULATION * self.account.total / open,
            aiming: self.account.left() / (2.0 * open),
            seeking: if any_tested {
                0.0
            } else {
                SPECULATION * self.account.total / 2.0 / tests.len() as f64
            },
        };
        // However small the budget, the cheapest cell gets its first trials.
        let mut is_owed = !tests.iter().any(CellTest::is_begun);
        let next = |test: &'c mut CellTest| test.next(&allowance).map(|(step, work)| (test, step, work));
        let mut steps: Vec<_> = tests.iter_mut().filter_map(next).collect();
        steps.sort_by(|a, b| (a.0.work + a.2).total_cmp(&(b.0.work + b.2)));
        let least = steps.first().map_or(0.0, |(test, _, work)| test.work + work);
        steps.retain(|(test, _, work)| {
            let fits = std::mem::take(&mut is_owed) || *work <= left;
            let is_due = fits && test.work + work <= 2.0 * least;
            left -= if is_due { *work } else { 0.0 };
            is_due
        });
        steps
    }
}
