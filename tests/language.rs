//! What claims mean, and what a mistake in one is told.

use spikecheck::{Options, Verdict, parse, test_conclusion};

use crate::common::claim;

fn tested(text: &str) -> Verdict {
    test_conclusion(&claim(text), &Options { effort: 0.01, ..Options::default() }).unwrap().verdict
}

#[test]
fn expressions_have_their_values() {
    let definitions = "let A = [[2, 1], [1, 2]]; let M = [[1, 2], [3, 4]]; let x = [3, -4]";
    for (expression, value) in [
        ("-2^2", "-4"),
        ("2^3^2", "512"),
        ("2^-1 + 8 / 4 / 2 - 3 - 1", "-2.5"),
        ("0.1 + 0.2", "0.3"),
        ("sum(i in 1..4-1, i^2) + prod(i in 1..4, i) + sum(i in 1..0, 7)", "38"),
        ("min(3, 1, 2) + max(x)", "4"),
        ("x' * A * x", "26"),
        ("(M * x)[2] + M'[1, 2]", "-4"),
        ("norm(x) + norm(x, 1) + norm(x, inf) + norm_max(M)", "20"),
        ("norm(A) + norm_nuc(A) + norm_f(A)^2", "17"),
        ("det(M) + trace(inv(M)) + trace(A^0) + trace(A^2)", "7.5"),
        ("dot(diag(hadamard(M, A)), ones(2)) + trace(outer(x, x) * diag(x))", "-27"),
        ("10 * eig(A, 1) + eigs(A)[2] + sv(M, 1) * svs(M)[2]", "33"),
        ("eigvec([[1, 2], [2, 4]], 2)[2] * sqrt(5) + proj(A, 1)[1, 2]", "-0.5"),
        ("det(sqrtm(A))^2 + log(det(expm(A))) + exp(trace(logm(A))) + trace(absm(A - 2 * eye(2)))", "12"),
        ("det(A^1.5)^2", "27"),
        ("angle([1, 0], [-1, 1]) / pi + align(x, [0, 1])[1]", "-2.75"),
        ("complement(x)[1, 1] + 10 * complement(x)[2, 1]", "6.8"),
        ("sin(pi / 6) + cos(pi) + tan(atan(2)) + (asin(0.3) + acos(0.3)) / pi + abs(-1)", "3"),
    ] {
        let within =
            |distance| tested(&format!("{definitions}; show abs({expression} - ({value})) {distance}"));
        assert_eq!([within("< 1e-30"), within("> 1e-30")], [Verdict::Held, Verdict::Refuted], "{expression}");
    }
}

#[test]
fn domains_and_relations_mean_what_they_say() {
    for (is_true, is_false) in [
        ("for x in [0, 1); show x < 1", "for x in [0, 1]; show x < 1"),
        ("for x in (0, inf); show x > 0", "for x in [0, inf); show x > 0"),
        ("for d in 2..5; for k in 1..d-1; show k < d", "for d in 2..5; for k in 1..d; show k < d"),
        ("for x in {1, 4}; show 1 <= x <= 4", "for x in {1, 4}; show 1 <= x < 4"),
        ("for A in pd(2); show det(A) > 0", "for A in psd(2); show det(A) > 0"),
        ("for A in sym(2); show A == A'", "for A in mat(2, 2); show A == A'"),
        ("for u in unit(3); show outer(u, u) <= eye(3)", "for u in vec(3); show outer(u, u) <= eye(3)"),
        ("for Q in orth(3, 2); show Q' * Q == eye(2)", "for Q in orth(3, 2); show Q * Q' == eye(3)"),
        ("show [[2, -1], [-1, 2]] >= eye(2)", "show [[2, 3], [3, 2]] >= eye(2)"),
        (
            "for k in 1..inf; for m in k..inf; for x in vec(m); show x[k] <= norm(x)",
            "for k in 1..inf; for m in k..inf; for x in vec(m); show x[k] <= x[m]",
        ),
        ("use spiked; for nu in [1, 2]; show norm(Sigma) <= 3", "use spiked; show norm(Sigma) <= 3"),
    ] {
        assert_eq!([tested(is_true), tested(is_false)], [Verdict::Held, Verdict::Refuted], "{is_true}");
    }
}

#[test]
fn text_reads_as_people_paste_it() {
    let plain =
        "claim a \"A title\"\nuse spiked\ngiven norm(P) <= nu / 4\nshow err * nu >= norm(Sigma - P')^2 * 1";
    let witness =
        |text: &str| test_conclusion(&claim(text), &Options::default()).unwrap().refutation.unwrap().witness;
    for pasted in [
        format!("\u{feff}{}\r\n", plain.replace('\n', "\r\n")),
        plain.replace('\n', " ;\n\n\t# a comment\n  ").replace(" * ", " *\n ").replace("(P)", "(\nP\n)"),
        "claim a “A title”\nuse\u{a0}spiked\ngiven norm(P) ≤ ν / 4\nshow err × ν ≥ norm(Σ − P’)**2 · 1"
            .to_owned(),
    ] {
        assert_eq!(witness(&pasted), witness(plain), "{pasted}");
    }
}

#[test]
fn a_mistake_is_named_and_pointed_at() {
    for (text, said) in [
        ("use spiked; show err <= 2nu", "2 * nu"),
        ("use spiked; show ‖P‖ <= 1", "norm(P)"),
        ("use spiked; show err <= \\frac{1}{2}", "(a) / (b)"),
        ("use spiked; show err <= 0,5", "0.5"),
        ("use spiked; show Norm(P) <= 1", "`norm`"),
        ("use spiked; show norm(theta_hta) <= 1", "`theta_hat`"),
        ("show err <= 1", "use spiked"),
        ("use spiked; let err = 1; show err <= 1", "err"),
        ("use spiked; for d in 1..3; show err <= 2", "d >= 2"),
        ("use spiked; show err <= 1 with probability 0.5", "use sample"),
        ("use spiked; show err <= 2; show err <= 3", "show"),
        ("for x, y in [0, 1]; given x == y; show x <= y", "let"),
        ("for A, B in sym(3); show eig(A * B, 1) >= 0", "symmetric"),
        ("for A in sym(3); show A + 1 >= 0", "scalar"),
        ("for A in sym(3); for x in vec(2); show norm(A * x) >= 0", "3"),
        ("for A in sym(3); show eig(A, 4) >= 0", "4"),
        ("for x in [0, 1]; show (x <= 1", "expected `)`"),
        ("for x in [0, 1]; cite later; show x <= 1", "later"),
        ("for x in [0, 1]; show x <= 1; expect refutd", "`refuted`"),
    ] {
        let error = parse(text).expect_err(text).to_string();
        let words: String = error.lines().filter(|line| !line.contains(text)).collect();
        assert!(words.contains(said) && words.contains("claim:1:") && words.contains('^'), "{error}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let lets: String = (0..2000).map(|k| format!("let x{} = sin(x{k})\n", k + 1)).collect();
    for text in [
        format!("show {}1{} > 0", "(".repeat(100_000), ")".repeat(100_000)),
        format!("show {}1 > 0", "-".repeat(100_000)),
        format!("for x in [0, 1]; show x{} > 0", " + x".repeat(100_000)),
        format!("for x0 in [0, 1]\n{lets}show x2000 > 0"),
        format!("show {} > 0", "9".repeat(100_000)),
        format!("show 1 > 0 #{}", " ".repeat(2 << 20)),
        "show 1e999999999 > 0".to_owned(),
        "for A in sym(100000); show norm(A) >= 0".to_owned(),
        "for d in 2..100000; for A in sym(d); show norm(A) >= 0".to_owned(),
        "for A in sym(200); show norm(sum(i in 1..200, i * A)) >= 0".to_owned(),
        format!("for x in [0, 1]; {}show x <= 1", "step x <= 1; ".repeat(201)),
        "for x in [0, 1]; show sum(i in 1..10^9, x^i) >= 0".to_owned(),
    ] {
        let error = parse(&text).expect_err(&text[..20]);
        assert!(error.to_string().contains("limit") && error.to_string().len() < 1000, "{error}");
    }
}
