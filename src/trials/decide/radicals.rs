//! How near to zero an expression in radicals can be without being zero, which lets intervals show an equality.
//!
//! The expression is a quotient of algebraic integers whose conjugates are at most `u` and `l` in magnitude. If its
//! degree is at most `D`, then it is zero or at least `1 / (l u^(D - 1))` in magnitude. The rules are those of
//! Burnikel, Funke, Mehlhorn, Schirra and Schmitt.

use std::collections::HashMap;

use dashu_base::BitTest;

use super::comparison::needed;
use crate::decimal::{self, Rational};
use crate::trusted::tape::{Elementary, Op, Slot, Tape, Zip};

/// Upper bounds on `log2 u` and `log2 l`.
type Heights = [f64; 2];

/// A number of bits `b` such that `slot` is zero or at least `2^-b` in magnitude; `None` if it is not built of
/// rationals, arithmetic and roots.
pub(crate) fn separation(tape: &Tape, slot: Slot) -> Option<f64> {
    let (mut heights, mut degree) = (HashMap::<Slot, Heights>::new(), 1.0);
    for slot in needed(tape, &[slot]) {
        let mut power = |[u, l]: Heights, exponent: &Rational| {
            let order = decimal::to_f64(&exponent.denominator().clone().into());
            let times = decimal::to_f64(&exponent.numerator().clone().into());
            degree *= order;
            let root = (u + (order - 1.0) * l) / order;
            if times < 0.0 { [l, root] } else { [root, l] }.map(|height| times.abs() * height)
        };
        let found = match *tape.op(slot) {
            Op::Number(ref value) => {
                [value.numerator().bit_len() + 1, value.denominator().bit_len()].map(|bits| bits as f64)
            }
            Op::Map(Elementary::Negate | Elementary::Abs, a) => heights[&a],
            Op::Map(Elementary::Sqrt, a) => power(heights[&a], &(Rational::ONE / Rational::from(2))),
            Op::Zip(zip, a, b) => {
                let ([u1, l1], [u2, l2]) = (heights[&a], heights[&b]);
                match zip {
                    Zip::Add | Zip::Subtract => [(u1 + l2).max(u2 + l1) + 1.0, l1 + l2],
                    Zip::Multiply => [u1 + u2, l1 + l2],
                    Zip::Divide => [u1 + l2, l1 + u2],
                    Zip::Max => [u1.max(u2), l1.max(l2)],
                    Zip::Power => power([u1, l1], tape.exact(b)?),
                }
            }
            _ => return None,
        };
        heights.insert(slot, found);
    }
    let [u, l] = heights[&slot];
    Some((l + (degree - 1.0) * u).ceil() + 1.0)
}
