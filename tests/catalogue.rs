//! Every claim of `claims/`, as a test of its own.

fn main() -> std::process::ExitCode {
    spikecheck::testing::test_claims("claims", &spikecheck::Options::default())
}
