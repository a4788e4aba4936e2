//! Takes from a comparison the terms that its sides share, so that no precision is spent on them.

use std::collections::BTreeMap;

use dashu_base::Abs;

use crate::decimal::Rational;
use crate::trusted::tape::{Elementary, Op, Slot, Tape, Test, Zip};

/// The same comparison with like terms collected: `1 - exp(-n) < 1` becomes `0 < exp(-n)`.
///
/// Its `sides` are the former `lower` and `upper`. It is undefined if they are.
pub(crate) fn cancelled(tape: &mut Tape, test: &Test) -> Test {
    // The coefficients in `upper - lower`. Operands come before their results, so each slot is met once.
    let mut open = BTreeMap::from([(test.upper, Rational::ONE)]);
    *open.entry(test.lower).or_default() -= Rational::ONE;
    let (mut constant, mut terms) = (Rational::ZERO, Vec::new());
    while let Some((slot, weight)) = open.pop_last() {
        let mut add = |slot: Slot, factor: &Rational| *open.entry(slot).or_default() += &weight * factor;
        match *tape.op(slot) {
            Op::Number(ref value) => constant += &weight * value,
            Op::Map(Elementary::Negate, a) => add(a, &Rational::NEG_ONE),
            Op::Zip(zip @ (Zip::Add | Zip::Subtract), a, b) => {
                add(a, &Rational::ONE);
                add(b, &if zip == Zip::Add { Rational::ONE } else { Rational::NEG_ONE });
            }
            Op::Zip(Zip::Multiply, a, b) if let Some(factor) = tape.exact(a) => add(b, factor),
            Op::Zip(Zip::Multiply, a, b) if let Some(factor) = tape.exact(b) => add(a, factor),
            Op::Zip(Zip::Divide, a, b) if let Some(divisor) = tape.exact(b).filter(|b| !b.is_zero()) => {
                add(a, &(Rational::ONE / divisor));
            }
            _ => terms.push((slot, weight)),
        }
    }
    terms.push((tape.number(1), constant));
    let mut sums = [tape.number(0); 2];
    for (slot, weight) in terms.into_iter().filter(|(_, weight)| !weight.is_zero()) {
        let side = usize::from(weight > Rational::ZERO);
        let weight = tape.number(weight.abs());
        let term = tape.multiply(weight, slot);
        sums[side] = tape.add(sums[side], term);
    }
    Test { lower: sums[0], upper: sums[1], strict: test.strict, sides: [test.lower, test.upper] }
}
