//! The cells of a statement: a grid, or the weakest that a search of its ranges finds.

pub(super) mod explore;
pub(super) mod failure_event;
pub(super) mod grid;
pub(super) mod space;
