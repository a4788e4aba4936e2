//! Enclosures of matrix products. A large one is made of exact inner products of machine integers.
//!
//! Each row on the left and each column on the right is written as `unit (m + e)`, where `m` is a vector of
//! `n` integers and no entry of `e` exceeds `slack` in size. The inner product of two such lines is
//!
//! `unit unit' (m . m' ± (|m|_1 slack' + slack |m'|_1 + n slack slack'))`.

use dashu_base::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};

use super::enclosure::{Dyadic, Enclosure, Rigorous, magnitude};
use super::exact::cleared;
use crate::trusted::decimal::Rational;
use crate::trusted::tape::Arithmetic;

/// From this size on, in all three directions, a product goes by lines.
pub(super) const LARGE: usize = 8;

/// The bits of a limb. An `i128` holds the sum of 2^31 products of two.
const LIMB: usize = 48;

/// The bits that a line keeps of its largest entry, beyond the precision.
const GUARD: usize = 16;

/// out = a b, where `a` and `out` have `rows` rows.
pub(super) fn product(math: Rigorous, a: &[Enclosure], b: &[Enclosure], rows: usize, out: &mut [Enclosure]) {
    let (inner, columns) = (a.len() / rows, out.len() / rows);
    let row = |i: usize| a[i..].iter().step_by(rows);
    let column = |j: usize| b[j * inner..][..inner].iter();
    if rows.min(inner).min(columns) < LARGE {
        for (index, entry) in out.iter_mut().enumerate() {
            let terms = row(index % rows).zip(column(index / rows)).map(|(x, y)| math.multiply(x, y));
            *entry = terms.fold(Enclosure::integer(0), |sum, term| math.add(&sum, &term));
        }
        return;
    }
    let left: Vec<Option<Line>> = (0..rows).map(|i| Line::new(math, row(i))).collect();
    for (j, out) in out.chunks_mut(rows).enumerate() {
        let right = Line::new(math, column(j));
        for (entry, left) in out.iter_mut().zip(&left) {
            *entry = left.as_ref().zip(right.as_ref()).map_or(Enclosure::Unknown, |(x, y)| x.dot(math, y));
        }
    }
}

struct Line {
    /// `m` is the sum of `limbs[k] 2^(k LIMB)`.
    limbs: Vec<Vec<i64>>,
    /// `n`.
    count: usize,
    /// `|m|_1`.
    total: UBig,
    slack: UBig,
    unit: Enclosure,
}

impl Line {
    /// `None` if an entry is unknown.
    fn new<'a>(math: Rigorous, entries: impl Iterator<Item = &'a Enclosure> + Clone) -> Option<Self> {
        Self::exact(math, entries.clone()).or_else(|| Self::rounded(math, entries))
    }

    /// Short fractions, over their common denominator.
    fn exact<'a>(math: Rigorous, entries: impl Iterator<Item = &'a Enclosure>) -> Option<Self> {
        let fractions: Vec<&Rational> = entries.map(Enclosure::exact).collect::<Option<_>>()?;
        let (integers, common) = cleared(&fractions, 4 * math.bits)?;
        Some(Self::of(integers, UBig::ZERO, Enclosure::Exact(Rational::from_parts(IBig::ONE, common))))
    }

    /// The lower ends, rounded down to multiples of one power of two.
    fn rounded<'a>(math: Rigorous, entries: impl Iterator<Item = &'a Enclosure>) -> Option<Self> {
        let ends: Vec<_> = entries.map(|entry| math.bounds(entry)).collect::<Option<_>>()?;
        let nonzero = ends.iter().flat_map(|(low, high)| [low, high]).filter(|x| !x.significand().is_zero());
        let place = nonzero.map(magnitude).max().unwrap_or(0) - (math.bits + GUARD) as isize;
        let floor = |significand: IBig, exponent: isize| match exponent - place {
            shift @ 0.. if !significand.is_zero() => significand << shift as usize,
            shift => significand >> shift.unsigned_abs(),
        };
        let (mut integers, mut slack) = (Vec::new(), UBig::ZERO);
        for (low, high) in &ends {
            let below = floor(low.significand().clone(), low.exponent());
            let above = -floor(-high.significand(), high.exponent());
            slack = slack.max((above - &below).unsigned_abs());
            integers.push(below);
        }
        let unit = Dyadic::new(IBig::ONE, place);
        Some(Self::of(integers, slack, Enclosure::Between(unit.clone(), unit)))
    }

    fn of(integers: Vec<IBig>, slack: UBig, unit: Enclosure) -> Self {
        let total: UBig = integers.iter().map(UnsignedAbs::unsigned_abs).sum();
        let mut limbs = vec![vec![0; integers.len()]; total.bit_len().div_ceil(LIMB)];
        for (index, integer) in integers.iter().enumerate() {
            for (limb, chunk) in limbs.iter_mut().zip(integer.unsigned_abs().to_chunks(LIMB)) {
                limb[index] = i64::try_from(integer.sign() * chunk).expect("a limb is short");
            }
        }
        Self { count: integers.len(), limbs, total, slack, unit }
    }

    fn dot(&self, math: Rigorous, other: &Self) -> Enclosure {
        let mut sums = vec![0i128; self.limbs.len() + other.limbs.len()];
        for (k, x) in self.limbs.iter().enumerate() {
            for (sum, y) in sums[k..].iter_mut().zip(&other.limbs) {
                *sum += x.iter().zip(y).map(|(&x, &y)| i128::from(x) * i128::from(y)).sum::<i128>();
            }
        }
        let centre = sums.iter().rfold(IBig::ZERO, |higher, sum| (higher << LIMB) + sum);
        let radius = &self.total * &other.slack + &self.slack * (&other.total + self.count * &other.slack);
        let in_units = if radius.is_zero() {
            Enclosure::Exact(centre.into())
        } else {
            Enclosure::Between(Dyadic::new(&centre - &radius, 0), Dyadic::new(centre + radius, 0))
        };
        math.multiply(&math.multiply(&in_units, &self.unit), &other.unit)
    }
}
