//! How a counterexample breaks a relation, in words and digits.

use dashu_base::Abs;
use serde::{Deserialize, Serialize};

use super::interval::magnitude;
use super::interval::{Enclosure, Rigorous};
use crate::trusted::decimal::{self, Rational};
use crate::trusted::tape::{Conjunct, Machine};
use crate::trusted::terms::{Comparator, Graph, Kind, Relation, Term};

/// A comparison that is false at a witness.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Violation {
    /// The left side.
    pub left: Side,
    /// The relation that is claimed between the sides, such as `<=`.
    pub claimed: String,
    /// The right side.
    pub right: Side,
    /// The precision of the intervals that decided it.
    pub bits: usize,
}

/// One side of a [`Violation`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Side {
    /// The expression.
    pub text: String,
    /// Its value, rounded to enough digits to tell it from the other side.
    pub value: String,
}

/// The violation of a `conjunct` of `relation`, the enclosures of its sides, and whether they are as narrow as the
/// digits that it shows.
pub(super) fn describe(
    graph: &Graph,
    relation: &Relation,
    Conjunct { test, comparison, part }: &Conjunct,
    machine: &Machine<Rigorous>,
    bits: usize,
) -> (Violation, Box<[Enclosure; 2]>, bool) {
    let whole = &relation.comparisons[*comparison];
    let stated = match part {
        Some((term, _))
            if let (&Term::Compare(comparator, left, right), [left_text, right_text]) =
                (&graph[*term], graph.labels(*term)) =>
        {
            Some((comparator, [left, right], [left_text, right_text]))
        }
        Some(_) | None => whole.compound(graph).is_none().then_some((
            whole.comparator,
            [whole.left, whole.right],
            whole.texts.each_ref(),
        )),
    };
    let (mut texts, claimed, slots) = match stated {
        Some((comparator, sides, texts))
            if sides.iter().all(|&it| graph.kind(it) == Kind::Scalar && !graph.ty(it).complex) =>
        {
            (texts.map(String::clone), comparator, test.sides)
        }
        Some((comparator, sides, [left, right])) => {
            let (lower, upper) = comparator.ascending(left, right);
            let size = if sides.iter().all(|&it| graph.kind(it) == Kind::Scalar) { "abs" } else { "norm_f" };
            let (measure, claimed) = match comparator {
                Comparator::Equal => (format!("{size}({left} - ({right}))"), Comparator::Equal),
                Comparator::Less | Comparator::Greater => {
                    (format!("eig({lower} - ({upper}), 1)"), Comparator::Less)
                }
                Comparator::AtMost | Comparator::AtLeast => {
                    (format!("eig({lower} - ({upper}), 1)"), Comparator::AtMost)
                }
            };
            ([measure, "0".to_owned()], claimed, [test.lower, test.upper])
        }
        None => ([whole.texts[0].clone(), "true".to_owned()], Comparator::Equal, [test.lower, test.upper]),
    };
    if let Some((_, instance)) = part.as_ref().filter(|(_, instance)| !instance.is_empty()) {
        texts[0] += &format!(" (at {instance})");
    }
    let sides = Box::new(slots.map(|slot| machine.scalar(slot).cloned().unwrap_or(Enclosure::Unknown)));
    let (values, legible) = if stated.is_some() {
        side_by_side(sides.each_ref())
    } else {
        (["false", "true"].map(String::from), true)
    };
    let [left, right] = [0, 1].map(|side| Side { text: texts[side].clone(), value: values[side].clone() });
    (Violation { left, claimed: claimed.symbol().to_owned(), right, bits }, sides, legible)
}

/// Two values with six digits, or as many more as it takes to show three of their difference, and
/// whether the enclosures are that narrow.
fn side_by_side(sides: [&Enclosure; 2]) -> ([String; 2], bool) {
    let ends = sides.map(Enclosure::ends);
    let middles = [0, 1].map(|side| ends[side].as_ref().map(|[low, high]| (low + high) / Rational::from(2)));
    let overlap = matches!(&ends, [Some(a), Some(b)] if a[0] <= b[1] && b[0] <= a[1]);
    let difference =
        middles[0].as_ref().zip(middles[1].as_ref()).map(|(a, b)| (a - b).abs()).filter(|_| !overlap);
    let mut legible = true;
    let values = [0, 1].map(|side| match (&ends[side], &middles[side], sides[side]) {
        (Some([low, high]), Some(middle), _) => {
            let finest = difference.as_ref().map_or(i64::MAX, |gap| decimal::order(gap) - 2);
            let around_zero = *low <= Rational::ZERO && Rational::ZERO <= *high;
            let place = if around_zero { finest.min(0) - 3 } else { finest.min(decimal::order(middle) - 5) };
            legible &= high - low <= decimal::power_of_ten(place - 1);
            decimal::format(&decimal::round_to_place(middle, place))
        }
        (.., Enclosure::Between(_, high)) => {
            format!("about {}2^{}", if *high.significand() < 0.into() { "-" } else { "" }, magnitude(high))
        }
        _ => "out of range".to_owned(),
    });
    (values, legible)
}
