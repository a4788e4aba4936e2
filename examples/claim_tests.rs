//! A test for each claim of a folder: `cargo run --example claim_tests -- weyl`.
//!
//! In your own package, this file is `tests/claims.rs`, and `Cargo.toml` gives it `harness = false`.

use std::process::ExitCode;

use spikecheck::Options;
use spikecheck::testing::test_claims;

fn main() -> ExitCode {
    test_claims("examples/claims", &Options::default())
}
