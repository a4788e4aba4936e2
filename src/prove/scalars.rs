//! Which facts to try for the scalar functions in a claim.

use std::collections::BTreeSet;

use super::refute::Effort;
use super::session::Session;
use crate::decimal::{self, Rational};
use crate::trusted::proof::{Atom, AtomId, Bound, Polynomial, Premise, Sign, Value, fact};
use crate::trusted::terms::Function as F;

/// The most arguments of one function that are compared with one another.
const COMPARED: usize = 8;

impl Session<'_> {
    /// Offers a fact at `values`, which leave out the sizes, and seeks facts for the atoms that it brings.
    pub fn apply(&mut self, name: &str, values: &[Value]) -> Option<()> {
        let source = fact(name).expect("the search names only facts that exist");
        let bindings = self.write_bindings(source, &Self::bind(source, values)?)?;
        // These say that a term is defined, and all that is known of the term waits for them.
        let is_vital = matches!(
            name,
            "reciprocal" | "sqrt_square" | "log_tangent" | "real_power" | "sin_asin" | "cos_acos"
        );
        let effort = if is_vital { Effort::Guard } else { Effort::Linear };
        let implication = self.offer(Premise::Fact(name.to_owned(), bindings), effort)?;
        implication
            .gives
            .iter()
            .chain(&implication.requires)
            .for_each(|bound| self.notice(&bound.polynomial));
        Some(())
    }

    /// Offers each of the facts at the same scalars.
    fn apply_all(&mut self, names: &[&str], scalars: &[&Polynomial]) {
        let values: Vec<Value> = scalars.iter().map(|&x| Value::Scalar(x.clone())).collect();
        for name in names {
            self.apply(name, &values);
        }
    }

    /// Offers the facts that are about one atom, for each new atom in `polynomial` and in their arguments.
    pub fn notice(&mut self, polynomial: &Polynomial) {
        if self.depth == 0 {
            return;
        }
        self.depth -= 1;
        for atom in polynomial.unknowns() {
            if !self.noticed.insert(atom) {
                continue;
            }
            self.enclose(atom);
            match self.theory.algebra[atom].clone() {
                Atom::Reciprocal(x) => {
                    self.notice(&x);
                    self.apply_all(&["reciprocal_sign", "reciprocal"], &[&x]);
                    self.apply_all(&["reciprocal_sign"], &[&-&x]);
                }
                Atom::Power(Value::Scalar(x), y) => self.apply_all(&["real_power"], &[&x, &y]),
                Atom::Call(function, arguments) => match &arguments[..] {
                    [Value::Scalar(x)] => self.notice_function(function, x),
                    _ => self.notice_measure(function, &arguments),
                },
                Atom::Entry(array, indices) => {
                    let name = if indices.len() == 1 { "vector_entry" } else { "matrix_entry" };
                    let values =
                        [Value::Array(array)].into_iter().chain(indices.into_iter().map(Value::Scalar));
                    self.apply(name, &values.collect::<Vec<_>>());
                }
                _ => {}
            }
        }
        self.depth += 1;
    }

    fn notice_function(&mut self, function: F, x: &Polynomial) {
        self.notice(x);
        let names: &[&str] = match function {
            F::Abs => &["abs_bounds", "abs_square", "abs_case"],
            F::Sqrt => &["sqrt_square", "sqrt_sign", "sqrt_positive"],
            F::Exp => &["exp_sign"],
            F::Sin | F::Cos => &[
                "pythagoras",
                "sin_bounds",
                "cos_bounds",
                "sin_sign",
                "cos_sign",
                "sin_positive",
                "cos_positive",
            ],
            F::Asin => &["sin_asin", "asin_range", "asin_sign"],
            F::Acos => &["cos_acos", "acos_range"],
            F::Atan => &["tan_atan", "atan_range", "atan_sign"],
            _ => &[],
        };
        self.apply_all(names, &[x]);
        match function {
            F::Abs => self.apply_all(&["abs_case"], &[&-x]),
            F::Exp => self.compare(F::Exp, x, &Polynomial::default()),
            F::Log => self.compare(F::Log, x, &Polynomial::number(1)),
            _ => {}
        }
    }

    /// Offers the facts that relate two values of a function.
    fn compare(&mut self, function: F, x: &Polynomial, y: &Polynomial) {
        let names: &[&str] = match function {
            F::Sqrt => &["sqrt_order"],
            F::Exp => &["exp_order", "exp_tangent"],
            F::Log => &["log_tangent", "log_order"],
            _ => &["sin_order", "cos_order"],
        };
        self.apply_all(names, &[x, y]);
        self.apply_all(names, &[y, x]);
    }

    /// The arguments of the atoms noticed so far that call one of `functions`, the newest first.
    fn arguments(&self, functions: &[F]) -> Vec<Polynomial> {
        let mut found = Vec::new();
        for &atom in self.noticed.iter().rev() {
            if let Atom::Call(function, arguments) = &self.theory.algebra[atom]
                && let (true, Some(x)) = (functions.contains(function), arguments[0].scalar())
                && !found.contains(x)
                && found.len() < COMPARED
            {
                found.push(x.clone());
            }
        }
        found
    }

    /// Offers the facts that are about several atoms. `said` are the claim's statements.
    pub fn relate_scalars(&mut self, said: &[Bound]) {
        let logarithms = self.arguments(&[F::Log]);
        for x in self.arguments(&[F::Exp]) {
            self.apply_all(&["exp_series"], &[&x]);
            if !logarithms.is_empty() {
                self.apply_all(&["log_exp"], &[&x]);
            }
            for y in &logarithms {
                self.apply_all(&["exp_log"], &[y]);
                let Some(log) = self.theory.algebra.elementary(F::Log, y) else { continue };
                self.apply_all(&["exp_sum"], &[&log, &-&log]);
            }
        }
        for structure in [&[F::Sqrt][..], &[F::Exp], &[F::Log], &[F::Sin, F::Cos]] {
            let arguments = self.arguments(structure);
            for (position, x) in arguments.iter().enumerate() {
                for end in
                    ends(x, said).into_iter().filter(|_| structure.len() == 1 && structure[0] != F::Sqrt)
                {
                    self.compare(structure[0], x, &end);
                }
                arguments[..position].iter().for_each(|y| self.compare(structure[0], x, y));
                arguments[..=position].iter().for_each(|y| self.combine(structure[0], x, y, &arguments));
            }
        }
        // An angle's sine and cosine are compared with the angle itself only if a statement has it.
        let in_the_open: BTreeSet<AtomId> =
            said.iter().flat_map(|bound| bound.polynomial.unknowns()).collect();
        let angles = self.arguments(&[F::Sin, F::Cos]);
        for (position, x) in angles.iter().enumerate() {
            let is_hidden = |atom| {
                matches!(self.theory.algebra[atom], Atom::Call(F::Angle, _)) && !in_the_open.contains(&atom)
            };
            if !x.unknowns().any(is_hidden) {
                self.apply_all(&["sin_series", "cos_series", "sin_chord", "tan_above"], &[x]);
                for y in angles[..position].iter().chain([&Polynomial::default()]) {
                    self.apply_all(&["sin_lipschitz", "cos_lipschitz"], &[x, y]);
                }
            }
        }
    }

    /// Offers an addition formula, if the function is also taken at the sum or the product.
    fn combine(&mut self, function: F, x: &Polynomial, y: &Polynomial, arguments: &[Polynomial]) {
        let sum = x.clone() + y;
        match function {
            F::Exp if sum.is_zero() || arguments.contains(&sum) => self.apply_all(&["exp_sum"], &[x, y]),
            F::Sin if sum.is_zero() => self.apply_all(&["sin_odd", "cos_even"], &[x]),
            F::Sin if arguments.contains(&sum) => self.apply_all(&["sin_sum", "cos_sum"], &[x, y]),
            F::Log => {
                // x (1 / x) is not 1 in normal form, so products are compared by their values at a point.
                let value = |x: &Polynomial| self.evaluate(x, &|atom| Some(generic(atom)));
                let product = value(x).zip(value(y)).map(|(x, y)| x * y);
                let is_product = |z: &Polynomial| {
                    product.zip(value(z)).is_some_and(|(p, z)| (p - z).abs() < 1e-9 * z.abs())
                };
                if let Some(z) =
                    arguments.iter().chain([&Polynomial::number(1)]).find(|z| is_product(z)).cloned()
                    && let Some(product) = self.theory.algebra.multiply(x, y)
                {
                    self.apply_all(&["log_product"], &[x, y]);
                    self.compare(F::Log, &product, &z);
                }
            }
            _ => {}
        }
    }

    /// Bounds an atom that is a constant, such as `pi` or `log(2)`, to six digits.
    fn enclose(&mut self, atom: AtomId) -> Option<()> {
        let text = self.writer.atom(&self.theory.algebra, atom)?;
        let value = self.evaluate(&Polynomial::unknown(atom), &|_| None)?;
        let middle = decimal::round_to_digits(&decimal::from_f64(value)?, 6);
        let unit = decimal::power_of_ten(decimal::order(&middle) - 5);
        let [low, high] = [&middle - &unit, &middle + &unit].map(|end| decimal::format(&end));
        self.offer(Premise::Numeric(format!("{low} < {text} < {high}")), Effort::Lookup).map(drop)
    }

    /// In floating point, with `other` giving the value of each atom that is no function of scalars.
    pub fn evaluate(&self, x: &Polynomial, other: &dyn Fn(AtomId) -> Option<f64>) -> Option<f64> {
        let of_atom = |&atom: &AtomId| {
            // An atom that is too long to write is too long to walk.
            let is_short = || self.writer.texts.contains_key(&atom);
            match &self.theory.algebra[atom] {
                Atom::Pi => Some(std::f64::consts::PI),
                Atom::Reciprocal(x) if is_short() => self.evaluate(x, other).map(f64::recip),
                Atom::Call(function, arguments) if is_short() && arguments[0].scalar().is_some() => {
                    let x = self.evaluate(arguments[0].scalar()?, other)?;
                    Some(match function {
                        F::Abs => x.abs(),
                        F::Sqrt => x.sqrt(),
                        F::Exp => x.exp(),
                        F::Log => x.ln(),
                        F::Sin => x.sin(),
                        F::Cos => x.cos(),
                        F::Asin => x.asin(),
                        F::Acos => x.acos(),
                        _ => x.atan(),
                    })
                }
                _ => other(atom),
            }
        };
        x.terms()
            .map(|(atoms, value)| {
                Some(decimal::to_f64(value) * atoms.iter().map(of_atom).product::<Option<f64>>()?)
            })
            .sum()
    }
}

/// A value for each unknown, such that no identity holds by accident.
pub(super) fn generic(atom: AtomId) -> f64 {
    1.0 + (0.3 + atom as f64 * 0.618).fract()
}

/// The values of `x`, if it is linear in one unknown, where a statement about that unknown alone is tight.
fn ends(x: &Polynomial, said: &[Bound]) -> Vec<Polynomial> {
    let linear = |x: &Polynomial| -> Option<(AtomId, Rational, Rational)> {
        let atom = x.unknowns().next().filter(|_| x.unknowns().count() == 1)?;
        Some((atom, x.coefficient(&[atom]), x.coefficient(&[])))
    };
    let Some((atom, slope, offset)) = linear(x) else { return Vec::new() };
    let bounds =
        said.iter().filter(|bound| bound.sign != Sign::Zero).filter_map(|bound| linear(&bound.polynomial));
    let end = |(_, a, b): (AtomId, Rational, Rational)| Polynomial::number(&offset - &slope * b / a);
    bounds.filter(|(other, ..)| *other == atom).map(end).take(COMPARED).collect()
}
