//! What the test of one statement has established so far, and what it may still spend on doubts.

use super::descent::Find;
use super::record::Record;
use super::screen::Look;
use super::suspicion::Leads;
use super::{Problem, WORK};
use crate::trusted::{Admissible, Counterexample, Judgement};

/// The part of the work that may go to judging cases which will probably show nothing.
const DOUBT_SHARE: f64 = 0.04;

pub(super) struct Inquiry<'a> {
    pub problem: &'a Problem<'a>,
    pub record: Record<'a>,
    /// The aim is only a case that meets the hypotheses.
    wants_any_case: bool,
    pub admissible: Option<Admissible>,
    /// A case met the hypotheses with room to spare, but was past what intervals can decide.
    pub plausible: bool,
    /// Counterexamples of the smallest size so far.
    pub smallest: Vec<Counterexample>,
    /// Runs that ended in a violation, certified or not.
    pub violations: Vec<Find>,
    pub leads: Leads,
    pub doubt_work: f64,
}

impl<'a> Inquiry<'a> {
    pub fn new(problem: &'a Problem<'a>, wants_any_case: bool) -> Self {
        let (record, smallest, violations) = (Record::new(problem.claim), Vec::new(), Vec::new());
        Self {
            problem,
            record,
            wants_any_case,
            admissible: None,
            plausible: false,
            smallest,
            violations,
            leads: Leads::default(),
            doubt_work: 0.0,
        }
    }

    pub fn spent(&self) -> f64 {
        self.problem.budget.spent(self.record.tally.work)
    }

    pub fn is_satisfied(&self) -> bool {
        self.wants_any_case && (self.admissible.is_some() || self.is_refuted())
    }

    pub fn is_refuted(&self) -> bool {
        !self.smallest.is_empty()
    }

    /// How many numbers the smallest counterexample has.
    pub fn least_size(&self) -> usize {
        self.smallest.first().map_or(usize::MAX, |found| found.case().size())
    }

    /// Keeps what a judgement shows, and returns what a screen should have seen.
    pub fn take(&mut self, judgement: Judgement) -> Look {
        match judgement {
            Judgement::Refutes(found) => {
                let size = found.case().size();
                self.smallest.retain(|other| other.case().size() <= size);
                if size <= self.least_size() {
                    self.smallest.push(found);
                }
                Look::Fails(0.0)
            }
            Judgement::Holds(case) | Judgement::TooClose(case) => {
                if case.tie().is_some() {
                    self.leads.keep_tie(self.problem.claim, case.case());
                }
                self.admissible.get_or_insert(case);
                Look::Holds([0.0; 2], 0.0)
            }
            Judgement::Inadmissible(_) => Look::Unmet,
            Judgement::Undecided => Look::Doubtful,
        }
    }

    /// Whether there is work to spare for a doubt; if so, it is counted.
    pub fn affords(&mut self, work: f64) -> bool {
        let affordable = self.doubt_work < DOUBT_SHARE * (self.record.tally.work + WORK / 4.0);
        if affordable {
            self.doubt_work += work;
            self.record.tally.work += work;
        }
        affordable && !self.problem.budget.is_cut_short()
    }
}
