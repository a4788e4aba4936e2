//! For your own tests: one test for each claim, proptest strategies, and an audit of an eigensolver.

mod audit;
mod digits;
mod hard_inputs;
#[cfg(feature = "harness")]
mod harness;
mod random;
mod raw_case;
mod shrinker;
pub mod strategies;

pub use audit::{Audit, Centring, Entries, Failure, Fault, Precision};
#[cfg(feature = "harness")]
pub use harness::test_claims;
