//! Polynomials in floating point, made to be multiplied and looked up by the million.

use std::hash::{Hash, Hasher};

use crate::decimal::to_f64;
use crate::trusted::proof::{AtomId, Polynomial};

/// The highest degree that the search works with.
pub(super) const DEGREE: usize = 15;

/// A sum this small beside its terms is rounding error: some fifty units in the last place.
const CANCELLED: f64 = 1e-14;

/// A product of unknowns, in ascending order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Monomial {
    degree: u16,
    unknowns: [u16; DEGREE],
}

impl Monomial {
    pub fn new(unknowns: &[AtomId]) -> Option<Self> {
        let mut monomial = Self::default();
        unknowns
            .iter()
            .try_for_each(|&atom| u16::try_from(atom).ok().and_then(|atom| monomial.push(atom)))?;
        Some(monomial)
    }

    pub fn degree(&self) -> usize {
        self.degree.into()
    }

    pub fn unknowns(&self) -> &[u16] {
        &self.unknowns[..self.degree()]
    }

    /// The degrees must sum to at most [`DEGREE`].
    pub fn times(&self, other: &Self) -> Self {
        let mut product = *self;
        for &atom in other.unknowns() {
            let mut place = product.degree();
            while place > 0 && product.unknowns[place - 1] > atom {
                product.unknowns[place] = product.unknowns[place - 1];
                place -= 1;
            }
            product.unknowns[place] = atom;
            product.degree += 1;
        }
        product
    }

    /// Each way to write this as a divisor times a quotient.
    pub fn splits(&self) -> Vec<(Self, Self)> {
        let mut splits = vec![(Self::default(), Self::default())];
        for run in self.unknowns().chunk_by(|a, b| a == b) {
            let share = |(mut divisor, mut quotient): (Self, Self), count: usize| {
                for (place, &atom) in run.iter().enumerate() {
                    if place < count { &mut quotient } else { &mut divisor }.push(atom);
                }
                (divisor, quotient)
            };
            splits = splits
                .iter()
                .flat_map(|&split| (0..=run.len()).map(move |count| share(split, count)))
                .collect();
        }
        splits
    }

    fn push(&mut self, atom: u16) -> Option<()> {
        *self.unknowns.get_mut(usize::from(self.degree))? = atom;
        self.degree += 1;
        Some(())
    }
}

impl Hash for Monomial {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.unknowns().iter().for_each(|&atom| state.write_usize(usize::from(atom) + 1));
    }
}

/// A polynomial up to a positive factor: its largest coefficient is ±1. The last term has the highest degree.
#[derive(Clone, Debug)]
pub(super) struct Sparse(pub Vec<(Monomial, f64)>);

impl Sparse {
    /// `None` for zero, or if a degree or a coefficient is out of range.
    pub fn new(polynomial: &Polynomial) -> Option<Self> {
        let term = |(unknowns, coefficient): (&Vec<AtomId>, _)| {
            Some((Monomial::new(unknowns)?, Some(to_f64(coefficient)).filter(|value| value.is_normal())?))
        };
        let terms: Vec<_> = polynomial.terms().map(term).collect::<Option<_>>()?;
        (!terms.is_empty()).then(|| Self::collect(terms))
    }

    pub fn one() -> Self {
        Self(vec![(Monomial::default(), 1.0)])
    }

    pub fn degree(&self) -> usize {
        self.0.last().map_or(0, |(monomial, _)| monomial.degree())
    }

    pub fn unknowns(&self) -> impl Iterator<Item = AtomId> {
        self.0.iter().flat_map(|(monomial, _)| monomial.unknowns()).map(|&atom| atom.into())
    }

    pub fn times(&self, other: &Self) -> Self {
        Self::collect(
            self.0.iter().flat_map(|(m, a)| other.0.iter().map(move |(n, b)| (m.times(n), a * b))).collect(),
        )
    }

    /// Adds up like terms, and drops what is only their rounding error.
    fn collect(mut terms: Vec<(Monomial, f64)>) -> Self {
        terms.sort_unstable_by_key(|&(monomial, _)| monomial);
        let total = |like: &[(Monomial, f64)]| {
            let sum: f64 = like.iter().map(|(_, value)| value).sum();
            (sum.abs() > CANCELLED * like[0].1.abs()).then_some((like[0].0, sum))
        };
        let mut terms: Vec<_> = terms.chunk_by(|a, b| a.0 == b.0).filter_map(total).collect();
        let largest = terms.iter().fold(0.0, |largest: f64, (_, value)| largest.max(value.abs()));
        terms.iter_mut().for_each(|(_, value)| *value /= largest);
        Self(terms)
    }
}
