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

/// Each side of `==` is compared in intervals, entry by entry.
#[test]
fn indices_logic_and_the_prelude_have_their_values() {
    let definitions = "let A = [[2, 1], [1, 2]]; let M = [[1, 2], [3, 4]]; let x = [3, -4]; let D = diag([3, 2, 2, 1])
        let H = [[2, 1i], [-1i, 2]]; let z = 3 + 4 * 1i; let twice(X) = X + X; let f(t) = twice(t) + 1; let f(s, t) = s * t";
    for (expression, value) in [
        ("f(2) + f(3, 4) + trace(twice(A))", "25"),
        ("sum(i in 1..3, j in 1..3 if i != j, i * j)", "22"),
        ("sum(S in subsets(2), det(M[S, S])) + sum(S in subsets(4, 2), sum(i in S, i))", "34"),
        (
            "sum(p in perms(3), p[1] * p[2]) + max(s in signs(2), dot(s, x)) + min(i in 1..3, j in i+1..3, j - i)",
            "30",
        ),
        ("prod(X in {M, A}, X)", "M * A"),
        ("sum(t in x if t > sqrt(2), t) + sum(i in 1..4 if i not in [2, 3], i)", "8"),
        ("sum(i in 1..0, M^i) + prod(i in 2..1, M)", "eye(2)"),
        ("[i - 2 * j for i in 1..2, j in 1..3]", "[[-1, -3, -5], [0, -2, -4]]"),
        ("[[i * j for j in 1..2] for i in 2..3]", "[[2, 4], [3, 6]]"),
        ("M[2, :] * M[:, 1] + sum(M[[2, 1], 2..2]) + (1..5)[2..4][3] + size(x)", "27"),
        ("[[M, x], [x', 7]]", "[[1, 2, 3], [3, 4, -4], [3, -4, 7]]"),
        ("[[M, 0], [0, [[5]]]]", "[[1, 2, 0], [3, 4, 0], [0, 0, 5]]"),
        ("[M, x]", "[[1, 2, 3], [3, 4, -4]]"),
        ("iterate(w = x, i in 1..3, A * w / i)", "A^3 * x / 6"),
        ("if(x[1] > 0 and not x[2] > 0, 1, 1 / 0) + if(sqrt(2) < 1 or pi < 3, log(-1), 2)", "3"),
        (
            "if(pi > 3 or log(-pi) > 0, 1, 0) + if(all(i in 1..2, M[i, :] .> 0), 2, 0) + if(any(t in x, t == 0), 4, 0)",
            "3",
        ),
        ("abs.(x) .* x .+ 1 ./ [1, 2] - f.(x).^2", "[-39, -64.5]"),
        ("max.(M, 2.5) + sign.(M .- 2)", "[[1.5, 2.5], [4, 5]]"),
        ("factorial(5) + binomial(5, 2) + binomial(2, 5) + log2(8) + cosh(1) - sinh(1) - exp(-1)", "133"),
        ("tanh(-1) * cosh(1) + sinh(1) + tanh(1000)", "1"),
        ("kron(M, [[1, -1]]) + zeros(2, 4) + ones(2, 4)", "[[2, 0, 3, -1], [4, -2, 5, -3]]"),
        ("permanent(M) + permanent(ones(4, 4))", "34"),
        ("chol([[4, 2], [2, 10]])", "[[2, 0], [1, 3]]"),
        ("orthonormal([[3, 1], [4, 0]])", "[[0.6, 0.8], [0.8, -0.6]]"),
        ("sort([1, sqrt(9), 2]) + centre([1, 2, 6])", "[1, 1, 4]"),
        ("cov(M)", "2 * ones(2, 2)"),
        ("schatten(A, 1) + schatten(A, inf) + kyfan(D, 2) + norm_2inf(M) + cond(A)", "20"),
        ("gmean(A, A^3) + gmean(A, A^4, 1/3)", "2 * A^2"),
        ("product_eigs(A, inv(A) * 3)", "[3, 3]"),
        ("absm([[0, 2, 0], [3, 0, 0]])", "diag([3, 2, 0])"),
        ("eigspace(D, 2..3) * eigspace(D, 2..3)'", "diag([0, 1, 1, 0])"),
        (
            "sin_theta(left_space([[0, 2], [1, 0]], 1..1), [3, 4]) + sin_theta(right_space(M, 1..2), x)",
            "[[0.8]]",
        ),
        ("low_rank(D, 3)", "diag([3, 2, 2, 0])"),
        ("z * conj(z) + z / (1 - 1i) + z^2 + abs(z) + exp(1i * pi)", "21.5 + 27.5 * 1i"),
        ("[re(z), im(z), im(dot([1i], [1]))]", "[3, 4, -1]"),
        ("eigs(H) + svs(1i * H)", "[6, 2]"),
        ("inv(H) * sqrtm(H)^2 * expm(logm(H)) * absm(1i * H) * H^-1", "H'"),
        ("norm(H) + norm_f(H)^2 + norm_nuc(H) + norm_max(H) + norm([z, 1], 1) + sqrt(trace(H))", "27"),
        ("2 * proj(H, 1)", "[[1, 1i], [-1i, 1]]"),
        ("eigvec([[4, 2 * 1i], [-2 * 1i, 1]], 1) * sqrt(5)", "[2, -1i]"),
        ("orthonormal(H)' * orthonormal(H)", "eye(2)"),
        (
            "prod(i in 1..4, 1i * i) + iterate(w = 1, i in 1..2, w * z) + angle([1, 1i], [1i, 0]) / pi",
            "17.25 + 24 * 1i",
        ),
    ] {
        let within = |distance| {
            tested(&format!("{definitions}; show norm_f([[{expression} - ({value})]]) {distance}"))
        };
        assert_eq!([within("< 1e-25"), within("> 1e-25")], [Verdict::Held, Verdict::Refuted], "{expression}");
    }
}

#[test]
fn compound_relations_mean_what_they_say() {
    for (is_true, is_false) in [
        ("for x in [-1, 1]; show x <= 0 or log(x) < x", "for x in [-1, 1]; show x < 0 or x > 0"),
        (
            "for x, y in [0, 1]; given x != y; show abs(x - y) > 0",
            "for x, y in [0, 1]; given x != y; show x > y",
        ),
        (
            "for x in [0, 2]; given not (x < 1 or x > 1.5); show x >= 1",
            "for x in [0, 2]; given not (x < 1 or x > 1.5); show x > 1",
        ),
        ("for A in psd(3); show all(i in 1..3, A[i, i] >= 0)", "for A in psd(3); show A .>= 0"),
        (
            "for A in sym(3); show majorizes(eigs(A), diag(A))",
            "for A in sym(3); show majorizes(diag(A), eigs(A))",
        ),
        (
            "for A in mat(2, 2); show weakly_majorizes(svs(A), diag(A))",
            "for A in mat(2, 2); show majorizes(svs(A), diag(A))",
        ),
        (
            "for A in pd(2); show weakly_log_majorizes(sort(diag(A)), [0, 0])",
            "for A in pd(2); show log_majorizes(eigs(A), diag(A))",
        ),
        (
            "for d in 2..3; for k in 1..d; for A in sym(d); show k == d or eig(A, k + 1) <= eig(A, k)",
            "for k in 1..3; show k in {1, 2}",
        ),
        ("for p in perms(4); show sum(p) == 10", "for S in subsets(4); show size(S) > 0"),
        (
            "for k[1..3] in 1..4; show sum(k) <= 12",
            "for s in signs(3); for k[0..1] in {1, 2}; show s[1] * k[0] < k[1] + 1",
        ),
        (
            "for t in [-1, 1]; show [[1, t * 1i], [-t * 1i, 1]] >= 0",
            "for t in [-1, 1]; show [[1, t * 1i], [-t * 1i, 1]] > 0",
        ),
        (
            "setting s; for n in 1..9; given n > 2\nclaim a; use s; show n > 2",
            "setting s; for n in 1..9\nclaim a; use s; for n in {10}; show n < 10",
        ),
    ] {
        assert_eq!([tested(is_true), tested(is_false)], [Verdict::Held, Verdict::Refuted], "{is_true}");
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
        ("use sample; given err == rate; show err <= 1", "trials cannot meet"),
        ("for A, B in sym(3); show eig(A * B, 1) >= 0", "symmetric"),
        ("for A in sym(3); show A + 1 >= 0", "scalar"),
        ("for A in sym(3); for x in vec(2); show norm(A * x) >= 0", "3"),
        ("for A in sym(3); show eig(A, 4) >= 0", "4"),
        ("for x in [0, 1]; show (x <= 1", "add `)`"),
        ("for x in [0, 1]; cite later; show x <= 1", "later"),
        ("for x in [0, 1]; show x <= 1; expect refutd", "`refuted`"),
        ("for A in sym(2); show norm([[A, eye(3)], [A, A]]) > 0", "block 2 of row 1 is 3 by 3"),
        ("for A in sym(2); show norm([[A, A], [A]]) > 0", "row 2 of the blocks has 2 columns"),
        ("for A in sym(2); show norm(A[1..3, :]) > 0", "the index 3 is outside 1..2"),
        ("for A in sym(2); show norm(gmean(A, 1)) > 0", "`gmean` takes a matrix and a matrix"),
        ("let f(x) = x; show f(1, 2) > 0", "`f` takes 1 argument"),
        ("let f(x) = if(x > 0, f(x - 1), 0); show f(1) > 0", "recursive"),
        ("for t in [0, 1]; show t * 1i <= 1", "no order"),
        ("for x in vec(2); show x >= 0", "`.>=`"),
        ("for x in [0, 1]; show x + 1", "expected a relation"),
        ("show sum(p in perms(12), p[1]) > 0", "limit of 200000"),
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
        "for x in [0, 1]; show sum(S in subsets(40), x^size(S)) >= 0".to_owned(),
        format!("for A in sym(2); show A{} >= 0", "'".repeat(100_000)),
        format!("show {}1 > 0", "not ".repeat(100_000)),
        format!(
            "let f0(x) = x\n{}show f99(1) > 0",
            (1..100).map(|k| format!("let f{k}(x) = f{0}(x + 1) * f{0}(2 * x)\n", k - 1)).collect::<String>()
        ),
    ] {
        let error = parse(&text).expect_err(&text[..20]);
        assert!(error.to_string().contains("limit") && error.to_string().len() < 1000, "{error}");
    }
}
