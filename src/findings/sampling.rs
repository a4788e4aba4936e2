//! What the trials of a statement about random draws found.

use serde::Serialize;

/// How a statement about random draws was tested.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sampling {}
