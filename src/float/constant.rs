//! Terms that depend on no variable.

use super::Float;
use crate::trusted::tape::{Lowering, Machine, Shape};
use crate::trusted::terms::{Claim, TermId};

/// The value of a scalar that depends on no variable.
pub(crate) fn constant_value(claim: &Claim, term: TermId) -> Option<f64> {
    let mut lowering = Lowering::new(claim);
    let slot = lowering.term(term).ok().filter(|&slot| lowering.tape.shape(slot) == Shape::SCALAR)?;
    Machine::new(Float::<f64>::default(), &lowering.tape, [slot]).ok()?.scalar(slot).ok().copied()
}
