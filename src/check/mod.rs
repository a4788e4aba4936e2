//! A claim in, an outcome out.

mod argument;
mod outcome;
mod verify;

pub use outcome::*;
pub use verify::*;

pub use crate::certify::proof::{Certificate, facts};

use crate::claim::{Claim, Setting, Statement, Verdict};
use crate::error::Result;
use crate::findings::Findings;
use crate::options::Options;
use crate::{prove, search, trials};

/// Checks a claim, with its steps and the claims that it cites. What cannot be proved is tested.
///
/// # Errors
/// If a case shows a mistake in the claim, such as an index out of range.
pub fn check(claim: &Claim, options: &Options) -> Result<Outcome> {
    let claims = argument::with_cited(claim);
    let mut checked = argument::check_all(&claims, options)?;
    let mut steps = checked.pop().expect("the claim itself comes last");
    let Step { findings, proof, .. } = steps.pop().expect("a claim has a conclusion");
    let passed = passes(claim, findings.verdict, steps.iter().map(|step| step.findings.verdict));
    let follows = follows(claim, proof.is_some());
    let cited = claims.iter().zip(checked).map(|(cited, statements)| Cited::new(cited, statements)).collect();
    Ok(Outcome { steps, follows, proof, cited, ..Outcome::new(claim, findings, passed) })
}

/// Whether a claim passes, with these verdicts on its conclusion and its steps.
fn passes(claim: &Claim, conclusion: Verdict, steps: impl IntoIterator<Item = Verdict>) -> bool {
    let expected = claim.expected.unwrap_or(Verdict::Held);
    // A claim that is expected to be false may well have a false step.
    conclusion.meets(expected) && (expected.is_adverse() || !steps.into_iter().any(Verdict::is_adverse))
}

/// The value of [`Outcome::follows`].
fn follows(claim: &Claim, is_derived: bool) -> Option<bool> {
    (is_derived || claim.has_argument()).then_some(is_derived)
}

/// Only tests the conclusion of a claim, with no attempt at a proof.
///
/// # Errors
/// As [`check`].
pub fn test_conclusion(claim: &Claim, options: &Options) -> Result<Findings> {
    test(claim, &claim.conclusion, options)
}

/// Only derives: each step of a claim and then its conclusion, from all that comes before it.
///
/// Nothing is tested, so a derivation may rest on a false step, or on hypotheses that no case meets.
pub fn derive(claim: &Claim) -> Vec<Option<Derivation>> {
    let mut proofs = Vec::new();
    let next = |_| {
        let allowance = prove::Allowance::full(claim, proofs.len(), &|| false);
        let (certificate, proof) = prove::derive(claim, &proofs, &[], &allowance).unzip();
        let derivation =
            certificate.zip(proof.as_ref()).map(|(certificate, proof)| Derivation::new(certificate, proof));
        proofs.push(proof);
        derivation
    };
    claim.statements().map(next).collect()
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
    let mut cited: Vec<Cited> =
        argument::with_cited(claim).into_iter().map(|it| Cited::new(it, Vec::new())).collect();
    cited.pop();
    Ok(Outcome { cited, ..Outcome::new(claim, findings, passed) })
}

fn test(claim: &Claim, statement: &Statement, options: &Options) -> Result<Findings> {
    if claim.setting == Some(Setting::Sample) {
        trials::test(claim, statement, options)
    } else {
        search::test(claim, &statement.relation, options)
    }
}
