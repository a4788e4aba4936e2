//! Expressions, stored so that equal expressions are one [`TermId`].

use std::collections::HashMap;
use std::ops::Index;

use super::Function;
use crate::decimal::Rational;
use crate::error::{Error, Result, Span};
use crate::limits;

/// A term of a [`Graph`]. It is greater than the ids of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct TermId(u32);

impl TermId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One operation. A `let` leaves no trace: its name stands for the term itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    Number(Rational),
    Pi,
    /// The name of a law, such as `gaussian`.
    Law(String),
    Variable(usize),
    Constant(usize),
    /// The counter of the nearest enclosing [`Term::Fold`] of that level.
    Counter(u32),
    Negate(TermId),
    Binary(Operator, TermId, TermId),
    Transpose(TermId),
    /// `x[i]` or `A[i, j]`.
    Entry(TermId, Vec<TermId>),
    /// A vector of scalars, or a matrix with these vectors as its rows.
    List(Vec<TermId>),
    Call(Function, Vec<TermId>),
    /// `sum` or `prod`, as `operator` is `Add` or `Multiply`.
    Fold {
        operator: Operator,
        level: u32,
        low: TermId,
        high: TermId,
        body: TermId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

impl Term {
    pub fn operands(&self) -> Vec<TermId> {
        match self {
            Self::Negate(a) | Self::Transpose(a) => vec![*a],
            Self::Binary(_, a, b) => vec![*a, *b],
            Self::Entry(array, indices) => [&[*array], &indices[..]].concat(),
            Self::List(items) | Self::Call(_, items) => items.clone(),
            Self::Fold { low, high, body, .. } => vec![*low, *high, *body],
            Self::Number(_) | Self::Pi | Self::Law(_) => Vec::new(),
            Self::Variable(_) | Self::Constant(_) | Self::Counter(_) => Vec::new(),
        }
    }

    fn operands_mut(&mut self) -> Vec<&mut TermId> {
        match self {
            Self::Negate(a) | Self::Transpose(a) => vec![a],
            Self::Binary(_, a, b) => vec![a, b],
            Self::Entry(array, indices) => [array].into_iter().chain(indices).collect(),
            Self::List(items) | Self::Call(_, items) => items.iter_mut().collect(),
            Self::Fold { low, high, body, .. } => vec![low, high, body],
            Self::Number(_) | Self::Pi | Self::Law(_) => Vec::new(),
            Self::Variable(_) | Self::Constant(_) | Self::Counter(_) => Vec::new(),
        }
    }
}

/// What a term is, whatever its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Scalar,
    Vector,
    /// A transposed vector.
    Row,
    Matrix,
    Law,
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Scalar => "a scalar",
            Self::Vector => "a vector",
            Self::Row => "a row vector",
            Self::Matrix => "a matrix",
            Self::Law => "the name of a law",
        }
    }
}

#[derive(Clone, Debug)]
struct Node {
    term: Term,
    kind: Kind,
    /// Where the claim first wrote the term; `None` for a term of a setting.
    span: Option<Span>,
    depth: u32,
    /// Bit `level` is set for each counter that no fold within the term binds.
    free_counters: u128,
}

/// The terms of one claim.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    nodes: Vec<Node>,
    ids: HashMap<Term, TermId>,
}

impl Index<TermId> for Graph {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.nodes[id.index()].term
    }
}

impl Graph {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn kind(&self, id: TermId) -> Kind {
        self.nodes[id.index()].kind
    }

    pub fn span(&self, id: TermId) -> Option<Span> {
        self.nodes[id.index()].span
    }

    /// Whether the term means something outside the folds around it.
    pub fn is_closed(&self, id: TermId) -> bool {
        self.nodes[id.index()].free_counters == 0
    }

    pub fn is_zero(&self, id: TermId) -> bool {
        matches!(&self[id], Term::Number(value) if value.is_zero())
    }

    pub fn number(&mut self, value: impl Into<Rational>) -> TermId {
        self.insert(Term::Number(value.into()), Kind::Scalar, None)
    }

    /// Adds a term after checking that its operands are of kinds that fit.
    ///
    /// A [`Term::Variable`] goes through [`Graph::insert`], since only its domain tells its kind.
    pub fn add(&mut self, term: Term, span: Option<Span>) -> Result<TermId> {
        let kind = self.kind_of(&term).map_err(|error| error.at(span))?;
        let id = self.insert(term, kind, span);
        if self.nodes[id.index()].depth > limits::TERM_DEPTH {
            let message =
                format!("this expression is deeper than the limit of {} operations", limits::TERM_DEPTH);
            return Err(Error::new(message).at(span));
        }
        Ok(id)
    }

    pub(super) fn insert(&mut self, term: Term, kind: Kind, span: Option<Span>) -> TermId {
        if let Some(&id) = self.ids.get(&term) {
            let node = &mut self.nodes[id.index()];
            node.span = node.span.or(span);
            return id;
        }
        let operands = term.operands();
        let nodes = || operands.iter().map(|id| &self.nodes[id.index()]);
        let free = |id: TermId| self.nodes[id.index()].free_counters;
        let free_counters = match term {
            Term::Counter(level) => 1 << level,
            Term::Fold { level, low, high, body, .. } => {
                free(low) | free(high) | (free(body) & !(1 << level))
            }
            _ => nodes().fold(0, |bits, node| bits | node.free_counters),
        };
        let depth = 1 + nodes().map(|node| node.depth).max().unwrap_or(0);
        let id = TermId(self.nodes.len() as u32);
        self.ids.insert(term.clone(), id);
        self.nodes.push(Node { term, kind, span, depth, free_counters });
        id
    }

    /// For each term so far, the same with some scalars replaced by numbers.
    pub(super) fn substitute(&mut self, values: &[(TermId, Rational)]) -> Vec<TermId> {
        let mut images: Vec<TermId> = Vec::new();
        for index in 0..self.len() {
            let Node { mut term, kind, span, .. } = self.nodes[index].clone();
            term.operands_mut().into_iter().for_each(|operand| *operand = images[operand.index()]);
            let value = values.iter().find(|(id, _)| id.index() == index);
            images.push(self.insert(
                value.map_or(term, |(_, value)| Term::Number(value.clone())),
                kind,
                span,
            ));
        }
        images
    }

    /// Every term that `roots` are built from, themselves included, operands first.
    /// It does not look inside a term that is `opaque`.
    pub fn reachable(
        &self,
        roots: impl IntoIterator<Item = TermId>,
        opaque: impl Fn(TermId) -> bool,
    ) -> Vec<TermId> {
        let mut found = std::collections::BTreeSet::new();
        let mut pending: Vec<_> = roots.into_iter().collect();
        while let Some(id) = pending.pop() {
            if found.insert(id) && !opaque(id) {
                pending.extend(self[id].operands());
            }
        }
        found.into_iter().collect()
    }

    /// The indices of the variables that `roots` depend on.
    pub fn variables(&self, roots: impl IntoIterator<Item = TermId>) -> Vec<usize> {
        let variable = |id| if let Term::Variable(index) = self[id] { Some(index) } else { None };
        self.reachable(roots, |_| false).into_iter().filter_map(variable).collect()
    }

    fn kind_of(&self, term: &Term) -> Result<Kind> {
        let kinds: Vec<Kind> = term.operands().into_iter().map(|id| self.kind(id)).collect();
        if kinds.contains(&Kind::Law) {
            return Err(Error::new("a law is not a number").help("choose laws with `for noise in {...}`"));
        }
        let scalars = |kinds: &[Kind]| kinds.iter().all(|&kind| kind == Kind::Scalar);
        match (term, &kinds[..]) {
            (Term::Law(_), _) => Ok(Kind::Law),
            (Term::Call(function, _), _) => function.result(&kinds),
            (Term::Binary(operator, ..), &[a, b]) => binary_kind(*operator, a, b),
            (Term::Transpose(_), [Kind::Vector]) => Ok(Kind::Row),
            (Term::Transpose(_), [Kind::Row]) => Ok(Kind::Vector),
            (Term::Transpose(_) | Term::Negate(_), &[kind]) => Ok(kind),
            (Term::Entry(..), [Kind::Vector | Kind::Row, Kind::Scalar])
            | (Term::Entry(..), [Kind::Matrix, Kind::Scalar, Kind::Scalar]) => Ok(Kind::Scalar),
            (Term::Entry(..), [kind, ..]) => {
                Err(Error::new(format!("these indices do not fit {}", kind.noun()))
                    .help("write `x[i]` for a vector and `A[i, j]` for a matrix"))
            }
            (Term::List(_), _) if scalars(&kinds) => Ok(Kind::Vector),
            (Term::List(_), _) if kinds.iter().all(|&kind| kind == Kind::Vector) => Ok(Kind::Matrix),
            (Term::List(_), _) => Err(Error::new("a list holds scalars, or rows of scalars")
                .help("write `[1, 2]` for a vector and `[[1, 0], [0, 2]]` for a matrix")),
            (Term::Fold { .. }, [low, high, _]) if !scalars(&[*low, *high]) => {
                Err(Error::new("the ends of a range are whole numbers"))
            }
            (Term::Fold { operator, .. }, &[.., body]) => binary_kind(*operator, body, body),
            _ => Ok(Kind::Scalar),
        }
    }
}

fn binary_kind(operator: Operator, a: Kind, b: Kind) -> Result<Kind> {
    use Kind::{Matrix, Row, Scalar, Vector};
    use Operator::{Add, Divide, Multiply, Power, Subtract};
    let (first, second) = (a.noun(), b.noun());
    let refuse = |message: String, help: &str| Err(Error::new(message).help(help));
    match (operator, a, b) {
        (Add | Subtract, ..) if a == b => Ok(a),
        (Add | Subtract, ..) => refuse(
            format!("cannot add or subtract {first} and {second}"),
            "`+` never broadcasts: write `t * eye(d)` or `t * ones(d)`",
        ),
        (Multiply, Scalar, kind) | (Multiply | Divide, kind, Scalar) => Ok(kind),
        (Multiply, Row, Vector) => Ok(Scalar),
        (Multiply, Row, Matrix) => Ok(Row),
        (Multiply, Matrix, Vector) => Ok(Vector),
        (Multiply, Vector | Matrix, Row) | (Multiply, Matrix, Matrix) => Ok(Matrix),
        (Multiply, ..) => refuse(
            format!("cannot multiply {first} by {second}"),
            "a vector is a column: write `x' * A`, `dot(x, y)`, `outer(x, y)` or `hadamard(x, y)`",
        ),
        (Divide, ..) => refuse(format!("cannot divide by {second}"), "for a matrix, multiply by `inv(A)`"),
        (Power, Scalar | Matrix, Scalar) => Ok(a),
        (Power, ..) => refuse(
            format!("cannot raise {first} to the power of {second}"),
            "`^` takes a scalar or a square matrix, and a scalar exponent",
        ),
    }
}
