//! Every line that a search has derived. The few that a proof needs become its certificate.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;
use std::rc::Rc;

use super::sparse::Sparse;
use super::writer::Writer;
use crate::trusted::proof::{Algebra, Bound, Line, Polynomial, Premise, Sign};

pub(super) type LineId = usize;
/// A multiplier, and the lines that it multiplies.
pub(super) type Product = (Polynomial, Vec<LineId>);

/// A [`Line`], before its expressions are written out.
pub(super) enum Reason {
    Use { premise: Rc<Premise>, part: usize, needs: Vec<LineId> },
    Suppose,
    Square(Polynomial),
    Sum(Vec<Product>),
    Discharge { supposed: LineId, absurd: LineId },
}

pub(super) struct Entry {
    pub bound: Bound,
    /// The polynomial in floating point, if it fits.
    pub sparse: Option<Sparse>,
    reason: Reason,
}

impl Entry {
    /// Whether it is one of the two close bounds on a constant. Their products would be lost in rounding.
    pub fn is_an_enclosure(&self) -> bool {
        matches!(&self.reason, Reason::Use { premise, .. } if matches!(**premise, Premise::Numeric(_)))
    }

    /// Whether it is more than a fact or a domain says, or is just the sign of one term.
    pub fn is_argued(&self) -> bool {
        let Reason::Use { premise, .. } = &self.reason else { return true };
        matches!(**premise, Premise::Given(_) | Premise::Step(_) | Premise::Cite(..))
            || self.bound.polynomial.terms().len() == 1
    }
}

#[derive(Default)]
pub(super) struct Ledger(Vec<Entry>);

impl Index<LineId> for Ledger {
    type Output = Entry;

    fn index(&self, line: LineId) -> &Entry {
        &self.0[line]
    }
}

impl Ledger {
    pub fn record(&mut self, bound: Bound, reason: Reason) -> LineId {
        self.0.push(Entry { sparse: Sparse::new(&bound.polynomial), bound, reason });
        self.0.len() - 1
    }

    pub fn square(&mut self, root: Polynomial) -> LineId {
        self.record(Bound::new(&root * &root, Sign::NonNegative), Reason::Square(root))
    }

    pub fn product(&self, (multiplier, factors): &Product) -> Bound {
        factors.iter().fold(Bound::new(multiplier.clone(), Sign::Positive), |product, &factor| {
            let Bound { polynomial, sign } = &self[factor].bound;
            Bound::new(&product.polynomial * polynomial, product.sign.min(*sign))
        })
    }

    pub fn sum(&mut self, products: Vec<Product>) -> LineId {
        let zero = Bound::new(Polynomial::default(), Sign::Zero);
        let terms = products.iter().map(|product| self.product(product));
        let sum = terms
            .fold(zero, |sum, term| Bound::new(sum.polynomial + &term.polynomial, sum.sign.max(term.sign)));
        self.record(sum, Reason::Sum(products))
    }

    /// `lines`, and all that they are derived from.
    pub fn ancestry(&self, lines: &[LineId]) -> BTreeSet<LineId> {
        let (mut found, mut pending) = (BTreeSet::new(), lines.to_vec());
        while let Some(line) = pending.pop() {
            match &self[line].reason {
                _ if !found.insert(line) => {}
                Reason::Use { needs, .. } => pending.extend(needs),
                Reason::Sum(products) => pending.extend(products.iter().flat_map(|(_, factors)| factors)),
                Reason::Discharge { supposed, absurd } => pending.extend([supposed, absurd]),
                Reason::Suppose | Reason::Square(_) => {}
            }
        }
        found
    }

    /// Appends the derivation of `results` to `lines`, and returns their positions there.
    pub fn write(
        &self,
        results: &[LineId],
        writer: &mut Writer,
        algebra: &Algebra,
        lines: &mut Vec<Line>,
    ) -> Option<Vec<usize>> {
        let positions: BTreeMap<LineId, usize> =
            self.ancestry(results).into_iter().zip(lines.len()..).collect();
        let renumber = |lines: &[LineId]| lines.iter().map(|line| positions[line]).collect::<Vec<_>>();
        for &line in positions.keys() {
            let Entry { bound, reason, .. } = &self[line];
            let mut text = |polynomial| writer.scalar(algebra, polynomial);
            lines.push(match reason {
                Reason::Use { premise, part, needs } => {
                    Line::Use { premise: (**premise).clone(), part: *part, needs: renumber(needs) }
                }
                Reason::Suppose => {
                    let order = if bound.sign == Sign::Positive { ">" } else { ">=" };
                    Line::Suppose(format!("{} {order} 0", text(&bound.polynomial)?))
                }
                Reason::Square(root) => Line::Square(text(root)?),
                Reason::Sum(products) => {
                    let terms = products
                        .iter()
                        .map(|(multiplier, factors)| Some((text(multiplier)?, renumber(factors))));
                    Line::Sum(terms.collect::<Option<_>>()?)
                }
                Reason::Discharge { supposed, absurd } => {
                    Line::Discharge { supposed: positions[supposed], absurd: positions[absurd] }
                }
            });
        }
        Some(renumber(results))
    }
}
