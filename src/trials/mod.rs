//! Statements about random draws: simulation, sequential tests, rare events and the search of ranges.
//!
//! [`simulate`] estimates means and probabilities in the spiked model. [`check`](crate::check) comes here for
//! every claim under `use sample`.

mod cells;
mod decide;
mod parameters;
mod rare;
mod run;
mod shortcuts;
mod simulate;
mod tests;

pub use simulate::{Experiment, simulate};
pub(crate) use tests::sharpen::sharpen;

use crate::error::Result;
use crate::findings::Findings;
use crate::options::Options;
use crate::trusted::Admissible;
use crate::trusted::terms::{Claim, Statement};

/// The default budget of a statement. A unit of work is about a nanosecond of one core.
const WORK: f64 = 8e9;

/// Tests one statement of a `use sample` claim, with an error rate of `options.alpha`.
pub(crate) fn test(claim: &Claim, statement: &Statement, options: &Options) -> Result<Findings> {
    tests::statement::StatementTest::new(claim, statement, options, WORK).run(&mut Vec::new())
}

/// Certified draws that meet the hypotheses of a `use sample` claim, with both sides of `statement` defined.
pub(crate) fn admissible(
    claim: &Claim,
    statement: &Statement,
    options: &Options,
) -> Result<Option<Admissible>> {
    tests::statement::StatementTest::new(claim, statement, options, WORK).admissible()
}
