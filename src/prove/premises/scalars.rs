//! Which facts to try for several values of scalar functions.

use std::collections::BTreeSet;

use super::atoms::{at, comparisons};
use super::offers::Offers;
use super::statements::Statements;
use crate::decimal::Rational;
use crate::prove::numeric::{evaluate, generic};
use crate::trusted::proof::{Atom, AtomId, Bound, Polynomial, Sign};
use crate::trusted::terms::Function as F;

/// The most arguments of one function that are compared with one another, since each pair brings several facts.
const COMPARED: usize = 8;
/// Two values at a generic point that agree to this are taken to be one expression.
const SAME: f64 = 1e-9;

pub(super) fn find(offers: &mut Offers, statements: &mut Statements) {
    let stated = &statements.bounds;
    let logarithms = arguments_of(offers, &[F::Log]);
    for x in arguments_of(offers, &[F::Exp]) {
        offers.apply_all(at(&["exp_series"], &[&x]));
        if !logarithms.is_empty() {
            offers.apply_all(at(&["log_exp"], &[&x]));
        }
        for y in &logarithms {
            offers.apply_all(at(&["exp_log"], &[y]));
            let Some(log) = offers.theory.algebra.elementary(F::Log, y) else { continue };
            offers.apply_all(at(&["exp_sum"], &[&log, &-&log]));
        }
    }
    for functions in [&[F::Sqrt][..], &[F::Exp], &[F::Log], &[F::Sin, F::Cos]] {
        let arguments = arguments_of(offers, functions);
        for (position, x) in arguments.iter().enumerate() {
            for end in ends(x, stated).into_iter().filter(|_| functions.len() == 1 && functions[0] != F::Sqrt)
            {
                offers.apply_all(comparisons(functions[0], x, &end));
            }
            arguments[..position].iter().for_each(|y| offers.apply_all(comparisons(functions[0], x, y)));
            arguments[..=position].iter().for_each(|y| combine(offers, functions[0], x, y, &arguments));
        }
    }
    // An angle's sine and cosine are compared with the angle itself only if a statement has it.
    let outermost: BTreeSet<AtomId> = stated.iter().flat_map(|bound| bound.polynomial.unknowns()).collect();
    let angles = arguments_of(offers, &[F::Sin, F::Cos]);
    for (position, x) in angles.iter().enumerate() {
        let is_hidden = |atom| {
            matches!(offers.theory.algebra[atom], Atom::Call(F::Angle, _)) && !outermost.contains(&atom)
        };
        if !x.unknowns().any(is_hidden) {
            offers.apply_all(at(&["sin_series", "cos_series", "sin_chord", "tan_above"], &[x]));
            for y in angles[..position].iter().chain([&Polynomial::default()]) {
                offers.apply_all(at(&["sin_lipschitz", "cos_lipschitz"], &[x, y]));
            }
        }
    }
}

/// Offers an addition formula, if the function is also taken at the sum or the product.
fn combine(offers: &mut Offers, function: F, x: &Polynomial, y: &Polynomial, arguments: &[Polynomial]) {
    let sum = x.clone() + y;
    match function {
        F::Exp if sum.is_zero() || arguments.contains(&sum) => offers.apply_all(at(&["exp_sum"], &[x, y])),
        F::Sin if sum.is_zero() => offers.apply_all(at(&["sin_odd", "cos_even"], &[x])),
        F::Sin if arguments.contains(&sum) => offers.apply_all(at(&["sin_sum", "cos_sum"], &[x, y])),
        F::Log => {
            // x (1 / x) is not 1 in normal form, so products are compared by their values at a point.
            let value = |x: &Polynomial| evaluate(&offers.theory.algebra, x, &|atom| Some(generic(atom)));
            let product = value(x).zip(value(y)).map(|(x, y)| x * y);
            let is_product =
                |z: &Polynomial| product.zip(value(z)).is_some_and(|(p, z)| (p - z).abs() < SAME * z.abs());
            if let Some(z) = arguments.iter().chain([&Polynomial::number(1)]).find(|z| is_product(z)).cloned()
                && let Some(product) = offers.theory.algebra.multiply(x, y)
            {
                offers.apply_all(at(&["log_product"], &[x, y]));
                offers.apply_all(comparisons(F::Log, &product, &z));
            }
        }
        _ => {}
    }
}

/// The arguments of the atoms noticed so far that call one of `functions`, the newest first.
fn arguments_of(offers: &Offers, functions: &[F]) -> Vec<Polynomial> {
    let mut found = Vec::new();
    for &atom in offers.atoms.iter().rev() {
        if let Atom::Call(function, arguments) = &offers.theory.algebra[atom]
            && let (true, Some(x)) = (functions.contains(function), arguments[0].scalar())
            && !found.contains(x)
            && found.len() < COMPARED
        {
            found.push(x.clone());
        }
    }
    found
}

/// The values of `x`, if it is linear in one unknown, where a statement about that unknown alone is tight.
fn ends(x: &Polynomial, stated: &[Bound]) -> Vec<Polynomial> {
    let linear = |x: &Polynomial| -> Option<(AtomId, Rational, Rational)> {
        let atom = x.unknowns().next().filter(|_| x.unknowns().count() == 1)?;
        Some((atom, x.coefficient(&[atom]), x.coefficient(&[])))
    };
    let Some((atom, slope, offset)) = linear(x) else { return Vec::new() };
    let bounds =
        stated.iter().filter(|bound| bound.sign != Sign::Zero).filter_map(|bound| linear(&bound.polynomial));
    let end = |(_, a, b): (AtomId, Rational, Rational)| Polynomial::number(&offset - &slope * b / a);
    bounds.filter(|(other, ..)| *other == atom).map(end).take(COMPARED).collect()
}
