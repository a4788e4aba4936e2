//! Checks a stored report's certificates again, with no search.

use serde::Serialize;

use crate::error::{Error, Result};

/// What came of checking one verdict of a report again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// The claim's name.
    pub name: String,
    /// Whether its certificates stand.
    pub status: Status,
    /// What was checked, or why it failed or was left.
    pub detail: String,
}

/// Whether the certificates of a claim stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Every certificate was checked again, and stands.
    Verified,
    /// A certificate fails, or a verdict lacks the one that it needs.
    Rejected,
    /// The verdict rests on tests, which are not run again.
    Unchecked,
}

/// Checks the certificates of a JSON report, from the claims' texts alone.
///
/// # Errors
/// If `json` is not a report.
pub fn verify(_json: &str) -> Result<Vec<Verification>> {
    Err(Error::new("verify is not built yet"))
}
