//! The lines that hold under the current suppositions.

use super::lines::{LineId, Lines};
use crate::trusted::proof::{Bound, Polynomial, Sign};

#[derive(Clone, Default)]
pub(super) struct Known {
    /// Those that a tactic works with. None implies another.
    pub factors: Vec<LineId>,
    /// Those, and lines that only meet requirements.
    all: Vec<LineId>,
}

impl Known {
    /// A line that says `goal` already.
    pub fn lookup(&self, lines: &Lines, goal: &Bound) -> Option<LineId> {
        find(lines, &self.all, goal)
    }

    pub fn has_sign(&self, lines: &Lines, x: &Polynomial) -> bool {
        [x.clone(), -x]
            .into_iter()
            .any(|side| self.lookup(lines, &Bound::new(side, Sign::NonNegative)).is_some())
    }

    /// The line that says that `polynomial` is 0.
    pub fn equation(&self, lines: &Lines, polynomial: Polynomial) -> Option<LineId> {
        let bound = Bound::new(polynomial, Sign::Zero);
        self.factors.iter().copied().find(|&line| lines[line].bound == bound)
    }

    /// Keeps `line` only to meet requirements.
    pub fn remember(&mut self, line: LineId) {
        self.all.push(line);
    }

    /// Makes `line` a factor, unless it says nothing new. Returns whether it did.
    pub fn add(&mut self, lines: &Lines, line: LineId) -> bool {
        let bound = &lines[line].bound;
        if bound.truth().is_some()
            || (bound.sign != Sign::Zero && find(lines, &self.factors, bound).is_some())
        {
            return false;
        }
        self.factors.retain(|&other| {
            let other = &lines[other].bound;
            other != bound
                && (other.polynomial.terms().len() != bound.polynomial.terms().len() || !bound.implies(other))
        });
        self.factors.push(line);
        self.all.push(line);
        true
    }
}

fn find(lines: &Lines, among: &[LineId], goal: &Bound) -> Option<LineId> {
    let monomials = || goal.polynomial.terms().map(|(monomial, _)| monomial);
    among.iter().copied().find(|&line| {
        let bound = &lines[line].bound;
        let terms = bound.polynomial.terms();
        terms.len() == monomials().len()
            && terms.map(|(monomial, _)| monomial).eq(monomials())
            && bound.implies(goal)
    })
}
