//! The part of a relation that is undefined at a case which meets the hypotheses.

use super::Case;
use super::interval::Rigorous;
use super::judge::Trial;
use crate::trusted::error::Result;
use crate::trusted::tape::{Cause, Fault};
use crate::trusted::terms::{Claim, Relation, TermId};

/// Only exact arithmetic finds a zero, and at this precision it has room for any short case.
const MOST_BITS: usize = 256;

/// The term of `relation` that is certainly undefined at `case`, and why, if the case certainly meets the hypotheses.
pub(crate) fn undefined_term(
    claim: &Claim,
    relation: &Relation,
    case: &Case,
) -> Result<Option<(TermId, Cause)>> {
    let Ok(trial) = Trial::new(claim, relation, case)? else { return Ok(None) };
    for math in trial.precisions(MOST_BITS).map(|bits| Rigorous { bits }) {
        let machine = trial.run(math)?;
        let part = machine.undefined_part(&trial.lowering.tape, trial.outputs());
        if let Some(part) = part.filter(|_| trial.meets_conditions(math, &machine)) {
            return Ok(trial.lowering.term_that_needs(relation, part.slot).map(|term| (term, part.cause)));
        }
        if part.is_none() && trial.outputs().all(|slot| machine.value(slot).err() != Some(Fault::Undecided)) {
            break;
        }
    }
    Ok(None)
}
