//! Tests cells on fresh draws, each until it is decided or is seen to be beyond the budget.

use super::bench::{Key, Meter, for_each_cell};
use super::contest::{Contest, Outlook, Step};
use super::question::Question;
use super::scrutiny::Doubt;
use crate::error::Result;
use crate::findings::TestedCell;
use crate::trusted::Case;
use crate::trusted::terms::Verdict;

/// The part of the budget that goes to cells which can be refuted only by luck, and cannot be confirmed.
const SPECULATION: f64 = 1.0 / 8.0;
/// The most cells whose unresolved trials are looked into.
const SCRUTINISED: usize = 4;

/// The terms on which cells are tested.
pub(super) struct Rules<'a> {
    pub question: &'a Question<'a>,
    pub meter: &'a Meter,
    pub key: Key,
    /// It is shared equally over the cells.
    pub alpha: f64,
    /// The part of the budget that one cell may take to be confirmed.
    pub patience: f64,
}

/// What was found in the cells that the budget reached.
pub(super) struct Results {
    /// The weakest first.
    pub cells: Vec<(Case, TestedCell)>,
    /// What makes the first cell suspect, if it is.
    pub suspicion: Option<Doubt>,
    /// Some trial met the hypotheses with every value defined, for all that is known.
    pub any_tested: bool,
    /// The cells in which a pilot found no failure at all.
    pub out_of_reach: usize,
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
        contests.retain(Contest::is_begun);
        self.scrutinise(&mut contests)?;
        contests.sort_by(|a, b| b.weakness().partial_cmp(&a.weakness()).unwrap_or(std::cmp::Ordering::Equal));
        let suspicion = contests.first().and_then(Contest::suspicion);
        let any_tested = contests.iter().any(Contest::may_be_tested);
        let out_of_reach = contests.iter().filter(|contest| contest.is_out_of_reach()).count();
        let cells = contests.into_iter().map(|contest| contest.finish(self)).collect::<Result<_>>()?;
        Ok(Results { cells, suspicion, any_tested, out_of_reach })
    }

    /// Looks into the unresolved trials of a few cells, until the statement is refuted or suspect.
    fn scrutinise(&self, contests: &mut [Contest]) -> Result<()> {
        let is_decisive =
            |contest: &Contest| contest.verdict() == Verdict::Refuted || contest.suspicion().is_some();
        let open: Vec<usize> =
            (0..contests.len()).filter(|&index| contests[index].needs_scrutiny()).collect();
        for &index in open.iter().step_by(open.len().div_ceil(SCRUTINISED).max(1)) {
            if !contests.iter().any(is_decisive) {
                contests[index].scrutinise(self)?;
            }
        }
        Ok(())
    }

    /// The next step, and its work, of the cells that have had the least.
    fn round<'c>(&self, contests: &'c mut [Contest]) -> Vec<(&'c mut Contest, Step, f64)> {
        let open = contests.iter().filter(|contest| contest.verdict() == Verdict::Held).count().max(1) as f64;
        // A clock ends the work by itself, so under one only the hopeless is given up.
        let slack = if self.meter.is_timed { 30.0 } else { 1.0 };
        let mut left = slack * self.meter.left();
        let any_tested = contests.iter().any(Contest::is_tested);
        let outlook = Outlook {
            refuting: left,
            confirming: left.min(slack * self.patience * self.meter.total),
            speculating: slack * SPECULATION * self.meter.total / open,
            aiming: self.meter.left() / (2.0 * open),
            seeking: if any_tested {
                0.0
            } else {
                SPECULATION * self.meter.total / 2.0 / contests.len() as f64
            },
        };
        // However small the budget, the cheapest cell gets its first trials.
        let mut is_owed = !contests.iter().any(Contest::is_begun);
        let next =
            |contest: &'c mut Contest| contest.next(&outlook).map(|(step, work)| (contest, step, work));
        let mut steps: Vec<_> = contests.iter_mut().filter_map(next).collect();
        steps.sort_by(|a, b| (a.0.work + a.2).total_cmp(&(b.0.work + b.2)));
        let least = steps.first().map_or(0.0, |(contest, _, work)| contest.work + work);
        steps.retain(|(contest, _, work)| {
            let fits = std::mem::take(&mut is_owed) || *work <= left;
            let is_due = fits && contest.work + work <= 2.0 * least;
            left -= if is_due { *work } else { 0.0 };
            is_due
        });
        steps
    }
}
