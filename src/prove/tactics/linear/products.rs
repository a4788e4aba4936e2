//! Looks for a contradiction: products of known lines, one of them positive, that sum to zero.
//!
//! Each product is a column of a linear program, and each monomial a row. There are too many to list, so they
//! are grown from the lines in focus: a term of one column calls for the products that could cancel it.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::simplex;
use crate::decimal::Rational;
use crate::prove::lines::{LineId, Lines, Product};
use crate::prove::sparse::{DEGREE, Monomial, Sparse};
use crate::trusted::proof::{AtomId, Polynomial, Sign};

/// The most work of the simplex method for each column allowed, so that one hard program does not use up all.
const COLUMN_WORK: usize = 6400;
/// The work of exact elimination, for each term of a pivot.
const ELIMINATION_WORK: usize = 640;
/// A weight below this is the simplex method's rounding.
const UNUSED: f64 = 1e-13;
/// Two lines with more pairs of terms are not multiplied: too many other columns would have to cancel them.
const PRODUCT_TERMS: usize = 400;

/// Which products to try. Each is some lines times a monomial.
#[derive(Clone, Copy, Debug)]
pub(super) struct ProductLimits {
    /// The most lines in a product, besides those that give the sign of one unknown.
    pub factors: usize,
    /// By how much the degree may exceed that of the lines in focus. `None` allows no monomial: the search is linear.
    pub extra_degree: Option<usize>,
    /// The degree of the monomials that the lines in focus start out with.
    pub seed_degree: usize,
    pub columns: usize,
}

/// A product of lines.
struct Base {
    lines: Vec<LineId>,
    sparse: Sparse,
    sign: Sign,
}

/// A base, its monomial, and whether the product of the two is negated.
type Choice = (usize, Monomial, bool);

/// The columns of one program. `work` counts what listing them takes, at about 100 ns for each term touched.
struct Products<'a> {
    all: &'a Lines,
    limits: ProductLimits,
    degree: usize,
    /// The line that gives the sign of each unknown, and whether that is negative.
    signs: FxHashMap<usize, (LineId, bool)>,
    bases: Vec<Base>,
    choices: Vec<Choice>,
    columns: Vec<simplex::Column>,
    chosen: FxHashSet<Choice>,
    /// Row 0 is not here: it sums the positive products.
    rows: FxHashMap<Monomial, (usize, [bool; 2])>,
    /// Terms that nothing has yet been sought to cancel: a monomial, and whether its coefficient is negative.
    frontier: Vec<(Monomial, bool)>,
    work: usize,
}

/// A line that says `0 > 0`, from `lines`, which start with the `focus` ones.
pub(super) fn contradiction(
    all: &mut Lines,
    lines: &[LineId],
    focus: usize,
    limits: ProductLimits,
    work: &mut usize,
) -> Option<LineId> {
    let mut products = Products::new(all, lines, focus, limits);
    products.grow(&lines[..focus]);
    products.prune();
    *work = work.saturating_sub(products.work);
    let allowance = (*work).min(COLUMN_WORK * limits.columns);
    let mut left = allowance;
    let solution = simplex::solve(products.rows.len() + 1, &products.columns, &mut left);
    *work -= allowance - left;
    let Products { bases, choices, signs, .. } = products;
    let used = solution?.into_iter().filter(|&(_, value)| value > UNUSED).map(|(column, _)| choices[column]);
    let products: Vec<Product> = used.map(|choice| exact(all, &bases[choice.0], choice, &signs)).collect();
    let weights = null_vector(products.iter().map(|product| all.product(product).polynomial), work)?;
    let weighted =
        weights.into_iter().map(|(k, weight)| (products[k].0.scaled(&weight), products[k].1.clone()));
    let absurd = all.sum(weighted.collect());
    (all[absurd].bound.truth() == Some(false)).then_some(absurd)
}

impl<'a> Products<'a> {
    fn new(all: &'a Lines, lines: &[LineId], focus: usize, limits: ProductLimits) -> Self {
        let sparse = |line: LineId| all[line].sparse.as_ref();
        let start =
            lines[..focus].iter().filter_map(|&line| sparse(line)).map(Sparse::degree).fold(2, usize::max);
        let degree = limits.extra_degree.map_or(DEGREE, |extra| DEGREE.min(start + extra));
        let mut signs = FxHashMap::<usize, (LineId, bool)>::default();
        let mut bases = vec![Base { lines: Vec::new(), sparse: Sparse::one(), sign: Sign::Positive }];
        // The lines in focus come last here, since they are factors in any case.
        for (position, &line) in lines.iter().enumerate().rev() {
            let (Some(sparse), sign) = (sparse(line), all[line].bound.sign) else { continue };
            if let [(monomial, value)] = &sparse.0[..]
                && let (&[atom], true) = (monomial.unknowns(), sign != Sign::Zero)
            {
                let known = signs.entry(atom.into()).or_insert((line, *value < 0.0));
                if known.1 == (*value < 0.0) {
                    known.0 = if sign > all[known.0].bound.sign { line } else { known.0 };
                    if position >= focus {
                        continue;
                    }
                }
            }
            if (1..=degree).contains(&sparse.degree()) {
                bases.push(Base { lines: vec![line], sparse: sparse.clone(), sign });
            }
        }
        bases[1..].reverse();
        let (choices, columns, frontier, work) = (Vec::new(), Vec::new(), Vec::new(), 320 * lines.len());
        let (chosen, rows) = Default::default();
        let mut products =
            Self { all, limits, degree, signs, bases, choices, columns, chosen, rows, frontier, work };
        let bases = std::mem::take(&mut products.bases).into_iter();
        let is_wanted = |base: &Base| {
            base.lines.iter().all(|line| lines[..focus].contains(line)) || !products.is_plain(base)
        };
        products.bases = bases.filter(is_wanted).collect();
        products.multiply_bases();
        products
    }

    /// Whether the signs of the unknowns already say what an inequality does.
    fn is_plain(&self, base: &Base) -> bool {
        let sign = |(monomial, value): &(Monomial, f64)| {
            self.sign(monomial).filter(|&(negative, _)| negative == (*value < 0.0)).map(|(_, sign)| sign)
        };
        let sum = base.sparse.0.iter().try_fold(Sign::Zero, |sum, term| Some(sum.max(sign(term)?)));
        base.sign != Sign::Zero && sum >= Some(base.sign)
    }

    /// Adds the products of several inequalities, those of fewer first.
    fn multiply_bases(&mut self) {
        let singles: Vec<usize> =
            (1..self.bases.len()).filter(|&k| self.bases[k].sign != Sign::Zero).collect();
        // Each base that may still grow, and the first of `singles` that it may take.
        let mut queue: VecDeque<(usize, usize)> = singles.iter().copied().zip(0..).collect();
        while let Some((base, first)) =
            queue.pop_front().filter(|&(k, _)| self.bases[k].lines.len() < self.limits.factors)
        {
            for (position, &single) in singles.iter().enumerate().skip(first) {
                let (a, b) = (&self.bases[base], &self.bases[single]);
                let terms = a.sparse.0.len() * b.sparse.0.len();
                if self.bases.len() >= self.limits.columns + singles.len() {
                    return;
                }
                if a.sparse.degree() + b.sparse.degree() <= self.degree && terms <= PRODUCT_TERMS {
                    let lines = [&a.lines[..], &b.lines].concat();
                    queue.push_back((self.bases.len(), position));
                    self.bases.push(Base {
                        lines,
                        sparse: a.sparse.times(&b.sparse),
                        sign: a.sign.min(b.sign),
                    });
                    self.work += 160 * terms;
                }
            }
        }
    }

    /// Whether `monomial` is negative, and how strictly it has its sign, if that is known.
    fn sign(&self, monomial: &Monomial) -> Option<(bool, Sign)> {
        monomial.unknowns().chunk_by(|a, b| a == b).try_fold(
            (false, Sign::Positive),
            |(negative, sign), run| match (self.signs.get(&run[0].into()), run.len() % 2 == 1) {
                (Some(&(line, flips)), odd) => {
                    Some((negative ^ (flips && odd), sign.min(self.all[line].bound.sign)))
                }
                (None, false) => Some((negative, Sign::NonNegative)),
                (None, true) => None,
            },
        )
    }

    /// Breadth first. A seed with more factors joins later.
    fn grow(&mut self, focus: &[LineId]) {
        let mut holders = FxHashMap::<Monomial, Vec<(usize, bool)>>::default();
        for (index, base) in self.bases.iter().enumerate() {
            base.sparse
                .0
                .iter()
                .for_each(|&(term, value)| holders.entry(term).or_default().push((index, value < 0.0)));
            self.work += 80 * base.sparse.0.len();
        }
        let seeds: Vec<usize> = (0..self.bases.len())
            .filter(|&k| self.bases[k].lines.iter().any(|line| focus.contains(line)))
            .collect();
        let multipliers = self.signed_monomials();
        for round in 0.. {
            for &base in &seeds {
                let degree = (round + 1usize).checked_sub(self.bases[base].lines.len());
                for monomial in degree.and_then(|degree| multipliers.get(degree)).into_iter().flatten() {
                    self.add(base, monomial, self.sign(monomial).is_some_and(|(negative, _)| negative));
                }
            }
            for (term, negative) in std::mem::take(&mut self.frontier) {
                let is_linear = self.limits.extra_degree.is_none();
                let one = Monomial::default();
                let splits = if is_linear { vec![(term, one), (one, term)] } else { term.splits() };
                for (divisor, quotient) in splits {
                    let holders = holders.get(&divisor).map_or(&[][..], Vec::as_slice);
                    // In a linear search only base 0, the number 1, takes a monomial.
                    let count = if is_linear && quotient.degree() > 0 { 1 } else { holders.len() };
                    self.work += 128 + 16 * count;
                    holders[..count]
                        .iter()
                        .for_each(|&(base, held)| self.add(base, &quotient, held == negative));
                }
                if self.columns.len() >= self.limits.columns {
                    return;
                }
            }
            if self.frontier.is_empty() && round >= self.limits.factors + self.limits.seed_degree {
                return;
            }
        }
    }

    /// By degree, the monomials in unknowns of known sign.
    fn signed_monomials(&self) -> Vec<Vec<Monomial>> {
        let mut atoms: Vec<Monomial> = self.signs.keys().filter_map(|&atom| Monomial::new(&[atom])).collect();
        atoms.sort();
        let mut levels = vec![vec![Monomial::default()]];
        for degree in 0..self.limits.seed_degree {
            let extend = |m: &Monomial| {
                let later = atoms.iter().filter(|atom| atom.unknowns().last() >= m.unknowns().last());
                later.map(|atom| m.times(atom)).collect::<Vec<_>>()
            };
            levels.push(levels[degree].iter().flat_map(extend).take(self.limits.columns).collect());
        }
        levels
    }

    /// Adds the column, unless it is past the limits, is there already, or is not known to be non-negative.
    fn add(&mut self, base: usize, monomial: &Monomial, negated: bool) {
        let Base { sparse, sign, lines } = &self.bases[base];
        if sparse.degree() + monomial.degree() > self.degree || self.columns.len() >= self.limits.columns {
            return;
        }
        let sign = match (*sign, self.sign(monomial)) {
            (Sign::Zero, _) => Sign::Zero,
            (sign, Some((negative, strictness))) if negative == negated => sign.min(strictness),
            _ => return,
        };
        self.work += 64;
        if !self.chosen.insert((base, *monomial, negated)) {
            return;
        }
        let mut entries = if sign == Sign::Positive { vec![(0, 1.0)] } else { Vec::new() };
        for &(term, value) in &sparse.0 {
            let (term, value, count) =
                (term.times(monomial), if negated { -value } else { value }, self.rows.len());
            let (row, seen) = self.rows.entry(term).or_insert((count + 1, [false; 2]));
            if !std::mem::replace(&mut seen[usize::from(value < 0.0)], true) {
                self.frontier.push((term, value < 0.0));
            }
            entries.push((*row, value));
        }
        // Simple products are cheap. The small irregular part keeps the simplex method from cycling.
        let jitter = (self.columns.len() as f64 * 0.618_033_988_75).fract();
        let cost = 1.0 + lines.len() as f64 + 0.3 * monomial.degree() as f64 + 0.1 * jitter;
        self.work += 320 + 128 * entries.len();
        self.choices.push((base, *monomial, negated));
        self.columns.push(simplex::Column { entries, cost });
    }

    /// Empties each column with a term that no other can cancel.
    fn prune(&mut self) {
        let mut counts = vec![[0usize; 2]; self.rows.len() + 1];
        for &(row, value) in self.columns.iter().flat_map(|column| &column.entries) {
            counts[row][usize::from(value < 0.0)] += 1;
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for simplex::Column { entries, .. } in self.columns.iter_mut().rev() {
                self.work += 16 * (entries.len() / 4);
                if entries.iter().any(|&(row, value)| row > 0 && counts[row][usize::from(value > 0.0)] == 0) {
                    entries.drain(..).for_each(|(row, value)| counts[row][usize::from(value < 0.0)] -= 1);
                    changed = true;
                }
            }
        }
    }
}

/// A column as a product of lines. An equation takes its monomial as a multiplier.
fn exact(
    all: &mut Lines,
    base: &Base,
    (_, monomial, negated): Choice,
    signs: &FxHashMap<usize, (LineId, bool)>,
) -> Product {
    let atoms: Vec<AtomId> = monomial.unknowns().iter().map(|&atom| atom.into()).collect();
    let mut factors = base.lines.clone();
    if base.sign == Sign::Zero {
        return (Polynomial::term(if negated { Rational::NEG_ONE } else { Rational::ONE }, atoms), factors);
    }
    for run in atoms.chunk_by(|a, b| a == b) {
        match signs.get(&run[0]) {
            Some(&(line, _)) => factors.extend(vec![line; run.len()]),
            None => factors.extend(vec![all.square(Polynomial::unknown(run[0])); run.len() / 2]),
        }
    }
    (Polynomial::number(1), factors)
}

/// Positive weights under which some of `columns` sum to zero, by exact elimination.
fn null_vector(
    columns: impl Iterator<Item = Polynomial>,
    work: &mut usize,
) -> Option<Vec<(usize, Rational)>> {
    // A combination of the columns is a linear form, with an unknown for each.
    let mut pivots = BTreeMap::<Vec<AtomId>, (Polynomial, Polynomial)>::new();
    'columns: for (index, mut column) in columns.enumerate() {
        let mut combination = Polynomial::unknown(index);
        while let Some((lead, value)) = column.leading() {
            let Some((pivot, made_of)) = pivots.get(lead) else {
                pivots.insert(lead.clone(), (column, combination));
                continue 'columns;
            };
            *work = work.checked_sub(ELIMINATION_WORK * (pivot.size() + made_of.size()))?;
            let factor = -value / pivot.coefficient(lead);
            (column, combination) = (column + &pivot.scaled(&factor), combination + &made_of.scaled(&factor));
        }
        let weights = combination.terms().map(|(column, weight)| (column[0], weight.clone()));
        return weights.map(|(k, weight)| (weight > Rational::ZERO).then_some((k, weight))).collect();
    }
    None
}
