//! Guesses at the squares that a proof of `p >= 0` needs.

use std::collections::BTreeSet;

use crate::decimal::Rational;
use crate::trusted::proof::{Algebra, Atom, AtomId, Polynomial, Value};
use crate::trusted::terms::Function;

/// A goal with more terms gets no guesses.
const TERMS: usize = 40;
/// Nor are more than this many unknowns paired up.
const PAIRED: usize = 5;
/// The most squares that are completed. Their coefficients grow with each.
const COMPLETED: usize = 8;
/// A goal with more terms is not squared, as its square would have more than [`TERMS`].
const SQUARED_TERMS: usize = 8;

/// Polynomials whose squares may help, given the unknowns near the goal and whether each has a known sign.
pub(super) fn roots(algebra: &Algebra, goal: &Polynomial, near: &[(AtomId, bool)]) -> Vec<Polynomial> {
    let mut roots = BTreeSet::new();
    let squared = without_a_root(algebra, goal).into_iter().flat_map(|squared| [-&squared, squared]);
    for form in [goal.clone()].into_iter().chain(squared).filter(|form| form.terms().len() <= TERMS) {
        let form = without_common_factor(&form);
        let mut halves: Vec<Vec<AtomId>> = form.terms().filter_map(|(monomial, _)| half(monomial)).collect();
        roots.extend(binomials(&form, &halves));
        for _ in 0..2 {
            roots.extend(complete(form.clone(), &halves));
            halves.reverse();
        }
    }
    let unknowns = near.iter().take(PAIRED).map(|&(atom, signed)| (Polynomial::unknown(atom), signed));
    let unknowns: Vec<_> = unknowns.chain([(Polynomial::number(1), true)]).collect();
    for (position, (x, x_signed)) in unknowns.iter().enumerate() {
        for (y, y_signed) in &unknowns[position + 1..] {
            roots.insert(x - y);
            roots.extend((!x_signed || !y_signed).then(|| x.clone() + y));
        }
    }
    let monic = |root: Polynomial| Some(root.scaled(&(Rational::ONE / root.leading()?.1)));
    roots
        .into_iter()
        .filter(|root| root.terms().len() > 1)
        .filter_map(monic)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// The square root of a monomial.
fn half(monomial: &[AtomId]) -> Option<Vec<AtomId>> {
    monomial.chunks(2).map(|pair| (pair.len() == 2 && pair[0] == pair[1]).then_some(pair[0])).collect()
}

fn monomial(unknowns: &[AtomId]) -> Polynomial {
    Polynomial::term(Rational::ONE, unknowns.to_vec())
}

fn coefficient_of_product(form: &Polynomial, m: &[AtomId], n: &[AtomId]) -> Rational {
    let mut product = [m, n].concat();
    product.sort_unstable();
    form.coefficient(&product)
}

/// m ± n, for each cross term m n of two squares.
fn binomials(form: &Polynomial, halves: &[Vec<AtomId>]) -> Vec<Polynomial> {
    let pairs = halves.iter().enumerate().flat_map(|(k, m)| halves[..k].iter().map(move |n| (m, n)));
    let root = |(m, n): (&Vec<AtomId>, &Vec<AtomId>)| {
        monomial(m) + &monomial(n).scaled(&coefficient_of_product(form, m, n).signum())
    };
    pairs.map(root).collect()
}

/// Completes the square of each of `halves` in turn: for a quadratic form, this is its LDL' factorisation.
fn complete(mut form: Polynomial, halves: &[Vec<AtomId>]) -> Vec<Polynomial> {
    let mut roots = Vec::new();
    for (position, m) in halves.iter().enumerate().take(COMPLETED) {
        let weight = coefficient_of_product(&form, m, m);
        if weight > Rational::ZERO {
            let share = |n: &Vec<AtomId>| coefficient_of_product(&form, m, n) / (&weight + &weight);
            let root = halves[position + 1..]
                .iter()
                .fold(monomial(m), |root, n| root + &monomial(n).scaled(&share(n)));
            form = &form - &(&root * &root).scaled(&weight);
            roots.push(root);
        }
    }
    roots
}

fn without_common_factor(form: &Polynomial) -> Polynomial {
    let common = form.unknowns().find(|atom| form.terms().all(|(monomial, _)| monomial.contains(atom)));
    common.map_or_else(|| form.clone(), |atom| without_common_factor(&divide(form, atom).0))
}

/// a and b with `form` = a `atom` + b, where b is free of `atom`.
pub(super) fn divide(form: &Polynomial, atom: AtomId) -> (Polynomial, Polynomial) {
    form.terms().fold(Default::default(), |(quotient, rest): (Polynomial, Polynomial), (monomial, value)| {
        let mut others = monomial.clone();
        match others.iter().position(|&each| each == atom).map(|place| others.remove(place)) {
            Some(_) => (quotient + &Polynomial::term(value.clone(), others), rest),
            None => (quotient, rest + &Polynomial::term(value.clone(), others)),
        }
    })
}

/// The sign of p - q, for p and q with positive coefficients, is often that of p^2 - q^2, in which the square
/// of each `sqrt` and `abs` can be written out. `None` if there is neither.
fn without_a_root(algebra: &Algebra, goal: &Polynomial) -> Option<Polynomial> {
    let square_of = |atom: AtomId| match &algebra[atom] {
        Atom::Call(Function::Sqrt, x) => x[0].scalar().cloned(),
        Atom::Call(Function::Abs, x) => x.first().and_then(Value::scalar).map(|x| x * x),
        _ => None,
    };
    let roots: BTreeSet<AtomId> = goal.unknowns().filter(|&atom| square_of(atom).is_some()).collect();
    if roots.is_empty() || goal.terms().len() > SQUARED_TERMS {
        return None;
    }
    let with_roots = goal.terms().filter(|(monomial, _)| monomial.iter().any(|atom| roots.contains(atom)));
    let part = with_roots
        .fold(Polynomial::default(), |sum, (m, value)| sum + &Polynomial::term(value.clone(), m.clone()));
    let rest = goal - &part;
    let mut squared = &(&rest * &rest) - &(&part * &part);
    for atom in roots {
        let (once, free) = divide(&squared, atom);
        let (twice, odd) = divide(&once, atom);
        let square =
            square_of(atom).filter(|square| square.size() <= TERMS && squared.size() <= 4 * TERMS)?;
        squared = free + &(&odd * &Polynomial::unknown(atom)) + &(&twice * &square);
    }
    Some(squared)
}
