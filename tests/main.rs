//! The test suite: a module for each subject.

mod audit;
mod calibration;
#[cfg(feature = "cli")]
mod cli;
mod common;
#[cfg(feature = "cli")]
mod formats;
mod fuzz;
mod generated;
#[cfg(feature = "cli")]
mod inputs;
mod kernels;
mod known;
mod language;
#[cfg(feature = "cli")]
mod manual;
mod model;
#[cfg(all(feature = "cli", unix))]
mod outputs;
#[cfg(feature = "cli")]
mod program;
mod proofs;
mod search;
mod simulate;
mod soundness;
mod statistics;
mod strategies;
mod suspect;
mod tails;
mod verify;
