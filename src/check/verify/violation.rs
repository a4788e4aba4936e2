//! A stored counterexample: that its witness refutes, and that its violation is the one there.
//!
//! Values are compared as numbers, since another evaluator may decide at other bits and print other digits.

use dashu_base::Abs;

use super::field::Field;
use crate::decimal::{self, Rational};
use crate::error::{Error, Result};
use crate::trusted::proof::Certificate;
use crate::trusted::terms::{Claim, Relation};
use crate::trusted::{Case, Counterexample, Judgement, Violation, judge_with};

/// A value is written without its trailing zeros, but stands for at least this many digits of itself,
const DIGITS: i64 = 6;
/// and this many of its distance from the other side.
const DIGITS_OF_GAP: i64 = 3;

/// The least and the greatest value that a side can have.
type Ends = [Rational; 2];

/// Checks the `witness`, the `violation` and any `opposite` of `stored`.
pub(super) fn verify(claim: &Claim, relation: &Relation, stored: &Field) -> Result<()> {
    let (witness, violation) = (stored.get("witness"), stored.get("violation"));
    let case = Case::from_witness(claim, &witness.read()?)?;
    let written = stored.get("opposite");
    let opposite: Option<Certificate> = written.is_present().then(|| written.read()).transpose()?;
    let first = refutation(claim, relation, &case, opposite.as_ref())?;
    witness.accept();
    if first.opposite().is_some_and(|certificate| written.holds(certificate)) {
        written.accept();
    }

    // Several comparisons of a chain may be false, and the report may show any of them.
    let sides = [violation.get("left"), violation.get("right")];
    let labels = [sides[0].get("text"), violation.get("claimed"), sides[1].get("text")];
    let is_shown =
        |found: &Counterexample| labels.iter().zip(labels_of(found)).all(|(it, text)| it.holds(text));
    let links =
        relation.comparisons.iter().map(|it| Relation { comparisons: vec![it.clone()], ..relation.clone() });
    let others = links.filter_map(|link| refutation(claim, &link, &case, None).ok());
    let found = [first.clone()].into_iter().chain(others).find(is_shown).unwrap_or(first);
    labels.iter().zip(labels_of(&found)).try_for_each(|(label, text)| label.expect(text))?;

    let (Violation { left, right, .. }, ends) = (found.violation(), found.sides());
    let gap = match &ends {
        [Some(a), Some(b)] => Some((&a[1] - &b[0]).abs().max((&a[0] - &b[1]).abs())),
        _ => None,
    };
    for ((stored, side), ends) in sides.iter().zip([left, right]).zip(&ends) {
        compare(&stored.get("value"), &side.value, ends.as_ref(), gap.as_ref())?;
    }
    Ok(())
}

fn refutation(
    claim: &Claim,
    relation: &Relation,
    case: &Case,
    opposite: Option<&Certificate>,
) -> Result<Counterexample> {
    let reason = match judge_with(claim, relation, case, opposite)? {
        Judgement::Refutes(found) => return Ok(found),
        other => other.remark(),
    };
    Err(Error::new(format!("the witness does not refute it: {reason}")))
}

fn labels_of(found: &Counterexample) -> [&str; 3] {
    let Violation { left, claimed, right, .. } = found.violation();
    [&left.text, claimed, &right.text]
}

/// Accepts a value that is right to its last digit, and fails on one that is not. An enclosure that is too wide
/// to tell does neither.
fn compare(stored: &Field, recomputed: &str, ends: Option<&Ends>, gap: Option<&Rational>) -> Result<()> {
    let text: &str = stored.read()?;
    match (decimal::parse(text), ends) {
        _ if text == recomputed => stored.accept(),
        (Ok(value), Some([low, high])) => {
            let unit = decimal::power_of_ten(last_place(&value, gap));
            // Half a unit for the rounding, and a tenth for the width of the enclosure that was rounded.
            let slack = unit * Rational::from(3) / Rational::from(5);
            let (least, most) = (&value - &slack, &value + &slack);
            if most < *low || *high < least {
                return Err(stored.mismatch(recomputed));
            }
            if least <= *low && *high <= most {
                stored.accept();
            }
        }
        (Err(_), _) if decimal::parse(recomputed).is_ok() => return Err(stored.mismatch(recomputed)),
        // It is of extreme magnitude, and has no digits.
        _ => {}
    }
    Ok(())
}

/// The power of ten to which a written value is exact.
fn last_place(value: &Rational, gap: Option<&Rational>) -> i64 {
    // Twice the gap, so that one just below a power of ten asks for no more digits than one just above.
    let of_gap = |gap: &Rational| decimal::order(&(gap + gap)) + 1 - DIGITS_OF_GAP;
    let place = gap.filter(|gap| !gap.is_zero()).map_or(i64::MAX, of_gap);
    match decimal::digits(value) {
        Some((_, last)) if !value.is_zero() => place.min(last).min(decimal::order(value) + 1 - DIGITS),
        _ => place.min(0) - (DIGITS - DIGITS_OF_GAP),
    }
}
