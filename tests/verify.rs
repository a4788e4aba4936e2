//! A stored report stands as it was written, and not once it is altered.

use serde_json::{Value, json};
use spikecheck::{Options, Status, sharpen, verify};

use crate::common::{check, claim, report};

const FALSE: &str = "for A in psd(2); for u in unit(2); given A[1, 1] <= 5; show dot(u, A * u) <= A[1, 1]";
const PROOF: &str = "
    claim mean; for x, y in [0, inf); show sqrt(x * y) <= (x + y) / 2
    claim box; for x, y in [0, inf); cite mean; given x + y <= 2; step sqrt(x * y) <= 1; show x * y <= 1";

fn status(report: &Value) -> Status {
    verify(&report.to_string()).unwrap()[0].status
}

/// `report` with the value at `pointer`, inside its claim, replaced.
fn altered(report: &Value, pointer: &str, value: Value) -> Value {
    let mut report = report.clone();
    *report["claims"][0].pointer_mut(pointer).unwrap() = value;
    report
}

fn reworded(report: &Value, pointer: &str, old: &str, new: &str) -> Value {
    let text = report["claims"][0].pointer(pointer).unwrap().as_str().unwrap();
    assert!(text.contains(old));
    altered(report, pointer, text.replace(old, new).into())
}

#[test]
fn a_counterexample_stands_until_its_text_or_witness_is_altered() {
    let stored = report(check(FALSE));
    assert_eq!(status(&stored), Status::Verified);
    for forged in [
        reworded(&stored, "/source", "<= A[1, 1]", "<= trace(A)"),
        reworded(&stored, "/source", "<= 5", "<= -5"),
        altered(&stored, "/witness/u", json!(["1", "0"])),
        altered(&stored, "/witness/u", json!(["0", "0"])),
        altered(&stored, "/witness/A", json!([["-1", "0"], ["0", "1"]])),
        altered(&stored, "/witness/A", json!([["0", "1"], ["0", "1"]])),
        altered(&stored, "/witness/A", json!([["1"]])),
        altered(&stored, "/witness", Value::Null),
        altered(&stored, "/verdict", json!("proved")),
    ] {
        assert_eq!(status(&forged), Status::Rejected, "{forged}");
    }
}

#[test]
fn a_best_constant_stands_only_on_the_refuting_side() {
    let claim = claim("const C = 1; for x in [0, 1]; show x * (1 - x) <= C");
    let stored = report(sharpen(&claim, "C", &Options::default()).unwrap());
    assert_eq!(status(&stored), Status::Verified);
    assert_eq!(status(&altered(&stored, "/sharp/value", json!("0.25"))), Status::Rejected);
}

#[test]
fn a_proof_stands_until_its_text_is_altered() {
    let stored = report(check(PROOF));
    assert_eq!((&stored["claims"][0]["verdict"], status(&stored)), (&json!("proved"), Status::Verified));
    for forged in [
        reworded(&stored, "/source", "show x * y <= 1", "show x * y <= 0.9"),
        reworded(&stored, "/source", "x + y <= 2", "x + y <= 3"),
        reworded(&stored, "/source", "[0, inf)", "(-inf, inf)"),
        reworded(&stored, "/cited/0/source", "/ 2", "/ 3"),
        altered(&stored, "/cited", json!([])),
        altered(&stored, "/proof/case", json!({"x": "5", "y": "5"})),
        altered(&stored, "/proof", Value::Null),
    ] {
        assert_eq!(status(&forged), Status::Rejected, "{forged}");
    }
}

#[test]
fn a_corrupted_certificate_is_rejected() {
    let stored = report(check("for x, y in (0, inf); given x <= y; show 1 / y <= 1 / x"));
    let lines = stored["claims"][0]["proof"]["certificate"]["lines"].as_array().unwrap();
    let mut corruptions = 0;
    for (index, line) in lines.iter().enumerate() {
        let at = format!("/proof/certificate/lines/{index}");
        let mut forged = vec![altered(&stored, &at, json!({"square": "x - y"}))];
        for term in 0..line["sum"].as_array().map_or(0, Vec::len) {
            let negated = format!("-({})", line["sum"][term][0].as_str().unwrap());
            forged.push(altered(&stored, &format!("{at}/sum/{term}/0"), negated.into()));
            forged.push(altered(&stored, &format!("{at}/sum/{term}/1"), json!([index])));
        }
        corruptions += forged.len();
        forged.iter().for_each(|forged| assert_eq!(status(forged), Status::Rejected, "{forged}"));
    }
    assert!(corruptions >= 10);
    let supposed = json!({"lines": [{"suppose": "1 / y <= 1 / x"}], "shows": [0]});
    assert_eq!(status(&altered(&stored, "/proof/certificate", supposed)), Status::Rejected);
}

#[test]
fn statistical_verdicts_are_listed_as_not_checked_again() {
    let stored = report(check("use sample; show err <= 1e-3 with probability 0.5")).to_string();
    let verification = verify(&stored).unwrap().remove(0);
    assert_eq!(verification.status, Status::Unchecked);
    assert!(verification.detail.contains("not re-checked"));
}

#[test]
fn a_report_of_version_one_still_opens() {
    let verifications = verify(include_str!("data/report-version-1.json")).unwrap();
    let statuses: Vec<Status> = verifications.iter().map(|it| it.status).collect();
    assert_eq!(statuses, [Status::Verified; 4]);
}

#[test]
fn what_is_no_report_is_an_error() {
    for (text, cause) in [
        ("", "not a report"),
        ("[]", "not a report"),
        (r#"{"version": 1, "claims": []}"#, "no claims"),
        (r#"{"version": 2, "claims": []}"#, "version 2"),
    ] {
        assert!(verify(text).unwrap_err().message().contains(cause), "{text}");
    }
}
