//! A stored report stands as it was written, and not once it is altered.

use serde_json::{Value, json};
use spikecheck::{Options, Status, Verification, Witness, sharpen, verify};

use crate::common::{check, claim, report};
#[cfg(feature = "cli")]
use crate::program::Folder;

const FALSE: &str = "for A in psd(2); for u in unit(2); given A[1, 1] <= 5; show dot(u, A * u) <= A[1, 1]";
const PROOF: &str = "
    claim mean; for x, y in [0, inf); show sqrt(x * y) <= (x + y) / 2
    claim box; for x, y in [0, inf); cite mean; given x + y <= 2; step sqrt(x * y) <= 1; show x * y <= 1";

/// What the first release wrote for `check --set C=2 --set M=2.0` and for `sharpen C --set S=2`.
const STORED: [&str; 2] =
    [include_str!("data/check-version-1.json"), include_str!("data/sharpen-version-1.json")];

fn verification(report: &Value) -> Verification {
    verify(&report.to_string()).unwrap().remove(0)
}

fn status(report: &Value) -> Status {
    verification(report).status
}

/// Each claim of [`STORED`] as a report of its own.
fn stored_reports() -> Vec<Value> {
    let split = |text: &&str| {
        let report: Value = serde_json::from_str(text).unwrap();
        let alone = |claim| json!({"version": 1, "seed": report["seed"], "claims": [claim]});
        report["claims"].as_array().unwrap().iter().map(alone).collect::<Vec<_>>()
    };
    STORED.iter().flat_map(split).collect()
}

fn stored(name: &str) -> Value {
    stored_reports().into_iter().find(|report| report["claims"][0]["name"] == name).unwrap()
}

/// `report` with these fields of its claim added or replaced.
fn with(report: &Value, fields: Value) -> Value {
    let mut report = report.clone();
    report["claims"][0].as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    report
}

fn is_named(verification: &Verification, pointer: &str) -> bool {
    let covers = |named: &String| format!("{pointer}/").starts_with(&format!("{named}/"));
    verification.scope.iter().flat_map(|scope| &scope.not_checked).any(covers)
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
fn what_is_proved_rests_on_nothing_less() {
    let stored = report(check(
        "claim a; for x in [0, 1]; show x^2 <= x
         claim b; for x in [0, 1]; cite a; step x^2 <= x; show x^2 <= x",
    ));
    let (step, conclusion) = (&stored["claims"][0]["steps"][0]["proof"], &stored["claims"][0]["proof"]);
    assert_eq!((&step["cites"], &conclusion["steps"]), (&json!(["a"]), &json!([1])));
    for pointer in ["/steps/0/verdict", "/cited/0/verdict"] {
        let Verification { status, detail, .. } = verification(&altered(&stored, pointer, json!("held")));
        assert!(status == Status::Rejected && detail.contains("rests on"), "{detail}");
    }
}

#[test]
fn a_probability_that_says_nothing_is_not_proved() {
    let text = "use sample; for d in {2}; for n in {4}; show p11 <= norm(P) with probability 1 - 2 * exp(-n)";
    let stored = report(check(text));
    assert_eq!((&stored["claims"][0]["verdict"], status(&stored)), (&json!("proved"), Status::Verified));
    let mut forged = stored;
    for pointer in ["/source", "/shows"] {
        forged = reworded(&forged, pointer, "1 - 2 * exp(-n)", "0 - 2 * exp(-n)");
    }
    forged =
        altered(&forged, "/proof", json!(spikecheck::derive(&claim(&text.replace("1 - 2", "0 - 2")))[0]));
    forged["claims"][0]["proof"]["case"] = report(check(text))["claims"][0]["proof"]["case"].clone();
    assert!(
        verification(&forged).detail.contains("probability is not above 0"),
        "{:?}",
        verification(&forged)
    );
    assert_ne!(report(check(&text.replace("1 - 2", "0 - 2")))["claims"][0]["verdict"], "proved");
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
fn every_kind_of_outcome_of_version_one_still_verifies() {
    let tested = ["often", "seldom", "fixed", "never", "median"];
    for Verification { name, status, detail, .. } in STORED.iter().flat_map(|text| verify(text).unwrap()) {
        let right = if tested.contains(&name.as_str()) { Status::Unchecked } else { Status::Verified };
        assert_eq!(status, right, "{name}: {detail}");
    }
}

/// Each edit of `value`: the pointer of what it changes, that of what it replaces, and the replacement.
fn edits(value: &Value, pointer: &str) -> Vec<(String, String, Value)> {
    // Evidence may be changed for other evidence that is as good, so it is changed for nonsense.
    let is_evidence = ["/witness", "/case/", "/certificate"].iter().any(|key| pointer.contains(key));
    let verdicts = ["proved", "confirmed", "held", "refuted", "suspect", "vacuous"];
    let replacements: Vec<Value> = match value {
        Value::Object(fields) => {
            let inner = |key: &str| format!("{pointer}/{key}");
            let mut edits: Vec<_> = fields.iter().flat_map(|(key, it)| edits(it, &inner(key))).collect();
            let mut grown = fields.clone();
            grown.insert("endorsed".into(), true.into());
            edits.push((inner("endorsed"), pointer.into(), grown.into()));
            return edits;
        }
        Value::Array(items) if items.is_empty() => vec![json!([1000]), json!(["more"])],
        Value::Array(items) => {
            return items.iter().zip(0..).flat_map(|(it, i)| edits(it, &format!("{pointer}/{i}"))).collect();
        }
        Value::Bool(truth) => vec![json!(!truth)],
        Value::Number(number) => {
            vec![json!(number.as_u64().unwrap_or(0) + if is_evidence { 1000 } else { 1 })]
        }
        Value::String(text) if verdicts.contains(&text.as_str()) => {
            verdicts.iter().filter(|other| *other != text).map(|other| json!(other)).collect()
        }
        Value::String(text) => match text.parse::<f64>() {
            Ok(number) if pointer.contains("/violation") => {
                vec![json!((number * 1.0001 + 0.001).to_string())]
            }
            _ => vec![json!(format!("{text} +"))],
        },
        Value::Null => vec![json!(1)],
    };
    replacements.into_iter().map(|new| (pointer.into(), pointer.into(), new)).collect()
}

#[test]
fn every_edited_field_is_rejected_or_named_as_not_checked() {
    let (mut rejected, mut named) = (0, 0);
    for honest in stored_reports().into_iter().chain([report(check(FALSE)), report(check(PROOF))]) {
        assert_ne!(status(&honest), Status::Rejected);
        for (changed, pointer, value) in edits(&honest, "") {
            let mut forged = honest.clone();
            *forged.pointer_mut(&pointer).unwrap() = value;
            match verify(&forged.to_string()).as_deref() {
                Ok([it]) if it.status != Status::Rejected => {
                    assert!(is_named(it, &changed), "{changed} passes in {forged}");
                    named += 1;
                }
                _ => rejected += 1,
            }
        }
    }
    assert!(rejected > 500 && named > 300, "{rejected} rejected, {named} named");
}

#[test]
fn only_what_no_certificate_covers_is_left_unchecked() {
    let left =
        |name| verification(&stored(name)).scope.unwrap().not_checked.join(" ").replace("/claims/0/", "");
    assert_eq!(left("chain"), "file line violation/bits search /seed");
    assert_eq!(left("box"), "file line steps/0/line cited/0/line /seed");
    assert_eq!(left("seldom"), "file line passed verdict cells /seed");
    assert_eq!(left("endless"), "file line violation/bits search sharp/best sharp/unbounded /seed");
}

#[test]
fn a_field_that_is_left_out_is_missed() {
    for (name, keys) in [
        ("pinched", &["title", "shows", "constants", "set", "passed", "verdict", "witness", "violation"][..]),
        ("box", &["steps", "follows", "proof", "cited"]),
        ("mean", &["expected"]),
        ("seldom", &["cells"]),
        ("product", &["sharp"]),
    ] {
        for key in keys {
            let mut forged = stored(name);
            forged["claims"][0].as_object_mut().unwrap().remove(*key).unwrap();
            assert_eq!(status(&forged), Status::Rejected, "{name} without {key}");
        }
    }
}

#[test]
fn a_best_value_does_not_stand_in_for_a_false_constant() {
    let honest = report(check("const C = 2; for x, y in (-inf, inf); show C * x * y <= x^2 + y^2"));
    let false_text = reworded(&honest, "/source", "C = 2", "C = 3");
    let sharp = json!({"const": "C", "value": "2", "best": "greatest", "unbounded": false});
    assert_eq!(status(&honest), Status::Verified);
    for forged in [
        with(&false_text, json!({"constants": {"C": "3"}, "sharp": sharp})),
        with(&false_text, json!({"constants": {"C": "3"}, "sharp": sharp, "verdict": "refuted"})),
        with(&honest, json!({"constants": {"C": "1"}})),
        false_text,
    ] {
        assert_eq!(status(&forged), Status::Rejected, "{forged}");
    }
}

#[test]
fn the_scope_has_the_constants_that_were_used() {
    let scope = |name| json!(verification(&stored(name)));
    assert_eq!(scope("pinched")["constants"], json!({"C": "2", "K": "1 / 2"}));
    assert_eq!(scope("product")["constants"], json!({"C": "0.4999999999995", "S": "2"}));
    assert_eq!(scope("product")["shows"], "S * x * (1 - x) <= C");
}

#[test]
fn a_violation_is_compared_as_numbers() {
    // e^3 - 1 = 19.085536923187668
    let (chain, at) = (stored("chain"), "/violation/left/value");
    for right in ["19.0855", "1.90855e1", "19.08554", "19.0855369232"] {
        let verification =
            verification(&altered(&altered(&chain, "/violation/bits", json!(512)), at, json!(right)));
        assert!(
            verification.status == Status::Verified && !is_named(&verification, &format!("/claims/0{at}"))
        );
    }
    for wrong in ["19.0856", "19.0854", "19.08553", "19", "2e1", "0", "about 2^4"] {
        assert_eq!(status(&altered(&chain, at, json!(wrong))), Status::Rejected, "{wrong}");
    }
    // Six digits would hide the violation.
    assert_eq!(status(&altered(&stored("near"), at, json!("1.41421"))), Status::Rejected);

    let both = report(check("for k in {3}; show k <= 2 <= 1"));
    let second =
        json!({"left": {"text": "2", "value": "2"}, "claimed": "<=", "right": {"text": "1", "value": "1"}});
    assert_eq!(status(&altered(&both, "/violation", second)), Status::Verified);
}

#[test]
fn a_verdict_must_fit_its_cells() {
    let (often, seldom) = (stored("often"), stored("seldom"));
    let confirmed = with(&often, json!({"verdict": "confirmed", "passed": true}));
    let relabelled = altered(&confirmed, "/cells/0/verdict", json!("confirmed"));
    for forged in [
        altered(&relabelled, "/cells/1/verdict", json!("confirmed")),
        confirmed,
        with(&often, json!({"verdict": "held", "passed": true})),
        with(&seldom, json!({"verdict": "refuted", "passed": false})),
        with(&seldom, json!({"explored": {"cells": 1}})),
        altered(&seldom, "/cells/0/verdict", json!("held")),
        altered(&seldom, "/cells/0/upper", json!(0.6)),
    ] {
        assert_eq!(status(&forged), Status::Rejected, "{forged}");
    }
}

#[test]
fn bare_numbers_in_a_witness_are_exact() {
    let (json, text) = (r#"{"x": 1.00000000000000000001}"#, "for x in [0, 2]; show x <= 1");
    let witness: Witness = json.parse().unwrap();
    let options = Options { witnesses: vec![witness], ..Options::default() };
    let honest = report(spikecheck::check(&claim(text), &options).unwrap()).to_string();
    let bare = honest.replace(r#"{"x":"1.00000000000000000001"}"#, json);
    assert_ne!(bare, honest);
    assert_eq!(verify(&bare).unwrap()[0].status, Status::Verified);
}

#[cfg(feature = "cli")]
#[test]
fn the_program_prints_what_it_checked() {
    let run = Folder::new().feed("verify -", &stored("product").to_string());
    assert!(run.stdout.contains("refuted with C = 0.4999999999995, S = 2:\n    claim product\n"), "{run:?}");
    assert!(run.stdout.contains("not checked: file, line, violation.bits, search, sharp.best,"), "{run:?}");
}

#[test]
fn what_is_no_report_is_an_error() {
    for (text, cause) in [
        ("", "not a report"),
        ("[]", "not a report"),
        (&("[".repeat(5000) + &"]".repeat(5000)), "nested"),
        (r#"{"version": 1, "claims": [], "claims": []}"#, "twice"),
        (r#"{"version": 1, "claims": []}"#, "no claims"),
        (r#"{"version": 2, "claims": []}"#, "version 2"),
    ] {
        assert!(verify(text).unwrap_err().message().contains(cause), "{text}");
    }
}
