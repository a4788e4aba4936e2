//! What a run reports. As JSON, it is the format that users store.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::claim::{Claim, Verdict};
use crate::findings::Findings;
use crate::options::Options;

/// The outcomes of one run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of the format.
    pub version: u32,
    /// The seed of the run.
    pub seed: u64,
    /// The error rate allowed to each claim.
    pub alpha: f64,
    /// The run was stopped, and the claims that it had not decided are left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
    /// One outcome for each claim.
    pub claims: Vec<Outcome>,
}

impl Report {
    /// A report of no claims yet.
    pub fn new(options: &Options) -> Self {
        Self { version: 1, seed: options.seed, alpha: options.alpha, interrupted: false, claims: Vec::new() }
    }
}

/// What was found about one claim, with all that it takes to check that again.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The claim's name.
    pub name: String,
    /// Its title.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The file that it came from.
    pub file: String,
    /// The line at which it starts.
    pub line: usize,
    /// Its text.
    pub source: String,
    /// Its conclusion, without `show`.
    pub shows: String,
    /// The constants in force, each as an expression.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub constants: BTreeMap<String, String>,
    /// The verdict after `expect`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Verdict>,
    /// Whether a run with this outcome succeeds.
    pub passed: bool,
    /// The verdict on the conclusion, and its evidence.
    #[serde(flatten)]
    pub findings: Findings,
}

impl Outcome {
    pub(super) fn new(claim: &Claim, findings: Findings, passed: bool) -> Self {
        Self {
            name: claim.name.clone(),
            title: claim.title.clone(),
            file: claim.source.name.clone(),
            line: claim.line,
            source: claim.text().to_owned(),
            shows: claim.conclusion.text.clone(),
            constants: claim.constants.iter().map(|it| (it.name.clone(), it.text.clone())).collect(),
            expected: claim.expected,
            passed,
            findings,
        }
    }
}
