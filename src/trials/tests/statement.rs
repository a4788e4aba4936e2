//! From a statement to its verdict.

use super::diagnosis::Doubt;
use super::schedule::{Results, Schedule};
use super::stored::{self, DrawSearch};
use crate::error::{Error, Result};
use crate::findings::{Exploration, Findings, Refutation, Sampling, Suspicion, TestedCell};
use crate::options::Options;
use crate::trials::WORK;
use crate::trials::cells::explore::{SURVEY, explore, summary, survey};
use crate::trials::cells::failure_event::FailureEvent;
use crate::trials::cells::grid;
use crate::trials::cells::space::Coordinates;
use crate::trials::parameters::Parameters;
use crate::trials::run::runner::{Account, StreamKey, for_each_cell};
use crate::trusted::terms::{Claim, Statement, Verdict};
use crate::trusted::{Admissible, Case, Counterexample, Judgement, judge};

/// The part of the budget that a relation with no probability gets, and the part of that for stored draws.
const SURE: [f64; 2] = [0.25, 0.1];
/// The part of the budget that a cell may take to be confirmed, when that cannot confirm the claim.
const IDLE_PATIENCE: f64 = 0.005;

/// The nanoseconds of the trials that look for draws which meet the hypotheses.
const ADMISSIBLE_WORK: f64 = 2e8;

/// A witness is written as Python only if it has no more lines than this.
const PRINTED_LINES: usize = 32;

/// One test of one statement.
pub(crate) struct StatementTest<'a> {
    failure: FailureEvent<'a>,
    options: &'a Options,
    account: Account,
    key: StreamKey,
}

impl<'a> StatementTest<'a> {
    /// `work` is the budget in nanoseconds, unless the options give a time.
    pub fn new(claim: &'a Claim, statement: &'a Statement, options: &'a Options, work: f64) -> Self {
        let account =
            Account::new(options, if statement.probability.is_some() { work } else { SURE[0] * work });
        Self { failure: FailureEvent::new(claim, statement), options, account, key: StreamKey(options.seed) }
    }

    /// The nanoseconds that have been spent.
    pub fn work(&self) -> f64 {
        self.account.done()
    }

    /// A search of ranges also starts from `leads`, and leaves its own weakest cells there.
    pub fn run(&self, leads: &mut Vec<Coordinates>) -> Result<Findings> {
        let FailureEvent { claim, statement, .. } = self.failure;
        let is_sure = statement.probability.is_none();
        let mut brought = Vec::new();
        for witness in self.options.witnesses.iter().filter(|_| is_sure) {
            let judgement = judge(claim, &statement.relation, &Case::from_witness(claim, witness)?)?;
            brought.push(judgement.remark());
            if let Judgement::Refutes(found) = judgement {
                return Ok(Findings { brought, ..self.refuted_by(&found)? });
            }
        }
        let (cases, explored) = self.cells(leads)?;
        let seeks_draws = is_sure && !self.failure.is_fixed;
        if seeks_draws && let Some(found) = self.find_draws(&cases, "first", SURE[1] * self.account.total)? {
            return Ok(Findings { brought, ..self.refuted_by(&found)? });
        }

        let (wanted, left_out) = (cases.len(), self.failure.left_out());
        let can_confirm = !is_sure && grid::is_grid(claim) && left_out.is_empty();
        let patience = if can_confirm { 1.0 } else { IDLE_PATIENCE };
        let (failure, account, key) = (&self.failure, &self.account, self.key.with("test"));
        let results = Schedule { failure, account, key, alpha: self.options.alpha, patience }.test(cases)?;
        let all_are = |verdict| {
            results.cells.len() == wanted && results.cells.iter().all(|(_, cell)| cell.verdict == verdict)
        };
        let mut suspicion = results.suspicion.map(|doubt| self.suspicion(doubt));
        let verdict = match results.cells.first() {
            Some((case, cell)) if cell.verdict == Verdict::Refuted && is_sure => {
                // Such draws are now known to exist, so they are owed a whole budget.
                match self.find_draws(
                    std::slice::from_ref(case),
                    "second",
                    self.account.total.max(SURE[0] * WORK),
                )? {
                    Some(found) => return Ok(Findings { brought, ..self.refuted_by(&found)? }),
                    None if self.failure.is_fixed => Verdict::Refuted,
                    None if self.options.monitor.is_stopped() => Verdict::Held,
                    None if stored::fits(claim, case)? => {
                        suspicion = Some(Suspicion::new(
                            "trials fail, but intervals could not certify the draws of one",
                        ));
                        Verdict::Suspect
                    }
                    None => return Err(self.unstored(cell)),
                }
            }
            Some((_, cell)) if cell.verdict == Verdict::Refuted => Verdict::Refuted,
            _ if suspicion.is_some() => Verdict::Suspect,
            _ if !results.any_tested => Verdict::Vacuous,
            _ if can_confirm && all_are(Verdict::Confirmed) => Verdict::Confirmed,
            _ => Verdict::Held,
        };
        let remarks = if verdict == Verdict::Refuted { Vec::new() } else { self.remarks(&results, wanted) };
        let cells = results.cells.into_iter().map(|(_, cell)| cell).collect();
        Ok(Findings {
            brought,
            suspicion,
            sampling: Some(Sampling { cells, explored, left_out, remarks }),
            ..Findings::new(verdict)
        })
    }

    /// Stored draws that meet the hypotheses, in some small cell.
    pub fn admissible(&self) -> Result<Option<Admissible>> {
        let (failure, account, key) = (&self.failure, &self.account, self.key.with("admissible"));
        let cases = match self.selected()? {
            Some(cases) => cases,
            None => {
                survey(failure, account, key, SURVEY)?.1.into_iter().map(|candidate| candidate.case).collect()
            }
        };
        stored::admissible(&DrawSearch { failure, account, key, work: ADMISSIBLE_WORK }, &cases)
    }

    /// Every cell that meets the hypotheses on parameters; `None` if ranges give too many.
    fn selected(&self) -> Result<Option<Vec<Case>>> {
        let failure = &self.failure;
        let Some(cases) = grid::cells(failure.claim)? else { return Ok(None) };
        let select = |case: Case| {
            let conditions = failure.conditions(&mut Parameters::of(failure.claim, &case)?)?;
            Ok((!conditions.contains(&false)).then_some(case))
        };
        Ok(Some(for_each_cell(cases, |_| 0.0, select)?.into_iter().flatten().collect()))
    }

    /// The cells to test, and how they were found if they are not all that there are.
    fn cells(&self, leads: &mut Vec<Coordinates>) -> Result<(Vec<Case>, Option<Exploration>)> {
        let (failure, key) = (&self.failure, self.key.with("explore"));
        if let Some(cases) = self.selected()? {
            return Ok((cases, None));
        }
        // Where nothing may fail, no cell is weaker than another until one does fail.
        let (candidates, explored) = if failure.statement.probability.is_none() && !failure.is_fixed {
            let candidates = survey(failure, &self.account, key, SURVEY)?.1;
            let explored = summary(failure, candidates.iter().map(|candidate| &candidate.case), 0)?;
            (candidates, explored)
        } else {
            explore(failure, &self.account, key, leads)?
        };
        let cases;
        (*leads, cases) =
            candidates.into_iter().map(|candidate| (candidate.coordinates, candidate.case)).unzip();
        Ok((cases, Some(explored)))
    }

    fn find_draws(&self, cases: &[Case], label: &str, work: f64) -> Result<Option<Counterexample>> {
        let (failure, account) = (&self.failure, &self.account);
        stored::counterexample(&DrawSearch { failure, account, key: self.key.with(label), work }, cases)
    }

    fn refuted_by(&self, found: &Counterexample) -> Result<Findings> {
        let mut refutation = Refutation::new(self.failure.claim, found)?;
        if refutation.numpy.len() > PRINTED_LINES {
            refutation.numpy.retain(|line| !line.contains('['));
            refutation.numpy.push("# the draws are in the JSON report".to_owned());
        }
        Ok(Findings { refutation: Some(refutation), ..Findings::new(Verdict::Refuted) })
    }

    fn suspicion(&self, doubt: Doubt) -> Suspicion {
        Suspicion::new(match (self.failure.is_fixed, doubt == Doubt::Tied) {
            (true, true) => "the sides of a strict relation cannot be told apart",
            (true, false) => "the relation is undefined in a cell that meets the hypotheses",
            (false, true) => {
                "a strict relation is tied in so many trials that the claim cannot hold unless they pass"
            }
            (false, false) => "so many trials are undefined that the claim cannot hold unless they pass",
        })
    }

    /// Neither `held` nor `refuted` would be true to their definitions.
    fn unstored(&self, cell: &TestedCell) -> Error {
        let message = format!(
            "this fails in {} of {} trials at {}, but no such draws could be stored and checked",
            cell.failures, cell.trials, cell.at
        );
        let FailureEvent { claim, statement, .. } = self.failure;
        claim.error(statement.relation.comparisons[0].span, message).help(format!(
            "add `with probability 1`, which trials can refute; stored draws have at most {} entries",
            stored::MAX_ENTRIES
        ))
    }

    fn remarks(&self, results: &Results, wanted: usize) -> Vec<String> {
        let reached = results.cells.len();
        let mut remarks = Vec::new();
        if wanted == 0 {
            let probable =
                if self.failure.statement.probability.is_some() { " with a probability above 0" } else { "" };
            remarks.push(format!("no cell was found that meets the hypotheses{probable}"));
        } else if reached < wanted {
            remarks.push(format!(
                "the budget did not reach {} of the {wanted} cells; `--time` sets another",
                wanted - reached
            ));
        }
        if reached > 0 && !results.any_tested && results.suspicion.is_none() {
            let trials: u64 = results.cells.iter().map(|(_, cell)| cell.trials).sum();
            remarks.push(format!("none of {trials} trials met the hypotheses with every value defined"));
        }
        if self.failure.is_fixed && results.suspicion.is_none() {
            let open = results.cells.iter().filter(|(_, cell)| cell.upper > 0.0).count();
            remarks.extend(
                (open > 0).then(|| format!("in {open} of them it is undefined or too close to call")),
            );
        }
        if results.out_of_reach > 0 {
            let cells = if reached == 1 {
                String::new()
            } else {
                format!(" in {} of the cells", results.out_of_reach)
            };
            remarks.push(format!("importance sampling did not reach a failure{cells}"));
        }
        remarks
    }
}
