//! Square roots, whose products would take a linear program too high a degree to relate.
//!
//! A goal with a root is squared. And a root that is a product of others and of unknowns, as in
//! `sqrt((1 + x) y) = x sqrt((1 + x) / x^2) sqrt(y)`, is found by its values at a few points, and then derived.

use std::collections::BTreeSet;
use std::f64::consts::LN_2;
use std::rc::Rc;

use super::linear::{LinearPrograms, is_circular};
use crate::decimal::{self, Rational};
use crate::prove::lines::LineId;
use crate::prove::numeric::{evaluate, generic};
use crate::prove::premises::Strength;
use crate::prove::prover::{Prover, Tactic};
use crate::trusted::proof::{Algebra, Atom, AtomId, Bound, Polynomial, Sign};
use crate::trusted::terms::Function;

/// The most roots that are compared with one another.
const COMPARED: usize = 6;
/// A factor is taken to be rational if its denominator is at most this.
const DENOMINATOR: i32 = 100;
/// Values that agree to this differ only by rounding.
const SAME: f64 = 1e-10;
/// Any other factor is widened by this part, which is more than rounding it to six digits takes back.
const MARGIN: f64 = 1e-5;
/// An identity of a higher degree is beyond the linear programs.
const DEGREE: i32 = 8;
/// Squaring a goal with more terms brings more roots than it removes.
const TERMS: usize = 4;

pub(super) struct Roots(pub Rc<LinearPrograms>);

impl Tactic for Roots {
    fn name(&self) -> &'static str {
        "roots"
    }

    fn prepare(&self, prover: &mut Prover) {
        for bound in conjectures(&prover.theory.algebra, &prover.atoms) {
            prover.requirement(&bound, Strength::Signs);
        }
    }

    fn refute(&self, prover: &mut Prover, opposite: LineId, strength: Strength) -> Option<LineId> {
        let squared =
            (Strength::Signs..=Strength::Medium).contains(&strength).then(|| squared(prover, opposite))??;
        self.0.search(prover, &[squared], strength..=strength)
    }
}

/// That a product of atoms, each to its power, is the number `factor`.
struct Identity {
    powers: Vec<(AtomId, i32)>,
    factor: f64,
}

impl Identity {
    fn rational_factor(&self) -> Option<Rational> {
        (1..=DENOMINATOR).find_map(|denominator| {
            let numerator = self.factor * f64::from(denominator);
            let is_whole = (numerator / numerator.round() - 1.0).abs() < SAME;
            is_whole.then(|| Rational::from(numerator.round() as i64) / Rational::from(denominator))
        })
    }

    /// Both inequalities, with a factor that is not rational rounded outward.
    fn bounds(&self) -> Option<[Bound; 2]> {
        let [above, below] = [1, -1].map(|sign| {
            let repeated = |&(atom, power): &(AtomId, i32)| vec![atom; (sign * power).max(0) as usize];
            Polynomial::term(Rational::ONE, self.powers.iter().flat_map(repeated).collect())
        });
        let end = |by: f64| {
            self.rational_factor()
                .or(decimal::from_f64(self.factor * by).map(|x| decimal::round_to_digits(&x, 6)))
        };
        let sides =
            [&above - &below.scaled(&end(1.0 - MARGIN)?), &below.scaled(&end(1.0 + MARGIN)?) - &above];
        Some(sides.map(|side| Bound::new(side, Sign::NonNegative)))
    }
}

fn is_root(algebra: &Algebra, atom: AtomId) -> bool {
    matches!(algebra[atom], Atom::Call(Function::Sqrt, _))
}

fn is_one_less_a_square(algebra: &Algebra, root: AtomId) -> bool {
    let Atom::Call(_, arguments) = &algebra[root] else { return false };
    arguments[0].scalar().is_some_and(|x| {
        x.unknowns().next().is_some_and(|atom| {
            *x == &Polynomial::number(1) - &Polynomial::term(Rational::ONE, vec![atom; 2])
        })
    })
}

/// From `a - b > 0` with a root in it, and `b >= 0`: `(a - b)^2 + 2 b (a - b)` is `a^2 - b^2`.
fn squared(prover: &mut Prover, line: LineId) -> Option<LineId> {
    let difference = &prover.lines[line].bound.polynomial;
    if difference.terms().len() > TERMS
        || !difference.unknowns().any(|atom| is_root(&prover.theory.algebra, atom))
    {
        return None;
    }
    let negative = difference.terms().filter(|(_, value)| **value < Rational::ZERO);
    let b = negative
        .fold(Polynomial::default(), |b, (atoms, value)| b + &Polynomial::term(-value, atoms.clone()));
    let lead = b.leading()?.1.clone();
    let mut products = vec![(Polynomial::number(1), vec![line, line])];
    if let Some(number) = b.as_number() {
        products.push((Polynomial::number(number * Rational::from(2)), vec![line]));
    } else {
        let sign = prover.establish(&Bound::new(b, Sign::NonNegative), Strength::Linear)?;
        let scale = lead / prover.lines[sign].bound.polynomial.leading()?.1;
        products.push((Polynomial::number(scale * Rational::from(2)), vec![line, sign]));
    }
    Some(prover.lines.sum(products))
}

/// What each root among `atoms` seems to be in terms of earlier ones, if it is a product of them.
fn conjectures(algebra: &Algebra, atoms: &BTreeSet<AtomId>) -> Vec<Bound> {
    let roots: Vec<AtomId> =
        atoms.iter().copied().filter(|&atom| is_root(algebra, atom)).take(COMPARED).collect();
    let identities = (2..=roots.len()).filter_map(|count| identity(algebra, &roots[..count])?.bounds());
    let mut bounds: Vec<Bound> = identities.flatten().collect();
    // And sqrt(1 - c^2) is a sine if c is the cosine.
    let circular = atoms.iter().filter(|&&atom| matches!(&algebra[atom], Atom::Call(f, _) if is_circular(f)));
    for root in roots.into_iter().filter(|&root| is_one_less_a_square(algebra, root)) {
        for &other in circular.clone().take(COMPARED) {
            let difference = &Polynomial::unknown(root) - &Polynomial::unknown(other);
            bounds.extend(Bound::new(difference, Sign::Zero).inequalities());
        }
    }
    bounds
}

/// The simplest identity in which the last of `roots` has the power 1, and each other one -1, 0 or 1.
fn identity(algebra: &Algebra, roots: &[AtomId]) -> Option<Identity> {
    let unknowns = std::cell::RefCell::new(BTreeSet::new());
    let logarithms = |factor: &dyn Fn(AtomId) -> f64| -> Option<Vec<f64>> {
        let value = |atom| {
            unknowns.borrow_mut().insert(atom);
            Some(generic(atom) * factor(atom))
        };
        roots.iter().map(|&root| evaluate(algebra, &Polynomial::unknown(root), &value).map(f64::ln)).collect()
    };
    // A power shows in what doubling its unknown does, and one further point tests the whole.
    let (first, further) = (logarithms(&|_| 1.0)?, logarithms(&generic)?);
    let atoms: Vec<AtomId> = unknowns.take().into_iter().collect();
    let doubled = |&own: &AtomId| logarithms(&|atom| if atom == own { 2.0 } else { 1.0 });
    let doubled: Vec<Vec<f64>> = atoms.iter().map(doubled).collect::<Option<_>>()?;

    let candidate = |code: i32| {
        let power = |k: usize| if k + 1 == roots.len() { 1 } else { code / 3i32.pow(k as u32) % 3 - 1 };
        let sum =
            |values: &[f64]| values.iter().enumerate().map(|(k, x)| f64::from(power(k)) * x).sum::<f64>();
        let slopes: Vec<f64> =
            doubled.iter().map(|values| ((sum(values) - sum(&first)) / LN_2).round()).collect();
        let monomial: f64 = atoms.iter().zip(&slopes).map(|(&atom, slope)| slope * generic(atom).ln()).sum();
        let of_roots = roots.iter().enumerate().map(|(k, &root)| (root, power(k)));
        let powers = of_roots.chain(atoms.iter().zip(&slopes).map(|(&atom, &slope)| (atom, -slope as i32)));
        let identity = Identity { powers: powers.collect(), factor: (sum(&first) - monomial).exp() };
        ((sum(&further) - sum(&first) - monomial).abs() < SAME).then_some(identity)
    };
    let degree = |identity: &Identity| identity.powers.iter().map(|(_, power)| power.abs()).sum::<i32>();
    let identities = (0..3i32.pow(roots.len() as u32 - 1)).filter_map(candidate);
    let identities =
        identities.filter(|it| degree(it) <= DEGREE && (degree(it) > 1 || it.rational_factor().is_some()));
    identities.min_by_key(|identity| (identity.rational_factor().is_none(), degree(identity)))
}
