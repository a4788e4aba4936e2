//! The fast arithmetics for a tape, and its gradients. They propose, and are trusted with nothing.

mod adjoint;
mod jacobi;
mod real;
mod wide;

pub(crate) use adjoint::Adjoint;
pub(crate) use jacobi::{Approximate, jacobi};
pub(crate) use real::{Float, Real};
pub(crate) use wide::Wide;
