//! Statements about random draws: simulation, sequential tests, rare events and the search of ranges.
//!
//! [`simulate`] estimates means and probabilities in the spiked model. [`check`](crate::check) comes here for
//! every claim under `use sample`.

// | step | modules |
// | --- | --- |
// | the cells of a claim | `point`, `question`, `grid`, `space`, `explore` |
// | a sampler and a tape for one cell | `reading`, `invariance`, `pencil`, `basis`, `accuracy`, `plan` |
// | arithmetic with error bounds | `rounded`, `extended`, `elimination` |
// | what `f64` leaves in doubt | `cancel`, `settle`, `radicals`, `scrutiny` |
// | one trial, and many | `event`, `draws`, `trial`, `bench`, `moments`, `tail_index` |
// | rare events | `groups`, `component`, `tilt`, `ridge`, `pilot`, `proposal`, `weighted` |
// | results | `contest`, `sequential`, `stored`, `inquiry`, `sharpen`, `experiment`, `simulate` |
mod accuracy;
mod basis;
mod bench;
mod cancel;
mod component;
mod contest;
mod draws;
mod elimination;
mod event;
mod experiment;
mod explore;
mod extended;
mod grid;
mod groups;
mod inquiry;
mod invariance;
mod moments;
mod pencil;
mod pilot;
mod plan;
mod point;
mod proposal;
mod question;
mod radicals;
mod reading;
mod ridge;
mod rounded;
mod scrutiny;
mod sequential;
mod settle;
mod sharpen;
mod simulate;
mod space;
mod stored;
mod tail_index;
#[cfg(test)]
mod tests;
mod tilt;
mod trial;
mod weighted;

pub(crate) use sharpen::sharpen;
pub use {experiment::Experiment, simulate::simulate};

use crate::error::Result;
use crate::findings::Findings;
use crate::options::Options;
use crate::trusted::Admissible;
use crate::trusted::terms::{Claim, Statement};

/// The default budget of a statement. A unit of work is about a nanosecond of one core.
const WORK: f64 = 8e9;

/// Tests one statement of a `use sample` claim, with an error rate of `options.alpha`.
pub(crate) fn test(claim: &Claim, statement: &Statement, options: &Options) -> Result<Findings> {
    inquiry::Inquiry::new(claim, statement, options, WORK).run(&mut Vec::new())
}

/// Certified draws that meet the hypotheses of a `use sample` claim, with both sides of `statement` defined.
pub(crate) fn admissible(
    claim: &Claim,
    statement: &Statement,
    options: &Options,
) -> Result<Option<Admissible>> {
    inquiry::Inquiry::new(claim, statement, options, WORK).admissible()
}
