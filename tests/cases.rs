//! Cases that a claim writes down, and witnesses in their written forms.

use serde_json::{Value, json};
use spikecheck::{Options, Outcome, Status, Verdict, parse, verify};

use crate::common::{check, claim, report};

/// The outcome with hardly any search.
fn with_witness(text: &str, witness: Value) -> Outcome {
    let witnesses = vec![witness.to_string().parse().unwrap()];
    spikecheck::check(&claim(text), &Options { effort: 1e-3, witnesses, ..Options::default() }).unwrap()
}

fn refutes(text: &str, witness: Value) -> bool {
    with_witness(text, witness).findings.brought[0].contains("refutes")
}

#[test]
fn a_case_is_tried_first() {
    let needle = "for d in 1..3; for x in vec(d); for M in {eye(2), 2 * eye(2)}; for p in perms(d); for k[1..2] in 0..9
                  case d = 2, x = [1/7, 12345], M = [[2, 0], [0, 2]], p = [2, 1], k = [7, 3]
                  show x[1] != 1/7 or x[d] != 12345 or trace(M) + p[1] + k[1] < 13";
    let outcome = check(needle);
    let witness =
        json!({"d": "2", "x": ["1/7", "12345"], "M": "2 * eye(2)", "p": ["2", "1"], "k": ["7", "3"]});
    assert_eq!(report(outcome)["claims"][0]["witness"], witness);
}

#[test]
fn under_expect_refuted_each_case_must_refute() {
    let outcome = |cases: &str| check(&format!("for x in [0, 2]; {cases}; show x^2 <= x; expect refuted"));
    assert!(outcome("case x = 2; case x = 1.5").passed);
    let stale = outcome("case x = 2; case x = 0.5");
    assert!(!stale.passed && stale.to_string().contains("but not by each `case`"), "{stale}");
    assert_eq!(verify(&report(stale).to_string()).unwrap()[0].status, Status::Verified);
}

#[test]
fn a_case_outside_the_domains_is_an_error() {
    for (case, said) in [
        ("d = 2, A = [[1, 2], [2, 1]], t = 0", "`A` is outside its domain"),
        ("d = 4, A = eye(d), t = 0", "`d` is outside its domain"),
        ("d = 2, A = eye(d), t = 1", "`t` is outside its domain"),
        ("d = 2, A = eye(3), t = 0", "2 rows of 2 numbers"),
        ("d = 2, A = eye(2), t = sqrt(1/2)", "rational"),
        ("d = 2, A = eye(2)", "no value to `t`"),
        ("d = 2, A = 1, t = 0", "`A` must be a matrix"),
        ("d = 2, B = eye(2), t = 0", "`B` is no variable"),
    ] {
        let error = parse(&format!(
            "for d in 1..3; for A in psd(d); for t in [0, 1)\ncase {case}\nshow t < trace(A)"
        ))
        .unwrap_err();
        assert!(error.message().contains(said) && error.to_string().contains("claim:2:"), "{error}");
    }
}

#[test]
fn the_printed_case_refutes() {
    for text in [
        "for d in 2..3; for A, B in psd(d); show A^2 <= (A + B)^2",
        "for S in subsets(3); for u in unit(2); for M in {eye(2), [[1, 2], [2, 1]]}; show size(S) + u' * M * u > 0",
    ] {
        let case = check(text).findings.refutation.unwrap().case.unwrap();
        let again = check(&format!("{text}\n{case}\nexpect refuted"));
        assert!(again.passed && again.findings.search.is_none(), "{case}");
    }
}

#[test]
fn sides_are_written_to_be_read() {
    let text = check("for A in sym(2); given det(A) < -1; show A >= 0").to_string();
    assert!(text.contains("# the least eigenvalue of A  = -") && text.contains("is not >= 0"), "{text}");
    let text = check("for A in psd(2); show A .>= 0").to_string();
    assert!(text.contains("# A (at entry [2, 1])  = -"), "{text}");
    let text = check(&format!("for x in [0, 1]; show {}x < 1", "sqrt(x) + ".repeat(100))).to_string();
    assert!(text.lines().all(|line| line.len() < 110) && text.lines().count() < 12, "{text}");
}

#[test]
fn a_box_is_a_witness_only_if_it_holds_a_root() {
    let circle = "for x, y in [0, 2]; given x^2 + y^2 == 3; show x + y <= 2.4";
    let with_step = |y: &str, step: &str| json!({"x": "1.2", "y": y, "±": [{"y": step}]});
    assert!(refutes(circle, with_step("1.249", "0.001")));
    for (y, step) in [("1.251", "0.001"), ("1.249", "0"), ("1.249", "0.1"), ("1.249", "-0.001")] {
        assert!(!refutes(circle, with_step(y, step)), "{y} {step}");
    }
    // A sign changes at a pole and at a jump too, and a root must be inside the domain.
    let at = |x: &str| json!({"x": x, "±": [{"x": "0.1"}]});
    assert!(refutes("for x in [0, 2]; given x^2 == 2; show x < 1", at("1.4")));
    for statements in [
        "[0, 2]; given 1 / (x^2 - 2) == 0",
        "[0, 2]; given if(x^2 > 2, 1, -1) == 0",
        "[0, 1.41]; given x^2 == 2",
    ] {
        assert!(!refutes(&format!("for x in {statements}; show x < 1"), at("1.4")), "{statements}");
    }
    let matrix = json!({"A": [["0.05"]], "±": [{"A": [["0.1"]]}]});
    assert!(!refutes("for A in psd(1); given trace(A) == -0.01; show trace(A) > 1", matrix));
    // Each of two equations has a root in the box, but they have none in common.
    let two = json!({"x": "1.4", "y": "0", "±": [{"x": "0.1"}, {"x": "0.01"}]});
    assert!(!refutes("for x, y in [0, 2]; given x^2 == 2; given x^2 == 2.01; show x < y", two));
}

#[test]
fn a_report_holds_the_definitions_that_its_claim_needs() {
    let text = "let double(x) = 2 * x\nsetting s\n  for x in [0, 1]\nclaim a\n  use s; cite weyl\n  show double(x) <= 1";
    let outcome = spikecheck::check(&claim(text), &Options { effort: 0.01, ..Options::default() }).unwrap();
    assert_eq!((outcome.findings.verdict, outcome.cited[0].name.as_str()), (Verdict::Refuted, "weyl"));
    assert_eq!(verify(&report(outcome).to_string()).unwrap()[0].status, Status::Verified);
}
