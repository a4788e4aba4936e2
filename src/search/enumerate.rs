//! Every case in turn, for a claim whose variables are all discrete.

use rayon::prelude::*;

use super::Problem;
use super::inquiry::Inquiry;
use super::screen::{Look, Screen};
use crate::error::Result;
use crate::trusted::tape::{Assignment, Cause, assignments};
use crate::trusted::{Case, Judgement, judge};

/// More cases than this are sampled.
const CASES: usize = 200_000;
/// The first cases are all judged. Of the rest, those that hold plainly in `f64` are not.
const JUDGED: usize = 256;
const CHUNK: usize = 32;

impl Inquiry<'_> {
    /// Goes on until a case refutes the claim or half the budget is spent. Returns whether there is more to try.
    pub fn enumerate(&mut self) -> Result<bool> {
        let problem = self.problem;
        let Some(all) = assignments(problem.claim, CASES)? else { return Ok(true) };
        for (index, chunk) in all.chunks(CHUNK).enumerate() {
            if self.spent() > 0.5 {
                return Ok(true);
            }
            let judge_all = index * CHUNK < JUDGED || self.admissible.is_none();
            let results: Vec<_> =
                chunk.par_iter().map(|assignment| problem.examine(assignment, judge_all)).collect();
            for (assignment, result) in chunk.iter().zip(results) {
                let Examined { seen, cause, judgement, work } = result?;
                if let Some(cause) = cause {
                    self.leads.keep_undefined(cause, assignment, || Some(case_at(assignment)));
                }
                self.record.tally.work += work;
                let look = match (seen, judgement.map(|judgement| self.take(judgement))) {
                    (_, None)
                    | (Look::Holds(..), Some(Look::Holds(..)))
                    | (Look::Undefined, Some(Look::Unmet)) => seen,
                    (_, Some(judged)) => judged,
                };
                self.record.undecided +=
                    u64::from(matches!((seen, look), (Look::Fails(_) | Look::Doubtful, Look::Doubtful)));
                self.plausible |= matches!((seen, look), (Look::Holds(..), Look::Doubtful));
                self.record.look(assignment, look);
                if self.is_refuted() || self.is_satisfied() {
                    return Ok(false);
                }
            }
        }
        self.record.exhaustive = !problem.claim.has_endless_range();
        Ok(false)
    }
}

/// What one case shows.
struct Examined {
    seen: Look,
    /// Why the relation seems undefined.
    cause: Option<Cause>,
    /// What intervals say, unless the screen saw a plain pass.
    judgement: Option<Judgement>,
    work: f64,
}

impl Problem<'_> {
    fn examine(&self, assignment: &Assignment, always_judge: bool) -> Result<Examined> {
        let mut screen = Screen::new(self, assignment)?;
        let seen = screen.look(std::iter::empty());
        if matches!(seen, Look::Holds(..)) && !always_judge {
            return Ok(Examined { seen, cause: None, judgement: None, work: screen.setup + screen.cost });
        }
        let cause = (seen == Look::Undefined).then(|| screen.cause()).flatten();
        let judgement = Some(judge(self.claim, self.relation, &case_at(assignment))?);
        Ok(Examined { seen, cause, judgement, work: screen.setup + screen.judging() / 4.0 })
    }
}

fn case_at(assignment: &Assignment) -> Case {
    Case::new(assignment.clone(), vec![Vec::new(); assignment.len()])
}
