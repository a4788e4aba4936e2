//! Checks matrix inequalities, tail bounds and their proofs, with verdicts that rounding cannot fake.
//!
//! ```
//! use spikecheck::{Options, Verdict, check, parse};
//!
//! let claims = parse("for A, B in psd(2); show A^2 <= (A + B)^2")?;
//! let outcome = check(&claims[0], &Options::default())?;
//! assert_eq!(outcome.findings.verdict, Verdict::Refuted);
//! println!("{outcome}"); // the counterexample, which was checked in interval arithmetic
//! # Ok::<(), spikecheck::Error>(())
//! ```
//!
//! | to | use |
//! | --- | --- |
//! | read claims | [`parse`], [`load`], [`Loader`] |
//! | get a verdict, or a best constant | [`check`], [`Checker`], [`sharpen`], and the evidence in [`findings`] |
//! | check a stored report again | [`verify`] |
//! | run claims as tests, or audit your own solver | [`testing`] |
//! | estimate means and probabilities | [`trials`] |
//! | compute with the spiked model | [`model`], [`kernel`] |

mod certify;
mod check;
mod claim;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod decimal;
mod error;
mod eval;
pub mod findings;
mod json;
pub mod kernel;
mod limits;
mod load;
pub mod model;
mod options;
mod prove;
mod report;
mod sampler;
mod search;
pub mod testing;
pub mod trials;

pub use certify::{Side, Violation, Witness};
pub use check::*;
pub use claim::{Claim, Verdict};
pub use error::{Error, Result};
pub use load::{Loader, load, parse};
pub use options::{Monitor, Options};
