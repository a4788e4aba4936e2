//! All that a witness or a proof rests on. Nothing outside this module can make one.
//!
//! Success here proves something, and failure proves nothing. `docs/verdicts.md` gives the theorem behind
//! each enclosure.

#![deny(clippy::wildcard_enum_match_arm)]

pub(crate) mod interval;
pub(crate) mod proof;
pub(crate) mod syntax;
pub(crate) mod tape;
pub(crate) mod terms;
pub(crate) mod verdict;

mod case;
pub(crate) mod confidence;
mod judge;
mod membership;
mod opposite;
mod root;
mod undefined;
mod violation;

pub(crate) mod decimal;
pub(crate) mod error;
pub(crate) mod limits;

pub use case::Witness;
pub(crate) use case::{Case, DIRECTIONS, write_array, write_member};
pub(crate) use judge::{Admissible, Counterexample, Judgement, judge, judge_up_to};
pub(crate) use membership::{is_in_structure, is_member};
pub(crate) use opposite::{judge_with, opposite_claim};
pub(crate) use root::UNKNOWNS;
pub(crate) use undefined::undefined_term;
pub use violation::{Side, Violation};
