//! Statements about random draws: samplers, sequential tests and rare events.

use crate::claim::{Claim, Statement};
use crate::error::Result;
use crate::findings::Findings;
use crate::options::Options;

/// Tests one statement of a `use sample` claim, with an error rate of `options.alpha`.
pub(crate) fn test(claim: &Claim, _statement: &Statement, _options: &Options) -> Result<Findings> {
    Err(claim.error(None, "trials are not built yet"))
}

/// Finds the best value of the constant with that index, for the conclusion of a `use sample` claim.
pub(crate) fn sharpen(claim: &Claim, _constant: usize, _options: &Options) -> Result<Findings> {
    Err(claim.error(None, "trials are not built yet"))
}
