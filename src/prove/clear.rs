//! Lines without their roots and denominators, which would raise the degree of every product.

use super::ledger::LineId;
use super::session::Session;
use super::squares;
use crate::decimal::Rational;
use crate::trusted::proof::{Atom, AtomId, Bound, Polynomial, Sign};
use crate::trusted::terms::Function;

impl Session<'_> {
    /// `lines`, of which the first is the opposite of the goal, in their plainest form.
    pub fn cleared(&mut self, lines: &[LineId]) -> Vec<LineId> {
        let goal = self.without_squared_roots(lines[0]);
        self.without_reciprocals([&[goal], &lines[1..]].concat())
    }

    /// With x - r^2 == 0, for a root r that has only even powers: (a r^2 + b) + a (x - r^2) is a x + b.
    fn without_squared_roots(&mut self, mut line: LineId) -> LineId {
        for atom in self.noticed.clone().into_iter().rev() {
            let Atom::Call(Function::Sqrt, x) = &self.theory.algebra[atom] else { continue };
            let square = Polynomial::term(Rational::ONE, vec![atom; 2]);
            let Some(equation) = x[0].scalar().and_then(|x| self.equation(x - &square)) else { continue };
            let power = |monomial: &[AtomId]| monomial.iter().filter(|&&each| each == atom).count();
            while let polynomial = &self.ledger[line].bound.polynomial
                && polynomial.size() < 100
                && polynomial.terms().all(|(monomial, _)| power(monomial) % 2 == 0)
                && let (a, _) = squares::divide(&squares::divide(polynomial, atom).0, atom)
                && !a.is_zero()
            {
                let products = vec![(Polynomial::number(1), vec![line]), (a, vec![equation])];
                line = *self.cleared.entry((line, equation)).or_insert_with(|| self.ledger.sum(products));
            }
        }
        line
    }

    /// The known line that says that `polynomial` is 0.
    fn equation(&self, polynomial: Polynomial) -> Option<LineId> {
        let bound = Bound::new(polynomial, Sign::Zero);
        self.scope.known.iter().copied().find(|&line| self.ledger[line].bound == bound)
    }

    /// Each line times the denominators in it whose sign is known.
    fn without_reciprocals(&mut self, mut cleared: Vec<LineId>) -> Vec<LineId> {
        for atom in self.noticed.clone().into_iter().rev() {
            let Atom::Reciprocal(x) = &self.theory.algebra[atom] else { continue };
            let has_it = |session: &Self, line: LineId| {
                let polynomial = &session.ledger[line].bound.polynomial;
                polynomial.size() < 100 && polynomial.unknowns().any(|each| each == atom)
            };
            if !cleared.iter().any(|&line| has_it(self, line)) {
                continue;
            }
            let x = x.clone();
            let equation = self.equation(&Polynomial::number(1) - &(&x * &Polynomial::unknown(atom)));
            let positive =
                [-&x, x.clone()].into_iter().find_map(|side| self.lookup(&Bound::new(side, Sign::Positive)));
            let (Some(equation), Some(positive)) = (equation, positive) else { continue };
            for line in &mut cleared {
                while has_it(self, *line) {
                    *line = self.clear_once(*line, atom, &x, [positive, equation]);
                }
            }
        }
        cleared
    }

    /// With 1 - r x == 0 and u x > 0 for a number u: (a r + b) u x + a u (1 - r x) is a u + b u x.
    fn clear_once(
        &mut self,
        line: LineId,
        r: AtomId,
        x: &Polynomial,
        [positive, equation]: [LineId; 2],
    ) -> LineId {
        if let Some(&known) = self.cleared.get(&(line, positive)) {
            return known;
        }
        let lead =
            |polynomial: &Polynomial| polynomial.leading().map_or(Rational::ONE, |(_, value)| value.clone());
        let u = lead(&self.ledger[positive].bound.polynomial) / lead(x);
        let (a, _) = squares::divide(&self.ledger[line].bound.polynomial, r);
        self.spend(200 * self.ledger[line].bound.polynomial.size() * x.size());
        let product = self
            .ledger
            .sum(vec![(Polynomial::number(1), vec![line, positive]), (a.scaled(&u), vec![equation])]);
        *self.cleared.entry((line, positive)).or_insert(product)
    }
}
