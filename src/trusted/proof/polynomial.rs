//! Polynomials with rational coefficients, and statements about their signs.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

use crate::trusted::decimal::{Rational, bit_size};

/// An unknown: the position of an [`Atom`](super::Atom) in its [`Algebra`](super::Algebra).
pub(crate) type AtomId = usize;

/// Each product of unknowns, in ascending order, with its coefficient, which is never zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Polynomial(BTreeMap<Vec<AtomId>, Rational>);

impl Polynomial {
    pub fn term(coefficient: Rational, mut unknowns: Vec<AtomId>) -> Self {
        unknowns.sort_unstable();
        let mut term = Self::default();
        term.accumulate(unknowns, coefficient);
        term
    }

    pub fn number(value: impl Into<Rational>) -> Self {
        Self::term(value.into(), Vec::new())
    }

    pub fn unknown(atom: AtomId) -> Self {
        Self::term(Rational::ONE, vec![atom])
    }

    pub fn terms(&self) -> impl ExactSizeIterator<Item = (&Vec<AtomId>, &Rational)> {
        self.0.iter()
    }

    pub fn unknowns(&self) -> impl Iterator<Item = AtomId> {
        self.0.keys().flatten().copied()
    }

    pub fn coefficient(&self, unknowns: &[AtomId]) -> Rational {
        self.0.get(unknowns).cloned().unwrap_or_default()
    }

    /// The last term; `None` for zero.
    pub fn leading(&self) -> Option<(&Vec<AtomId>, &Rational)> {
        self.0.last_key_value()
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn as_number(&self) -> Option<Rational> {
        self.unknowns().next().is_none().then(|| self.coefficient(&[]))
    }

    pub fn scaled(&self, factor: &Rational) -> Self {
        self * &Self::number(factor.clone())
    }

    /// About how many machine words it takes. A product costs the product of the sizes.
    pub fn size(&self) -> usize {
        self.terms().map(|(unknowns, coefficient)| 1 + unknowns.len() / 4 + bit_size(coefficient) / 128).sum()
    }

    fn accumulate(&mut self, unknowns: Vec<AtomId>, coefficient: Rational) {
        let total = self.0.remove(&unknowns).unwrap_or_default() + coefficient;
        if !total.is_zero() {
            self.0.insert(unknowns, total);
        }
    }
}

impl Add<&Polynomial> for Polynomial {
    type Output = Polynomial;

    fn add(mut self, other: &Polynomial) -> Polynomial {
        other
            .terms()
            .for_each(|(unknowns, coefficient)| self.accumulate(unknowns.clone(), coefficient.clone()));
        self
    }
}

impl Neg for &Polynomial {
    type Output = Polynomial;

    fn neg(self) -> Polynomial {
        Polynomial(self.terms().map(|(unknowns, coefficient)| (unknowns.clone(), -coefficient)).collect())
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;

    fn sub(self, other: &Polynomial) -> Polynomial {
        -other + self
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;

    fn mul(self, other: &Polynomial) -> Polynomial {
        let mut product = Polynomial::default();
        for ((first, a), (second, b)) in self.terms().flat_map(|a| other.terms().map(move |b| (a, b))) {
            let mut unknowns = [&first[..], second].concat();
            unknowns.sort_unstable();
            product.accumulate(unknowns, a * b);
        }
        product
    }
}

/// In this order, a product has the least sign of its factors, and a sum the greatest of its terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Sign {
    Zero,
    NonNegative,
    Positive,
}

impl Sign {
    pub fn of_order(strict: bool) -> Self {
        if strict { Self::Positive } else { Self::NonNegative }
    }
}

/// The statement that a polynomial has a sign.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bound {
    pub polynomial: Polynomial,
    pub sign: Sign,
}

impl Bound {
    pub fn new(polynomial: Polynomial, sign: Sign) -> Self {
        Self { polynomial, sign }
    }

    /// Whether it is true, if it has no unknowns.
    pub fn truth(&self) -> Option<bool> {
        self.polynomial.as_number().map(|value| match self.sign {
            Sign::Zero => value.is_zero(),
            Sign::NonNegative => value >= Rational::ZERO,
            Sign::Positive => value > Rational::ZERO,
        })
    }

    /// `None` for an equation.
    pub fn opposite(&self) -> Option<Self> {
        let sign = Sign::of_order(self.sign == Sign::NonNegative);
        (self.sign != Sign::Zero).then(|| Self::new(-&self.polynomial, sign))
    }

    /// The same statement, as one or two inequalities.
    pub fn inequalities(&self) -> Vec<Self> {
        match self.sign {
            Sign::Zero => [self.polynomial.clone(), -&self.polynomial]
                .map(|side| Self::new(side, Sign::NonNegative))
                .into(),
            Sign::NonNegative | Sign::Positive => vec![self.clone()],
        }
    }

    /// Whether the inequality `other` is this statement or a weaker one, up to a factor.
    pub fn implies(&self, other: &Self) -> bool {
        let (Some((first, a)), Some((second, b))) = (self.polynomial.leading(), other.polynomial.leading())
        else {
            return false;
        };
        let signs_fit = || match self.sign {
            Sign::Zero => other.sign == Sign::NonNegative,
            Sign::NonNegative | Sign::Positive => {
                other.sign != Sign::Zero && self.sign >= other.sign && a.sign() == b.sign()
            }
        };
        first == second && signs_fit() && self.polynomial.scaled(&(b / a)) == other.polynomial
    }
}
