//! Lines without their roots and denominators, which would raise the degree of every product.

use rustc_hash::FxHashMap;

use super::squares;
use crate::decimal::Rational;
use crate::prove::lines::LineId;
use crate::prove::prover::{LARGE, Prover};
use crate::trusted::proof::{Atom, AtomId, Bound, Polynomial, Sign};
use crate::trusted::terms::Function;

/// The work of clearing a denominator, for each pair of a term of it and a term of the line.
const TERM_WORK: usize = 3200;

/// For a line and the line that clears one reciprocal or root from it, the result.
#[derive(Default)]
pub(super) struct Cleared(FxHashMap<(LineId, LineId), LineId>);

impl Cleared {
    /// `lines`, of which the first is the opposite of the goal, in their plainest form.
    pub fn of(&mut self, prover: &mut Prover, lines: &[LineId]) -> Vec<LineId> {
        let goal = self.without_squared_roots(prover, lines[0]);
        self.without_reciprocals(prover, [&[goal], &lines[1..]].concat())
    }

    /// With x - r^2 == 0, for a root r that has only even powers: (a r^2 + b) + a (x - r^2) is a x + b.
    fn without_squared_roots(&mut self, prover: &mut Prover, mut line: LineId) -> LineId {
        for atom in prover.atoms.clone().into_iter().rev() {
            let Atom::Call(Function::Sqrt, x) = &prover.theory.algebra[atom] else { continue };
            let square = Polynomial::term(Rational::ONE, vec![atom; 2]);
            let Some(equation) =
                x[0].scalar().and_then(|x| prover.known.equation(&prover.lines, x - &square))
            else {
                continue;
            };
            let power = |monomial: &[AtomId]| monomial.iter().filter(|&&each| each == atom).count();
            while let polynomial = &prover.lines[line].bound.polynomial
                && polynomial.size() < LARGE
                && polynomial.terms().all(|(monomial, _)| power(monomial) % 2 == 0)
                && let (a, _) = squares::divide(&squares::divide(polynomial, atom).0, atom)
                && !a.is_zero()
            {
                let products = vec![(Polynomial::number(1), vec![line]), (a, vec![equation])];
                line = *self.0.entry((line, equation)).or_insert_with(|| prover.lines.sum(products));
            }
        }
        line
    }

    /// Each line times the denominators in it whose sign is known.
    fn without_reciprocals(&mut self, prover: &mut Prover, mut cleared: Vec<LineId>) -> Vec<LineId> {
        for atom in prover.atoms.clone().into_iter().rev() {
            let Atom::Reciprocal(x) = &prover.theory.algebra[atom] else { continue };
            let has_it = |prover: &Prover, line: LineId| {
                let polynomial = &prover.lines[line].bound.polynomial;
                polynomial.size() < LARGE && polynomial.unknowns().any(|each| each == atom)
            };
            if !cleared.iter().any(|&line| has_it(prover, line)) {
                continue;
            }
            let x = x.clone();
            let equation = prover
                .known
                .equation(&prover.lines, &Polynomial::number(1) - &(&x * &Polynomial::unknown(atom)));
            let positive = [-&x, x.clone()]
                .into_iter()
                .find_map(|side| prover.lookup(&Bound::new(side, Sign::Positive)));
            let (Some(equation), Some(positive)) = (equation, positive) else { continue };
            for line in &mut cleared {
                while has_it(prover, *line) {
                    *line = self.clear_once(prover, *line, atom, &x, [positive, equation]);
                }
            }
        }
        cleared
    }

    /// With 1 - r x == 0 and u x > 0 for a number u: (a r + b) u x + a u (1 - r x) is a u + b u x.
    fn clear_once(
        &mut self,
        prover: &mut Prover,
        line: LineId,
        r: AtomId,
        x: &Polynomial,
        [positive, equation]: [LineId; 2],
    ) -> LineId {
        if let Some(&known) = self.0.get(&(line, positive)) {
            return known;
        }
        let lead =
            |polynomial: &Polynomial| polynomial.leading().map_or(Rational::ONE, |(_, value)| value.clone());
        let u = lead(&prover.lines[positive].bound.polynomial) / lead(x);
        let (a, _) = squares::divide(&prover.lines[line].bound.polynomial, r);
        prover.allowance.spend(TERM_WORK * prover.lines[line].bound.polynomial.size() * x.size());
        let product = prover
            .lines
            .sum(vec![(Polynomial::number(1), vec![line, positive]), (a.scaled(&u), vec![equation])]);
        *self.0.entry((line, positive)).or_insert(product)
    }
}
