//! Decides a comparison that `f64` leaves in doubt: with a wider range of exponents, and then in intervals.

mod cancel;
mod comparison;
mod doubt;
mod radicals;

pub(crate) use cancel::cancelled;
pub(crate) use comparison::{
    Decision, in_extended_range, in_intervals, interval_cost, is_final, needed, outputs, sides,
};
pub(crate) use doubt::Doubt;
pub(crate) use radicals::separation;
