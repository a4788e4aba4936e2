//! Mangled claims and reports get an answer or an error, and never a panic. `PROPTEST_CASES` scales this.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use spikecheck::kernel::Stream;
use spikecheck::{Options, Status, check, parse, verify};

use crate::common::{data, report, scaled};

const ODD: [&str; 30] = [
    "0", "-1", "0.5", "1e1000", "1e-1000", "1e15", "201", "inf", "pi", "(", ")", "[", "]", "{", "}", "'",
    "^", "..", ",", ";", "\n", "\"", "\0", "é", "\u{302}", "‖", "null", "[]", "eye(0)", "10^10^10",
];

/// Words, numbers and single marks.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len()).max(first.len_utf8());
        let token;
        (token, rest) = rest.split_at(length);
        tokens.push(token);
    }
    tokens
}

/// `text` with a few tokens dropped, or replaced by odd ones or by its own of the same kind.
fn mangled(text: &str, stream: &mut Stream) -> String {
    let own = tokens(text);
    let mut tokens = own.clone();
    let kind =
        |token: &str| token.chars().next().map(|c| (c.is_alphabetic(), c.is_numeric(), c.is_whitespace()));
    for _ in 0..stream.random_range(1..=2) {
        let at = stream.random_range(0..tokens.len());
        let alike: Vec<&str> = own.iter().copied().filter(|token| kind(token) == kind(own[at])).collect();
        tokens[at] = match stream.random_range(0..5) {
            0 => "",
            1 | 2 => ODD.choose(stream).unwrap(),
            _ => alike.choose(stream).unwrap(),
        };
    }
    tokens.concat()
}

#[test]
fn mangled_claims_are_read_or_refused() {
    let seeds: Vec<_> = ["search", "derivable.claims", "tails.claims"].into_iter().flat_map(data).collect();
    let is_read = |&case: &u64| {
        let mut stream = Stream::new(1, case);
        let text = mangled(seeds.choose(&mut stream).unwrap().text(), &mut stream);
        let claims = parse(&text).inspect_err(|error| assert!(error.to_string().starts_with("error: ")));
        let Ok(claims) = claims else { return false };
        // Some go on through the engines, whose certificates must then stand.
        if case % 16 == 0
            && let Ok(outcome) = check(&claims[0], &Options { effort: 1e-3, ..Options::default() })
        {
            assert_ne!(verify(&report(outcome).to_string()).unwrap()[0].status, Status::Rejected, "{text}");
        }
        true
    };
    let cases = scaled(4000);
    let read = (0..cases as u64).into_par_iter().filter(is_read).count();
    assert!(cases / 20 < read && read < cases / 2, "{read}");
}

#[test]
fn mangled_reports_are_judged_or_refused() {
    let stored: serde_json::Value = serde_json::from_str(include_str!("data/report-version-1.json")).unwrap();
    let alone = |claim| serde_json::json!({"version": 1, "claims": [claim]}).to_string();
    let seeds: Vec<String> = stored["claims"].as_array().unwrap().iter().map(alone).collect();
    let is_rejected = |&case: &u64| {
        let mut stream = Stream::new(2, case);
        let text = mangled(seeds.choose(&mut stream).unwrap(), &mut stream);
        verify(&text).is_ok_and(|verifications| verifications[0].status == Status::Rejected)
    };
    let cases = scaled(1500);
    assert!((0..cases as u64).into_par_iter().filter(is_rejected).count() > cases / 50);
}
