//! The test suite: a module for each subject.

mod audit;
mod calibration;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod formats;
#[cfg(feature = "cli")]
mod inputs;
mod kernels;
mod known;
mod language;
mod model;
mod proofs;
#[cfg(feature = "cli")]
mod readme;
mod samplers;
mod search;
#[cfg(feature = "cli")]
mod simulate;
mod soundness;
mod statistics;
mod strategies;
mod tails;
mod verify;
