//! The one evaluator.
//!
//! Once its discrete variables have values, a claim is lowered ([`Lowering`]) to a [`Tape`]: a straight
//! line of a few primitive operations on arrays of known shape. A [`Machine`] runs a tape in any
//! [`Arithmetic`]: floating point to search and simulate, intervals to certify.

mod arithmetic;
mod lower;
mod machine;
mod operations;
#[cfg(test)]
mod tests;
mod undefined;

pub(crate) use arithmetic::{Arithmetic, Fault, invert};
pub(crate) use lower::{
    Assignment, Assumption, Choices, Conjunct, Layout, Lowering, Test, assign, assignments,
};
pub(crate) use machine::{Machine, Step};
pub(crate) use operations::{Elementary, Op, Pattern, Shape, Slot, Spectral, Tape, Zip};
pub(crate) use undefined::{Cause, UndefinedPart};
