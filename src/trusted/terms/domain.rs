//! What a variable ranges over.

use super::{Graph, Kind, TermId, Type};

#[derive(Clone, Debug)]
pub(crate) enum Domain {
    /// `low..high`, both included; `None` is `inf`.
    Integers { low: TermId, high: Option<TermId> },
    /// `{a, b}`: terms of one kind.
    Set(Vec<Member>),
    /// `subsets(n, k)` and the like, with their sizes.
    Combinations(Combination, Vec<TermId>),
    /// `None` is an infinite end.
    Interval { low: Option<End>, high: Option<End> },
    /// `sizes` are as written: see [`Structure::shape`].
    Array { structure: Structure, sizes: Vec<TermId>, complex: bool },
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub term: TermId,
    pub text: String,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct End {
    pub term: TermId,
    pub closed: bool,
}

/// A finite set of vectors of integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Combination {
    /// Of 1..n, each ascending: all of them, or those with k members.
    Subsets,
    Permutations,
    Signs,
}

impl Combination {
    pub const ALL: [Self; 3] = [Self::Subsets, Self::Permutations, Self::Signs];

    pub fn name(self) -> &'static str {
        match self {
            Self::Subsets => "subsets",
            Self::Permutations => "perms",
            Self::Signs => "signs",
        }
    }

    pub fn takes(self, sizes: usize) -> bool {
        sizes == 1 || (sizes == 2 && self == Self::Subsets)
    }
}

/// The structure of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Structure {
    Vec,
    Unit,
    Simplex,
    Mat,
    Orth,
    /// Rows on the simplex.
    Stochastic,
    DoublyStochastic,
    Diagonal,
    Skew,
    Sym,
    Psd,
    Pd,
    Correlation,
    /// Orthogonal, and of the rank that its second size gives.
    Projector,
    /// A A' = A' A. It is always complex.
    Normal,
}

impl Structure {
    /// Each with its usage, and whether `complex` may stand before it.
    pub const ALL: [(Self, &str, bool); 15] = [
        (Self::Vec, "vec(d)", true),
        (Self::Unit, "unit(d)", true),
        (Self::Simplex, "simplex(d)", false),
        (Self::Mat, "mat(m, d)", true),
        (Self::Orth, "orth(d, k)", true),
        (Self::Stochastic, "stochastic(d)", false),
        (Self::DoublyStochastic, "doubly_stochastic(d)", false),
        (Self::Diagonal, "diagonal(d)", true),
        (Self::Skew, "skew(d)", false),
        (Self::Sym, "sym(d)", false),
        (Self::Psd, "psd(d)", true),
        (Self::Pd, "pd(d)", true),
        (Self::Correlation, "correlation(d)", false),
        (Self::Projector, "projector(d, k)", false),
        (Self::Normal, "normal(d)", true),
    ];

    pub fn usage(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// Symmetric, or Hermitian if it is complex.
    pub fn is_symmetric(self) -> bool {
        matches!(self, Self::Sym | Self::Psd | Self::Pd | Self::Correlation | Self::Projector)
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vec | Self::Unit | Self::Simplex)
    }

    /// Whether every array of the structure `part` has this one, if their shapes are the same.
    pub fn contains(self, part: Self) -> bool {
        let is_semidefinite = matches!(part, Self::Pd | Self::Correlation | Self::Projector);
        self == part
            || matches!(self, Self::Vec | Self::Mat)
            || (self == Self::Sym && part.is_symmetric())
            || (self == Self::Psd && is_semidefinite)
    }

    /// Of the sizes that it is written with, that of its rows and, unless it is a vector, of its columns.
    pub fn shape<T: Copy>(self, sizes: &[T]) -> (T, Option<T>) {
        let columns = if matches!(self, Self::Mat | Self::Orth) { sizes[1] } else { sizes[0] };
        (sizes[0], (!self.is_vector()).then_some(columns))
    }
}

impl Domain {
    /// Whether a value is one of countably many.
    pub fn is_discrete(&self) -> bool {
        match self {
            Self::Integers { .. } | Self::Set(_) | Self::Combinations(..) => true,
            Self::Interval { .. } | Self::Array { .. } => false,
        }
    }

    /// The lower end, if it has that and no upper one.
    pub fn only_lower_end(&self) -> Option<End> {
        match *self {
            Self::Integers { low, high } => high.is_none().then_some(End { term: low, closed: true }),
            Self::Interval { low, high } => low.filter(|_| high.is_none()),
            Self::Set(_) | Self::Combinations(..) | Self::Array { .. } => None,
        }
    }

    /// The type of a member.
    pub fn ty(&self, graph: &Graph) -> Type {
        match self {
            Self::Integers { .. } | Self::Interval { .. } => Type::SCALAR,
            Self::Set(members) => {
                members.iter().fold(graph.ty(members[0].term), |ty, it| ty.meet(graph.ty(it.term)))
            }
            Self::Combinations(..) => Type::of(Kind::Vector),
            Self::Array { structure, sizes, complex } => {
                let (rows, columns) = structure.shape(sizes);
                let kind = if columns.is_some() { Kind::Matrix } else { Kind::Vector };
                Type { kind, complex: *complex, shape: [Some(rows), columns] }
            }
        }
    }

    /// The terms that the domain is written with.
    pub fn terms(&self) -> Vec<TermId> {
        self.clone().terms_mut().into_iter().map(|id| *id).collect()
    }

    pub(super) fn terms_mut(&mut self) -> Vec<&mut TermId> {
        match self {
            Self::Integers { low, high } => [low].into_iter().chain(high).collect(),
            Self::Set(members) => members.iter_mut().map(|member| &mut member.term).collect(),
            Self::Interval { low, high } => low.iter_mut().chain(high).map(|end| &mut end.term).collect(),
            Self::Combinations(_, sizes) | Self::Array { sizes, .. } => sizes.iter_mut().collect(),
        }
    }
}
