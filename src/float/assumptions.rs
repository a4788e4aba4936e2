//! Whether the values that a claim treats as symmetric, or as real, are so at one case.

use super::Float;
use crate::decimal;
use crate::error::Result;
use crate::trusted::Case;
use crate::trusted::tape::{Assumption, Lowering, Machine, Shape, Slot, Tape};
use crate::trusted::terms::{Claim, Relation};

/// Refuses a counterexample at which `relation` fails only for the symmetric or the real part of what was written.
pub(crate) fn check_assumptions_at(claim: &Claim, relation: &Relation, case: &Case) -> Result<()> {
    let mut lowering = Lowering::at(claim, &case.assignment);
    let inputs = lowering.instance(relation)?.inputs.into_iter();
    let values =
        inputs.map(|it| (it.written, case.entries[it.variable].iter().map(decimal::to_f64).collect()));
    check_assumptions(&lowering, values, "at a case that meets the hypotheses")
}

/// `place` says which case `inputs` are.
pub(crate) fn check_assumptions(
    lowering: &Lowering,
    inputs: impl Iterator<Item = (Slot, Vec<f64>)>,
    place: &str,
) -> Result<()> {
    let slots = lowering.assumptions.iter().flat_map(|&(assumption, _)| match assumption {
        Assumption::Symmetric(matrix) => [matrix; 2],
        Assumption::Real { re, im } => [re, im],
    });
    let mut machine = Machine::new(Float::<f64>::default(), &lowering.tape, slots)
        .map_err(|error| lowering.error(None, error.message()))?;
    for (input, values) in inputs {
        machine.input(input).iter_mut().zip(values).for_each(|(entry, value)| *entry = value);
    }
    machine.run();
    let largest = |entries: &[f64]| entries.iter().fold(0.0, |largest, entry| entry.abs().max(largest));
    for &(assumption, span) in &lowering.assumptions {
        let (Assumption::Symmetric(slot) | Assumption::Real { im: slot, .. }) = assumption;
        let Ok(entries) = machine.value(slot) else { continue };
        let (size, defect, needed, help) = match assumption {
            Assumption::Symmetric(_) => {
                let n = entries.len().isqrt();
                let skew: Vec<f64> =
                    (0..n * n).map(|index| entries[index] - entries[index / n + index % n * n]).collect();
                (largest(entries), largest(&skew), "a symmetric or Hermitian matrix", SYMMETRIC_FORMS)
            }
            Assumption::Real { re, .. } => {
                (machine.value(re).map_or(0.0, largest), largest(entries), "a real value", REAL_FORMS)
            }
        };
        // Against the largest value on the way too, so that a difference that is all rounding passes.
        let through_scalars = matches!(assumption, Assumption::Real { .. });
        if defect > 1e-4 * size
            && defect > 1e-9 * machine.largest_operand(&lowering.tape, slot, through_scalars)
        {
            return Err(lowering
                .claim
                .error(span, format!("this needs {needed}, and {place} it is not one"))
                .help(help));
        }
    }
    Ok(())
}

const SYMMETRIC_FORMS: &str = "the eigenvalues of `A * B` are `product_eigs(A, B)`, if A is semidefinite and B symmetric; \
                               the largest modulus of any matrix's is its `spectral_radius`";
const REAL_FORMS: &str = "complex numbers have no order: say whether you mean `re(z)` or `abs(z)`";

impl Machine<Float<f64>> {
    /// The largest magnitude among the values that `slot` is computed from.
    fn largest_operand(&self, tape: &Tape, slot: Slot, through_scalars: bool) -> f64 {
        let mut feeds = vec![false; slot.0 + 1];
        feeds[slot.0] = true;
        let mut largest = 0.0;
        for slot in (0..=slot.0).rev().map(Slot) {
            if feeds[slot.0] && (through_scalars || tape.shape(slot) != Shape::SCALAR) {
                tape.op(slot).operands().for_each(|operand| feeds[operand.0] = true);
                let entries = self.value(slot).into_iter().flatten();
                largest = entries.fold(largest, |largest, entry| entry.abs().max(largest));
            }
        }
        largest
    }
}
