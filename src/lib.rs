//! Checks matrix inequalities, tail bounds and their proofs.

pub mod kernel;
pub mod model;
