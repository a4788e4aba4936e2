//! Runs the trials of one cell.

pub(super) mod draws;
pub(super) mod event;
pub(super) mod plan;
pub(super) mod runner;
pub(super) mod settle;
pub(super) mod trial;
