//! For your own tests: one test for each claim, proptest strategies, and an audit of an eigensolver.

mod audit;
mod digits;
mod draw;
mod hard;
#[cfg(feature = "harness")]
mod harness;
mod shrinker;
mod sketch;
pub mod strategies;

pub use audit::{Audit, Centring, Entries, Failure, Fault, Precision};
#[cfg(feature = "harness")]
pub use harness::test_claims;
