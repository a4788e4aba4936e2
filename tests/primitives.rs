//! The numerical primitives in whole claims.

use spikecheck::{Options, check};

#[test]
fn hard_cases_are_found_and_certified() {
    for claim in crate::common::data("primitives.claims") {
        let outcome = check(&claim, &Options { effort: 0.1, ..Options::default() }).unwrap();
        assert!(outcome.passed, "{}: {:?}", claim.name(), outcome.findings.verdict);
    }
}
