//! The one evaluator.
//!
//! Once its discrete variables have values, a claim is lowered ([`Lowering`]) to a [`Tape`]: a straight
//! line of a few primitive operations on arrays of known shape. A [`Machine`] runs a tape in any
//! [`Arithmetic`]: `f64` and [`Wide`] to search and simulate, intervals to certify.

mod adjoint;
mod arithmetic;
mod float;
mod jacobi;
mod lower;
mod machine;
mod probe;
mod tape;
#[cfg(test)]
mod tests;
mod undefined;
mod wide;

pub(crate) use adjoint::Adjoint;
pub(crate) use arithmetic::{Arithmetic, Fault, invert};
pub(crate) use float::{Float, Real};
pub(crate) use jacobi::{Approximate, jacobi};
pub(crate) use lower::{
    Assignment, Assumption, Choices, Conjunct, Layout, Lowering, Test, assign, assignments,
};
pub(crate) use machine::Machine;
pub(crate) use probe::{constant_value, probe};
pub(crate) use tape::{Elementary, Op, Pattern, Shape, Slot, Spectral, Tape, Zip};
pub(crate) use undefined::{Cause, UndefinedPart};
pub(crate) use wide::Wide;
