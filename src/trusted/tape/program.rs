//! Straight-line programs.

use dashu_base::Abs;
use dashu_int::UBig;
use rustc_hash::{FxHashMap, FxHashSet};

use super::semidefinite::Matrix;
use super::special::LARGEST_FACTORIAL;
use super::structure::Properties;
use super::{Elementary, Op, Shape, Slot, Zip};
use crate::trusted::decimal::{self, Rational};

#[derive(Clone, Debug)]
struct Entry {
    op: Op,
    shape: Shape,
    properties: Properties,
}

/// Operations in the order that they run. An operation that is asked for twice is stored once, and
/// arithmetic on numbers is done at once and exactly. Shapes are the caller's to check.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tape {
    entries: Vec<Entry>,
    slots: FxHashMap<(Op, Shape), Slot>,
    /// The matrices that are semidefinite because their domain is.
    pub(super) semidefinite: FxHashSet<Matrix>,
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

    pub(super) fn properties(&self, slot: Slot) -> Properties {
        self.entries[slot.0].properties
    }

    pub(super) fn properties_mut(&mut self, slot: Slot) -> &mut Properties {
        &mut self.entries[slot.0].properties
    }

    /// Whether the way `slot` is built makes it symmetric.
    pub fn is_symmetric(&self, slot: Slot) -> bool {
        self.properties(slot).symmetric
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
        } else if matches!(op, Op::ComplexDeterminant(..)) {
            self.integers(&[1, 0])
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
        let properties = self.properties_of(&op, shape);
        self.entries.push(Entry { op, shape, properties });
        self.slots.insert(key, slot);
        slot
    }

    /// Whether each entry of `slot` is a number known already.
    pub fn is_literal(&self, slot: Slot) -> bool {
        self.properties(slot).literal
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
            (Elementary::Floor, Some(value)) => self.number(value.floor()),
            (Elementary::Gamma, Some(value))
                if let Some(whole @ 1..=LARGEST_FACTORIAL) = decimal::to_integer(&value) =>
            {
                self.number((1..whole.unsigned_abs()).map(UBig::from).product::<UBig>())
            }
            _ => self.push(Op::Map(function, a), self.shape(a)),
        }
    }

    pub fn product(&mut self, a: Slot, b: Slot) -> Slot {
        let shape = Shape::new(self.shape(a).rows, self.shape(b).columns);
        // X (Y v) costs d^2 where (X Y) v costs d^3.
        if let Op::Product(x, y) = *self.op(a)
            && shape.columns == 1
            && shape.rows > 1
        {
            let inner = self.product(y, b);
            return self.product(x, inner);
        }
        self.push(Op::Product(a, b), shape)
    }

    /// An operation with a scalar result, such as [`Op::Sum`].
    pub fn reduce(&mut self, op: fn(Slot) -> Op, a: Slot) -> Slot {
        self.push(op(a), Shape::SCALAR)
    }
}
