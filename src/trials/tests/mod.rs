//! From trials to verdicts.

pub(super) mod cell_test;
pub(super) mod diagnosis;
pub(super) mod schedule;
pub(super) mod sharpen;
pub(super) mod statement;
pub(super) mod stored;
