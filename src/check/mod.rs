//! A claim in, an outcome out.

mod outcome;
mod verify;

pub use outcome::*;
pub use verify::*;

pub use crate::certify::proof::Certificate;

use crate::claim::{Claim, Setting, Statement, Verdict};
use crate::error::Result;
use crate::findings::Findings;
use crate::options::Options;
use crate::{search, trials};

/// Checks a claim.
///
/// # Errors
/// If a case shows a mistake in the claim, such as an index out of range.
pub fn check(claim: &Claim, options: &Options) -> Result<Outcome> {
    let findings = test(claim, &claim.conclusion, options)?;
    let passed = findings.verdict.meets(claim.expected.unwrap_or(Verdict::Held));
    Ok(Outcome::new(claim, findings, passed))
}

/// Finds the best value of `constant` for a claim's conclusion. The outcome passes if it has an answer.
///
/// # Errors
/// As [`check`], and if the claim has no such constant.
pub fn sharpen(claim: &Claim, constant: &str, options: &Options) -> Result<Outcome> {
    let index = claim.constant(&crate::claim::plain_name(constant)).ok_or_else(|| {
        claim
            .error(None, format!("`{}` has no constant `{constant}`", claim.name))
            .help(format!("declare it with `const {constant} = ...`"))
            .suggest(constant, claim.constant_names())
    })?;
    let findings = if claim.setting == Some(Setting::Sample) {
        trials::sharpen(claim, index, options)?
    } else {
        search::sharpen(claim, index, options)?
    };
    let passed = findings.sharp.is_some();
    Ok(Outcome::new(claim, findings, passed))
}

fn test(claim: &Claim, statement: &Statement, options: &Options) -> Result<Findings> {
    if claim.setting == Some(Setting::Sample) {
        trials::test(claim, statement, options)
    } else {
        search::test(claim, &statement.relation, options)
    }
}
