//! Cases of small integers.
//!
//! An optimiser only nears a tie, a zero or the end of an interval. These cases sit exactly on them, which
//! is where a strict inequality fails.

use rand::RngExt;

use super::direct::structure;
use super::inquiry::Inquiry;
use super::screen::{Look, Screen};
use super::{Problem, WORK};
use crate::decimal::{self, Rational};
use crate::error::Result;
use crate::kernel::Stream;
use crate::trusted::Case;
use crate::trusted::tape::{Assignment, Lowering, Shape};
use crate::trusted::terms::{Domain, Structure};

/// The assignments at which the lattice is tried, and the points at each.
const ASSIGNMENTS: usize = 12;
const POINTS: usize = 150;
/// The part of the budget that it may take.
const SHARE: f64 = 0.03;
/// The index of its random stream, which no descent reaches.
const STREAM: u64 = u64::MAX;

impl Inquiry<'_> {
    pub fn try_lattices(&mut self) -> Result<()> {
        let problem = self.problem;
        let mut chosen = Vec::new();
        for index in 0..4 * ASSIGNMENTS as u64 {
            chosen.extend(problem.random_assignment(&mut Stream::new(!problem.seed, index))?);
        }
        chosen.sort();
        chosen.dedup();
        for (index, assignment) in
            chosen.iter().step_by(chosen.len().div_ceil(ASSIGNMENTS).max(1)).enumerate()
        {
            let mut screen = Screen::new(problem, assignment)?;
            let mut lattice =
                Lattice::new(problem, assignment, &screen, problem.seed.wrapping_add(index as u64));
            // The smallest assignment comes first, and gets the most points.
            for _ in 0..if index == 0 { 4 * POINTS } else { POINTS } {
                if self.is_refuted() || self.is_satisfied() || self.spent() > SHARE {
                    return Ok(());
                }
                self.try_point(&mut screen, &mut lattice)?;
            }
        }
        Ok(())
    }

    fn try_point(&mut self, screen: &mut Screen, lattice: &mut Lattice) -> Result<()> {
        let mut point = lattice.draw();
        let mut look = screen.look(lattice.entries(&point));
        let work = screen.cost + 80.0 * point.len() as f64;
        self.record.tally.work += work;
        if look == Look::Undefined
            && let Some(cause) = screen.cause()
        {
            self.leads.keep_undefined(cause, &lattice.assignment, || Some(lattice.case(&point)));
        }
        if matches!(look, Look::Fails(_)) {
            let mut attempts = 0..(WORK / 200.0 / work) as usize;
            shrink(&mut point, |simpler| {
                attempts.next().is_some()
                    && matches!(screen.look(lattice.entries(simpler)), Look::Fails(excess) if excess > 1e-6)
            });
        }
        let is_wanted = match look {
            Look::Fails(_) => true,
            Look::Doubtful => self.problem.is_strict() || self.doubt_work < WORK / 1000.0,
            Look::Holds(..) => self.admissible.is_none(),
            Look::Unmet | Look::Undefined => false,
        };
        if is_wanted && self.affords(screen.judging()) {
            let judged = self.take(self.problem.judge(&lattice.case(&point))?);
            look = if matches!(look, Look::Holds(..)) { look } else { judged };
        }
        self.record.count(&lattice.assignment, look);
        Ok(())
    }
}

/// A point of the lattice: one integer for each entry of each continuous variable. All zeros is the simplest.
type Point = Vec<i8>;

/// Moves each entry in turn as near to 0 as it can go while the point still `fails`.
fn shrink(point: &mut [i8], mut fails: impl FnMut(&[i8]) -> bool) {
    for index in 0..point.len() {
        let entry = point[index];
        let simplest = (0..entry.abs()).map(|size| size * entry.signum()).find(|&simpler| {
            point[index] = simpler;
            fails(point)
        });
        point[index] = simplest.unwrap_or(entry);
    }
}

struct Lattice {
    assignment: Assignment,
    variables: Vec<Variable>,
    variable_count: usize,
    /// The entries of a point.
    length: usize,
    stream: Stream,
    /// Points to take before any is drawn, the last first.
    queue: Vec<Point>,
}

struct Variable {
    index: usize,
    shape: Shape,
    structure: Option<Structure>,
    /// The values that a scalar may take, the simplest first.
    menu: Vec<Rational>,
}

impl Lattice {
    fn new(problem: &Problem, assignment: &Assignment, screen: &Screen, seed: u64) -> Self {
        let claim = problem.claim;
        let variable = |&(index, _, shape): &(usize, _, Shape)| {
            let menu = menu(&mut Lowering::at(claim, assignment), index);
            Variable { index, shape, structure: structure(claim, index), menu }
        };
        let variables: Vec<Variable> = screen.inputs.iter().map(variable).collect();
        let length = variables.iter().map(|variable| variable.shape.len()).sum::<usize>();
        let (assignment, variable_count) = (assignment.clone(), claim.variables.len());
        Self {
            assignment,
            variables,
            variable_count,
            length,
            stream: Stream::new(seed, STREAM),
            // Few ties of a large case can be judged, so the likeliest come first.
            queue: if problem.is_strict() { vec![vec![1; length], vec![0; length]] } else { Vec::new() },
        }
    }

    /// A point of one of six textures: sparse, of bits, of signs, small, of digits, or constant.
    fn draw(&mut self) -> Point {
        if let Some(point) = self.queue.pop() {
            return point;
        }
        let stream = &mut self.stream;
        let (texture, constant) = (stream.random_range(0..6), stream.random_range(-2..=2));
        let entry = |_| match texture {
            0 if stream.random_ratio(3, 4) => 0,
            0 => stream.random_range(-1..=2),
            1 => stream.random_range(0..=1),
            2 => stream.random_range(-1..=1),
            3 => stream.random_range(-2..=2),
            4 => stream.random_range(-9..=9),
            _ => constant,
        };
        (0..self.length).map(entry).collect()
    }

    /// The entries at `point` as a [`Screen`] takes them.
    fn entries(&self, point: &[i8]) -> impl Iterator<Item = f64> {
        self.values(point, |integer| integer as f64, decimal::to_f64).into_iter().flatten()
    }

    fn case(&self, point: &[i8]) -> Case {
        let mut entries = vec![Vec::new(); self.variable_count];
        for (variable, values) in
            self.variables.iter().zip(self.values(point, Rational::from, Rational::clone))
        {
            entries[variable.index] = values;
        }
        Case::new(self.assignment.clone(), entries)
    }

    fn values<T>(&self, mut point: &[i8], whole: fn(i64) -> T, listed: fn(&Rational) -> T) -> Vec<Vec<T>> {
        let values = |Variable { shape, structure, menu, .. }: &Variable| {
            let own = point.split_off(..shape.len()).unwrap_or_default();
            match structure {
                Some(structure) => array(*structure, *shape, own).map(whole).collect(),
                // 0, 1, -1, 2, -2, ... go down the menu.
                None => vec![listed(
                    &menu[(2 * own[0].unsigned_abs() as usize - usize::from(own[0] > 0)) % menu.len()],
                )],
            }
        };
        self.variables.iter().map(values).collect()
    }
}

/// An array of `family` from any integers. That a `unit` or an `orth` has full rank is only likely.
fn array(structure: Structure, shape: Shape, integers: &[i8]) -> impl Iterator<Item = i64> {
    let n = shape.rows;
    let at = move |i: usize, j: usize| i64::from(integers[i + j * n]);
    let all_zero = integers.iter().all(|&integer| integer == 0);
    (0..shape.len()).map(move |index| {
        let (i, j) = (index % n, index / n);
        let gram = || (0..=i.min(j)).map(|k| at(i, k) * at(j, k)).sum::<i64>();
        match structure {
            Structure::Sym => at(i.max(j), i.min(j)),
            Structure::Psd => gram(),
            Structure::Pd => gram() + i64::from(i == j),
            Structure::Unit | Structure::Orth if all_zero => i64::from(i == j),
            _ => at(i, j),
        }
    })
}

/// Simple numbers of a scalar's interval, with its ends and midpoint where they are known exactly.
fn menu(lowering: &mut Lowering, variable: usize) -> Vec<Rational> {
    let Domain::Interval { low, high } = lowering.claim.variables[variable].domain else { return Vec::new() };
    let [low, high] = [low, high].map(|end| {
        let slot = lowering.term(end?.term).ok()?;
        Some((lowering.tape.exact(slot)?.clone(), end?.closed))
    });
    let ends = || low.iter().chain(&high).map(|(value, _)| value.clone());
    let middle =
        low.as_ref().zip(high.as_ref()).map(|((low, _), (high, _))| (low + high) / Rational::from(2));
    let tenths =
        |tenths: &'static [i32]| tenths.iter().map(|&tenths| Rational::from(tenths) / Rational::from(10));
    let beside = ends().flat_map(|end| [&end + Rational::ONE, end - Rational::ONE]);
    let candidates = tenths(&[10, 0]).chain(ends()).chain(tenths(&[20, -10])).chain(middle);
    let mut menu = Vec::new();
    for value in candidates.chain(tenths(&[40, 5, 30, -20, 1, 100, -5])).chain(beside) {
        let above = low.as_ref().is_none_or(|(low, closed)| *low < value || (*closed && *low == value));
        let below = high.as_ref().is_none_or(|(high, closed)| value < *high || (*closed && *high == value));
        if above && below && !menu.contains(&value) {
            menu.push(value);
        }
    }
    // An empty interval: the screen refuses whatever stands for it.
    if menu.is_empty() { vec![Rational::ZERO] } else { menu }
}
