//! Claims with known answers, for the search's tests and its benchmark.

use std::collections::BTreeMap;

use spikecheck::{Claim, Options, Outcome, Verdict};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/search");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    True,
    False,
    /// The best value of `C`; `None` if no value works.
    Constant(Option<f64>),
}

pub fn claims() -> Vec<(Claim, Answer)> {
    let constants = std::fs::read_to_string(format!("{FOLDER}/constants.json")).unwrap();
    let constants: BTreeMap<String, Option<f64>> = serde_json::from_str(&constants).unwrap();
    let answered = |claim: Claim| {
        let truth = if claim.expected() == Some(Verdict::Refuted) { Answer::False } else { Answer::True };
        let answer = constants.get(claim.name()).map_or(truth, |&best| Answer::Constant(best));
        (claim, answer)
    };
    spikecheck::load(FOLDER).unwrap().into_iter().map(answered).collect()
}

/// Checks or sharpens `claim`. Returns the outcome, whether it is right, and the relative error of a constant.
pub fn attempt(claim: &Claim, answer: Answer, options: &Options) -> (Outcome, bool, Option<f64>) {
    let Answer::Constant(best) = answer else {
        let outcome = spikecheck::check(claim, options).unwrap();
        let right = outcome.passed;
        return (outcome, right, None);
    };
    let outcome = spikecheck::sharpen(claim, "C", options).unwrap();
    let sharp = outcome.findings.sharp.as_ref();
    let error = sharp.zip(best).map(|(sharp, best)| (sharp.value.parse::<f64>().unwrap() / best - 1.0).abs());
    let right = sharp.is_some_and(|sharp| sharp.unbounded == best.is_none())
        && error.is_none_or(|error| error < 1e-8);
    (outcome, right, error)
}
