//! The trusted part. Nothing outside this module can make a certificate.
//!
//! Success here proves something, and failure proves nothing. `docs/verdicts.md` gives the theorem behind
//! each enclosure.

mod case;
pub(crate) mod confidence;
mod exact;
mod interval;
mod judge;
mod membership;
mod opposite;
mod product;
pub(crate) mod proof;
mod spectrum;
#[cfg(test)]
mod tests;
mod undefined;
mod violation;

pub(crate) use case::Case;
pub use case::Witness;
pub(crate) use exact::{Definiteness, ENCLOSED_ORDER, definiteness};
pub(crate) use interval::{Enclosure, Rigorous};
pub(crate) use judge::{Admissible, Counterexample, Judgement, judge, judge_up_to};
pub(crate) use opposite::{judge_with, opposite_claim};
pub(crate) use undefined::undefined_term;
pub use violation::{Side, Violation};
