//! Arrays that are built from others: entries, blocks, products and bases.

use super::{Elementary, Op, Pattern, Shape, Slot, Tape};
use crate::trusted::decimal::Rational;

impl Tape {
    pub fn pick(&mut self, pattern: Pattern, a: Slot, shape: Shape) -> Slot {
        self.push(Op::Pick(pattern, a), shape)
    }

    pub fn transpose(&mut self, a: Slot) -> Slot {
        if self.is_symmetric(a) {
            a
        } else if let Op::Pick(Pattern::Transpose, original) = *self.op(a) {
            original
        } else {
            self.pick(Pattern::Transpose, a, self.shape(a).transposed())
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

    /// [re -im; im re], which multiplies as `re + i im` does, and has its eigenvalues and their conjugates.
    pub fn embedding(&mut self, re: Slot, im: Slot) -> Slot {
        let (Shape { rows, columns }, minus_im) = (self.shape(re), self.map(Elementary::Negate, im));
        let parts = self.side_by_side(&[re, im, minus_im]);
        let whole = self.pick(Pattern::Embedding, parts, Shape::new(2 * rows, 2 * columns));
        self.properties_mut(whole).rank = 2 * self.complex_rank(re, im);
        whole
    }

    /// The two parts that `a` is the [`embedding`](Self::embedding) of.
    pub fn embedded(&self, a: Slot) -> Option<[Slot; 2]> {
        let Op::Pick(Pattern::Embedding, parts) = *self.op(a) else { return None };
        let Op::Join(parts) = self.op(parts) else { return None };
        Some([parts[0], parts[1]])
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
