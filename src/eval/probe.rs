//! Finds the mistakes in a claim that only show once it has sizes and values.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Assignment, Choices, Float, Lowering, Machine, Shape, Slot, assign, assignments};
use crate::claim::{Claim, Domain, Setting, TermId};
use crate::decimal::Rational;
use crate::error::Result;
use crate::limits;

/// Up to this many assignments are all tried; past it, the two extremes and a sample.
const ASSIGNMENTS: usize = 32;
/// Symmetry is tried on cases with at most this many entries in an array.
const SMALL: usize = 32 * 32;

/// Checks shapes, indices, limits, the ranges of a setting's parameters, and symmetry in a random case.
pub(crate) fn probe(claim: &Claim) -> Result<()> {
    check_requirements(claim)?;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut symmetry_tried = false;
    for assignment in tried_assignments(claim, &mut rng)? {
        let mut lowering = Lowering::at(claim, &assignment);
        let inputs = lower_all(&mut lowering)?;
        let largest = lowering.tape.largest_array();
        if claim.setting != Some(Setting::Sample) {
            check_size(&lowering, largest)?;
        }
        if largest <= SMALL || (!symmetry_tried && claim.setting != Some(Setting::Sample)) {
            check_symmetry(&lowering, &inputs, &mut rng)?;
            symmetry_tried = true;
        }
    }
    if claim.setting == Some(Setting::Sample) {
        // Symmetry does not depend on d and n, and the claim's own cells may all be large.
        let Some(assignment) = assign(claim, |_, choices| choices.low)? else { return Ok(()) };
        let mut lowering = Lowering::at(claim, &assignment);
        for (name, size) in [("d", 4), ("n", 6)] {
            let size = lowering.tape.number(size);
            lowering.bind(claim.names[name], size);
        }
        if let Ok(inputs) = lower_all(&mut lowering) {
            check_symmetry(&lowering, &inputs, &mut rng)?;
        }
    }
    Ok(())
}

fn check_size(lowering: &Lowering, largest_array: usize) -> Result<()> {
    let (tape, span) = (&lowering.tape, lowering.claim.variables.iter().find_map(|variable| variable.span));
    if largest_array > 4 * limits::DIMENSION.pow(2) {
        Err(lowering.too_large(span))
    } else if tape.cost((0..tape.len()).map(Slot)).1 > limits::CASE_NUMBERS {
        Err(lowering
            .error(span, format!("one case holds more than the limit of {} numbers", limits::CASE_NUMBERS)))
    } else {
        Ok(())
    }
}

fn tried_assignments(claim: &Claim, rng: &mut Xoshiro256PlusPlus) -> Result<Vec<Assignment>> {
    if let Some(all) = assignments(claim, ASSIGNMENTS)? {
        return Ok(all);
    }
    let mut tried = Vec::new();
    for round in 0..ASSIGNMENTS {
        let pick = |_, Choices { low, high, .. }| match if round < 2 { round } else { rng.random_range(0..3) }
        {
            0 => low,
            1 => high,
            _ => rng.random_range(low..=high),
        };
        tried
            .extend(assign(claim, pick)?.filter(|assignment| !Lowering::at(claim, assignment).is_excluded()));
    }
    tried.sort();
    tried.dedup();
    Ok(tried)
}

/// Refuses a range for `d`, `n` or `nu` that starts, whatever the other variables, where the setting has no meaning.
fn check_requirements(claim: &Claim) -> Result<()> {
    for variable in &claim.variables {
        let Some(requirement) = claim.setting.and_then(|setting| setting.requirement(&variable.name)) else {
            continue;
        };
        let least = if variable.name == "d" { 2.0 } else { f64::MIN_POSITIVE };
        let meets = |term: TermId, closed: bool| {
            let value = constant_value(claim, term);
            value.is_none_or(|value| value >= least || (!closed && value == 0.0))
        };
        let met = match &variable.domain {
            Domain::Integers { low, .. } => meets(*low, true),
            Domain::Set(members) => members.iter().all(|member| meets(member.term, true)),
            Domain::Interval { low, .. } => low.is_some_and(|end| meets(end.term, end.closed)),
            Domain::Array { .. } => true,
        };
        if !met {
            return Err(claim.error(
                variable.span,
                format!("the setting needs `{requirement}`, and this range goes below that"),
            ));
        }
    }
    Ok(())
}

/// The value of a scalar that depends on no variable.
pub(crate) fn constant_value(claim: &Claim, term: TermId) -> Option<f64> {
    let mut lowering = Lowering::new(claim);
    let slot = lowering.term(term).ok().filter(|&slot| lowering.tape.shape(slot) == Shape::SCALAR)?;
    Machine::new(Float::<f64>::default(), &lowering.tape, [slot]).ok()?.scalar(slot).ok().copied()
}

/// Lowers the whole claim, with a scalar inside its interval and each array an input. Returns the inputs.
fn lower_all(lowering: &mut Lowering) -> Result<Vec<Slot>> {
    let claim = lowering.claim;
    let mut inputs = Vec::new();
    for &index in &claim.order {
        let variable = &claim.variables[index];
        let written = match variable.domain {
            Domain::Interval { low, high } => {
                let mut end =
                    |end: Option<crate::claim::End>| end.map(|end| lowering.term(end.term)).transpose();
                let (low, high) = (end(low)?, end(high)?);
                let tape = &mut lowering.tape;
                let step = tape.number(Rational::from(37) / Rational::from(100));
                match (low, high) {
                    (Some(low), Some(high)) => {
                        let width = tape.subtract(high, low);
                        let part = tape.multiply(step, width);
                        tape.add(low, part)
                    }
                    (Some(low), None) => tape.add(low, step),
                    (None, Some(high)) => tape.subtract(high, step),
                    (None, None) => step,
                }
            }
            Domain::Array { family, .. } => {
                let shape = lowering.shape(index)?;
                let input = lowering.tape.input(shape);
                inputs.push(input);
                // A definite matrix keeps the most functions defined.
                if family.is_symmetric() { lowering.tape.outer(input, input) } else { input }
            }
            _ => {
                if claim.graph.kind(variable.term) != crate::claim::Kind::Law {
                    lowering.term(variable.term)?;
                }
                continue;
            }
        };
        // Added to an input, the value is unknown while the tape is built, as it will be in a search.
        let written =
            if lowering.tape.shape(written) == Shape::SCALAR && lowering.tape.exact(written).is_some() {
                let nothing = lowering.tape.input(Shape::SCALAR);
                lowering.tape.add(written, nothing)
            } else {
                written
            };
        lowering.read(index, written);
    }
    for relation in claim.hypotheses.iter().chain(claim.statements().map(|statement| &statement.relation)) {
        lowering.relation(relation)?;
    }
    for probability in claim.statements().filter_map(|statement| statement.probability) {
        lowering.term(probability)?;
    }
    Ok(inputs)
}

fn check_symmetry(lowering: &Lowering, inputs: &[Slot], rng: &mut Xoshiro256PlusPlus) -> Result<()> {
    let unsure = &lowering.unsure_symmetric;
    let mut machine =
        Machine::new(Float::<f64>::default(), &lowering.tape, unsure.iter().map(|&(slot, _)| slot))
            .map_err(|error| lowering.error(None, error.message()))?;
    for &input in inputs {
        machine.input(input).fill_with(|| rng.random_range(-1.0..1.0));
    }
    machine.run();
    for &(slot, span) in unsure {
        let Ok(entries) = machine.value(slot) else { continue };
        let n = entries.len().isqrt();
        let largest = entries.iter().fold(0.0, |largest, entry| entry.abs().max(largest));
        let skew = (0..n * n).map(|index| (entries[index] - entries[index / n + index % n * n]).abs());
        // Against the largest value on the way, so that a difference that is all rounding passes.
        let rounding = 1e-9 * machine.largest_operand(&lowering.tape, slot);
        if skew.fold(0.0, f64::max) > (1e-4 * largest).max(rounding) {
            let error = lowering
                .claim
                .error(span, "this needs a symmetric matrix, and in a random case it is not one");
            return Err(error.help("write `(M + M') / 2` for the symmetric part, or use `sv` or `norm`"));
        }
    }
    Ok(())
}

impl Machine<Float<f64>> {
    /// The largest magnitude among the arrays that `slot` is computed from.
    fn largest_operand(&self, tape: &super::Tape, slot: Slot) -> f64 {
        let mut feeds = vec![false; slot.0 + 1];
        feeds[slot.0] = true;
        let mut largest = 0.0;
        for slot in (0..=slot.0).rev().map(Slot) {
            if feeds[slot.0] && tape.shape(slot) != Shape::SCALAR {
                tape.op(slot).operands().for_each(|operand| feeds[operand.0] = true);
                let entries = self.value(slot).into_iter().flatten();
                largest = entries.fold(largest, |largest, entry| entry.abs().max(largest));
            }
        }
        largest
    }
}
