//! Terms to tape operations. This is where sizes become known, so this is where they are checked.

use super::{Assignment, Elementary, Op, Shape, Slot, Spectral, Tape, Zip};
use crate::claim::{
    Claim, Comparator, Comparison, Domain, Family, Kind, Operator, Relation, Setting, Term, TermId,
};
use crate::decimal;
use crate::error::{Error, Result, Span};
use crate::limits;

/// A comparison as two scalars: it holds if `lower <= upper`, or if `lower < upper` when `strict`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Test {
    pub lower: Slot,
    pub upper: Slot,
    pub strict: bool,
    /// The left and right sides as the claim has them, which may be arrays.
    pub sides: [Slot; 2],
}

impl Tape {
    /// Whether `test` holds, if both its sides are numbers known already.
    pub fn decides(&self, test: &Test) -> Option<bool> {
        let (lower, upper) = self.exact(test.lower).zip(self.exact(test.upper))?;
        Some(if test.strict { lower < upper } else { lower <= upper })
    }

    /// That there is no tie beside any eigenvector or projector on the tape.
    pub fn gaps(&mut self) -> Vec<Test> {
        let cuts = (0..self.len()).flat_map(|index| match *self.op(Slot(index)) {
            Op::Eigenvector(spectrum, k) => vec![(spectrum, k), (spectrum, k + 1)],
            Op::Projector(spectrum, count) => vec![(spectrum, count)],
            _ => Vec::new(),
        });
        let inside: Vec<_> = cuts.filter(|&(spectrum, k)| 0 < k && k < self.shape(spectrum).rows).collect();
        let gap = |(spectrum, k): (Slot, usize)| {
            let [lower, upper] = [k, k - 1].map(|k| self.entry(spectrum, k, 0));
            Test { lower, upper, strict: true, sides: [lower, upper] }
        };
        inside.into_iter().map(gap).collect()
    }
}

/// Lowers the terms of one claim, as they are asked for, to one tape.
///
/// Each variable that a term reads must first get a value, from [`Lowering::choose`] or [`Lowering::bind`].
#[derive(Clone)]
pub(crate) struct Lowering<'a> {
    pub claim: &'a Claim,
    pub tape: Tape,
    /// The choices made so far.
    pub assignment: Assignment,
    /// Arguments that must be symmetric, and are not so by construction.
    pub(super) unsure_symmetric: Vec<(Slot, Option<Span>)>,
    slots: Vec<Option<Slot>>,
    /// The level and the value of each enclosing fold's counter.
    counters: Vec<(u32, i64)>,
    lowered: usize,
}

impl<'a> Lowering<'a> {
    pub fn new(claim: &'a Claim) -> Self {
        Self {
            claim,
            tape: Tape::default(),
            assignment: vec![None; claim.variables.len()],
            unsure_symmetric: Vec::new(),
            slots: vec![None; claim.graph.len()],
            counters: Vec::new(),
            lowered: 0,
        }
    }

    /// A lowering with the discrete variables chosen as in `assignment`.
    pub fn at(claim: &'a Claim, assignment: &Assignment) -> Self {
        Self { assignment: assignment.clone(), ..Self::new(claim) }
    }

    /// Gives a discrete variable a value: the integer itself, or the index of a member of its set.
    pub fn choose(&mut self, variable: usize, choice: i64) {
        self.assignment[variable] = Some(choice);
    }

    /// Makes `slot` the value of `term`, which is then not computed from its operands.
    pub fn bind(&mut self, term: TermId, slot: Slot) {
        self.slots[term.index()] = Some(slot);
    }

    /// Binds a continuous variable to what `written` stands for in a witness: a `unit` is normalised,
    /// an `orth` orthonormalised, and each row of noise from the sphere scaled to length sqrt(d).
    pub fn read(&mut self, variable: usize, written: Slot) -> Slot {
        let on_sphere =
            self.claim.variables[variable].name == "noise_draws" && self.law("noise") == Some("sphere");
        let tape = &mut self.tape;
        let value = match self.claim.variables[variable].domain {
            Domain::Array { family: Family::Unit, .. } => tape.normalized(written),
            Domain::Array { family: Family::Orth, .. } => tape.orthonormalized(written),
            Domain::Array { family, .. } if family.is_symmetric() => tape.symmetric(written),
            _ if on_sphere => {
                let d = tape.shape(written).columns;
                let averaging =
                    tape.filled(decimal::Rational::ONE / decimal::Rational::from(d), Shape::new(d, d));
                let squares = tape.multiply(written, written);
                let mean_squares = tape.product(squares, averaging);
                let scales = tape.map(Elementary::Sqrt, mean_squares);
                tape.divide(written, scales)
            }
            _ => written,
        };
        self.bind(self.claim.variables[variable].term, value);
        value
    }

    /// The law chosen for `noise`, `signal` or `direction`.
    pub fn law(&self, variable: &str) -> Option<&'a str> {
        let index = self.claim.variable(variable)?;
        let Domain::Set(members) = &self.claim.variables[index].domain else { return None };
        match &self.claim.graph[members[self.assignment[index]? as usize].term] {
            Term::Law(name) => Some(name),
            _ => None,
        }
    }

    /// The shape of a continuous variable.
    pub fn shape(&mut self, variable: usize) -> Result<Shape> {
        let variable = &self.claim.variables[variable];
        let Domain::Array { family, rows, columns } = variable.domain else { return Ok(Shape::SCALAR) };
        let shape = Shape::new(self.size(rows, variable.span)?, self.size(columns, variable.span)?);
        if family == Family::Orth && shape.columns > shape.rows {
            let message = format!("{} columns of length {} cannot be orthonormal", shape.columns, shape.rows);
            return Err(self.error(variable.span, message));
        }
        if self.claim.setting != Some(Setting::Sample) && shape.len() > limits::DIMENSION.pow(2) {
            return Err(self.too_large(variable.span));
        }
        Ok(shape)
    }

    pub(super) fn too_large(&self, span: Option<Span>) -> Error {
        self.error(span, format!("an array is larger than the limit of {0} by {0}", limits::DIMENSION))
    }

    /// That a variable which was [`read`](Self::read) is within the ends of its interval, if it has one.
    pub fn interval_ends(&mut self, variable: usize) -> Result<Vec<Test>> {
        let variable = &self.claim.variables[variable];
        let Domain::Interval { low, high } = variable.domain else { return Ok(Vec::new()) };
        let below = low.map(|end| (end.term, variable.term, end.closed));
        let above = high.map(|end| (variable.term, end.term, end.closed));
        let test = |(lower, upper, closed): (TermId, TermId, bool)| {
            let (lower, upper) = (self.term(lower)?, self.term(upper)?);
            Ok(Test { lower, upper, strict: !closed, sides: [lower, upper] })
        };
        below.into_iter().chain(above).map(test).collect()
    }

    pub fn relation(&mut self, relation: &Relation) -> Result<Vec<Test>> {
        relation.comparisons.iter().map(|comparison| self.comparison(comparison)).collect()
    }

    pub fn comparison(&mut self, comparison: &Comparison) -> Result<Test> {
        let graph = &self.claim.graph;
        let sides = [self.term(comparison.left)?, self.term(comparison.right)?];
        let (smaller, larger) = comparison.ascending();
        let (mut lower, mut upper) = (self.term(smaller)?, self.term(larger)?);
        let scalars = graph.kind(smaller) == Kind::Scalar && graph.kind(larger) == Kind::Scalar;
        if !graph.is_zero(smaller) && !graph.is_zero(larger) {
            self.same_shape(sides[0], sides[1], comparison.span)?;
        }
        if comparison.comparator == Comparator::Equal {
            let difference = self.tape.subtract(lower, upper);
            lower = if scalars {
                self.tape.map(Elementary::Abs, difference)
            } else {
                self.tape.reduce(Op::Length, difference)
            };
            upper = self.tape.number(0);
        } else if !scalars {
            // A <= B in the Loewner order when no eigenvalue of A - B is positive.
            sides.into_iter().try_for_each(|side| self.require_symmetric(side, comparison.span))?;
            let difference = self.tape.subtract(lower, upper);
            let spectrum = self.tape.spectrum(difference);
            (lower, upper) = (self.tape.entry(spectrum, 0, 0), self.tape.number(0));
        }
        Ok(Test { lower, upper, strict: comparison.comparator.is_strict(), sides })
    }

    pub fn term(&mut self, id: TermId) -> Result<Slot> {
        if let Some(slot) = self.slots[id.index()] {
            return Ok(slot);
        }
        self.lowered += 1;
        if self.lowered.max(self.tape.len()) > limits::OPERATIONS {
            let message = format!(
                "one case of this claim takes more than the limit of {} operations",
                limits::OPERATIONS
            );
            return Err(self.error(self.claim.graph.span(id), message));
        }
        let slot = self.operation(id)?;
        if self.claim.graph.is_closed(id) {
            self.bind(id, slot);
        }
        Ok(slot)
    }

    /// The innermost term of `relation` that was lowered to something which needs `slot`.
    pub fn term_that_needs(&self, relation: &Relation, slot: Slot) -> Option<TermId> {
        let needs = |id: &TermId| {
            self.slots[id.index()].is_some_and(|own| own >= slot && self.tape.needed([own])[slot.0])
        };
        self.claim.graph.reachable(relation.sides(), |_| false).into_iter().find(needs)
    }

    fn operation(&mut self, id: TermId) -> Result<Slot> {
        let graph = &self.claim.graph;
        let span = graph.span(id);
        match &graph[id] {
            Term::Number(value) => Ok(self.tape.number(value.clone())),
            Term::Pi => Ok(self.tape.push(Op::Pi, Shape::SCALAR)),
            Term::Law(_) => Err(self.error(span, "a law has no value")),
            Term::Variable(index) => self.chosen(*index),
            Term::Constant(index) => self.term(self.claim.constants[*index].value),
            Term::Counter(level) => {
                let counter = self.counters.iter().rfind(|(bound, _)| bound == level);
                let value = counter.ok_or_else(|| self.error(span, "this counter is outside its sum"))?.1;
                Ok(self.tape.number(value))
            }
            Term::Negate(a) => self.term(*a).map(|a| self.tape.map(Elementary::Negate, a)),
            Term::Transpose(a) => self.term(*a).map(|a| self.tape.transpose(a)),
            Term::Binary(operator, a, b) => {
                let operands = [(self.term(*a)?, graph.kind(*a)), (self.term(*b)?, graph.kind(*b))];
                self.binary(*operator, operands, span)
            }
            Term::Entry(array, indices) => self.entry(*array, indices, span),
            Term::List(items) => self.list(items, span),
            Term::Call(function, arguments) => self.call(*function, arguments, span),
            &Term::Fold { operator, level, low, high, body } => {
                let range = self.integer(low, span)?..=self.integer(high, span)?;
                self.fold(operator, level, range, body, span)
            }
        }
    }

    fn chosen(&mut self, index: usize) -> Result<Slot> {
        let variable = &self.claim.variables[index];
        match (&variable.domain, self.assignment[index]) {
            (Domain::Integers { .. }, Some(value)) => Ok(self.tape.number(value)),
            (Domain::Set(members), Some(member)) => {
                let value = self.term(members[member as usize].term)?;
                self.within_setting(index, value)
            }
            _ => Err(self.error(variable.span, format!("`{}` has no value here", variable.name)).help(
                "a size, an index or the end of a range can depend only on constants, ranges and sets",
            )),
        }
    }

    /// A set may narrow `theta` or `P`. Its member is then read as a unit vector or a symmetric matrix.
    fn within_setting(&mut self, index: usize, member: Slot) -> Result<Slot> {
        let variable = &self.claim.variables[index];
        let Some(d) = self.claim.setting.and(self.claim.variable("d")) else { return Ok(member) };
        let is_vector = match variable.name.as_str() {
            "theta" => true,
            "P" => false,
            _ => return Ok(member),
        };
        let d = self.size(self.claim.variables[d].term, variable.span)?;
        let expected = self.tape.filled(0, Shape::new(d, if is_vector { 1 } else { d }));
        self.same_shape(member, expected, variable.span)?;
        if is_vector {
            return Ok(self.tape.normalized(member));
        }
        self.require_symmetric(member, variable.span).map(|()| self.tape.symmetric(member))
    }

    fn binary(
        &mut self,
        operator: Operator,
        operands: [(Slot, Kind); 2],
        span: Option<Span>,
    ) -> Result<Slot> {
        let [(a, first), (b, second)] = operands;
        let zip = match operator {
            Operator::Add => self.same_shape(a, b, span).map(|()| Zip::Add)?,
            Operator::Subtract => self.same_shape(a, b, span).map(|()| Zip::Subtract)?,
            Operator::Multiply if first == Kind::Scalar || second == Kind::Scalar => Zip::Multiply,
            Operator::Multiply if self.tape.shape(a).columns == self.tape.shape(b).rows => {
                return Ok(self.tape.product(a, b));
            }
            Operator::Multiply => {
                return Err(
                    self.error(span, format!("cannot multiply {} by {}", self.sized(a), self.sized(b)))
                );
            }
            Operator::Divide => Zip::Divide,
            Operator::Power if first == Kind::Scalar => Zip::Power,
            Operator::Power => return self.matrix_power(a, b, span),
        };
        Ok(self.tape.zip(zip, a, b))
    }

    fn matrix_power(&mut self, a: Slot, exponent: Slot, span: Option<Span>) -> Result<Slot> {
        self.require_square(a, span)?;
        let Some(exponent) = self.tape.exact(exponent).and_then(decimal::to_integer) else {
            let logarithm = self.spectral(Spectral::Log, a, span)?;
            let scaled = self.tape.multiply(exponent, logarithm);
            return self.spectral(Spectral::Exp, scaled, span);
        };
        let mut square = if exponent < 0 { self.tape.push(Op::Inverse(a), self.tape.shape(a)) } else { a };
        let (mut power, mut bits) = (None, exponent.unsigned_abs());
        while bits > 0 {
            if bits & 1 == 1 {
                power = Some(power.map_or(square, |power| self.tape.product(power, square)));
            }
            square = self.tape.product(square, square);
            bits >>= 1;
        }
        Ok(power.unwrap_or_else(|| self.tape.identity_like(a)))
    }

    fn entry(&mut self, array: TermId, indices: &[TermId], span: Option<Span>) -> Result<Slot> {
        let array = self.argument(array)?;
        let Shape { rows, columns } = self.tape.shape(array);
        let row = self.position(indices[0], rows, span)?;
        let column = indices.get(1).map_or(Ok(0), |&index| self.position(index, columns, span))?;
        Ok(self.tape.entry(array, row, column))
    }

    fn list(&mut self, items: &[TermId], span: Option<Span>) -> Result<Slot> {
        let slots = items.iter().map(|&item| self.term(item)).collect::<Result<Vec<_>>>()?;
        slots.iter().try_for_each(|&slot| self.same_shape(slots[0], slot, span))?;
        let shape = Shape::new(self.tape.shape(slots[0]).rows, slots.len());
        let as_columns = self.tape.push(Op::Join(slots), shape);
        Ok(self.tape.transpose(as_columns))
    }

    fn fold(
        &mut self,
        operator: Operator,
        level: u32,
        range: std::ops::RangeInclusive<i64>,
        body: TermId,
        span: Option<Span>,
    ) -> Result<Slot> {
        let kind = self.claim.graph.kind(body);
        let body_at = |lowering: &mut Self, counter| {
            lowering.counters.push((level, counter));
            lowering.lowered += 1;
            let slot = lowering.term(body);
            lowering.counters.pop();
            slot
        };
        if range.is_empty() {
            // Only the shape of the body matters, and a body with an index need not exist at either end.
            let sample = match kind {
                Kind::Scalar => self.tape.number(0),
                _ => body_at(self, *range.start()).or_else(|_| body_at(self, *range.end()))?,
            };
            let shape = self.tape.shape(sample);
            let is_sum = operator == Operator::Add;
            return Ok(if is_sum { self.tape.filled(0, shape) } else { self.tape.identity(shape.rows) });
        }
        let mut total = body_at(self, *range.start())?;
        for counter in range.skip(1) {
            if self.lowered > limits::OPERATIONS {
                return Err(self.error(
                    span,
                    format!("this takes more than the limit of {} operations", limits::OPERATIONS),
                ));
            }
            let next = body_at(self, counter)?;
            total = self.binary(operator, [(total, kind), (next, kind)], span)?;
        }
        Ok(total)
    }

    /// A term that must be a whole number by now. Errors point at `context` if it has no place of its own.
    pub fn integer(&mut self, id: TermId, context: Option<Span>) -> Result<i64> {
        let slot = self.term(id)?;
        let span = context.or(self.claim.graph.span(id));
        let text = || self.claim.graph.display(id, &self.claim.names);
        let Some(value) = self.tape.exact(slot) else {
            return Err(
                self.error(span, format!("`{}` must be a whole number that the ranges and sets fix", text()))
            );
        };
        if !value.is_int() {
            return Err(self.error(
                span,
                format!("`{}` must be a whole number, but is {}", text(), decimal::format(value)),
            ));
        }
        let value = decimal::to_integer(value).filter(|value| value.unsigned_abs() <= limits::INTEGER as u64);
        value.ok_or_else(|| {
            self.error(span, format!("`{}` is beyond the limit of {:e}", text(), limits::INTEGER))
        })
    }

    pub(super) fn size(&mut self, id: TermId, span: Option<Span>) -> Result<usize> {
        match self.integer(id, span)? {
            size @ 1.. => Ok(size as usize),
            size => Err(self.error(span, format!("a size is at least 1, but this one is {size}"))),
        }
    }

    /// An index in `1..count`, counted from 0.
    pub(super) fn position(&mut self, id: TermId, count: usize, span: Option<Span>) -> Result<usize> {
        match self.integer(id, span)? {
            index if 1 <= index && index as usize <= count => Ok(index as usize - 1),
            index => Err(self
                .error(span, format!("the index {index} is outside 1..{count}"))
                .help("indices count from 1; narrow a range, or add a `given`, to leave such cases out")),
        }
    }

    /// The value of `id`, with a row turned into a column.
    pub(super) fn argument(&mut self, id: TermId) -> Result<Slot> {
        let slot = self.term(id)?;
        Ok(if self.claim.graph.kind(id) == Kind::Row { self.tape.transpose(slot) } else { slot })
    }

    fn sized(&self, slot: Slot) -> String {
        let Shape { rows, columns } = self.tape.shape(slot);
        format!("{rows} by {columns}")
    }

    pub(super) fn same_shape(&self, a: Slot, b: Slot, span: Option<Span>) -> Result<()> {
        if self.tape.shape(a) == self.tape.shape(b) {
            return Ok(());
        }
        Err(self.error(span, format!("the shapes differ: {} and {}", self.sized(a), self.sized(b))))
    }

    pub(super) fn require_square(&self, a: Slot, span: Option<Span>) -> Result<usize> {
        match self.tape.shape(a) {
            Shape { rows, columns } if rows == columns => Ok(rows),
            _ => Err(self.error(span, format!("expected a square matrix, found one of {}", self.sized(a)))),
        }
    }

    pub(super) fn require_symmetric(&mut self, a: Slot, span: Option<Span>) -> Result<()> {
        self.require_square(a, span)?;
        if !self.tape.is_symmetric(a) {
            self.unsure_symmetric.push((a, span));
        }
        Ok(())
    }

    /// An error that names the values of the discrete variables, since sizes depend on them.
    pub fn error(&self, span: Option<Span>, message: impl Into<String>) -> Error {
        let values = self.claim.describe(&self.assignment);
        let at = if values.is_empty() { values } else { format!(" (at {values})") };
        self.claim.error(span, message.into() + &at)
    }
}
