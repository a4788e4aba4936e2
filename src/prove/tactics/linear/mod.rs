//! Linear programs over ever larger sets of products of known lines.

mod clear;
mod products;
mod project;
mod simplex;
mod squares;
mod unknowns;

use std::cell::RefCell;
use std::ops::RangeInclusive;

use crate::prove::lines::LineId;
use crate::prove::premises::Strength;
use crate::prove::prover::{Prover, Tactic};
use crate::trusted::proof::{Atom, AtomId, Polynomial};
use crate::trusted::terms::Function;
use products::{ProductLimits, contradiction};
pub(super) use unknowns::{EVERY, Unknowns, is_circular};

/// The work of choosing the lines for a program: at the least, and for each known line.
const CHOICE_WORK: [usize; 2] = [800, 32];
/// The work of guessing squares: for each that is guessed, and for each term of the goal.
const SQUARE_WORK: [usize; 2] = [16_000, 3200];

const LINEAR: ProductLimits = ProductLimits { factors: 1, extra_degree: None, seed_degree: 0, columns: 2000 };

const fn limits(factors: usize, extra_degree: usize, seed_degree: usize, columns: usize) -> ProductLimits {
    ProductLimits { factors, extra_degree: Some(extra_degree), seed_degree, columns }
}

/// The programs, cheapest first. A limit on products trades against one on unknowns, since their cost multiplies.
const PROGRAMS: &[(Strength, Unknowns, ProductLimits)] = &[
    (Strength::Linear, Unknowns::All, LINEAR),
    (Strength::Signs, Unknowns::Near, limits(2, 1, 1, 200)),
    (Strength::Signs, Unknowns::All, limits(1, 1, 0, 300)),
    (Strength::Light, Unknowns::Near, limits(3, 2, 2, 1000)),
    (Strength::Light, Unknowns::Stated(EVERY), limits(2, 1, 1, 1000)),
    (Strength::Light, Unknowns::All, limits(1, 1, 1, 1500)),
    (Strength::Medium, Unknowns::Argued, limits(3, 2, 2, 3000)),
    (Strength::Medium, Unknowns::Stated(1), limits(3, 2, 2, 3000)),
    (Strength::Medium, Unknowns::Stated(EVERY), limits(1, 3, 2, 3000)),
    (Strength::Medium, Unknowns::Stated(EVERY), limits(2, 2, 1, 4000)),
    (Strength::Medium, Unknowns::All, limits(2, 0, 1, 4000)),
    (Strength::Medium, Unknowns::Near, limits(2, 4, 3, 4000)),
    (Strength::Heavy, Unknowns::Stated(2), limits(3, 2, 2, 6000)),
    (Strength::Heavy, Unknowns::All, limits(1, 2, 2, 8000)),
    (Strength::Heavy, Unknowns::All, limits(2, 1, 1, 10_000)),
    (Strength::Heavy, Unknowns::Near, limits(4, 4, 3, 10_000)),
    (Strength::Heavy, Unknowns::Stated(EVERY), limits(4, 2, 2, 20_000)),
    (Strength::Heavy, Unknowns::All, limits(2, 2, 2, 30_000)),
];

#[derive(Default)]
pub(super) struct LinearPrograms {
    cleared: RefCell<clear::Cleared>,
    projections: RefCell<project::Projections>,
}

impl Tactic for LinearPrograms {
    fn name(&self) -> &'static str {
        "linear programs"
    }

    fn refute(&self, prover: &mut Prover, opposite: LineId, strength: Strength) -> Option<LineId> {
        self.search(prover, &[opposite], strength..=strength)
    }
}

impl LinearPrograms {
    /// Refutes the lines in `focus` by a program of one of `strengths`, with denominators cleared or as they are.
    pub fn search(
        &self,
        prover: &mut Prover,
        focus: &[LineId],
        strengths: RangeInclusive<Strength>,
    ) -> Option<LineId> {
        for &(strength, unknowns, limits) in PROGRAMS.iter().filter(|(it, ..)| strengths.contains(it)) {
            prover
                .allowance
                .spend(CHOICE_WORK[0] + CHOICE_WORK[1] * prover.known.factors.len())
                .then_some(())?;
            let chosen = self.choose(prover, focus, (strength, unknowns, limits));
            let cleared =
                (strength > Strength::Linear).then(|| self.cleared.borrow_mut().of(prover, &chosen));
            for mut ids in cleared.filter(|cleared| *cleared != chosen).into_iter().chain([chosen]) {
                if let Some(&absurd) =
                    ids.iter().find(|&&line| prover.lines[line].bound.truth() == Some(false))
                {
                    return Some(absurd);
                }
                if limits.factors > 1 {
                    ids.extend(guess_squares(prover, ids[0], focus[0]));
                }
                let found =
                    contradiction(&mut prover.lines, &ids, focus.len(), limits, &mut prover.allowance.work);
                if found.is_some() {
                    return found;
                }
            }
        }
        None
    }

    /// The lines for one program, those in `focus` first.
    fn choose(
        &self,
        prover: &mut Prover,
        focus: &[LineId],
        (strength, unknowns, limits): (Strength, Unknowns, ProductLimits),
    ) -> Vec<LineId> {
        let atoms = unknowns.atoms(prover, focus);
        let Prover { lines, known, allowance, .. } = prover;
        let mut others: Vec<LineId> = known.factors.iter().rev().copied().collect();
        let is_nearly_linear = limits.factors == 1 && limits.seed_degree <= 1;
        others.retain(|&line| !focus.contains(&line) && (is_nearly_linear || !lines[line].is_an_enclosure()));
        if unknowns == Unknowns::Argued {
            others.retain(|&line| lines[line].is_argued());
        } else if strength > Strength::Signs {
            others = self.projections.borrow_mut().of(lines, allowance, others, atoms.clone());
        }
        let is_within = |line: &LineId| {
            matches!(unknowns, Unknowns::Argued | Unknowns::All)
                || lines[*line]
                    .sparse
                    .as_ref()
                    .is_some_and(|it| it.unknowns().all(|atom| atoms.contains(&atom)))
        };
        focus.iter().copied().chain(others.into_iter().filter(is_within)).collect()
    }
}

/// Lines that say that some squares are not negative, guessed from the `opposite` of the goal in its plainest `form`.
fn guess_squares(prover: &mut Prover, form: LineId, opposite: LineId) -> Vec<LineId> {
    let (goal, algebra) = (-&prover.lines[form].bound.polynomial, &prover.theory.algebra);
    let is_base =
        |&atom: &AtomId| !matches!(algebra[atom], Atom::Reciprocal(_) | Atom::Call(Function::Angle, _));
    let near = Unknowns::Near.atoms(prover, &[opposite]).into_iter().filter(is_base);
    let near: Vec<_> =
        near.map(|atom| (atom, prover.known.has_sign(&prover.lines, &Polynomial::unknown(atom)))).collect();
    let roots = squares::roots(algebra, &goal, &near);
    prover.allowance.spend(SQUARE_WORK[0] * roots.len() + SQUARE_WORK[1] * goal.size());
    roots.into_iter().map(|root| prover.lines.square(root)).collect()
}
