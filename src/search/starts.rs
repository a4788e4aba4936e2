//! Random charts, each with a random start.
//!
//! Counterexamples sit where plain sampling does not go: at low rank, at ties, at ratios of many orders of
//! magnitude, in symmetric patterns. A chart builds such a structure in, so that it is a place to start
//! from and not a limit to crawl towards.

use std::collections::HashMap;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;

use super::Problem;
use super::chart::{Position, Sketch};
use super::gauge::Yardstick;
use crate::error::Result;
use crate::kernel::Stream;
use crate::trusted::tape::{Assignment, Elementary, Op, Pattern, Shape, Slot, Test};
use crate::trusted::terms::{Domain, End, Structure};

/// The most coordinates that one array gets. A larger one repeats them.
const COORDINATES: usize = 160;

/// A symmetry that all arrays of a chart share.
#[derive(Clone, Debug)]
enum Symmetry {
    None,
    /// Indices with one label are interchangeable. Later indices have the last label.
    Blocks(Vec<usize>),
    /// An entry depends on its row minus its column, cyclically or not.
    Banded {
        cyclic: bool,
    },
}

/// Which entries of an array may differ from zero.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Support {
    All,
    /// For a vector, its first entry.
    Diagonal,
    Sparse,
}

/// How the entries of an array are drawn and moved.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Entries {
    Normal,
    Positive,
    Signs,
    /// The identity, or a vector of ones, and this much noise.
    NearIdentity(f64),
    /// Fixed signs, and magnitudes that move logarithmically from this many orders of e apart.
    Graded(f64),
}

pub(super) fn random_start(problem: &Problem, assignment: &Assignment, rng: &mut Stream) -> Result<Position> {
    let claim = problem.claim;
    let mut sketch = Sketch::new(problem, assignment);
    let mut shapes = Vec::new();
    for variable in claim.continuous() {
        shapes.push((variable, sketch.lowering.shape(variable)?));
    }
    let order = shapes.iter().map(|(_, shape)| shape.rows.max(shape.columns)).max().unwrap_or(1);
    let mut drawer = Drawer::new(sketch, order, rng);
    for (variable, shape) in shapes {
        let written = match claim.variables[variable].domain {
            Domain::Interval { low, high } => drawer.scalar(low, high)?,
            Domain::Array { structure, .. } => drawer.array(structure, shape),
            _ => continue,
        };
        drawer.sketch.define(variable, written)?;
    }
    let Drawer { sketch, rng, .. } = drawer;
    // How many tests a compound relation makes shows only once it is lowered.
    let comparisons = &problem.relation.comparisons;
    let is_compound = comparisons.iter().any(|it| it.compound(&claim.graph).is_some());
    let comparison = rng.random_range(0..if is_compound { 1 << 30 } else { comparisons.len() });
    let mut position = sketch.finish(comparison, |one_sided| random_yardstick(one_sided, rng))?;
    // A few coordinates held still keep a run from sliding into the nearest trivial equality.
    let held = weighted(rng, &[(0.0, 7), (0.1, 2), (0.3, 1)]);
    position.reach.iter_mut().filter(|_| rng.random_bool(held)).for_each(|reach| *reach = 0.0);
    Ok(position)
}

pub(super) fn random_yardstick(one_sided: bool, rng: &mut Stream) -> Yardstick {
    use Yardstick::{Absolute, Ratio, Terms};
    let ratio = if one_sided { 3 } else { 20 };
    weighted(rng, &[(Ratio, ratio), (Terms(0), 4), (Terms(3), 1), (Absolute, 1)])
}

pub(super) fn weighted<T: Clone>(rng: &mut Stream, choices: &[(T, u32)]) -> T {
    choices.choose_weighted(rng, |choice| choice.1).unwrap_or(&choices[0]).0.clone()
}

pub(super) fn normal(rng: &mut Stream) -> f64 {
    rng.sample(StandardNormal)
}

struct Drawer<'a, 'r> {
    sketch: Sketch<'a>,
    rng: &'r mut Stream,
    symmetry: Symmetry,
    /// The standard deviation of the logarithm of a variable's scale.
    spread: f64,
    /// The chance that a variable is plain, which is shared so that many variables can all be plain.
    plainness: f64,
    /// A rank that is shared in the same way.
    rank: usize,
    /// Each array so far, before any Gram product.
    earlier: Vec<(Structure, Slot)>,
}

impl<'a, 'r> Drawer<'a, 'r> {
    fn new(sketch: Sketch<'a>, order: usize, rng: &'r mut Stream) -> Self {
        // The larger the arrays, the more a symmetry saves.
        let structured = if order > 2 { order as u32 } else { 1 };
        let symmetry =
            match weighted(rng, &[(0, 30), (1, 3 * structured), (2, 2 * structured), (3, structured)]) {
                0 => Symmetry::None,
                1 => Symmetry::Blocks((0..=rng.random_range(0..3)).collect()),
                2 => {
                    let cut = (rng.random_range(1.0..5.0) / order as f64).min(0.8);
                    let next = |label: &mut usize, _| {
                        Some(std::mem::replace(label, *label + usize::from(rng.random_bool(cut))))
                    };
                    Symmetry::Blocks((0..order).scan(0, next).collect())
                }
                _ => Symmetry::Banded { cyclic: rng.random() },
            };
        let spread = weighted(rng, &[(0.0, 3), (1.0, 3), (3.0, 2), (8.0, 1), (25.0, 1)]);
        let plainness = weighted(rng, &[(1.0, 2), (0.6, 2), (0.2, 1)]);
        let rank =
            weighted(rng, &[(order, 4), (1, 1), (2, 2), (order.div_ceil(2), 1), (order.max(2) - 1, 1)]);
        Self { sketch, rng, symmetry, spread, plainness, rank, earlier: Vec::new() }
    }

    fn is_plain(&mut self) -> bool {
        self.rng.random_bool(self.plainness)
    }

    /// e^t, for a new coordinate t.
    fn positive(&mut self, centre: f64, spread: f64) -> Slot {
        let exponent = self.sketch.coordinates([(centre + spread * normal(self.rng), 1.0)]);
        self.sketch.tape().map(Elementary::Exp, exponent)
    }

    /// A point of an interval, which nears each end logarithmically, or is a closed end.
    fn scalar(&mut self, low: Option<End>, high: Option<End>) -> Result<Slot> {
        let mut lower = |end: Option<End>| end.map(|end| self.sketch.lowering.term(end.term)).transpose();
        let ends = (lower(low)?, lower(high)?);
        if let (Some(lower), Some(upper)) = ends {
            let strict = low.into_iter().chain(high).any(|end| !end.closed);
            self.sketch.require([Test { lower, upper, strict, sides: [lower, upper] }]);
        }
        let is_plain = self.is_plain();
        for (end, slot) in [(low, ends.0), (high, ends.1)] {
            if let Some(slot) =
                slot.filter(|_| end.is_some_and(|end| end.closed) && !is_plain && self.rng.random_bool(0.25))
            {
                // As an input, the value is no more a whole number here than anywhere else in the interval.
                let nothing = self.sketch.coordinates([(0.0, 0.0)]);
                return Ok(self.sketch.tape().add(slot, nothing));
            }
        }
        let distance = self.positive(0.0, self.spread.max(1.7));
        let (sign, plain) = (self.rng.random_range(-1.0..1.0), self.rng.random_bool(0.5));
        let tape = self.sketch.tape();
        Ok(match ends {
            (Some(low), Some(high)) => {
                let one = tape.number(1);
                let (weighted, total) = (tape.multiply(distance, high), tape.add(one, distance));
                let sum = tape.add(low, weighted);
                tape.divide(sum, total)
            }
            (Some(low), None) => tape.add(low, distance),
            (None, Some(high)) => tape.subtract(high, distance),
            (None, None) => {
                let factor = self.sketch.coordinates([(sign, f64::from(u8::from(plain)))]);
                self.sketch.tape().multiply(factor, distance)
            }
        })
    }

    fn array(&mut self, structure: Structure, shape: Shape) -> Slot {
        let gram = matches!(structure, Structure::Psd | Structure::Pd);
        let similar: Vec<Slot> =
            self.earlier.iter().filter(|(other, _)| *other == structure).map(|&(_, slot)| slot).collect();
        let fits = |slot: &Slot| {
            let found = self.sketch.lowering.tape.shape(*slot);
            found == shape || (gram && found.rows == shape.rows)
        };
        let neighbour = similar.choose(self.rng).copied().filter(fits);
        let core = match neighbour.filter(|_| self.rng.random_bool(0.12)) {
            // Near an earlier variable, for claims about a limit of the two.
            Some(neighbour) => {
                let shape = self.sketch.tape().shape(neighbour);
                let (change, size) =
                    (self.entries(shape, structure == Structure::Sym), self.positive(-4.0, 2.0));
                let change = self.sketch.tape().multiply(size, change);
                self.sketch.tape().add(neighbour, change)
            }
            None if matches!(structure, Structure::Unit | Structure::Orth) => self.entries(shape, false),
            None => {
                let (core, scale) = (
                    self.unscaled(structure, shape),
                    self.positive(0.0, self.spread / if gram { 2.0 } else { 1.0 }),
                );
                self.sketch.tape().multiply(scale, core)
            }
        };
        self.earlier.push((structure, core));
        if gram { self.sketch.tape().outer(core, core) } else { core }
    }

    /// An array of size about 1; for a definite family, its factor.
    fn unscaled(&mut self, structure: Structure, shape: Shape) -> Slot {
        let Shape { rows, columns } = shape;
        let structured = !matches!(self.symmetry, Symmetry::None);
        let full = rows.min(columns);
        let rank =
            if self.rng.random_bool(0.8) { self.rank.min(full) } else { self.rng.random_range(1..=full) };
        let spectral =
            rows == columns && rows > 1 && !structured && !self.is_plain() && self.rng.random_bool(0.4);
        match structure {
            _ if spectral => {
                let (left, values) = (self.rotation(rows), self.spectrum(rows));
                let scaled = self.sketch.tape().product(left, values);
                match structure {
                    Structure::Psd | Structure::Pd => scaled,
                    Structure::Sym => self.sketch.tape().outer(scaled, left),
                    _ => {
                        let right = self.rotation(rows);
                        self.sketch.tape().outer(scaled, right)
                    }
                }
            }
            Structure::Psd | Structure::Pd => {
                let columns = if structured || structure == Structure::Pd { rows } else { rank };
                let factor = self.entries(Shape::new(rows, columns), false);
                if self.is_plain() || structured {
                    return factor;
                }
                let scales = self.spectrum(columns);
                self.sketch.tape().product(factor, scales)
            }
            Structure::Sym | Structure::Mat if rank < full && !structured && !self.is_plain() => {
                let (left, values) = (self.entries(Shape::new(rows, rank), false), self.spectrum(rank));
                let right = if structure == Structure::Sym {
                    left
                } else {
                    self.entries(Shape::new(columns, rank), false)
                };
                let scaled = self.sketch.tape().product(left, values);
                self.sketch.tape().outer(scaled, right)
            }
            _ => self.entries(shape, structure == Structure::Sym),
        }
    }

    /// An orthogonal matrix, by Cayley's transform 2 (I + K - K')^-1 - I.
    fn rotation(&mut self, n: usize) -> Slot {
        let shape = Shape::new(n, n);
        let classes = (0..n * n).map(|index| (index % n < index / n).then_some([index, 0, 0])).collect();
        let upper = self.tied(classes, shape, Entries::Normal);
        let tape = self.sketch.tape();
        let (lower, identity) = (tape.transpose(upper), tape.identity(n));
        let skew = tape.subtract(upper, lower);
        let shifted = tape.add(identity, skew);
        let inverse = tape.push(Op::Inverse(shifted), shape);
        let twice = tape.add(inverse, inverse);
        tape.subtract(twice, identity)
    }

    /// A diagonal matrix whose entries are graded, or take only a few values.
    fn spectrum(&mut self, n: usize) -> Slot {
        let distinct = weighted(self.rng, &[(n, 3), (2, 2), (3, 1), (1, 1)]);
        let classes = (0..n)
            .map(|i| Some([if distinct == n { i } else { self.rng.random_range(0..distinct) }, 0, 0]))
            .collect();
        let entries =
            weighted(self.rng, &[(Entries::Normal, 2), (Entries::Graded(1.0), 2), (Entries::Graded(4.0), 2)]);
        let values = self.tied(classes, Shape::new(n, 1), entries);
        self.sketch.tape().diagonal_matrix(values)
    }

    /// An array with the chart's symmetry, and a support and a kind of entries of its own.
    fn entries(&mut self, shape: Shape, symmetric: bool) -> Slot {
        let (mut support, mut entries) = (Support::All, Entries::Normal);
        if !self.is_plain() {
            support = weighted(self.rng, &[(Support::All, 4), (Support::Diagonal, 2), (Support::Sparse, 1)]);
            let noise = 10f64.powf(self.rng.random_range(-3.0..-0.3));
            let kinds = [
                (Entries::Normal, 3),
                (Entries::Positive, 1),
                (Entries::Signs, 1),
                (Entries::NearIdentity(noise), 2),
                (Entries::Graded(1.0), 2),
                (Entries::Graded(4.0), 2),
            ];
            entries = weighted(self.rng, &kinds);
        }
        let mut dropped = HashMap::new();
        let mut class = |index: usize| {
            let (i, j) = (index % shape.rows, index / shape.rows);
            let (i, j) = if symmetric { (i.max(j), i.min(j)) } else { (i, j) };
            let off_diagonal = usize::from(i != j && shape.columns > 1);
            let class = match &self.symmetry {
                Symmetry::None => [i, j, off_diagonal],
                Symmetry::Blocks(labels) => {
                    let [i, j] = [i, j].map(|index| labels[index.min(labels.len() - 1)]);
                    [i, j, off_diagonal]
                }
                Symmetry::Banded { cyclic: true } => {
                    let distance = (i + shape.rows - j % shape.rows) % shape.rows;
                    [if symmetric { distance.min(shape.rows - distance) } else { distance }, 0, off_diagonal]
                }
                Symmetry::Banded { cyclic: false } => [i + shape.columns - j, 0, off_diagonal],
            };
            let kept = match support {
                Support::All => true,
                Support::Diagonal => i == j,
                Support::Sparse => index == 0 || *dropped.entry(class).or_insert_with(|| self.rng.random()),
            };
            kept.then_some(class)
        };
        let classes = (0..shape.len()).map(&mut class).collect();
        self.tied(classes, shape, entries)
    }

    /// An array with one coordinate for each class of entries. The last number of a class is 1 off the diagonal.
    fn tied(&mut self, classes: Vec<Option<[usize; 3]>>, shape: Shape, entries: Entries) -> Slot {
        let mut distinct: Vec<[usize; 3]> = classes.iter().flatten().copied().collect();
        distinct.sort_unstable();
        distinct.dedup();
        let count = distinct.len().min(COORDINATES);
        let rng = &mut *self.rng;
        let coordinates: Vec<u32> = (0..distinct.len())
            .map(|k| if k < count { k } else { rng.random_range(0..count) } as u32)
            .collect();
        let table = classes
            .iter()
            .map(|class| Some(coordinates[distinct.binary_search(class.as_ref()?).ok()?]))
            .collect();
        let start = |class: &[usize; 3]| match entries {
            Entries::Normal => (normal(rng), 0.5),
            Entries::Positive => (normal(rng).abs(), 0.5),
            Entries::Signs => (normal(rng).signum() + 0.01 * normal(rng), 0.2),
            Entries::NearIdentity(noise) => (1.0 - class[2] as f64 + noise * normal(rng), 0.5 * noise),
            Entries::Graded(_) => (normal(rng).signum(), 0.0),
        };
        let mut values = self.sketch.coordinates(distinct[..count].iter().map(start));
        if let Entries::Graded(spread) = entries {
            let exponents = self.sketch.coordinates((0..count).map(|_| (-spread * normal(rng).abs(), 1.0)));
            let magnitudes = self.sketch.tape().map(Elementary::Exp, exponents);
            values = self.sketch.tape().multiply(values, magnitudes);
        }
        self.sketch.tape().pick(Pattern::Table(table), values, shape)
    }
}
