//! Checks matrix inequalities, tail bounds and their proofs.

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
