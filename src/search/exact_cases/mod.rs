//! Cases that need no optimiser: all of them if they are finitely many, and otherwise those of small integers.

mod enumerate;
mod lattice;

pub(super) use enumerate::try_every_case;
pub(super) use lattice::try_small_cases;
