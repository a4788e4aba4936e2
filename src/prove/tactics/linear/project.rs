//! Fewer unknowns for the products: those that only link others are eliminated.
//!
//! The facts bring many, such as `eig(P, 1)` in `p11 <= eig(P, 1) <= norm(P)`. Where one occurs only linearly,
//! Fourier-Motzkin elimination loses nothing.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::squares::divide;
use crate::decimal::Rational;
use crate::prove::allowance::Allowance;
use crate::prove::lines::{LineId, Lines};
use crate::trusted::proof::{AtomId, Polynomial, Sign};

/// The most lines that one elimination may add.
const GROWTH: isize = 2;
/// The work of looking at a line, and of deriving one.
const SCAN_WORK: usize = 480;
const LINE_WORK: usize = 8000;

/// Where one unknown occurs.
#[derive(Default)]
struct Occurrences {
    /// The inequalities that bound it from below, and from above.
    bounds: [Vec<LineId>; 2],
    /// The shortest equation that can be solved for it, and its number of terms.
    equation: Option<(usize, LineId)>,
    in_a_product: bool,
}

impl Occurrences {
    /// About how many lines its elimination adds, if that is worth doing.
    fn growth(&self) -> Option<isize> {
        let [below, above] = self.bounds.each_ref().map(|lines| lines.len() as isize);
        match self.equation {
            // In a product, only another unknown or a number may take its place.
            Some((terms, _)) => (!self.in_a_product || terms <= 2).then_some(-1),
            None => Some(below * above - below - above).filter(|&it| !self.in_a_product && it <= GROWTH),
        }
    }
}

/// For some lines and the unknowns to keep, the lines without others.
#[derive(Default)]
pub(super) struct Projections(FxHashMap<(Vec<LineId>, BTreeSet<AtomId>), Vec<LineId>>);

impl Projections {
    /// What the lines `ids` say with as few unknowns as is cheap, besides those that are `kept`.
    pub fn of(
        &mut self,
        lines: &mut Lines,
        allowance: &mut Allowance,
        ids: Vec<LineId>,
        kept: BTreeSet<AtomId>,
    ) -> Vec<LineId> {
        let key = (ids, kept);
        if let Some(known) = self.0.get(&key) {
            return known.clone();
        }
        let mut ids = key.0.clone();
        while allowance.spend(SCAN_WORK * ids.len()) {
            let candidates = occurrences(lines, &ids).into_iter().filter(|(atom, _)| !key.1.contains(atom));
            let cheapest = candidates.filter_map(|(atom, found)| Some((found.growth()?, atom, found)));
            let Some((_, atom, found)) = cheapest.min_by_key(|&(growth, atom, _)| (growth, atom)) else {
                break;
            };
            let has_atom = |line: &mut LineId| lines[*line].bound.polynomial.unknowns().any(|it| it == atom);
            let holders: Vec<LineId> = ids.extract_if(.., has_atom).collect();
            let derived: Vec<LineId> = match (found.equation, &found.bounds) {
                (Some((_, equation)), _) => {
                    holders.iter().map(|&line| substitute(lines, line, atom, equation)).collect()
                }
                (None, [below, above]) => {
                    let pairs = below.iter().flat_map(|&low| above.iter().map(move |&high| [low, high]));
                    pairs.map(|pair| cancel(lines, pair, atom)).collect()
                }
            };
            for line in derived {
                let bound = &lines[line].bound;
                let is_implied = |&other: &LineId| lines[other].bound.implies(bound);
                if bound.truth() != Some(true) && !ids.iter().any(is_implied) {
                    ids.push(line);
                }
                allowance.spend(LINE_WORK);
            }
        }
        self.0.insert(key, ids.clone());
        ids
    }
}

fn occurrences(lines: &Lines, ids: &[LineId]) -> BTreeMap<AtomId, Occurrences> {
    let mut all = BTreeMap::<AtomId, Occurrences>::new();
    for &line in ids {
        let bound = &lines[line].bound;
        let is_linear = bound.polynomial.terms().all(|(monomial, _)| monomial.len() <= 1);
        for (monomial, coefficient) in bound.polynomial.terms() {
            let &[atom] = &monomial[..] else {
                monomial.iter().for_each(|&atom| all.entry(atom).or_default().in_a_product = true);
                continue;
            };
            let found = all.entry(atom).or_default();
            if bound.sign == Sign::Zero {
                let terms = if is_linear { bound.polynomial.terms().len() } else { usize::MAX };
                found.equation = found.equation.into_iter().chain([(terms, line)]).min();
            } else {
                found.bounds[usize::from(*coefficient < Rational::ZERO)].push(line);
            }
        }
    }
    all
}

/// With c x + r == 0, and x not in r: (a x + b) - (a / c) (c x + r) is b - a r / c.
fn substitute(lines: &mut Lines, mut line: LineId, x: AtomId, equation: LineId) -> LineId {
    let factor = -Rational::ONE / lines[equation].bound.polynomial.coefficient(&[x]);
    while let (a, _) = divide(&lines[line].bound.polynomial, x)
        && !a.is_zero()
    {
        line = lines.sum(vec![(Polynomial::number(1), vec![line]), (a.scaled(&factor), vec![equation])]);
    }
    line
}

/// The sum of a lower and an upper bound on x, in which x cancels.
fn cancel(lines: &mut Lines, [low, high]: [LineId; 2], x: AtomId) -> LineId {
    let [a, b] = [low, high].map(|line| lines[line].bound.polynomial.coefficient(&[x]));
    lines.sum(vec![(Polynomial::number(-b / a), vec![low]), (Polynomial::number(1), vec![high])])
}
