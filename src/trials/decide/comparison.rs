//! Reads a comparison from a machine, in an arithmetic with a wide range or a high precision.

use std::cmp::Ordering;

use crate::float::{Extended, Scaled};
use crate::options::Work;
use crate::trusted::interval::{Enclosure, Rigorous};
use crate::trusted::tape::{Arithmetic, Fault, Machine, Slot, Tape, Test};

/// Whether a comparison holds; `None` if its sides are defined and cannot be told apart.
pub(crate) type Decision = Result<Option<bool>, Fault>;

pub(crate) fn is_final(decision: Decision) -> bool {
    matches!(decision, Ok(Some(_)) | Err(Fault::Undefined))
}

/// What a machine must compute to decide a [`cancelled`](super::cancelled) test.
pub(crate) fn outputs(test: &Test) -> [Slot; 4] {
    [test.sides[0], test.sides[1], test.lower, test.upper]
}

/// `lower` and `upper` of a [`cancelled`](super::cancelled) test.
pub(crate) fn sides<'m, A: Arithmetic>(
    machine: &'m Machine<A>,
    test: &Test,
) -> Result<[&'m A::Number; 2], Fault> {
    let found = outputs(test).map(|slot| machine.scalar(slot));
    if found.iter().any(|side| matches!(side, Err(Fault::Undefined))) {
        return Err(Fault::Undefined);
    }
    found[0].and(found[1])?;
    Ok([found[2]?, found[3]?])
}

pub(crate) fn in_extended_range(machine: &Machine<Extended>, test: &Test) -> Decision {
    let [lower, upper] = sides(machine, test)?;
    // A sampler's NaN, which stands for no value, may have been cancelled.
    if test.sides.iter().any(|&side| machine.scalar(side).is_ok_and(|side| side.narrowed().value.is_nan())) {
        return Err(Fault::Undecided);
    }
    let [room, excess] = [Extended.subtract(upper, lower), Extended.subtract(lower, upper)];
    let is_positive = |x: Scaled| Extended.sign(&x) == Some(Ordering::Greater);
    Ok(if is_positive(room) || (room.is_nonnegative() && !test.strict) {
        Some(true)
    } else {
        (is_positive(excess) || (excess.is_nonnegative() && test.strict)).then_some(false)
    })
}

pub(crate) fn in_intervals(math: Rigorous, machine: &Machine<Rigorous>, test: &Test) -> Decision {
    let [lower, upper] = sides(machine, test)?;
    match math.subtract(upper, lower) {
        Enclosure::Unknown => Err(Fault::Undecided),
        room => Ok(math.sign(&room).map(|sign| sign.is_gt() || (sign.is_eq() && !test.strict))),
    }
}

/// Roughly what `outputs` take in intervals.
pub(crate) fn interval_cost(math: Rigorous, tape: &Tape, outputs: impl IntoIterator<Item = Slot>) -> Work {
    let (multiplications, numbers) = tape.cost(outputs);
    (50.0 * multiplications + 500.0 * numbers as f64) * math.bits as f64 / 64.0
}

/// Every slot that `outputs` need.
pub(crate) fn needed(tape: &Tape, outputs: &[Slot]) -> Vec<Slot> {
    let is_needed = tape.needed(outputs.iter().copied());
    (0..tape.len()).filter(|&index| is_needed[index]).map(Slot).collect()
}
