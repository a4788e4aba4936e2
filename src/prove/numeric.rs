//! Scalars in floating point, to guess what is worth deriving.

use rustc_hash::FxHashMap;

use crate::decimal;
use crate::trusted::proof::{Algebra, Atom, AtomId, Polynomial, Value};
use crate::trusted::terms::Function as F;

/// `other` gives the value of each atom that is no elementary function of scalars.
pub(super) fn evaluate(
    algebra: &Algebra,
    x: &Polynomial,
    other: &dyn Fn(AtomId) -> Option<f64>,
) -> Option<f64> {
    Evaluator { algebra, other, values: FxHashMap::default() }.polynomial(x)
}

/// A value for each unknown, such that no identity holds by accident.
pub(super) fn generic(atom: AtomId) -> f64 {
    1.0 + (0.3 + atom as f64 * 0.618).fract()
}

struct Evaluator<'a> {
    algebra: &'a Algebra,
    other: &'a dyn Fn(AtomId) -> Option<f64>,
    values: FxHashMap<AtomId, f64>,
}

impl Evaluator<'_> {
    fn polynomial(&mut self, x: &Polynomial) -> Option<f64> {
        let term = |(atoms, coefficient): (&Vec<AtomId>, _)| {
            Some(
                decimal::to_f64(coefficient)
                    * atoms.iter().map(|&atom| self.atom(atom)).product::<Option<f64>>()?,
            )
        };
        x.terms().map(term).sum()
    }

    fn atom(&mut self, atom: AtomId) -> Option<f64> {
        let value = match &self.algebra[atom] {
            _ if let Some(&known) = self.values.get(&atom) => known,
            Atom::Pi => std::f64::consts::PI,
            Atom::Reciprocal(x) => self.polynomial(x)?.recip(),
            Atom::Call(function, arguments)
                if let (Some(function), [Value::Scalar(x)]) = (elementary(*function), &arguments[..]) =>
            {
                function(self.polynomial(x)?)
            }
            _ => (self.other)(atom)?,
        };
        self.values.insert(atom, value);
        Some(value)
    }
}

fn elementary(function: F) -> Option<fn(f64) -> f64> {
    Some(match function {
        F::Abs => f64::abs,
        F::Sqrt => f64::sqrt,
        F::Exp => f64::exp,
        F::Log => f64::ln,
        F::Sin => f64::sin,
        F::Cos => f64::cos,
        F::Asin => f64::asin,
        F::Acos => f64::acos,
        F::Atan => f64::atan,
        _ => return None,
    })
}
