//! Case distinctions on the sign of a quantity, with linear programs in each case.

use std::rc::Rc;

use super::linear::{EVERY, LinearPrograms, Unknowns};
use crate::prove::lines::{LineId, Rule};
use crate::prove::premises::Strength;
use crate::prove::prover::{Prover, Tactic};
use crate::trusted::proof::{Atom, AtomId, Bound, Polynomial, Sign};
use crate::trusted::terms::Function;

/// The most case distinctions within one another. Each may double the work.
const SPLITS: usize = 8;
/// The same for those on a plain variable, which seldom help.
const VARIABLE_SPLITS: usize = 3;

pub(super) struct Cases(pub Rc<LinearPrograms>);

impl Tactic for Cases {
    fn name(&self) -> &'static str {
        "cases"
    }

    fn refute(&self, prover: &mut Prover, opposite: LineId, strength: Strength) -> Option<LineId> {
        self.split(prover, &[opposite], strength)
    }
}

impl Cases {
    /// Refutes the lines in `focus` where an undecided quantity is non-negative, and then where it is negative.
    fn split(&self, prover: &mut Prover, focus: &[LineId], strength: Strength) -> Option<LineId> {
        let case = Bound::new(undecided(prover, focus, strength)?, Sign::NonNegative);
        let supposed = prover.lines.record(case.clone(), Rule::Suppose);
        let absurd =
            prover.assuming(supposed, |it| self.branch(it, &[focus, &[supposed]].concat(), strength))?;
        if !prover.lines.ancestors(&[absurd]).contains(&supposed) {
            return Some(absurd);
        }
        let other = prover.lines.record(case.opposite()?, Rule::Discharge { supposed, absurd });
        prover.assuming(other, |it| self.branch(it, &[focus, &[other]].concat(), strength))
    }

    fn branch(&self, prover: &mut Prover, focus: &[LineId], strength: Strength) -> Option<LineId> {
        prover.saturate(if strength >= Strength::Medium { Strength::Linear } else { Strength::Lookup });
        self.0.search(prover, focus, Strength::Linear..=Strength::Linear).or_else(|| {
            match undecided(prover, focus, strength) {
                Some(_) => self.split(prover, focus, strength),
                None => self.0.search(prover, focus, Strength::Signs..=strength),
            }
        })
    }
}

/// The argument of an `abs` or a denominator, or at more strength a variable, whose sign is not known.
fn undecided(prover: &Prover, focus: &[LineId], strength: Strength) -> Option<Polynomial> {
    let candidate = |atom: AtomId, variables: bool| match &prover.theory.algebra[atom] {
        Atom::Call(Function::Abs, x) => x[0].scalar().cloned(),
        Atom::Reciprocal(x) if strength >= Strength::Light => Some(x.clone()),
        Atom::Named(_) if variables => Some(Polynomial::unknown(atom)),
        _ => None,
    };
    let among = |unknowns: Unknowns, variables| {
        let atoms = unknowns.atoms(prover, focus).into_iter();
        atoms.filter_map(|atom| candidate(atom, variables)).find(|x| !prover.known.has_sign(&prover.lines, x))
    };
    (strength > Strength::Linear && focus.len() <= SPLITS).then_some(())?;
    among(Unknowns::Near, false)
        .or_else(|| among(Unknowns::Stated(EVERY), false).filter(|_| strength >= Strength::Light))
        .or_else(|| {
            among(Unknowns::Near, true)
                .filter(|_| strength >= Strength::Medium && focus.len() <= VARIABLE_SPLITS)
        })
}
