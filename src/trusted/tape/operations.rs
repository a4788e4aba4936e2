//! Straight-line programs over column-major arrays.

use std::fmt;

use dashu_base::Abs;
use rustc_hash::FxHashMap;

use crate::trusted::decimal::{self, Rational};

/// The result of one operation of a [`Tape`]. It is greater than the slots of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Slot(pub(crate) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub rows: usize,
    pub columns: usize,
}

impl Shape {
    pub const SCALAR: Self = Self::new(1, 1);

    pub const fn new(rows: usize, columns: usize) -> Self {
        Self { rows, columns }
    }

    pub fn len(self) -> usize {
        self.rows.saturating_mul(self.columns)
    }

    pub fn axes(self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    pub fn transposed(self) -> Self {
        Self::new(self.columns, self.rows)
    }

    /// The row and the column of each entry, in the order that they are stored.
    pub fn positions(self) -> impl Iterator<Item = [usize; 2]> {
        (0..self.columns).flat_map(move |column| (0..self.rows).map(move |row| [row, column]))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} by {}", self.rows, self.columns)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// Written by whoever runs the tape. The number only tells inputs apart.
    Input(usize),
    Number(Rational),
    Pi,
    /// Entry by entry. An operand with one entry is repeated.
    Zip(Zip, Slot, Slot),
    Map(Elementary, Slot),
    Product(Slot, Slot),
    /// Entries moved, repeated or replaced by zero.
    Pick(Pattern, Slot),
    /// The entries of each operand in turn.
    Join(Vec<Slot>),
    Sum(Slot),
    Max(Slot),
    /// The root of the sum of squares.
    Length(Slot),
    /// The sign of the first entry that is not zero, and 1 if all are.
    Sign(Slot),
    /// The sign of the first entry of largest magnitude.
    Orientation(Slot),
    /// The second where the first is below 0, and else the third. The other need not be defined.
    Branch(Slot, Slot, Slot),
    /// The lesser of two scalars. Where the first is below 0, the second need not be defined.
    Either(Slot, Slot),
    Inverse(Slot),
    Determinant(Slot),
    /// (M + M') / 2
    Symmetric(Slot),
    /// The eigenvalues of a [`Op::Symmetric`], descending. The operand of each of the next three is one of these.
    Spectrum(Slot),
    /// The unit eigenvector of that index, from 0, with either sign.
    Eigenvector(Slot, usize),
    /// The projector on that many top eigenvectors.
    Projector(Slot, usize),
    Function(Spectral, Slot),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Zip {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Elementary {
    Negate,
    Abs,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Atan,
}

/// A function of a symmetric matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Spectral {
    Abs,
    Sqrt,
    Exp,
    Log,
}

impl Spectral {
    pub fn on_eigenvalues(self) -> Elementary {
        match self {
            Self::Abs => Elementary::Abs,
            Self::Sqrt => Elementary::Sqrt,
            Self::Exp => Elementary::Exp,
            Self::Log => Elementary::Log,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pattern {
    Transpose,
    /// The block that starts at this row and column.
    Block(usize, usize),
    /// A scalar in every entry.
    Repeat,
    /// A vector along the diagonal.
    ToDiagonal,
    FromDiagonal,
    /// [0 A; A' 0], whose top eigenvalues are the singular values of A.
    Dilation,
    /// For each entry, its source.
    Table(Vec<Option<u32>>),
}

impl Pattern {
    /// For each entry of a result of shape `to`, where it is in an operand of shape `from`. `None` is zero.
    pub(crate) fn sources(&self, from: Shape, to: Shape) -> Vec<Option<u32>> {
        to.positions().map(|position| self.source(from, to, position)).collect()
    }

    fn source(&self, from: Shape, to: Shape, [i, j]: [usize; 2]) -> Option<u32> {
        let at = |i: usize, j: usize| Some((i + j * from.rows) as u32);
        match self {
            Self::Transpose => at(j, i),
            Self::Block(row, column) => at(row + i, column + j),
            Self::Repeat => at(0, 0),
            Self::ToDiagonal => at(i, 0).filter(|_| i == j),
            Self::FromDiagonal => at(i, i),
            Self::Dilation => {
                (i.min(j) < from.rows && from.rows <= i.max(j)).then(|| at(i.min(j), i.max(j) - from.rows))?
            }
            Self::Table(table) => table[i + j * to.rows],
        }
    }
}

impl Op {
    pub fn operands(&self) -> impl Iterator<Item = Slot> {
        let (fixed, joined): ([Option<Slot>; 3], &[Slot]) = match *self {
            Self::Input(_) | Self::Number(_) | Self::Pi => ([None; 3], &[]),
            Self::Zip(_, a, b) | Self::Product(a, b) | Self::Either(a, b) => ([Some(a), Some(b), None], &[]),
            Self::Branch(condition, a, b) => ([Some(condition), Some(a), Some(b)], &[]),
            Self::Join(ref parts) => ([None; 3], parts),
            Self::Map(_, a)
            | Self::Pick(_, a)
            | Self::Sum(a)
            | Self::Max(a)
            | Self::Length(a)
            | Self::Sign(a)
            | Self::Orientation(a)
            | Self::Inverse(a)
            | Self::Determinant(a)
            | Self::Symmetric(a)
            | Self::Spectrum(a)
            | Self::Eigenvector(a, _)
            | Self::Projector(a, _)
            | Self::Function(_, a) => ([Some(a), None, None], &[]),
        };
        fixed.into_iter().flatten().chain(joined.iter().copied())
    }
}

#[derive(Clone, Debug)]
struct Entry {
    op: Op,
    shape: Shape,
    symmetric: bool,
    /// It is made of known numbers, by moving them only.
    literal: bool,
}

/// Operations in the order that they run. An operation that is asked for twice is stored once, and
/// arithmetic on numbers is done at once and exactly. Shapes are the caller's to check.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tape {
    entries: Vec<Entry>,
    slots: FxHashMap<(Op, Shape), Slot>,
}

/// Exact arithmetic while the tape is built stops at numbers of this many bits.
const FOLDED_BITS: usize = 1 << 14;

impl Tape {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn op(&self, slot: Slot) -> &Op {
        &self.entries[slot.0].op
    }

    pub fn shape(&self, slot: Slot) -> Shape {
        self.entries[slot.0].shape
    }

    /// For each slot, whether `outputs` need it.
    pub(crate) fn needed(&self, outputs: impl IntoIterator<Item = Slot>) -> Vec<bool> {
        let mut needed = vec![false; self.len()];
        outputs.into_iter().for_each(|slot| needed[slot.0] = true);
        for index in (0..self.len()).rev() {
            if needed[index] {
                self.entries[index].op.operands().for_each(|operand| needed[operand.0] = true);
            }
        }
        needed
    }

    /// The operations that `outputs` need, with the shapes of their results.
    pub fn operations(&self, outputs: impl IntoIterator<Item = Slot>) -> impl Iterator<Item = (&Op, Shape)> {
        let entries = self.entries.iter().zip(self.needed(outputs));
        entries.filter_map(|(entry, needed)| needed.then_some((&entry.op, entry.shape)))
    }

    /// Roughly how many multiplications `outputs` take, and how many numbers.
    pub fn cost(&self, outputs: impl IntoIterator<Item = Slot>) -> (f64, usize) {
        self.operations(outputs).fold((0.0, 0), |(cost, numbers), (op, shape)| {
            let rows = |slot: Slot| self.shape(slot).rows as f64;
            let multiplications = match *op {
                Op::Product(_, b) => shape.len() as f64 * rows(b),
                Op::Spectrum(a) => 4.0 * rows(a).powi(3) + 60.0 * rows(a).powi(2),
                Op::Inverse(a) | Op::Determinant(a) | Op::Projector(a, _) | Op::Function(_, a) => {
                    2.0 * rows(a).powi(3)
                }
                _ => shape.len() as f64,
            };
            (cost + multiplications + 20.0, shape.len().saturating_add(numbers))
        })
    }

    /// The most entries that any result has.
    pub fn largest_array(&self) -> usize {
        self.entries.iter().map(|entry| entry.shape.len()).max().unwrap_or(0)
    }

    /// Whether the way `slot` is built makes it symmetric.
    pub fn is_symmetric(&self, slot: Slot) -> bool {
        self.entries[slot.0].symmetric
    }

    /// The value of `slot`, if it is a number known already.
    pub fn exact(&self, slot: Slot) -> Option<&Rational> {
        if let Op::Number(value) = self.op(slot) { Some(value) } else { None }
    }

    pub fn push(&mut self, op: Op, shape: Shape) -> Slot {
        if shape.len() == 0 || op.operands().any(|operand| self.shape(operand).len() == 0) {
            return self.push_with_empty(op, shape);
        }
        self.intern(op, shape)
    }

    /// No machine sees an array with no entries: sums over it are 0, and its determinant is 1.
    fn push_with_empty(&mut self, op: Op, shape: Shape) -> Slot {
        if let Op::Join(parts) = &op {
            let parts = parts.iter().copied().filter(|&part| self.shape(part).len() > 0).collect();
            return self.intern(Op::Join(parts), shape);
        }
        if shape.len() == 0 {
            self.intern(Op::Join(Vec::new()), shape)
        } else {
            self.filled(u8::from(matches!(op, Op::Determinant(_))), shape)
        }
    }

    fn intern(&mut self, op: Op, shape: Shape) -> Slot {
        let key = (op, shape);
        if let Some(&known) = self.slots.get(&key) {
            return known;
        }
        let (op, slot) = (key.0.clone(), Slot(self.len()));
        let moves = matches!(op, Op::Number(_) | Op::Join(_) | Op::Pick(..));
        let (symmetric, literal) =
            (self.builds_symmetric(&op, shape), moves && op.operands().all(|it| self.is_literal(it)));
        self.entries.push(Entry { op, shape, symmetric, literal });
        self.slots.insert(key, slot);
        slot
    }

    /// Whether each entry of `slot` is a number known already.
    pub fn is_literal(&self, slot: Slot) -> bool {
        self.entries[slot.0].literal
    }

    fn builds_symmetric(&self, op: &Op, shape: Shape) -> bool {
        let is_transpose = |a, of| *self.op(a) == Op::Pick(Pattern::Transpose, of);
        let are_transposes =
            |a, b| is_transpose(a, b) || is_transpose(b, a) || (a == b && self.is_symmetric(a));
        match *op {
            _ if shape == Shape::SCALAR => true,
            _ if shape.rows != shape.columns => false,
            Op::Symmetric(_) | Op::Projector(..) | Op::Function(..) => true,
            Op::Pick(Pattern::ToDiagonal | Pattern::Dilation, _) => true,
            Op::Zip(_, a, b) | Op::Branch(_, a, b) => self.is_symmetric(a) && self.is_symmetric(b),
            Op::Map(_, a) | Op::Inverse(a) => self.is_symmetric(a),
            // X'X, or X'SX
            Op::Product(a, b) => {
                are_transposes(a, b)
                    || matches!(*self.op(a), Op::Product(x, s) if self.is_symmetric(s) && are_transposes(x, b))
            }
            _ => false,
        }
    }

    pub fn input(&mut self, shape: Shape) -> Slot {
        self.push(Op::Input(self.len()), shape)
    }

    pub fn number(&mut self, value: impl Into<Rational>) -> Slot {
        self.push(Op::Number(value.into()), Shape::SCALAR)
    }

    pub fn zip(&mut self, zip: Zip, a: Slot, b: Slot) -> Slot {
        if let Some(value) =
            self.exact(a).zip(self.exact(b)).and_then(|(a, b)| zip.exactly(a, b, FOLDED_BITS))
        {
            return self.number(value);
        }
        let shape = if self.shape(a) == Shape::SCALAR { self.shape(b) } else { self.shape(a) };
        self.push(Op::Zip(zip, a, b), shape)
    }

    pub fn add(&mut self, a: Slot, b: Slot) -> Slot {
        self.zip(Zip::Add, a, b)
    }

    pub fn subtract(&mut self, a: Slot, b: Slot) -> Slot {
        self.zip(Zip::Subtract, a, b)
    }

    pub fn multiply(&mut self, a: Slot, b: Slot) -> Slot {
        self.zip(Zip::Multiply, a, b)
    }

    pub fn divide(&mut self, a: Slot, b: Slot) -> Slot {
        self.zip(Zip::Divide, a, b)
    }

    pub fn map(&mut self, function: Elementary, a: Slot) -> Slot {
        match (function, self.exact(a).cloned()) {
            (Elementary::Negate, Some(value)) => self.number(-value),
            (Elementary::Abs, Some(value)) => self.number(value.abs()),
            _ => self.push(Op::Map(function, a), self.shape(a)),
        }
    }

    pub fn product(&mut self, a: Slot, b: Slot) -> Slot {
        let shape = Shape::new(self.shape(a).rows, self.shape(b).columns);
        match *self.op(a) {
            // X (Y v) costs d^2 where (X Y) v costs d^3.
            Op::Product(x, y) if shape.columns == 1 && shape.rows > 1 => {
                let inner = self.product(y, b);
                self.product(x, inner)
            }
            _ => self.push(Op::Product(a, b), shape),
        }
    }

    /// An operation with a scalar result, such as [`Op::Sum`].
    pub fn reduce(&mut self, op: fn(Slot) -> Op, a: Slot) -> Slot {
        self.push(op(a), Shape::SCALAR)
    }

    pub fn pick(&mut self, pattern: Pattern, a: Slot, shape: Shape) -> Slot {
        self.push(Op::Pick(pattern, a), shape)
    }

    pub fn transpose(&mut self, a: Slot) -> Slot {
        let Shape { rows, columns } = self.shape(a);
        match *self.op(a) {
            _ if self.is_symmetric(a) => a,
            Op::Pick(Pattern::Transpose, original) => original,
            _ => self.pick(Pattern::Transpose, a, Shape::new(columns, rows)),
        }
    }

    pub fn entry(&mut self, a: Slot, row: usize, column: usize) -> Slot {
        let shape = self.shape(a);
        let mut index = row + column * shape.rows;
        if let Op::Pick(pattern, from) = self.op(a)
            && self.is_literal(a)
        {
            let (from, rows) = (*from, self.shape(*from).rows);
            return match pattern.source(self.shape(from), shape, [row, column]) {
                Some(source) => self.entry(from, source as usize % rows, source as usize / rows),
                None => self.number(0),
            };
        }
        if let Op::Join(parts) = self.op(a)
            && self.is_literal(a)
        {
            let first = if parts.len() == shape.len() { std::mem::take(&mut index) } else { 0 };
            for &part in &parts[first..] {
                let part_shape @ Shape { rows, .. } = self.shape(part);
                if index < part_shape.len() {
                    return self.entry(part, index % rows, index / rows);
                }
                index -= part_shape.len();
            }
        }
        if shape == Shape::SCALAR { a } else { self.pick(Pattern::Block(row, column), a, Shape::SCALAR) }
    }

    /// Each entry, in the order that they are stored.
    pub fn entries(&mut self, a: Slot) -> Vec<Slot> {
        self.shape(a).positions().map(|[row, column]| self.entry(a, row, column)).collect()
    }

    /// The entries of `a` in these rows and columns.
    pub fn select(&mut self, a: Slot, rows: &[usize], columns: &[usize]) -> Slot {
        let (shape, stride) = (Shape::new(rows.len(), columns.len()), self.shape(a).rows);
        let is_run =
            |indices: &[usize]| !indices.is_empty() && indices.windows(2).all(|pair| pair[0] + 1 == pair[1]);
        if is_run(rows) && is_run(columns) {
            return if shape == self.shape(a) {
                a
            } else {
                self.pick(Pattern::Block(rows[0], columns[0]), a, shape)
            };
        }
        let table = shape.positions().map(|[i, j]| Some((rows[i] + columns[j] * stride) as u32));
        self.pick(Pattern::Table(table.collect()), a, shape)
    }

    /// A column of known numbers.
    pub fn integers(&mut self, values: &[i64]) -> Slot {
        let entries = values.iter().map(|&value| self.number(value)).collect();
        self.push(Op::Join(entries), Shape::new(values.len(), 1))
    }

    /// Arrays with as many rows each, from left to right.
    pub fn side_by_side(&mut self, parts: &[Slot]) -> Slot {
        let (rows, columns) = parts
            .iter()
            .fold((0, 0), |(_, columns), &it| (self.shape(it).rows, columns + self.shape(it).columns));
        if let &[only] = parts {
            only
        } else {
            self.push(Op::Join(parts.to_vec()), Shape::new(rows, columns))
        }
    }

    /// One of `count` arrays of one shape that lie side by side in `a`.
    pub fn side_by_side_part(&mut self, a: Slot, index: usize, count: usize) -> Slot {
        let shape = Shape::new(self.shape(a).rows, self.shape(a).columns / count);
        if let Op::Join(parts) = self.op(a)
            && parts.len() == count
            && parts.iter().all(|&part| self.shape(part) == shape)
        {
            return parts[index];
        }
        if count == 1 { a } else { self.pick(Pattern::Block(0, index * shape.columns), a, shape) }
    }

    /// The real and the imaginary part.
    pub fn halves(&mut self, z: Slot) -> [Slot; 2] {
        [0, 1].map(|half| self.side_by_side_part(z, half, 2))
    }

    pub fn branch(&mut self, condition: Slot, a: Slot, b: Slot) -> Slot {
        self.push(Op::Branch(condition, a, b), self.shape(a))
    }

    pub fn diagonal(&mut self, a: Slot) -> Slot {
        self.pick(Pattern::FromDiagonal, a, Shape::new(self.shape(a).rows, 1))
    }

    /// That there is no tie beside any eigenvector or projector on the tape.
    pub fn gaps(&mut self) -> Vec<super::Test> {
        let cuts = (0..self.len()).flat_map(|index| match *self.op(Slot(index)) {
            Op::Eigenvector(spectrum, k) => vec![(spectrum, k), (spectrum, k + 1)],
            Op::Projector(spectrum, count) => vec![(spectrum, count)],
            _ => Vec::new(),
        });
        let inside: Vec<_> = cuts.filter(|&(spectrum, k)| 0 < k && k < self.shape(spectrum).rows).collect();
        let gap = |(spectrum, k)| {
            super::Test::new(self.entry(spectrum, k, 0), self.entry(spectrum, k - 1, 0), true)
        };
        inside.into_iter().map(gap).collect()
    }

    pub fn filled(&mut self, value: impl Into<Rational>, shape: Shape) -> Slot {
        let value = self.number(value);
        if shape == Shape::SCALAR { value } else { self.pick(Pattern::Repeat, value, shape) }
    }

    pub fn diagonal_matrix(&mut self, vector: Slot) -> Slot {
        let size = self.shape(vector).len();
        self.pick(Pattern::ToDiagonal, vector, Shape::new(size, size))
    }

    pub fn identity(&mut self, size: usize) -> Slot {
        let ones = self.filled(1, Shape::new(size, 1));
        self.diagonal_matrix(ones)
    }

    /// `value`, but undefined wherever `needed` is. A result that is simplified must still need its operands.
    pub fn provided(&mut self, value: Slot, needed: Slot) -> Slot {
        let shape @ Shape { rows, columns } = self.shape(value);
        let column = self.pick(Pattern::Repeat, needed, Shape::new(rows, 1));
        let both = self.push(Op::Join(vec![value, column]), Shape::new(rows, columns + 1));
        self.pick(Pattern::Block(0, 0), both, shape)
    }

    /// The identity of the order of `a`, where `a` is defined.
    pub fn identity_like(&mut self, a: Slot) -> Slot {
        let ones = self.filled(1, Shape::new(self.shape(a).rows, 1));
        let ones = self.provided(ones, a);
        self.diagonal_matrix(ones)
    }

    /// a b'
    pub fn outer(&mut self, a: Slot, b: Slot) -> Slot {
        let transposed = self.transpose(b);
        self.product(a, transposed)
    }

    /// G G*, where a `complex` G has its parts side by side, and so has the result.
    pub fn gram(&mut self, factor: Slot, complex: bool) -> Slot {
        let re = self.outer(factor, factor);
        if !complex {
            return re;
        }
        let [a, b] = self.halves(factor);
        let cross = self.outer(b, a);
        let transposed = self.transpose(cross);
        let im = self.subtract(cross, transposed);
        self.side_by_side(&[re, im])
    }

    /// a' b
    pub fn inner(&mut self, a: Slot, b: Slot) -> Slot {
        let transposed = self.transpose(a);
        self.product(transposed, b)
    }

    pub fn normalized(&mut self, a: Slot) -> Slot {
        let length = self.reduce(Op::Length, a);
        self.divide(a, length)
    }

    pub fn symmetric(&mut self, a: Slot) -> Slot {
        self.push(Op::Symmetric(a), self.shape(a))
    }

    pub fn spectrum(&mut self, a: Slot) -> Slot {
        let symmetric = self.symmetric(a);
        self.push(Op::Spectrum(symmetric), Shape::new(self.shape(a).rows, 1))
    }

    /// The columns of `a` made orthonormal by Gram-Schmidt.
    pub fn orthonormalized(&mut self, a: Slot) -> Slot {
        let Shape { rows, columns } = self.shape(a);
        let first = self.pick(Pattern::Block(0, 0), a, Shape::new(rows, columns.min(1)));
        let mut basis = self.normalized(first);
        for j in 1..columns {
            let column = self.pick(Pattern::Block(0, j), a, Shape::new(rows, 1));
            let coordinates = self.inner(basis, column);
            let inside = self.product(basis, coordinates);
            let outside = self.subtract(column, inside);
            let next = self.normalized(outside);
            basis = self.push(Op::Join(vec![basis, next]), Shape::new(rows, j + 1));
        }
        basis
    }
}

impl Zip {
    /// The exact result, if it is defined, rational and of about `bits` bits at most.
    pub fn exactly(self, a: &Rational, b: &Rational, bits: usize) -> Option<Rational> {
        match self {
            Self::Max => Some(a.max(b).clone()),
            _ if decimal::bit_size(a) + decimal::bit_size(b) > bits => None,
            Self::Add => Some(a + b),
            Self::Subtract => Some(a - b),
            Self::Multiply => Some(a * b),
            Self::Divide => (!b.is_zero()).then(|| a / b),
            Self::Power => {
                let exponent = isize::try_from(decimal::to_integer(b)?).ok()?;
                let small = decimal::bit_size(a).checked_mul(exponent.unsigned_abs())? <= bits;
                (small && (exponent >= 0 || !a.is_zero())).then(|| a.pow(exponent))
            }
        }
    }
}
