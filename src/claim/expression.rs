//! Expressions and relations, by recursive descent straight into the graph.

use super::lexer::Token;
use super::parser::{KEYWORDS, Parser};
use super::spelling;
use super::{
    BUILTINS, Comparator, Comparison, Function, Graph, Kind, Names, Operator, Relation, Term, TermId,
};
use crate::error::{Error, Result, Span};
use crate::limits;

/// A parser with the names that it may meet.
pub(super) struct Scope<'a> {
    pub parser: &'a mut Parser,
    pub graph: &'a mut Graph,
    names: &'a Names,
    /// The counters of the enclosing folds, outermost first.
    counters: Vec<String>,
    nesting: usize,
}

impl<'a> Scope<'a> {
    pub fn new(parser: &'a mut Parser, graph: &'a mut Graph, names: &'a Names) -> Self {
        Self { parser, graph, names, counters: Vec::new(), nesting: 0 }
    }

    pub fn relation(&mut self) -> Result<Relation> {
        let start = self.parser.span();
        let mut comparisons = Vec::new();
        let (mut left, mut left_span) = (self.expression()?, self.parser.since(start));
        while let Some(comparator) = self.comparator() {
            let right_start = self.parser.span();
            let (right, right_span) = (self.expression()?, self.parser.since(right_start));
            let span = left_span.to(right_span);
            self.check_comparable(left, comparator, right).map_err(|error| error.at(span))?;
            let texts = [left_span, right_span].map(|side| self.parser.text(side));
            comparisons.push(Comparison { left, comparator, right, texts, span: self.parser.lasting(span) });
            (left, left_span) = (right, right_span);
        }
        if comparisons.is_empty() {
            return Err(self.parser.unexpected("`<`, `<=`, `==`, `>=` or `>`"));
        }
        Ok(Relation { comparisons, text: self.parser.text(self.parser.since(start)) })
    }

    fn comparator(&mut self) -> Option<Comparator> {
        use Comparator::{AtLeast, AtMost, Equal, Greater, Less};
        [Less, AtMost, Equal, AtLeast, Greater].into_iter().find(|each| self.parser.take(each.symbol()))
    }

    fn check_comparable(&self, left: TermId, comparator: Comparator, right: TermId) -> Result<()> {
        let (a, b) = (self.graph.kind(left), self.graph.kind(right));
        let kind = if self.graph.is_zero(left) { b } else { a };
        if kind == Kind::Law || (a != b && !self.graph.is_zero(left) && !self.graph.is_zero(right)) {
            let error = Error::new(format!("cannot compare {} with {}", a.noun(), b.noun()));
            return Err(
                error.help("compare scalars, such as `norm(A)`, or matrices, as in `A <= t * eye(d)`")
            );
        }
        if matches!(kind, Kind::Vector | Kind::Row) && comparator != Comparator::Equal {
            return Err(
                Error::new("vectors have no order").help("compare norms or entries, or `max(x - y)` with 0")
            );
        }
        Ok(())
    }

    pub fn scalar(&mut self) -> Result<TermId> {
        let start = self.parser.span();
        let term = self.expression()?;
        match self.graph.kind(term) {
            Kind::Scalar => Ok(term),
            kind => {
                Err(Error::new(format!("expected a scalar, found {}", kind.noun()))
                    .at(self.parser.since(start)))
            }
        }
    }

    pub fn expression(&mut self) -> Result<TermId> {
        self.chain([("+", Operator::Add), ("-", Operator::Subtract)], |scope| {
            scope.chain([("*", Operator::Multiply), ("/", Operator::Divide)], Self::signed)
        })
    }

    /// Operands joined from the left by operators of one precedence.
    fn chain(
        &mut self,
        operators: [(&str, Operator); 2],
        operand: fn(&mut Self) -> Result<TermId>,
    ) -> Result<TermId> {
        let start = self.parser.span();
        let mut left = operand(self)?;
        while let Some((_, operator)) = operators.into_iter().find(|(symbol, _)| self.parser.take(symbol)) {
            let right = operand(self)?;
            left = self.add(Term::Binary(operator, left, right), start)?;
        }
        Ok(left)
    }

    /// Every cycle of the descent passes through here, so this is where nesting is counted.
    fn signed(&mut self) -> Result<TermId> {
        let start = self.parser.span();
        if self.nesting == limits::NESTING {
            return Err(
                Error::new(format!("this is nested past the limit of {} levels", limits::NESTING)).at(start)
            );
        }
        self.nesting += 1;
        let term = if self.parser.take("-") {
            let operand = self.signed()?;
            self.add(Term::Negate(operand), start)
        } else if self.parser.take("+") {
            self.signed()
        } else {
            self.power()
        };
        self.nesting -= 1;
        term
    }

    fn power(&mut self) -> Result<TermId> {
        let start = self.parser.span();
        let mut base = self.atom()?;
        loop {
            let opening = self.parser.span();
            let term = if self.parser.take("'") {
                Term::Transpose(base)
            } else if self.parser.take("[") {
                Term::Entry(base, self.list(opening, "]", Self::expression)?)
            } else if self.parser.take("^") {
                let exponent = self.signed()?;
                return self.add(Term::Binary(Operator::Power, base, exponent), start);
            } else {
                return Ok(base);
            };
            base = self.add(term, start)?;
        }
    }

    fn atom(&mut self) -> Result<TermId> {
        let start = self.parser.span();
        let token = self.parser.peek().clone();
        if !matches!(token, Token::Number(_) | Token::Name(_) | Token::Symbol("(" | "[")) {
            return Err(self.parser.unexpected("an expression"));
        }
        self.parser.advance();
        match token {
            Token::Number(value) => self.add(Term::Number(value), start),
            Token::Name(name) if self.parser.sees("(") => self.call(&name, start),
            Token::Name(name) => self.named(&name, start),
            Token::Symbol("[") => {
                let items = self.list(start, "]", Self::expression)?;
                self.add(Term::List(items), start)
            }
            _ => {
                let inner = self.expression()?;
                self.parser.close(start, ")").map(|()| inner)
            }
        }
    }

    /// One or more items, up to the bracket that closes `opening`.
    pub fn list<T>(
        &mut self,
        opening: Span,
        bracket: &str,
        item: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.parser.take(",") && !self.parser.sees(bracket) {
            items.push(item(self)?);
        }
        self.parser.close(opening, bracket).map(|()| items)
    }

    fn named(&mut self, name: &str, span: Span) -> Result<TermId> {
        if let Some(level) = self.counters.iter().rposition(|counter| counter == name) {
            return self.add(Term::Counter(level as u32), span);
        }
        if let Some(&term) = self.names.get(name) {
            return Ok(term);
        }
        if name == "pi" {
            return self.add(Term::Pi, span);
        }
        let error = Error::new(format!("unknown name `{name}`")).at(span);
        Err(if KEYWORDS.contains(&name) {
            Error::new(format!("expected an expression, found `{name}`"))
                .at(span)
                .help("the statement before ends in an operator or an open bracket, so it continues here")
        } else if Function::named(name).is_some() {
            error.help(format!("`{name}` is a function: write `{name}(...)`"))
        } else {
            let help = spelling::help_for_name(name).or_else(|| super::Setting::help_for_name(name));
            let known = self.names.keys().chain(&self.counters).map(String::as_str);
            match help {
                Some(help) if !self.names.keys().any(|known| known.eq_ignore_ascii_case(name)) => {
                    error.help(help)
                }
                _ => error.help("introduce it first, with `for`, `const` or `let`").suggest(name, known),
            }
        })
    }

    fn call(&mut self, name: &str, start: Span) -> Result<TermId> {
        let opening = self.parser.span();
        self.parser.advance();
        let function = match (name, Function::named(name)) {
            ("sum", _) => return self.fold(Operator::Add, start, opening),
            ("prod", _) => return self.fold(Operator::Multiply, start, opening),
            (_, Some(function)) => function,
            (_, None) => return Err(self.unknown_function(name).at(start)),
        };
        let mut arguments = self.list(opening, ")", |scope| {
            let infinite = function == Function::Norm && scope.parser.take("inf");
            if infinite { Ok(None) } else { scope.expression().map(Some) }
        })?;
        let function = match arguments[..] {
            [Some(x), None] if self.graph.kind(x) != Kind::Matrix => {
                arguments.pop().map(|_| Function::NormMax)
            }
            _ => Some(function),
        };
        let (Some(function), Some(mut arguments)) =
            (function, arguments.into_iter().collect::<Option<Vec<_>>>())
        else {
            return Err(Error::new("`norm(x, inf)` takes a vector").at(self.parser.since(start)));
        };
        while matches!(function, Function::Min | Function::Max) && arguments.len() > 2 {
            let last_two = arguments.split_off(arguments.len() - 2);
            arguments.push(self.add(Term::Call(function, last_two), start)?);
        }
        self.add(Term::Call(function, arguments), start)
            .map_err(|error| self.parser.decimal_comma_since(start).into_iter().fold(error, Error::help))
    }

    fn unknown_function(&self, name: &str) -> Error {
        let error = Error::new(format!("unknown function `{name}`"));
        if self.names.contains_key(name) || name == "pi" {
            return error.help(format!("write `{name} * (...)` for a product, or `{name}[i]` for an entry"));
        }
        match spelling::help_for_name(name) {
            Some(help) => error.help(help),
            None => error
                .help("`spikecheck list functions` shows them all")
                .suggest(name, BUILTINS.iter().map(|builtin| builtin.function.name()).chain(["sum", "prod"])),
        }
    }

    /// `i in low..high, body)`
    fn fold(&mut self, operator: Operator, start: Span, opening: Span) -> Result<TermId> {
        let usage = |error: Error| error.help("write `sum(i in 1..k, EXPR)` or `prod(i in 1..k, EXPR)`");
        let (counter, _) = self.parser.name("the name of a counter").map_err(usage)?;
        self.parser.expect("in").map_err(usage)?;
        let low = self.scalar()?;
        self.parser.expect("..").map_err(usage)?;
        let high = self.scalar()?;
        self.parser.expect(",").map_err(usage)?;
        self.counters.push(counter);
        let body = self.expression()?;
        self.counters.pop();
        self.parser.close(opening, ")")?;
        self.add(Term::Fold { operator, level: self.counters.len() as u32, low, high, body }, start)
    }

    fn add(&mut self, term: Term, start: Span) -> Result<TermId> {
        let span = self.parser.since(start);
        self.graph.add(term, self.parser.lasting(span)).map_err(|error| error.at(span))
    }
}
