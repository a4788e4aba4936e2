//! The linear equalities between the entries of an array.

use crate::decimal::Rational;
use crate::trusted::tape::Layout;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    General,
    /// Symmetric, if it is real.
    Hermitian,
    Skew,
    Diagonal,
}

/// The free entry that another equals, up to its sign.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub index: usize,
    pub negated: bool,
}

impl Form {
    /// The form of the imaginary part.
    pub fn imaginary(self) -> Self {
        if self == Self::Hermitian { Self::Skew } else { self }
    }

    /// The source of each entry, or `None` where it is 0. A free entry is its own source, and none is above the diagonal
    /// unless the form is general.
    pub fn sources(self, layout: Layout) -> impl Iterator<Item = Option<Source>> {
        let (n, part) = (layout.shape.rows, layout.shape.len());
        (0..layout.member().len()).map(move |index| {
            let (i, j) = (index % n, index % part / n);
            let lower = index - index % part + i.max(j) + i.min(j) * n;
            match if index < part { self } else { self.imaginary() } {
                Self::General => Some(Source { index, negated: false }),
                Self::Hermitian => Some(Source { index: lower, negated: false }),
                Self::Skew => (i != j).then_some(Source { index: lower, negated: i < j }),
                Self::Diagonal => (i == j).then_some(Source { index, negated: false }),
            }
        })
    }

    /// Sets each entry from its source.
    pub fn impose(self, layout: Layout, entries: &mut [Rational]) {
        for (index, source) in self.sources(layout).enumerate() {
            entries[index] = match source {
                Some(Source { index, negated: true }) => -&entries[index],
                Some(Source { index, negated: false }) => entries[index].clone(),
                None => Rational::ZERO,
            };
        }
    }
}
