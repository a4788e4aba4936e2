//! Text with two readings is refused, and help never suggests a different claim.

use spikecheck::{Status, parse, verify};

const NAMES: &str = "for A, B in pd(2); for x in vec(2); for t, T in [0, 1]\n";

/// The message without the line that it quotes.
fn refusal(statements: &str) -> String {
    let error = parse(&format!("{NAMES}{statements}")).expect_err(statements).to_string();
    assert!(error.contains("claim:") && error.contains('^'), "{error}");
    error.lines().filter(|line| line.starts_with("error") || line.contains("help:")).collect()
}

#[test]
fn an_ambiguous_text_is_refused_with_both_readings() {
    for (statements, readings) in [
        ("for n in {100, 1,000}; show n > 0", ["`1000`", "`1, 000`"]),
        ("for n in {10, 2,500}; show n > 0", ["`2500`", "`2, 500`"]),
        ("for n in {1,000}; show n > 0", ["`1000`", "`1, 000`"]),
        ("for s in {0,5, 1,5}; show s > 0", ["`0.5`", "`0, 5`"]),
        ("show max(t, 1,000) > 0", ["`1000`", "`1, 000`"]),
        ("show norm([3 -4]) > 0", ["`3 - 4`", "`3, -4`"]),
        ("show det([[1, 0], [t +1, 2 −t]]) > 0", ["`t + 1`", "`t, +1`"]),
        ("show (A + B) / 2 >= A # B", ["gmean(A, B)", "comment"]),
        ("let G = A #_t (A + B)\nshow G >= 0", ["gmean(A, B)", "comment"]),
        ("show A # B <= (A + B) / 2", ["gmean(A, B)", "comment"]),
        ("show trace(A # B) <= trace(A)", ["gmean(A, B)", "comment"]),
        ("show trace(A^T * B) > 0", ["`A'`", "`A^(T)`"]),
        ("show trace(A^2.*B) > 0", ["entry by entry", "number"]),
        ("show sum(i in 1..3, 2i) > 0", ["`2 * i`", "`2 * 1i`"]),
    ] {
        let error = refusal(statements);
        assert!(readings.iter().all(|reading| error.contains(reading)), "{error}");
    }
}

#[test]
fn a_text_with_one_reading_is_not() {
    for statements in [
        "for n in {100,200}; for m in {1,2,300}; show n > m",
        "show norm([3 - 4]) + norm([3-4, -4]) + norm([(3 -4)]) + abs(t -1) > [[1,0], [0,1]][1,1]",
        "show A + B >= A # B is definite\n# B",
        "show A + B >= A ## B",
        "show t >= 0 # t",
        "show trace(A^(T) * A^t) + 2.*t + t^T + norm(2.*A) + norm(x.^2.*x) > 0",
        "for and, or, not, if, case, sign in [0, 1]; show not + and <= or + if * case - sign(sign)",
    ] {
        parse(&format!("{NAMES}{statements}")).unwrap();
    }
}

#[test]
fn a_stored_report_keeps_the_reading_that_it_was_checked_with() {
    let claim = "for n in {100, 1,000}; show n > [3 -4][1] + 1";
    let side = |text: &str| serde_json::json!({"text": text, "value": "0"});
    let outcome = serde_json::json!({
        "name": "claim", "source": claim, "shows": "n > [3 -4][1] + 1", "passed": false, "verdict": "refuted", "witness": {"n": "0"},
        "violation": {"left": side("n"), "claimed": ">", "right": side("[3 -4][1] + 1"), "bits": 64},
    });
    let verified = verify(&serde_json::json!({"version": 1, "claims": [outcome]}).to_string()).unwrap();
    assert_eq!(verified[0].status, Status::Verified, "{verified:?}");
}

#[test]
fn help_gives_the_same_claim_or_none() {
    for (statements, said, unsaid) in [
        ("show ‖A‖_F > 0", "`norm_f(A)`", "`norm(A)`"),
        ("show ||A||_* > 0", "`norm_nuc(A)`", "`norm(A)`"),
        ("show ‖A‖_{\\mathrm{F}} > 0", "`norm_f(A)`", "write `norm(A)`"),
        ("show ‖x‖₁ > 0", "`norm(x, p)`", "`norm(x)`"),
        ("show t < 1,000", "`1000`", "1.000"),
        ("show t < 1,000,000", "`1000000`", "1.000"),
        ("show t < 0,5", "`0.5`", "05"),
        ("show t < 100 000", "no space", "*"),
        ("show t < 1 / 2t", "`/ (2 * t)`", "write `2 * t`"),
        ("show log10(t) < 1", "log(t) / log(10)", "`log`"),
        ("show asinh(t) < 1", "list functions", "asin`"),
        ("show cot(t) < 1", "list functions", "did you mean"),
        ("show sqr(t) < 1", "list functions", "sqrt"),
        ("show tarce(A) > 0", "`trace`", "list functions"),
        ("show eig(A * B, 1) > 0", "product_eigs(A, B)", "M'"),
        ("show norm(A, 'fro') > 0", "`norm_f(A)`", "`norm(A)`"),
        ("show norm(A, \"nuc\") > 0", "`norm_nuc(A)`", "`norm(A)`"),
        ("show np.linalg.norm(A) > 0", "`norm_f(A)` for a matrix", "range"),
        ("show trace(A.T) > 0", "`A'`", "range"),
        ("show A ≻ 0", "`>`", ">="),
        ("show \\hat\\Sigma > 0", "NAME_hat", "theta"),
        ("show t > 0 with probability at least 0.9", "lower bound already", "*"),
        ("show t > 0 with probability at most 0.1", "opposite relation", "already"),
        ("show t > 0 with probability 95%", "`0.95`", "95`."),
        ("let x1 = t; show x2 > 0", "introduce it", "x1"),
    ] {
        let error = refusal(statements);
        assert!(error.contains(said) && !error.contains(unsaid), "{error}");
    }
}

#[test]
fn help_for_a_transpose_has_the_one_that_does_not_conjugate() {
    for transpose in ["A^T", "transpose(A)", "A.T", "A⊤"] {
        for names in ["for A in pd(2)", "for A in pd(2); for T in [0, 1]"] {
            let error = parse(&format!("{names}; show trace({transpose}) > 0")).unwrap_err().to_string();
            assert!(error.contains("`A'`") && error.contains("`conj(A')`"), "{error}");
        }
    }
}
