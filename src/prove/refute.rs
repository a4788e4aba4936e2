//! Derives an inequality by refuting its opposite: with ever larger sets of products, and by cases.

use std::collections::BTreeSet;

use super::ledger::{LineId, Reason};
use super::products::{Limits, contradiction};
use super::session::Session;
use super::squares;
use crate::trusted::proof::{Atom, AtomId, Bound, Polynomial, Sign};
use crate::trusted::terms::Function;

/// How hard to try. Each level tries all that those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Effort {
    /// The goal must be known already.
    Lookup,
    Linear,
    /// Enough for the sign of a denominator or of a root's argument.
    Guard,
    Light,
    Medium,
    Heavy,
}

/// The unknowns that lines may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reach {
    /// Those of the goal, and of their arguments.
    Near,
    /// And those of the last so many statements of the claim.
    Stated(usize),
    /// Any, but only in what the claim says, in what has been derived, and in signs.
    Argued,
    All,
}

const EVERY: usize = usize::MAX;
const LINEAR: Limits = Limits { factors: 1, extra_degree: None, seed_degree: 0, columns: 2000 };

const fn limits(factors: usize, extra_degree: usize, seed_degree: usize, columns: usize) -> Limits {
    Limits { factors, extra_degree: Some(extra_degree), seed_degree, columns }
}

/// The searches, cheapest first.
const SEARCHES: &[(Effort, Reach, Limits)] = &[
    (Effort::Linear, Reach::All, LINEAR),
    (Effort::Guard, Reach::Near, limits(2, 1, 1, 200)),
    (Effort::Guard, Reach::All, limits(1, 1, 0, 300)),
    (Effort::Light, Reach::Near, limits(3, 2, 2, 1000)),
    (Effort::Light, Reach::Stated(EVERY), limits(2, 1, 1, 1000)),
    (Effort::Light, Reach::All, limits(1, 1, 1, 1500)),
    (Effort::Medium, Reach::Argued, limits(3, 2, 2, 3000)),
    (Effort::Medium, Reach::Stated(1), limits(3, 2, 2, 3000)),
    (Effort::Medium, Reach::Stated(EVERY), limits(1, 3, 2, 3000)),
    (Effort::Medium, Reach::Stated(EVERY), limits(2, 2, 1, 4000)),
    (Effort::Medium, Reach::All, limits(2, 0, 1, 4000)),
    (Effort::Medium, Reach::Near, limits(2, 4, 3, 4000)),
    (Effort::Heavy, Reach::Stated(2), limits(3, 2, 2, 6000)),
    (Effort::Heavy, Reach::All, limits(1, 2, 2, 8000)),
    (Effort::Heavy, Reach::All, limits(2, 1, 1, 10_000)),
    (Effort::Heavy, Reach::Near, limits(4, 4, 3, 10_000)),
    (Effort::Heavy, Reach::Stated(EVERY), limits(4, 2, 2, 20_000)),
    (Effort::Heavy, Reach::All, limits(2, 2, 2, 30_000)),
];

/// The most case distinctions within one another.
const SPLITS: usize = 8;

impl Session<'_> {
    /// A line that says `goal`, which is an inequality.
    pub fn establish(&mut self, goal: &Bound, effort: Effort) -> Option<LineId> {
        if let Some(line) = self.lookup(goal) {
            return Some(line);
        }
        if effort == Effort::Lookup || !self.spend(300) {
            return None;
        }
        let (supposed, absurd) = self.suppose(goal.opposite()?, |session, supposed| {
            let levels = [Effort::Linear, Effort::Guard, Effort::Light, Effort::Medium, Effort::Heavy];
            levels.into_iter().take_while(|&level| level <= effort).find_map(|level| {
                if level == Effort::Medium {
                    session.saturate(Effort::Linear);
                }
                let direct = session.search(&[supposed], |each| each == level);
                let by_squaring = |session: &mut Self| {
                    let squared = (Effort::Guard..=Effort::Medium)
                        .contains(&level)
                        .then(|| session.squared(supposed))??;
                    session.search(&[squared], |each| each == level)
                };
                direct.or_else(|| by_squaring(session)).or_else(|| session.by_cases(&[supposed], level))
            })
        })?;
        Some(self.ledger.record(goal.clone(), Reason::Discharge { supposed, absurd }))
    }

    /// The line that supposes `bound`, and the contradiction that `refute` draws from it.
    fn suppose(
        &mut self,
        bound: Bound,
        refute: impl FnOnce(&mut Self, LineId) -> Option<LineId>,
    ) -> Option<(LineId, LineId)> {
        let outer = self.scope.clone();
        let supposed = self.ledger.record(bound, Reason::Suppose);
        self.learn(supposed);
        let absurd = refute(self, supposed);
        self.scope = outer;
        Some((supposed, absurd?))
    }

    /// Refutes the lines in `focus` where an undecided quantity is non-negative, and then where it is negative.
    fn by_cases(&mut self, focus: &[LineId], level: Effort) -> Option<LineId> {
        let case = Bound::new(self.undecided(focus, level)?, Sign::NonNegative);
        let branch = |session: &mut Self, line: LineId| {
            let focus = [focus, &[line]].concat();
            session.saturate(if level >= Effort::Medium { Effort::Linear } else { Effort::Lookup });
            session.search(&focus, |each| each == Effort::Linear).or_else(|| {
                match session.undecided(&focus, level) {
                    Some(_) => session.by_cases(&focus, level),
                    None => session.search(&focus, |each| Effort::Linear < each && each <= level),
                }
            })
        };
        let (supposed, absurd) = self.suppose(case.clone(), branch)?;
        if !self.ledger.ancestry(&[absurd]).contains(&supposed) {
            return Some(absurd);
        }
        let other = self.ledger.record(case.opposite()?, Reason::Discharge { supposed, absurd });
        let outer = self.scope.clone();
        self.learn(other);
        let absurd = branch(self, other);
        self.scope = outer;
        absurd
    }

    /// The argument of an `abs` or a denominator, or with more effort a variable, whose sign is not known.
    fn undecided(&self, focus: &[LineId], level: Effort) -> Option<Polynomial> {
        let candidate = |atom: AtomId, variables: bool| match &self.theory.algebra[atom] {
            Atom::Call(Function::Abs, x) => x[0].scalar().cloned(),
            Atom::Reciprocal(x) if level >= Effort::Light => Some(x.clone()),
            Atom::Named(_) if variables => Some(Polynomial::unknown(atom)),
            _ => None,
        };
        let among = |reach, variables| {
            let atoms = self.reached(focus, reach).into_iter();
            atoms.filter_map(|atom| candidate(atom, variables)).find(|x| !self.has_sign(x))
        };
        (level > Effort::Linear && focus.len() <= SPLITS).then_some(())?;
        among(Reach::Near, false)
            .or_else(|| among(Reach::Stated(EVERY), false).filter(|_| level >= Effort::Light))
            .or_else(|| among(Reach::Near, true).filter(|_| level >= Effort::Medium && focus.len() <= 3))
    }

    fn has_sign(&self, x: &Polynomial) -> bool {
        [x.clone(), -x].into_iter().any(|side| self.lookup(&Bound::new(side, Sign::NonNegative)).is_some())
    }

    /// Runs each search whose effort is `wanted`, on the lines as they are and with denominators cleared.
    fn search(&mut self, focus: &[LineId], wanted: impl Fn(Effort) -> bool) -> Option<LineId> {
        for &(effort, reach, limits) in SEARCHES.iter().filter(|(effort, ..)| wanted(*effort)) {
            self.spend(50 + 2 * self.scope.known.len()).then_some(())?;
            let atoms = self.reached(focus, reach);
            let mut others: Vec<LineId> = self.scope.known.iter().rev().copied().collect();
            let is_nearly_linear = limits.factors == 1 && limits.seed_degree <= 1;
            others.retain(|&line| {
                !focus.contains(&line) && (is_nearly_linear || !self.ledger[line].is_an_enclosure())
            });
            if reach == Reach::Argued {
                others.retain(|&line| self.ledger[line].is_argued());
            } else if effort > Effort::Guard {
                others = self.projected(others, atoms.clone());
            }
            let is_within = |line: &LineId| {
                let sparse = self.ledger[*line].sparse.as_ref();
                matches!(reach, Reach::Argued | Reach::All)
                    || sparse.is_some_and(|sparse| sparse.unknowns().all(|atom| atoms.contains(&atom)))
            };
            let lines: Vec<LineId> =
                focus.iter().copied().chain(others.into_iter().filter(is_within)).collect();
            let cleared = if effort == Effort::Linear { lines.clone() } else { self.cleared(&lines) };
            let views = if cleared == lines { vec![lines] } else { vec![cleared, lines] };
            for mut lines in views {
                if let Some(&absurd) =
                    lines.iter().find(|&&line| self.ledger[line].bound.truth() == Some(false))
                {
                    return Some(absurd);
                }
                if limits.factors > 1 {
                    lines.extend(self.squares(lines[0], focus));
                }
                let found = contradiction(&mut self.ledger, &lines, focus.len(), limits, &mut self.work);
                if found.is_some() {
                    return found;
                }
            }
        }
        None
    }

    fn reached(&self, focus: &[LineId], reach: Reach) -> BTreeSet<AtomId> {
        let mut pending: Vec<AtomId> =
            focus.iter().flat_map(|&line| self.ledger[line].bound.polynomial.unknowns()).collect();
        if let Reach::Stated(count) = reach {
            pending.extend(self.stated.iter().rev().take(count).flatten());
        }
        let (algebra, mut atoms) = (&self.theory.algebra, BTreeSet::new());
        while let Some(atom) = pending.pop() {
            match &algebra[atom] {
                _ if !atoms.insert(atom) => {}
                Atom::Reciprocal(x) => pending.extend(x.unknowns()),
                Atom::Call(function, arguments) if arguments.len() == 1 => {
                    pending.extend(arguments[0].scalar().into_iter().flat_map(Polynomial::unknowns));
                    let is_partner = |other: &AtomId| matches!(&algebra[*other], Atom::Call(f, same) if is_circular(f) && same == arguments);
                    pending.extend(
                        self.noticed
                            .iter()
                            .copied()
                            .filter(|other| is_circular(function) && is_partner(other)),
                    );
                }
                _ => {}
            }
        }
        atoms
    }

    /// Lines that say that some squares are not negative, guessed from the opposite of the goal.
    fn squares(&mut self, opposite: LineId, focus: &[LineId]) -> Vec<LineId> {
        let goal = -&self.ledger[opposite].bound.polynomial;
        let is_base = |atom: &AtomId| {
            !matches!(self.theory.algebra[*atom], Atom::Reciprocal(_) | Atom::Call(Function::Angle, _))
        };
        let near = self.reached(&focus[..1], Reach::Near).into_iter().filter(is_base);
        let near: Vec<_> = near.map(|atom| (atom, self.has_sign(&Polynomial::unknown(atom)))).collect();
        let roots = squares::roots(&self.theory.algebra, &goal, &near);
        self.spend(1000 * roots.len() + 200 * goal.size());
        roots.into_iter().map(|root| self.ledger.square(root)).collect()
    }
}

pub(super) fn is_circular(function: &Function) -> bool {
    matches!(function, Function::Sin | Function::Cos)
}
