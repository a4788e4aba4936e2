//! What only the search and the trials ask of a tape.

use crate::trusted::tape::{Elementary, Op, Slot, Tape, Test};

impl Tape {
    /// Roughly how many multiplications `outputs` take, and how many numbers.
    pub fn cost(&self, outputs: impl IntoIterator<Item = Slot>) -> (f64, usize) {
        self.operations(outputs).fold((0.0, 0), |(cost, numbers), (op, shape)| {
            let rows = |slot: Slot| self.shape(slot).rows as f64;
            let multiplications = match *op {
                Op::Product(_, b) => shape.len() as f64 * rows(b),
                Op::Spectrum(a) => 4.0 * rows(a).powi(3) + 60.0 * rows(a).powi(2),
                Op::Inverse(a)
                | Op::Determinant(a)
                | Op::Projector(a, _)
                | Op::Function(_, a)
                | Op::Power(a, _)
                | Op::Pseudoinverse(a) => 2.0 * rows(a).powi(3),
                Op::ComplexDeterminant(a, _) => 6.0 * rows(a).powi(3),
                Op::SpectralRadius(a, _) => 80.0 * rows(a).powi(3) + 200.0 * rows(a).powi(2),
                Op::Sort(a) => rows(a).powi(2),
                Op::Map(Elementary::Gamma | Elementary::Erfc, _) => 500.0 * shape.len() as f64,
                _ => shape.len() as f64,
            };
            (cost + multiplications + 20.0, shape.len().saturating_add(numbers))
        })
    }

    /// The most entries that any result has.
    pub fn largest_array(&self) -> usize {
        (0..self.len()).map(|index| self.shape(Slot(index)).len()).max().unwrap_or(0)
    }

    /// That there is no tie beside any eigenvector or projector on the tape.
    pub fn gaps(&mut self) -> Vec<Test> {
        let cuts = (0..self.len()).flat_map(|index| match *self.op(Slot(index)) {
            Op::Eigenvector(spectrum, k) => vec![(spectrum, k), (spectrum, k + 1)],
            Op::Projector(spectrum, count) => vec![(spectrum, count)],
            _ => Vec::new(),
        });
        let inside: Vec<_> = cuts.filter(|&(spectrum, k)| 0 < k && k < self.shape(spectrum).rows).collect();
        let gap = |(spectrum, k)| Test::new(self.entry(spectrum, k, 0), self.entry(spectrum, k - 1, 0), true);
        inside.into_iter().map(gap).collect()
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
}
