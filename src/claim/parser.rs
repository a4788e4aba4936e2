//! A cursor over tokens, and the messages for a token that does not belong.

use std::sync::Arc;

use super::expression::Scope;
use super::lexer::{Lexeme, Token, tokenize};
use super::{Graph, Names, Relation, TermId};
use crate::error::{Error, Result, Source, Span};

pub(super) const KEYWORDS: [&str; 10] =
    ["claim", "use", "for", "const", "let", "given", "cite", "step", "show", "expect"];

/// Reads `text` as one expression over `names`. An error points into `text`, which it calls `label`.
pub(crate) fn parse_expression(graph: &mut Graph, names: &Names, label: &str, text: &str) -> Result<TermId> {
    Parser::read_aside(label, text, |parser| Scope::new(parser, graph, names).expression())
}

/// Reads `text` as one relation over `names`. An error points into `text`, which it calls `label`.
pub(crate) fn parse_relation(graph: &mut Graph, names: &Names, label: &str, text: &str) -> Result<Relation> {
    Parser::read_aside(label, text, |parser| Scope::new(parser, graph, names).relation())
}

pub(super) struct Parser {
    source: Arc<Source>,
    lexemes: Vec<Lexeme>,
    position: usize,
    /// Whether this is the claim's own text, which later errors may point into.
    is_claim_text: bool,
}

impl Parser {
    pub fn new(source: &Arc<Source>) -> Result<Self> {
        Ok(Self {
            source: source.clone(),
            lexemes: tokenize(&source.text)?,
            position: 0,
            is_claim_text: true,
        })
    }

    /// Reads the whole of a text that is not the claim's own.
    pub fn read_aside<T>(label: &str, text: &str, read: impl FnOnce(&mut Parser) -> Result<T>) -> Result<T> {
        let source = Source::new(label, text);
        let whole = || {
            let mut parser = Parser { is_claim_text: false, ..Parser::new(&source)? };
            let value = read(&mut parser)?;
            if parser.next_statement() { Err(parser.unexpected("the end")) } else { Ok(value) }
        };
        whole().map_err(|error| error.within(&source))
    }

    pub fn peek(&self) -> &Token {
        self.look_ahead(0)
    }

    pub fn look_ahead(&self, count: usize) -> &Token {
        self.lexemes.get(self.position + count).map_or(&Token::End, |lexeme| &lexeme.token)
    }

    /// The place of the next token.
    pub fn span(&self) -> Span {
        self.lexemes[self.position].span
    }

    pub fn line(&self) -> usize {
        self.lexemes[self.position].line
    }

    /// From `start` to the end of the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.lexemes[self.position.saturating_sub(1)].span)
    }

    /// The text of `span` on one line, without its comments.
    pub fn text(&self, span: Span) -> String {
        let code = self.source.slice(span).lines().map(|line| line.split('#').next().unwrap_or(line));
        code.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    }

    /// `span`, if it may be kept for errors that are found later.
    pub fn lasting(&self, span: Span) -> Option<Span> {
        self.is_claim_text.then_some(span)
    }

    pub fn advance(&mut self) {
        self.position = (self.position + 1).min(self.lexemes.len() - 1);
    }

    /// Whether the next token is this symbol or word.
    pub fn sees(&self, text: &str) -> bool {
        match self.peek() {
            Token::Symbol(symbol) => *symbol == text,
            Token::Name(name) => name == text,
            _ => false,
        }
    }

    pub fn take(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        if seen {
            self.advance();
        }
        seen
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.take(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    /// Takes the bracket that closes the one at `opening`.
    pub fn close(&mut self, opening: Span, bracket: &str) -> Result<()> {
        if *self.peek() == Token::End || KEYWORDS.iter().any(|keyword| self.sees(keyword)) || self.sees(";") {
            let error = Error::new("this bracket is never closed").at(opening);
            return Err(error.help(format!("add `{bracket}`; inside brackets, only `,` separates")));
        }
        self.expect(bracket)
    }

    pub fn name(&mut self, what: &str) -> Result<(String, Span)> {
        let Token::Name(name) = self.peek().clone() else { return Err(self.unexpected(what)) };
        let span = self.span();
        self.advance();
        Ok((name, span))
    }

    /// Skips empty statements, and returns whether another follows.
    pub fn next_statement(&mut self) -> bool {
        while *self.peek() == Token::End && self.position + 1 < self.lexemes.len() {
            self.advance();
        }
        *self.peek() != Token::End
    }

    pub fn end_statement(&self) -> Result<()> {
        if *self.peek() == Token::End { Ok(()) } else { Err(self.unexpected("the end of the statement")) }
    }

    /// The error for finding the next token in place of `expected`.
    pub fn unexpected(&self, expected: &str) -> Error {
        let found = match self.peek() {
            Token::End => "the end of the statement".to_owned(),
            Token::Title(_) => "a title".to_owned(),
            _ => format!("`{}`", self.source.slice(self.span())),
        };
        let error = Error::new(format!("expected {expected}, found {found}")).at(self.span());
        self.likely_slip().into_iter().fold(error, Error::help)
    }

    /// The help for a decimal comma at token `index`, if it is one.
    fn decimal_comma(&self, index: usize) -> Option<String> {
        let [before, comma, after] = self.lexemes.get(index.checked_sub(1)?..index + 2)? else { return None };
        let is_number = |lexeme: &Lexeme| matches!(lexeme.token, Token::Number(_));
        let joined = before.span.end + 1 == after.span.start && comma.token == Token::Symbol(",");
        (joined && is_number(before) && is_number(after)).then(|| {
            let (whole, fraction) = (self.source.slice(before.span), self.source.slice(after.span));
            format!("a decimal takes a point, and no thousands separator: write `{whole}.{fraction}`")
        })
    }

    /// The help for the last decimal comma since `start`, if there is one.
    pub fn decimal_comma_since(&self, start: Span) -> Option<String> {
        let indices = (0..self.position).rev().take_while(|&i| self.lexemes[i].span.start >= start.start);
        indices.filter_map(|index| self.decimal_comma(index)).next()
    }

    fn likely_slip(&self) -> Option<String> {
        let previous = &self.lexemes[self.position.checked_sub(1)?];
        let after_operand = match &previous.token {
            Token::Name(name) => !KEYWORDS.contains(&name.as_str()),
            token => matches!(token, Token::Number(_) | Token::Symbol(")" | "]" | "'")),
        };
        let help = match self.peek() {
            Token::Symbol(",") => return self.decimal_comma(self.position),
            Token::Symbol("=") => "a relation is one of `<`, `<=`, `==`, `>=` and `>`",
            Token::Symbol("{") => "group with `( )`; `{ }` is only for a set of values after `for`",
            Token::Symbol("/") if previous.token == Token::Symbol("/") => "a comment starts with `#`",
            Token::Symbol(_) if previous.token == Token::End => {
                "to continue a statement, end the line before with the operator"
            }
            Token::Name(word) if word == "and" => {
                "write one `given` for each hypothesis, or chain: `a < b < c`"
            }
            Token::Name(word) if KEYWORDS.contains(&word.as_str()) => {
                "a line end or `;` separates statements"
            }
            Token::Name(_) | Token::Number(_) | Token::Symbol("(") if after_operand => {
                let (first, second) = (self.source.slice(previous.span), self.source.slice(self.span()));
                return Some(format!("a product needs its `*`: write `{first} * {second}`"));
            }
            _ => return None,
        };
        Some(help.to_owned())
    }
}
