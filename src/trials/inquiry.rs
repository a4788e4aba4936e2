//! From a statement to its verdict.

use super::bench::{Key, Meter, for_each_cell};
use super::explore::{SURVEY, explore, summary, survey};
use super::point::Point;
use super::question::Question;
use super::scrutiny::Doubt;
use super::sequential::{Results, Rules};
use super::space::Coordinates;
use super::stored::{self, Hunt};
use super::{WORK, grid};
use crate::error::{Error, Result};
use crate::findings::{Exploration, Findings, Refutation, Sampling, Suspicion, TestedCell};
use crate::options::Options;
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
pub(super) struct Inquiry<'a> {
    question: Question<'a>,
    options: &'a Options,
    meter: Meter,
    key: Key,
}

impl<'a> Inquiry<'a> {
    /// `work` is the budget in nanoseconds, unless the options give a time.
    pub fn new(claim: &'a Claim, statement: &'a Statement, options: &'a Options, work: f64) -> Self {
        let meter = Meter::new(options, if statement.probability.is_some() { work } else { SURE[0] * work });
        Self { question: Question::new(claim, statement), options, meter, key: Key(options.seed) }
    }

    /// The nanoseconds that have been spent.
    pub fn work(&self) -> f64 {
        self.meter.done()
    }

    /// A search of ranges also starts from `leads`, and leaves its own weakest cells there.
    pub fn run(&self, leads: &mut Vec<Coordinates>) -> Result<Findings> {
        let Question { claim, statement, .. } = self.question;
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
        let hunts = is_sure && !self.question.is_fixed;
        if hunts && let Some(found) = self.hunt(&cases, "first", SURE[1] * self.meter.total)? {
            return Ok(Findings { brought, ..self.refuted_by(&found)? });
        }

        let (wanted, left_out) = (cases.len(), self.question.left_out());
        let can_confirm = !is_sure && grid::is_grid(claim) && left_out.is_empty();
        let patience = if can_confirm { 1.0 } else { IDLE_PATIENCE };
        let (question, meter, key) = (&self.question, &self.meter, self.key.with("test"));
        let results = Rules { question, meter, key, alpha: self.options.alpha, patience }.test(cases)?;
        let all_are = |verdict| {
            results.cells.len() == wanted && results.cells.iter().all(|(_, cell)| cell.verdict == verdict)
        };
        let mut suspicion = results.suspicion.map(|doubt| self.suspicion(doubt));
        let verdict = match results.cells.first() {
            Some((case, cell)) if cell.verdict == Verdict::Refuted && is_sure => {
                // Such draws are now known to exist, so they are owed a whole budget.
                match self.hunt(std::slice::from_ref(case), "second", self.meter.total.max(SURE[0] * WORK))? {
                    Some(found) => return Ok(Findings { brought, ..self.refuted_by(&found)? }),
                    None if self.question.is_fixed => Verdict::Refuted,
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
        let (question, meter, key) = (&self.question, &self.meter, self.key.with("admissible"));
        let cases = match self.selected()? {
            Some(cases) => cases,
            None => survey(question, meter, key, SURVEY)?.1.into_iter().map(|spot| spot.case).collect(),
        };
        stored::admissible(&Hunt { question, meter, key, work: ADMISSIBLE_WORK }, &cases)
    }

    /// Every cell that meets the hypotheses on parameters; `None` if ranges give too many.
    fn selected(&self) -> Result<Option<Vec<Case>>> {
        let question = &self.question;
        let Some(cases) = grid::cells(question.claim)? else { return Ok(None) };
        let select = |case: Case| {
            let conditions = question.conditions(&mut Point::of(question.claim, &case)?)?;
            Ok((!conditions.contains(&false)).then_some(case))
        };
        Ok(Some(for_each_cell(cases, |_| 0.0, select)?.into_iter().flatten().collect()))
    }

    /// The cells to test, and how they were found if they are not all that there are.
    fn cells(&self, leads: &mut Vec<Coordinates>) -> Result<(Vec<Case>, Option<Exploration>)> {
        let (question, key) = (&self.question, self.key.with("explore"));
        if let Some(cases) = self.selected()? {
            return Ok((cases, None));
        }
        // Where nothing may fail, no cell is weaker than another until one does fail.
        let (spots, explored) = if question.statement.probability.is_none() && !question.is_fixed {
            let spots = survey(question, &self.meter, key, SURVEY)?.1;
            let explored = summary(question, spots.iter().map(|spot| &spot.case), 0)?;
            (spots, explored)
        } else {
            explore(question, &self.meter, key, leads)?
        };
        let cases;
        (*leads, cases) = spots.into_iter().map(|spot| (spot.coordinates, spot.case)).unzip();
        Ok((cases, Some(explored)))
    }

    fn hunt(&self, cases: &[Case], label: &str, work: f64) -> Result<Option<Counterexample>> {
        let (question, meter) = (&self.question, &self.meter);
        stored::counterexample(&Hunt { question, meter, key: self.key.with(label), work }, cases)
    }

    fn refuted_by(&self, found: &Counterexample) -> Result<Findings> {
        let mut refutation = Refutation::new(self.question.claim, found)?;
        if refutation.numpy.len() > PRINTED_LINES {
            refutation.numpy.retain(|line| !line.contains('['));
            refutation.numpy.push("# the draws are in the JSON report".to_owned());
        }
        Ok(Findings { refutation: Some(refutation), ..Findings::new(Verdict::Refuted) })
    }

    fn suspicion(&self, doubt: Doubt) -> Suspicion {
        Suspicion::new(match (self.question.is_fixed, doubt == Doubt::Tied) {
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
        let Question { claim, statement, .. } = self.question;
        claim.error(statement.relation.comparisons[0].span, message).help(format!(
            "add `with probability 1`, which trials can refute; stored draws have at most {} entries",
            stored::MAX_ENTRIES
        ))
    }

    fn remarks(&self, results: &Results, wanted: usize) -> Vec<String> {
        let reached = results.cells.len();
        let mut remarks = Vec::new();
        if wanted == 0 {
            let probable = if self.question.statement.probability.is_some() {
                " with a probability above 0"
            } else {
                ""
            };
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
        if self.question.is_fixed && results.suspicion.is_none() {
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
