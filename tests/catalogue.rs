//! Every claim of `claims/`, as a test of its own, with a fifth of the default budget.

fn main() -> std::process::ExitCode {
    let options = spikecheck::Options { effort: 0.2, ..Default::default() };
    spikecheck::testing::test_claims("claims", &options)
}
