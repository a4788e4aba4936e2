//! The text for the steps of a proof.

use super::Page;
use crate::check::Outcome;

/// Writes the steps and what follows from them, under the evidence for the conclusion.
pub(super) fn write(_page: &mut Page, _outcome: &Outcome) {}
