//! For-all statements: the search for counterexamples and for best constants.

use crate::certify::{Admissible, Counterexample};
use crate::claim::{Claim, Relation};
use crate::error::Result;
use crate::findings::Findings;
use crate::options::Options;

/// Hunts for a counterexample to `relation` under the hypotheses of `claim`.
pub(crate) fn test(claim: &Claim, _relation: &Relation, _options: &Options) -> Result<Findings> {
    Err(claim.error(None, "the search is not built yet"))
}

/// Finds the best value of the constant with that index.
pub(crate) fn sharpen(claim: &Claim, _constant: usize, _options: &Options) -> Result<Findings> {
    Err(claim.error(None, "the search is not built yet"))
}

/// A certified case that meets the hypotheses, with both sides of `relation` defined.
pub(crate) fn admissible(
    claim: &Claim,
    _relation: &Relation,
    _options: &Options,
) -> Result<Option<Admissible>> {
    Err(claim.error(None, "the search is not built yet"))
}

/// The same counterexample in as few digits as still refute.
pub(crate) fn shorten(_claim: &Claim, _relation: &Relation, found: Counterexample) -> Result<Counterexample> {
    Ok(found)
}
