//! What a variable ranges over.

use super::expression::Scope;
use super::lexer::Token;
use super::{Graph, Kind, Term, TermId};
use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub(crate) enum Domain {
    /// `low..high`, both included; `None` is `inf`.
    Integers { low: TermId, high: Option<TermId> },
    /// `{a, b}`: terms of one kind.
    Set(Vec<Member>),
    /// `None` is an infinite end.
    Interval { low: Option<End>, high: Option<End> },
    /// A vector has one column.
    Array { family: Family, rows: TermId, columns: TermId },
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Vec,
    Unit,
    Mat,
    Sym,
    Psd,
    Pd,
    Orth,
}

impl Family {
    const ALL: [Self; 7] = [Self::Vec, Self::Unit, Self::Mat, Self::Sym, Self::Psd, Self::Pd, Self::Orth];

    pub fn name(self) -> &'static str {
        ["vec", "unit", "mat", "sym", "psd", "pd", "orth"][self as usize]
    }

    pub fn is_symmetric(self) -> bool {
        matches!(self, Self::Sym | Self::Psd | Self::Pd)
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vec | Self::Unit)
    }
}

impl Domain {
    /// Whether a value is one of countably many: an integer or a member of a set.
    pub fn is_discrete(&self) -> bool {
        matches!(self, Self::Integers { .. } | Self::Set(_))
    }

    pub fn kind(&self, graph: &Graph) -> Kind {
        match self {
            Self::Integers { .. } | Self::Interval { .. } => Kind::Scalar,
            Self::Set(members) => graph.kind(members[0].term),
            Self::Array { family, .. } if family.is_vector() => Kind::Vector,
            Self::Array { .. } => Kind::Matrix,
        }
    }

    /// The terms that the domain is written with.
    pub fn terms(&self) -> Vec<TermId> {
        match self {
            Self::Integers { low, high } => [*low].into_iter().chain(*high).collect(),
            Self::Set(members) => members.iter().map(|member| member.term).collect(),
            Self::Interval { low, high } => low.iter().chain(high).map(|end| end.term).collect(),
            Self::Array { rows, columns, .. } => vec![*rows, *columns],
        }
    }

    pub(super) fn terms_mut(&mut self) -> Vec<&mut TermId> {
        match self {
            Self::Integers { low, high } => [low].into_iter().chain(high).collect(),
            Self::Set(members) => members.iter_mut().map(|member| &mut member.term).collect(),
            Self::Interval { low, high } => low.iter_mut().chain(high).map(|end| &mut end.term).collect(),
            Self::Array { rows, columns, .. } => vec![rows, columns],
        }
    }
}

const FORMS: &str = "a domain is `2..8`, `{1, 4}`, `[0, 1]`, `(0, inf)`, `vec(d)`, `unit(d)`, `mat(m, d)`, \
                     `sym(d)`, `psd(d)`, `pd(d)` or `orth(d, k)`";

impl Scope<'_> {
    pub fn domain(&mut self) -> Result<Domain> {
        if self.parser.sees("{") {
            return self.set(Self::expression);
        }
        if self.sees_range() {
            let low = self.scalar()?;
            self.parser.expect("..")?;
            let high = if self.parser.take("inf") { None } else { Some(self.scalar()?) };
            return Ok(Domain::Integers { low, high });
        }
        if self.parser.sees("[") || self.parser.sees("(") { self.interval() } else { self.array() }
    }

    /// A set of laws, each one of `laws`.
    pub fn laws(&mut self, laws: &[&str]) -> Result<Domain> {
        self.set(|scope| {
            let (law, span) = scope.parser.name("the name of a law")?;
            if !laws.contains(&law.as_str()) {
                let error = Error::new(format!("`{law}` is not one of {}", laws.join(", ")));
                return Err(error.at(span).suggest(&law, laws.iter().copied()));
            }
            scope.graph.add(Term::Law(law), None)
        })
    }

    /// Whether `..` comes outside all brackets, before the statement ends.
    fn sees_range(&self) -> bool {
        let mut depth = 0;
        let mut tokens =
            (0..).map(|count| self.parser.look_ahead(count)).take_while(|token| **token != Token::End);
        tokens.any(|token| {
            depth += i32::from(matches!(token, Token::Symbol("(" | "[")));
            depth -= i32::from(matches!(token, Token::Symbol(")" | "]")));
            depth == 0 && *token == Token::Symbol("..")
        })
    }

    fn set(&mut self, member: impl Fn(&mut Self) -> Result<TermId>) -> Result<Domain> {
        let opening = self.parser.span();
        self.parser.expect("{")?;
        let mut members = self.list(opening, "}", |scope| {
            let start = scope.parser.span();
            Ok(Member { term: member(scope)?, text: scope.parser.text(scope.parser.since(start)) })
        })?;
        let mut seen = std::collections::HashSet::new();
        members.retain(|member| seen.insert(member.term));
        let kind = self.graph.kind(members[0].term);
        if members.iter().any(|member| self.graph.kind(member.term) != kind) {
            return Err(Error::new("the members of a set are all of one kind").at(self.parser.since(opening)));
        }
        Ok(Domain::Set(members))
    }

    fn interval(&mut self) -> Result<Domain> {
        let opening = self.parser.span();
        let closed = self.parser.sees("[");
        self.parser.advance();
        let low = if self.parser.sees("-") && *self.parser.look_ahead(1) == Token::Name("inf".to_owned()) {
            self.parser.advance();
            self.parser.advance();
            None
        } else {
            Some(End { term: self.scalar()?, closed })
        };
        self.parser.expect(",").map_err(|error| error.help(FORMS))?;
        self.parser.take("+");
        let high = if self.parser.take("inf") { None } else { Some(self.scalar()?) };
        let closed = self.parser.sees("]");
        self.parser.close(opening, if closed { "]" } else { ")" })?;
        Ok(Domain::Interval { low, high: high.map(|term| End { term, closed }) })
    }

    fn array(&mut self) -> Result<Domain> {
        let (name, start) = self.parser.name("a domain").map_err(|error| error.help(FORMS))?;
        let Some(family) = Family::ALL.into_iter().find(|family| family.name() == name) else {
            let error = Error::new(format!("unknown domain `{name}`")).at(start).help(FORMS);
            return Err(error.suggest(&name, Family::ALL.map(Family::name)));
        };
        let opening = self.parser.span();
        self.parser.expect("(")?;
        let (rows, columns) = match (family, &self.list(opening, ")", Self::scalar)?[..]) {
            (Family::Vec | Family::Unit, &[rows]) => (rows, self.graph.number(1)),
            (Family::Sym | Family::Psd | Family::Pd, &[size]) => (size, size),
            (Family::Mat | Family::Orth, &[rows, columns]) => (rows, columns),
            _ => {
                let error = Error::new(format!("wrong number of sizes for `{name}`"));
                return Err(error.at(self.parser.since(start)).help(FORMS));
            }
        };
        Ok(Domain::Array { family, rows, columns })
    }
}
