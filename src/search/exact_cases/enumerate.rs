//! Every case in turn, for a claim whose variables are all discrete.

use rayon::prelude::*;

use crate::error::Result;
use crate::search::evidence::Evidence;
use crate::search::float_precheck::{Appearance, Precheck};
use crate::search::problem::{Compiled, Problem};
use crate::trusted::tape::{Assignment, Cause, assignments};
use crate::trusted::{Case, Judgement, judge};

/// More cases than this are sampled.
const CASES: usize = 200_000;
/// The first cases are all judged. Of the rest, those that hold plainly in `f64` are not.
const JUDGED: usize = 256;
/// The cases that are examined in parallel.
const CHUNK: usize = 32;
/// The part of the budget that it may take. The rest goes to sampling the cases that it did not reach.
const SHARE: f64 = 0.5;
/// With no continuous variable, most arithmetic is exact and is done while the tape is built.
const JUDGING_DISCOUNT: f64 = 0.25;

/// Goes on until a case refutes the claim or the share is spent. Returns whether there is more to try.
pub(in crate::search) fn try_every_case(problem: &Problem, evidence: &mut Evidence) -> Result<bool> {
    let Some(all) = assignments(problem.claim, CASES)? else { return Ok(true) };
    for (index, chunk) in all.chunks(CHUNK).enumerate() {
        if evidence.spent() > SHARE {
            tracing::debug!(tried = index * CHUNK, all = all.len(), "the budget does not pay for every case");
            return Ok(true);
        }
        let judges_all = index * CHUNK < JUDGED || evidence.admissible.is_none();
        let results: Vec<_> =
            chunk.par_iter().map(|assignment| examine(problem, assignment, judges_all)).collect();
        for result in results {
            let Examined { case, seen, cause, judgement, work } = result?;
            if let Some(cause) = cause {
                evidence.suspects.keep_undefined(cause, &case.assignment, || Some(case.clone()));
            }
            let appearance = match (seen, judgement.map(|judgement| evidence.take(judgement))) {
                (_, None)
                | (Appearance::Holds(..), Some(Appearance::Holds(..)))
                | (Appearance::Undefined, Some(Appearance::Unmet)) => seen,
                (_, Some(judged)) => judged,
            };
            if appearance == Appearance::Doubtful {
                evidence.statistics.undecided +=
                    u64::from(matches!(seen, Appearance::Fails(_) | Appearance::Doubtful));
                evidence.has_plausible_case |= matches!(seen, Appearance::Holds(..));
            }
            evidence.statistics.tally.work += work;
            evidence.statistics.count(&case.assignment, appearance);
            if let Appearance::Holds(sides, margin) = appearance {
                evidence.statistics.note_close_call(&case.assignment, sides, margin);
            }
            if evidence.is_refuted() || evidence.is_sufficient() {
                return Ok(false);
            }
        }
    }
    evidence.statistics.exhaustive = !problem.claim.has_endless_range();
    Ok(false)
}

/// What one case shows.
struct Examined {
    case: Case,
    seen: Appearance,
    /// Why the relation seems undefined.
    cause: Option<Cause>,
    /// What intervals say, unless `f64` saw a plain pass.
    judgement: Option<Judgement>,
    work: f64,
}

fn examine(problem: &Problem, assignment: &Assignment, always_judges: bool) -> Result<Examined> {
    let compiled = Compiled::new(problem, assignment)?;
    let (case, mut precheck) = (compiled.case([]), Precheck::new(&compiled)?);
    let (seen, work) = (precheck.look_at(&case), precheck.setup_work + precheck.case_work);
    if matches!(seen, Appearance::Holds(..)) && !always_judges {
        return Ok(Examined { case, seen, cause: None, judgement: None, work });
    }
    let cause = precheck.cause().filter(|_| seen == Appearance::Undefined);
    let judgement = Some(judge(problem.claim, problem.relation, &case)?);
    Ok(Examined { case, seen, cause, judgement, work: work + JUDGING_DISCOUNT * compiled.judging_work() })
}
