//! One value for each parameter of a claim, and what can be decided there without any draws.

use serde_json::Value;

use super::event::{Truth, excess};
use super::rounded::{Rounded, Tracking};
use crate::certify::{Case, Enclosure, Rigorous};
use crate::claim::{Claim, Comparator, Comparison, Domain, Kind, Term, TermId};
use crate::decimal::{self, Rational};
use crate::error::{Error, Result};
use crate::eval::{Arithmetic, Assignment, Fault, Lowering, Machine, Op, Slot, Tape, Test, Zip};
use crate::findings::At;
use crate::sampler::Cell;

/// The spikes that the samplers have the range for.
const SPIKES: std::ops::RangeInclusive<f64> = 1e-300..=1e300;

/// Interval arithmetic is tried with these bits. The last resolve any `f64` beside 1.
const PRECISIONS: [usize; 3] = [96, 384, 1280];

/// A cell in the making. The random variables never get a value.
#[derive(Clone)]
pub(super) struct Point<'a> {
    pub lowering: Lowering<'a>,
    entries: Vec<Vec<Rational>>,
}

impl<'a> Point<'a> {
    /// A point at which only the discrete variables of `assignment` have values.
    pub fn new(claim: &'a Claim, assignment: &Assignment) -> Self {
        Self { lowering: Lowering::at(claim, assignment), entries: vec![Vec::new(); assignment.len()] }
    }

    pub fn of(claim: &'a Claim, case: &Case) -> Result<Self> {
        let mut point = Self::new(claim, &case.assignment);
        for &index in claim.order.iter().filter(|&&index| !case.entries[index].is_empty()) {
            point.set(index, case.entries[index].clone())?;
        }
        Ok(point)
    }

    pub fn into_case(self) -> Case {
        Case { assignment: self.lowering.assignment, entries: self.entries }
    }

    /// Gives a continuous variable its entries, as a witness would write them.
    pub fn set(&mut self, variable: usize, entries: Vec<Rational>) -> Result<()> {
        let shape = self.lowering.shape(variable)?;
        let tape = &mut self.lowering.tape;
        let numbers: Vec<Slot> = entries.iter().map(|entry| tape.number(entry.clone())).collect();
        let written = if let [number] = numbers[..] { number } else { tape.push(Op::Join(numbers), shape) };
        self.lowering.read(variable, written);
        self.entries[variable] = entries;
        Ok(())
    }

    /// A scalar that depends on no draws, to the precision of an `f64`; NaN if it is undefined.
    pub fn value(&mut self, term: TermId) -> Result<f64> {
        let slot = self.lowering.term(term)?;
        self.accurate(slot)
    }

    /// `1 - probability`, however small that is.
    pub fn complement(&mut self, probability: TermId) -> Result<f64> {
        let probability = self.lowering.term(probability)?;
        let complement = one_minus(&mut self.lowering.tape, probability);
        self.accurate(complement)
    }

    fn accurate(&self, slot: Slot) -> Result<f64> {
        let tape = &self.lowering.tape;
        if let Some(exact) = tape.exact(slot) {
            return Ok(decimal::to_f64(exact));
        }
        let rounded = Machine::new(Tracking, tape, [slot])?
            .scalar(slot)
            .copied()
            .unwrap_or(Rounded::new(f64::NAN, 0.0));
        if rounded.error < 1e-13 * rounded.value.abs() {
            return Ok(rounded.value);
        }
        for bits in PRECISIONS {
            let enclosure = match Machine::new(Rigorous { bits }, tape, [slot])?.scalar(slot) {
                Err(Fault::Undefined) => return Ok(f64::NAN),
                enclosure => enclosure.ok().and_then(Enclosure::ends),
            };
            // Without ends, the value is far outside the range of an `f64`.
            let Some([low, high]) = enclosure.map(|ends| ends.each_ref().map(decimal::to_f64)) else { break };
            if high - low <= 1e-15 * high.abs() {
                return Ok(high);
            }
        }
        Ok(rounded.value)
    }

    /// Whether a comparison that depends on no draws holds: `Close` only if 1280 bits do not tell.
    pub fn truth(&mut self, test: &Test) -> Result<Truth> {
        let room = self.lowering.tape.subtract(test.upper, test.lower);
        let tape = &self.lowering.tape;
        let by_sign = |sign: std::cmp::Ordering| {
            if sign.is_gt() || (sign.is_eq() && !test.strict) { Truth::True } else { Truth::False }
        };
        if let Some(room) = tape.exact(room) {
            return Ok(by_sign(room.cmp(&Rational::ZERO)));
        }
        let rough = Truth::of(excess(&Machine::new(Tracking, tape, [room])?, test));
        if matches!(rough, Truth::True | Truth::False) {
            return Ok(rough);
        }
        for math in PRECISIONS.map(|bits| Rigorous { bits }) {
            match Machine::new(math, tape, [room])?.scalar(room).map(|room| math.sign(room)) {
                Ok(Some(sign)) => return Ok(by_sign(sign)),
                Err(Fault::Undefined) => return Ok(Truth::Undefined),
                _ => {}
            }
        }
        Ok(rough)
    }

    /// Whether `test` lets the cell in. Sides that no precision tells apart, such as `sqrt(2) * sqrt(1/8)`
    /// and `1/2`, are equal.
    pub fn admits(&mut self, test: &Test) -> Result<bool> {
        self.truth(test).map(|truth| truth == Truth::True || (truth == Truth::Close && !test.strict))
    }

    /// Whether a `given` lets the cell in, as two conditions. An equality between scalars is an inequality
    /// each way, so that a bisection can meet it.
    pub fn conditions(&mut self, given: &Comparison) -> Result<[bool; 2]> {
        let test = self.lowering.comparison(given)?;
        let graph = &self.lowering.claim.graph;
        let scalars = [given.left, given.right].iter().all(|&side| graph.kind(side) == Kind::Scalar);
        if given.comparator != Comparator::Equal || !scalars {
            return Ok([self.admits(&test)?, true]);
        }
        let [left, right] = test.sides;
        let at_most = |lower, upper| Test { lower, upper, ..test };
        Ok([self.admits(&at_most(left, right))?, self.admits(&at_most(right, left))?])
    }

    /// The parameters that a sampler needs.
    pub fn cell(&mut self) -> Result<Cell> {
        let claim = self.lowering.claim;
        let span = |name: &str| claim.variable(name).and_then(|index| claim.variables[index].span);
        let d = self.lowering.integer(claim.names["d"], span("d"))? as usize;
        let n = self.lowering.integer(claim.names["n"], span("n"))? as u64;
        let nu = self.value(claim.names["nu"])?;
        if !SPIKES.contains(&nu) {
            let message = format!("trials need nu between {:e} and {:e}", SPIKES.start(), SPIKES.end());
            return Err(self.lowering.error(span("nu"), message));
        }
        Ok(Cell {
            d,
            n,
            nu,
            noise: self.law("noise")?,
            signal: self.law("signal")?,
            direction: self.law("direction")?,
        })
    }

    fn law<L: std::str::FromStr<Err: ToString>>(&self, variable: &str) -> Result<L> {
        self.lowering
            .law(variable)
            .unwrap_or_default()
            .parse()
            .map_err(|error: L::Err| Error::new(error.to_string()))
    }

    /// The cell as reports give it. A law is left out unless the claim chose it.
    pub fn at(&mut self) -> Result<At> {
        let claim = self.lowering.claim;
        let mut at = At::default();
        for (index, variable) in claim.variables.iter().enumerate().filter(|(_, variable)| !variable.random) {
            let member = match (&variable.domain, self.lowering.assignment[index]) {
                (Domain::Set(members), Some(choice)) => Some(&members[choice as usize]),
                _ => None,
            };
            let value = match (claim.graph.kind(variable.term), member) {
                (Kind::Law, _) if variable.span.is_none() => continue,
                (Kind::Scalar, _) => number(self.value(variable.term)?),
                (_, Some(member)) => match &claim.graph[member.term] {
                    Term::Law(name) => name.clone().into(),
                    _ => member.text.clone().into(),
                },
                (kind, None) => {
                    let rows = self.lowering.shape(index)?.rows;
                    let entries = self.entries[index].iter().map(|entry| number(decimal::to_f64(entry)));
                    let row = |i: usize| entries.clone().skip(i).step_by(rows).collect::<Value>();
                    if kind == Kind::Matrix { (0..rows).map(row).collect() } else { entries.collect() }
                }
            };
            at.0.insert(variable.name.clone(), value);
        }
        Ok(at)
    }
}

/// A whole number is written without a point.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() <= 1e15 { (value as i64).into() } else { value.into() }
}

/// `1 - (a - b)` as `(1 - a) + b`, so that the usual `1 - tail` costs no precision.
fn one_minus(tape: &mut Tape, slot: Slot) -> Slot {
    if let Op::Zip(Zip::Subtract, a, b) = *tape.op(slot) {
        let rest = one_minus(tape, a);
        return tape.add(rest, b);
    }
    let one = tape.number(1);
    tape.subtract(one, slot)
}
