//! Which unknowns a linear program may have.

use std::collections::BTreeSet;

use crate::prove::lines::LineId;
use crate::prove::prover::Prover;
use crate::trusted::proof::{Atom, AtomId, Polynomial};
use crate::trusted::terms::Function;

/// As a count of statements, all of them.
pub const EVERY: usize = usize::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknowns {
    /// Those of the goal, and of their arguments.
    Near,
    /// And those of the last so many statements of the claim.
    Stated(usize),
    /// Any, but only in what the claim says, in what has been derived, and in signs.
    Argued,
    All,
}

impl Unknowns {
    /// Those of the lines in `focus` and of any statements, with their arguments, and the cosine of each sine.
    pub(in crate::prove) fn atoms(self, prover: &Prover, focus: &[LineId]) -> BTreeSet<AtomId> {
        let mut pending: Vec<AtomId> =
            focus.iter().flat_map(|&line| prover.lines[line].bound.polynomial.unknowns()).collect();
        if let Self::Stated(count) = self {
            pending.extend(prover.stated.iter().rev().take(count).flatten());
        }
        let (algebra, mut atoms) = (&prover.theory.algebra, BTreeSet::new());
        while let Some(atom) = pending.pop() {
            match &algebra[atom] {
                // No fact ties an atom that was not noticed to its arguments.
                _ if !atoms.insert(atom) || !prover.atoms.contains(&atom) => {}
                Atom::Reciprocal(x) => pending.extend(x.unknowns()),
                Atom::Call(function, arguments) if arguments.len() == 1 => {
                    pending.extend(arguments[0].scalar().into_iter().flat_map(Polynomial::unknowns));
                    let is_partner = |&other: &AtomId| matches!(&algebra[other], Atom::Call(f, same) if is_circular(f) && same == arguments);
                    if is_circular(function) {
                        pending.extend(prover.atoms.iter().copied().filter(is_partner));
                    }
                }
                _ => {}
            }
        }
        atoms
    }
}

pub fn is_circular(function: &Function) -> bool {
    matches!(function, Function::Sin | Function::Cos)
}
