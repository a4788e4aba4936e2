//! Why a run of a tape left a value undefined.

use std::cmp::Ordering;

use super::{Arithmetic, Elementary, Fault, Machine, Op, Slot, Spectral, Tape, Zip};

/// What is wrong with an operand. The second says more, since it stays so nearby.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    /// It depends on an input, and is zero or singular.
    Zero,
    /// It is negative, or has a negative eigenvalue, under a root, a logarithm or a real power.
    Negative,
}

/// An operation that has no result, though its operands have values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UndefinedPart {
    pub slot: Slot,
    pub operand: Slot,
    pub cause: Cause,
}

impl<A: Arithmetic> Machine<A> {
    /// Of the parts that leave `outputs` undefined, one with the greatest cause. A tie between eigenvalues has none.
    pub fn undefined_part(&self, tape: &Tape, outputs: impl Iterator<Item = Slot>) -> Option<UndefinedPart> {
        let part = |slot: Slot| {
            let op = tape.op(slot);
            if self.value(slot).err() != Some(Fault::Undefined) {
                return None;
            }
            let (operand, needs_sign) = if let Op::Map(Elementary::Sqrt | Elementary::Log, a)
            | Op::Function(Spectral::Sqrt | Spectral::Log, a)
            | Op::Zip(Zip::Power, a, _)
            | Op::Power(a, _) = *op
            {
                (a, true)
            } else if let Op::Zip(Zip::Divide, _, a) | Op::Inverse(a) | Op::Map(Elementary::Gamma, a) = *op {
                (a, false)
            } else {
                return None;
            };
            let is_negative = |entry| self.arithmetic.sign(entry) == Some(Ordering::Less);
            let cause = if needs_sign && self.value(operand).ok()?.iter().any(is_negative) {
                Cause::Negative
            } else {
                self.varies(tape, operand).then_some(Cause::Zero)?
            };
            Some(UndefinedPart { slot, operand, cause })
        };
        let origin =
            |output| std::iter::successors(Some(output), |&slot| self.faulty_operand(tape.op(slot))).last();
        outputs.filter_map(origin).filter_map(part).max_by_key(|part| part.cause)
    }

    fn varies(&self, tape: &Tape, slot: Slot) -> bool {
        matches!(tape.op(slot), Op::Input(_))
            || self.steps.binary_search_by_key(&slot, |step| step.slot).is_ok()
    }
}
