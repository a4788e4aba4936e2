//! Fewer digits for a counterexample, each change judged exactly.

use dashu_base::Abs;

use super::chart::restore_domain;
use super::direct::structure;
use super::screen::{Look, Screen};
use super::simplify::Aim;
use super::{Problem, WORK};
use crate::decimal::{self, Rational};
use crate::error::Result;
use crate::options::Options;
use crate::trusted::terms::{Claim, Domain, Relation, Structure};
use crate::trusted::{Case, Counterexample, Judgement};

const DIGITS: [u32; 14] = [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 21, 26];

/// The same counterexample in as few digits as still refute.
pub(crate) fn shorten(claim: &Claim, relation: &Relation, found: Counterexample) -> Result<Counterexample> {
    Problem::new(claim, relation, &Options::default()).shorten(found, Aim::Visible)
}

/// What it takes to read a case: its digits, and a little for each sign and each place from the point.
pub(super) fn complexity(claim: &Claim, case: &Case) -> f64 {
    let of_entry = |entry: &Rational| match decimal::digits(entry).filter(|_| !entry.is_zero()) {
        Some((digits, exponent)) => {
            let size = 0.02 * digits[..1].parse::<f64>().unwrap_or(0.0)
                + 0.05 * f64::from(u8::from(*entry < Rational::ZERO));
            digits.len() as f64 + 0.3 * exponent.unsigned_abs().min(12) as f64 + size
        }
        None if entry.is_zero() => 0.0,
        None => 3.0,
    };
    // A direction that is not an axis has to be normalised in the reader's head.
    let is_oblique = |variable: &usize| {
        structure(claim, *variable) == Some(Structure::Unit)
            && case.entries[*variable].iter().filter(|entry| !entry.is_zero()).count() > 1
    };
    case.entries.iter().flatten().map(of_entry).sum::<f64>()
        + 4.0 * claim.continuous().filter(is_oblique).count() as f64
}

/// Each entry to `digits` significant digits: its own, or with `aligned` those of its array's largest entry.
pub(super) fn rounded(claim: &Claim, case: &Case, digits: u32, aligned: bool) -> Case {
    let mut case = case.clone();
    for (variable, entries) in case.entries.iter_mut().enumerate() {
        let largest = entries.iter().map(|entry| entry.clone().abs()).max().unwrap_or_default();
        let place = decimal::order(&largest) + 1 - i64::from(digits);
        for entry in entries.iter_mut() {
            *entry = if aligned {
                decimal::round_to_place(entry, place)
            } else {
                decimal::round_to_digits(entry, digits)
            };
        }
        if let Some(structure) = structure(claim, variable) {
            restore_domain(entries, structure, digits);
        }
    }
    case
}

impl Problem<'_> {
    pub(super) fn shorten(&self, found: Counterexample, aim: Aim) -> Result<Counterexample> {
        let best = if aim == Aim::Visible { self.with_small_integers(found)? } else { found };
        let mut screen = Screen::new(self, &best.case().assignment)?;
        let floor = aim.floor(screen.look_at(best.case()).excess());
        let mut shortener = Shortener { problem: self, screen, floor, best, work: 0.0 };
        shortener.round_all()?;
        shortener.round_each()?;
        Ok(shortener.best)
    }

    /// Moves each integer towards 0, by bisection, for as long as the case still refutes.
    fn with_small_integers(&self, mut found: Counterexample) -> Result<Counterexample> {
        let is_integer =
            |&variable: &usize| matches!(self.claim.variables[variable].domain, Domain::Integers { .. });
        let has_arrays = found.case().entries.iter().any(|entries| entries.len() > 1);
        for variable in self.claim.order.iter().copied().filter(is_integer) {
            if has_arrays && self.sizes.contains(&variable) {
                continue;
            }
            let mut refuting = found.case().assignment[variable].unwrap_or(0);
            let mut other = -refuting.signum();
            while (refuting - other).abs() > 1 && !self.budget.is_cut_short() {
                let mut case = found.case().clone();
                let middle = refuting.midpoint(other);
                case.assignment[variable] = Some(middle);
                match self.judge(&case)? {
                    Judgement::Refutes(smaller) => (found, refuting) = (smaller, middle),
                    _ => other = middle,
                }
            }
        }
        Ok(found)
    }
}

struct Shortener<'a> {
    problem: &'a Problem<'a>,
    screen: Screen,
    /// The least violation to keep; 0 if `f64` cannot see the one that there is.
    floor: f64,
    best: Counterexample,
    work: f64,
}

impl Shortener<'_> {
    /// Takes `case` if it is simpler and still refutes.
    fn offer(&mut self, case: &Case) -> Result<bool> {
        self.work += self.screen.cost + 1500.0 * case.size() as f64;
        let promising = match self.screen.look_at(case) {
            Look::Fails(excess) => excess >= self.floor,
            Look::Doubtful | Look::Undefined => self.floor == 0.0,
            Look::Holds(..) | Look::Unmet => false,
        };
        if !promising
            || complexity(self.problem.claim, case) >= complexity(self.problem.claim, self.best.case())
        {
            return Ok(false);
        }
        self.work += self.screen.judging();
        let Judgement::Refutes(found) = self.problem.judge(case)? else { return Ok(false) };
        self.best = found;
        Ok(true)
    }

    fn round_all(&mut self) -> Result<()> {
        let original = self.best.case().clone();
        for aligned in [true, false] {
            for digits in DIGITS {
                let case = rounded(self.problem.claim, &original, digits, aligned);
                if case == original || self.offer(&case)? {
                    break;
                }
            }
        }
        Ok(())
    }

    fn round_each(&mut self) -> Result<()> {
        let claim = self.problem.claim;
        let places = |(variable, entries): (usize, &Vec<Rational>)| {
            (0..entries.len()).map(move |index| (variable, index))
        };
        let places: Vec<(usize, usize)> =
            self.best.case().entries.iter().enumerate().flat_map(places).collect();
        for (variable, index) in places {
            let entries = &self.best.case().entries[variable];
            let (entry, n) = (entries[index].clone(), entries.len().isqrt());
            let mirror = if structure(claim, variable).is_some_and(Structure::is_symmetric) {
                index / n + index % n * n
            } else {
                index
            };
            let unit = if entry < Rational::ZERO { -Rational::ONE } else { Rational::ONE };
            let roundings = DIGITS.map(|digits| decimal::round_to_digits(&entry, digits));
            for simpler in [Rational::ZERO, Rational::ONE, unit]
                .into_iter()
                .chain(roundings)
                .take_while(|simpler| mirror >= index && *simpler != entry)
            {
                if self.work > WORK / 15.0 || self.problem.budget.is_cut_short() {
                    return Ok(());
                }
                let mut case = self.best.case().clone();
                case.entries[variable][mirror] = simpler.clone();
                case.entries[variable][index] = simpler;
                if self.offer(&case)? {
                    break;
                }
            }
        }
        Ok(())
    }
}
