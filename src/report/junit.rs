//! A report as JUnit XML: a suite for each file, and a test for each claim.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::html::visible;
use crate::check::{Outcome, Report};
use crate::trusted::terms::Verdict;

pub(crate) fn render(report: &Report) -> String {
    let mut tests: Vec<(&str, TestCase)> = report.claims.iter().map(|it| (&*it.file, test(it))).collect();
    // A run that left a claim out must not look like one that passed.
    for error in &report.errors {
        let status =
            failure(NonSuccessKind::Error, "error", "the claim could not be checked", &error.message);
        tests.push((&error.file, located(&error.name, &error.file, error.line, status)));
    }
    if report.interrupted {
        let status = failure(NonSuccessKind::Error, "interrupted", "undecided claims are left out", "");
        tests.push(("spikecheck", TestCase::new("interrupted", status)));
    }

    let mut suites: Vec<TestSuite> = Vec::new();
    for (file, test) in tests {
        let name = visible(file);
        let place = suites.iter().position(|suite| suite.name.as_str() == name).unwrap_or_else(|| {
            suites.push(TestSuite::new(name));
            suites.len() - 1
        });
        suites[place].add_test_case(test);
    }
    for suite in &mut suites {
        suite.add_property(("seed", &*report.seed.to_string()));
        suite.add_property(("alpha", &*format!("{:e}", report.alpha)));
    }
    let mut junit = quick_junit::Report::new("spikecheck");
    junit.add_test_suites(suites).to_string().expect("a string takes any text")
}

fn test(outcome: &Outcome) -> TestCase {
    let (verdict, evidence) = (outcome.findings.verdict, outcome.to_string());
    let status = match outcome.passed {
        true => TestCaseStatus::success(),
        false => failure(NonSuccessKind::Failure, verdict.word(), &reason(outcome), &evidence),
    };
    let mut test = located(&outcome.name, &outcome.file, outcome.line, status);
    test.add_property(("verdict", verdict.word()));
    if outcome.passed {
        test.set_system_out(visible(&evidence));
    }
    test
}

/// The one line that a CI server shows beside a failed test.
fn reason(outcome: &Outcome) -> String {
    let verdict = outcome.findings.verdict;
    match (outcome.expected, outcome.adverse_step()) {
        (Some(expected), _) if !verdict.meets(expected) => format!("{verdict}, but expected {expected}"),
        (_, Some(step)) if verdict != Verdict::Refuted => {
            format!("a step is {}: {}", step.findings.verdict, step.text)
        }
        _ => format!("{verdict}: {}", outcome.shows),
    }
}

fn failure(kind: NonSuccessKind, word: &str, message: &str, details: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(word).set_message(visible(message)).set_description(visible(details));
    status
}

fn located(name: &str, file: &str, line: usize, status: TestCaseStatus) -> TestCase {
    let mut test = TestCase::new(visible(name), status);
    test.set_classname(visible(file));
    test.extra.insert("file".into(), visible(file).into());
    test.extra.insert("line".into(), line.to_string().into());
    test
}
