//! Takes common factors out of long sums: X A + Y A + Z B is (X + Y) A + Z B.
//!
//! A sum of products over `perms(n)` then costs n 2^(n-1) products, and not n! e, since the sums over equal sets of
//! factors are one operation of the tape. Only the optimiser uses these forms. The judge has the claim as it is written.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::trusted::tape::{Op, Slot, Tape, Zip};

/// A shorter sum has little to gain, and its terms are the best scale for a violation as they are written.
const LONG: usize = 12;
/// The most factors that are taken out of one term, which bounds the recursion.
const DEPTH: usize = 64;

/// Adds a factored form of each long sum to `tape`. Returns those with a common factor, by the slots of the sums.
pub(super) fn factored_sums(tape: &mut Tape) -> FxHashMap<Slot, Slot> {
    let slots = (0..tape.len()).map(Slot);
    let summands = |slot: Slot| match *tape.op(slot) {
        Op::Zip(Zip::Add, a, b) if tape.shape(a) == tape.shape(b) => Some([a, b]),
        _ => None,
    };
    // A partial sum is read once, and by another sum.
    let mut readings = vec![0; tape.len()];
    for slot in slots.clone() {
        let weight = if summands(slot).is_some() { 1 } else { 2 };
        tape.op(slot).operands().for_each(|operand| readings[operand.0] += weight);
    }
    let mut sums = Vec::new();
    for sum in slots.filter(|slot| readings[slot.0] != 1) {
        let (mut pending, mut terms) = (summands(sum).map_or(Vec::new(), Vec::from), Vec::new());
        while let Some(slot) = pending.pop() {
            match summands(slot).filter(|_| readings[slot.0] == 1) {
                Some(both) => pending.extend(both),
                None => terms.push(slot),
            }
        }
        if terms.len() >= LONG && groups(tape, &terms).len() < terms.len() {
            sums.push((sum, terms));
        }
    }
    sums.into_iter().map(|(sum, terms)| (sum, factored(tape, &terms, DEPTH))).collect()
}

/// The first factor of a product, and the last.
fn factors(tape: &Tape, term: Slot) -> Option<[Slot; 2]> {
    match *tape.op(term) {
        Op::Product(first, last) => Some([first, last]),
        Op::Zip(Zip::Multiply, first, last) if tape.shape(first) == tape.shape(term) => Some([first, last]),
        _ => None,
    }
}

/// The terms by their last factors and their kinds of product. Any other term is a group of its own.
fn groups(tape: &Tape, terms: &[Slot]) -> Vec<Vec<Slot>> {
    let (mut products, mut others) = (BTreeMap::<_, Vec<Slot>>::new(), Vec::new());
    for &term in terms {
        match factors(tape, term) {
            Some([_, last]) => {
                products.entry((last, matches!(tape.op(term), Op::Product(..)))).or_default().push(term)
            }
            None => others.push(vec![term]),
        }
    }
    others.sort();
    products.into_values().chain(others).collect()
}

/// The sum of `terms`, in a form that does not depend on their order.
fn factored(tape: &mut Tape, terms: &[Slot], depth: usize) -> Slot {
    let mut parts = Vec::new();
    for group in groups(tape, terms) {
        let Some([_, last]) = factors(tape, group[0]).filter(|_| group.len() > 1 && depth > 0) else {
            parts.extend(group);
            continue;
        };
        let firsts: Vec<Slot> = group.iter().filter_map(|&term| Some(factors(tape, term)?[0])).collect();
        let first = factored(tape, &firsts, depth - 1);
        let is_matrix_product = matches!(tape.op(group[0]), Op::Product(..));
        let product =
            if is_matrix_product { Op::Product(first, last) } else { Op::Zip(Zip::Multiply, first, last) };
        parts.push(tape.push(product, tape.shape(group[0])));
    }
    parts.into_iter().reduce(|sum, part| tape.add(sum, part)).expect("a sum has terms")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::float::Float;
    use crate::trusted::tape::{Lowering, Machine};

    #[test]
    fn a_sum_over_permutations_keeps_its_value_in_fewer_products() {
        let text = "for A[1..5] in mat(2, 2); show sum(p in perms(5), prod(i in 1..5, A[p[i]]))[1, 2] <= 0";
        let claim = crate::parse(text).unwrap().remove(0);
        let mut lowering = Lowering::new(&claim);
        let input = lowering.instance(&claim.conclusion.relation).unwrap().inputs[0].written;
        let sums: Vec<_> = factored_sums(&mut lowering.tape).into_iter().map(<[Slot; 2]>::from).collect();
        let (tape, both) = (&lowering.tape, sums[0]);
        let products = |slot| tape.operations([slot]).filter(|(op, _)| matches!(op, Op::Product(..))).count();
        assert_eq!(both.map(products), [320, 75]);

        let mut machine = Machine::new(Float::<f64>::default(), tape, both).unwrap();
        machine.input(input).iter_mut().zip(0..).for_each(|(entry, k)| *entry = f64::from(k * k % 11 - 3));
        machine.run();
        assert_eq!(machine.value(both[0]), machine.value(both[1]));
    }
}
