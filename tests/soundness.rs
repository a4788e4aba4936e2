//! The prover alone derives nothing false, and the search breaks none of its facts.

use rayon::prelude::*;
use spikecheck::{Claim, Options, Verdict, derive, facts, parse, test_conclusion};

use crate::common::{claim, data, scaled};
use crate::known::{self, Answer};

/// Whether every statement is derived, so that the conclusion rests on the facts alone.
fn is_derived(claim: &Claim) -> bool {
    derive(claim).iter().all(Option::is_some)
}

/// A search with a small part of the default budget.
fn search(claim: &Claim) -> Verdict {
    test_conclusion(claim, &Options { effort: scaled(20) as f64 / 1000.0, ..Options::default() })
        .unwrap()
        .verdict
}

#[test]
fn no_known_false_claim_is_derived() {
    let mut claims = known::claims();
    claims.retain(|(_, answer)| *answer == Answer::False);
    assert!(claims.len() > 40);
    claims.par_iter().for_each(|(claim, _)| assert!(!is_derived(claim), "{}", claim.name()));
}

#[test]
fn the_usual_traps_are_not_derived() {
    let traps = [
        // A step narrows no case, and a partial term has no facts where it is undefined.
        "for x in [-1, 1]; step sqrt(x) >= 0; show x >= 0",
        "for x in [-1, 1]; step x / x == 1; show x^2 > 0",
        "for x in [-1, 1]; step exp(log(x)) == x; show x > 0",
        "for x in [-2, 2]; step sin(asin(x)) == x; show x <= 1",
        "for x, y in (-inf, inf); given x * y > 0; given x < y; show x / y < 1",
        "for x in (-inf, inf); show sqrt(x^2) == x",
        "for x in [0, 4]; show sin(x) >= 0",
        "for x in [0, 1]; show x^2 < x",
        "for k in [0, 9]; given k > 0; show k >= 1",
        // The names of the facts are not the user's.
        "use spiked; for s, c in [0, 1]; step err >= 0; show s^2 + c^2 == 1",
        "use spiked; for m in (-inf, inf); step err >= 0; show m >= nu + p11",
        "for nu in (0, inf); for P in sym(2); let p11 = 3 * P[1, 1]; show p11 <= norm(P)",
        // Matrices do not commute, and are not symmetric unless they are said to be.
        "for A, B in sym(3); show A * B == B * A",
        "for A in mat(2, 2); show norm(A^2) == norm(A)^2",
        "for A, B in psd(2); show A * B + B * A >= 0",
        "for Q in orth(3, 2); show Q * Q' == eye(3)",
        "for Q in orth(3, 2); for x in vec(3); show norm(Q' * x) == norm(x)",
        "for x in vec(3); given norm(x) > 0; show complement(x) * complement(x)' + outer(x, x) == eye(3)",
        "for u, v in unit(3); show norm(complement(u)' * v) == 0",
        // The default range only bounds the search.
        "use spiked; step err >= 0; show d <= 12",
        // A cited claim keeps its domains, hypotheses and constants.
        "claim a; for x in [0, 1]; show x^2 <= x
         claim b; for x in [0, 2]; cite a; show x^2 <= x",
        "claim a; for x in (-inf, inf); given x > 1; show x^3 > x
         claim b; for x in (0, inf); cite a; show x^3 > x",
        "claim a; const C = 2; for x in [0, 2]; show x <= C
         claim b; const C = 1; for x in [0, 2]; cite a; show x <= C",
    ];
    traps.par_iter().for_each(|text| assert!(!is_derived(&claim(text)), "{text}"));
}

/// Each way of making one small edit to `text`.
fn variants(text: &str) -> Vec<String> {
    const EDITS: [(&str, &str); 16] = [
        (" <= ", " < "),
        (" <= ", " >= "),
        (" <= ", " <= 0.999 * "),
        (" <= ", " + 1e-6 <= "),
        (" >= ", " > "),
        (" >= ", " >= 1.001 * "),
        (" == ", " == -"),
        (" + ", " - "),
        (" - ", " + "),
        ("2 * ", "1.9 * "),
        ("[0, ", "[-1, "),
        ("(0, ", "(-1, "),
        ("norm_f", "norm"),
        ("psd", "sym"),
        ("unit", "vec"),
        ("given ", "given 0 * "),
    ];
    let edited = |(old, new): (&'static str, &'static str)| {
        text.match_indices(old).map(move |(at, _)| [&text[..at], new, &text[at + old.len()..]].concat())
    };
    EDITS.into_iter().flat_map(edited).collect()
}

#[test]
fn no_variant_of_a_true_claim_is_both_derived_and_refuted() {
    let texts: Vec<String> =
        data("derivable.claims").iter().flat_map(|claim| variants(claim.text())).collect();
    let claims: Vec<Claim> = texts.iter().filter_map(|text| parse(text).ok()?.pop()).collect();
    let chosen = claims.par_iter().step_by(claims.len().div_ceil(scaled(80)));
    let refuted: Vec<&Claim> = chosen.filter(|claim| search(claim) == Verdict::Refuted).collect();
    assert!(refuted.len() >= 30, "only {} variants are false", refuted.len());
    refuted.par_iter().for_each(|claim| assert!(!is_derived(claim), "{}", claim.text()));
}

#[test]
fn the_search_breaks_no_fact() {
    let facts: Vec<&Claim> = facts().collect();
    facts.par_iter().for_each(|fact| assert_eq!(search(fact), Verdict::Held, "{}", fact.name()));
}

#[test]
fn that_search_would_break_a_wrong_fact() {
    for text in [
        "for x in [0, inf); show exp(x) >= 1 + x + x^2 / 1.99",
        "for n in 1..inf; for A, E in sym(n); for k in 1..n; show eig(A + E, k) <= eig(A, k) + eig(E, k)",
        "use spiked; show p11^2 + 1.01 * norm(p_tilde)^2 <= norm(P)^2",
    ] {
        assert_eq!(search(&claim(text)), Verdict::Refuted, "{text}");
    }
}
