//! The text for a statement about random draws.

use super::Page;
use crate::findings::{Findings, Sampling};

/// Writes what the trials found, under the line that gives the verdict.
pub(super) fn write(_page: &mut Page, _findings: &Findings, _sampling: &Sampling) {}
