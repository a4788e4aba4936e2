//! The one score of how hard a case is to read.

use crate::decimal::{self, Rational};
use crate::search::domains::Member;
use crate::search::problem::Problem;
use crate::trusted::Case;

/// In digits: a place between the last digit and the point, of which no more than `PLACES` count.
const PLACE_COST: f64 = 0.3;
const PLACES: u64 = 12;
/// These only break ties: a minus sign, and each unit of the leading digit.
const SIGN_COST: f64 = 0.05;
const LEADING_COST: f64 = 0.02;

/// About the number of digits that a reader of `case` has to take in.
pub(in crate::search) fn reading_cost(problem: &Problem, case: &Case) -> f64 {
    let of_member = |member: &Member| {
        let entries = member.entries(case);
        entries.iter().map(of_entry).sum::<f64>() + member.space.reading_cost(entries)
    };
    problem
        .compiled(&case.assignment)
        .map_or(f64::INFINITY, |compiled| compiled.members.iter().map(of_member).sum())
}

fn of_entry(entry: &Rational) -> f64 {
    if entry.is_zero() {
        return 0.0;
    }
    let Some((digits, exponent)) = decimal::digits(entry) else { return entry.to_string().len() as f64 };
    let sign = if *entry < Rational::ZERO { SIGN_COST } else { 0.0 };
    let leading = LEADING_COST * f64::from(digits.as_bytes()[0] - b'0');
    digits.len() as f64 + PLACE_COST * exponent.unsigned_abs().min(PLACES) as f64 + sign + leading
}
