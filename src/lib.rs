//! Checks matrix inequalities, tail bounds and their proofs.

mod certify;
mod claim;
mod decimal;
mod error;
mod eval;
pub mod kernel;
mod limits;
mod load;
pub mod model;
mod options;
mod sampler;

pub use certify::{Side, Violation, Witness};
pub use claim::{Claim, Verdict};
pub use error::{Error, Result};
pub use load::{Loader, load, parse};
pub use options::{Monitor, Options};
