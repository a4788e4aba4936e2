//! Text to tokens.

use super::spelling;
use crate::trusted::decimal::{self, Rational};
use crate::trusted::error::{Error, Result, Span};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Name(String),
    Number(Rational),
    Title(String),
    Symbol(&'static str),
    /// The end of a statement. The last token is always one.
    End,
}

impl Token {
    /// Whether it is this symbol or word.
    pub fn is(&self, text: &str) -> bool {
        match self {
            Self::Symbol(symbol) => *symbol == text,
            Self::Name(name) => name == text,
            Self::Number(_) | Self::Title(_) | Self::End => false,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Lexeme {
    pub token: Token,
    pub span: Span,
    pub line: usize,
    /// The comment that follows it on its line, without the `#`.
    pub comment: Option<Span>,
}

/// Longer symbols first.
const SYMBOLS: [&str; 25] = [
    "**", "<=", ">=", "==", "!=", "..", "<", ">", "=", "+", "-", "*", "/", "^", ",", "'", "(", ")", "[", "]",
    "{", "}", ".", ":", "~",
];
const QUOTES: [char; 4] = ['"', '“', '”', '„'];

/// The tokens of `text` from byte `start` on.
pub(super) fn tokenize(text: &str, mut start: usize) -> Result<Vec<Lexeme>> {
    let mut lexemes: Vec<Lexeme> = Vec::new();
    let (mut line, mut open_brackets) = (1, 0usize);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let (token, length) = match first {
            '#' => {
                let length = rest.find('\n').unwrap_or(rest.len());
                if let Some(last) = lexemes.last_mut().filter(|last| last.line == line) {
                    last.comment = Some(Span { start: start + 1, end: start + length });
                }
                (None, length)
            }
            ';' if open_brackets > 0 => (Some(Token::Symbol(";")), 1),
            '\n' | ';' => {
                let continues = open_brackets > 0 || lexemes.last().is_some_and(awaits_operand);
                ((!continues).then_some(Token::End), 1)
            }
            _ if is_blank(first) => (None, first.len_utf8()),
            _ => {
                let (token, length) = scan(text, start, first);
                (Some(token.map_err(|error| error.at(Span { start, end: start + length }))?), length)
            }
        };
        open_brackets += usize::from(matches!(token, Some(Token::Symbol("(" | "[" | "{"))));
        open_brackets =
            open_brackets.saturating_sub(matches!(token, Some(Token::Symbol(")" | "]" | "}"))).into());
        let end = if token == Some(Token::End) { start } else { start + length };
        lexemes.extend(token.map(|token| Lexeme { token, span: Span { start, end }, line, comment: None }));
        line += rest[..length].matches('\n').count();
        start += length;
    }
    let end = lexemes.last().map_or(start, |last| last.span.end);
    lexemes.push(Lexeme { token: Token::End, span: Span { start: end, end }, line, comment: None });
    Ok(lexemes)
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200b}' | '\u{2060}' | '\u{feff}')
}

fn awaits_operand(lexeme: &Lexeme) -> bool {
    matches!(lexeme.token, Token::Symbol(symbol) if !matches!(symbol, "'" | ")" | "]" | "}"))
}

/// The token at byte `start`, and its length in bytes.
fn scan(text: &str, start: usize, first: char) -> (Result<Token>, usize) {
    let ((before, rest), width) = (text.split_at(start), first.len_utf8());
    let number = number_length(rest.as_bytes());
    if number > 0 {
        return (decimal::parse(&rest[..number]).map(Token::Number), number);
    }
    if QUOTES.contains(&first) {
        return match rest[width..].char_indices().find(|(_, character)| QUOTES.contains(character)) {
            Some((end, quote)) => {
                let words: Vec<&str> = rest[width..][..end].split_whitespace().collect();
                (Ok(Token::Title(words.join(" "))), width + end + quote.len_utf8())
            }
            None => (Err(Error::new("this title has no closing quote")), width),
        };
    }
    if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)) {
        return (Ok(Token::Symbol(if symbol == "**" { "^" } else { symbol })), symbol.len());
    }
    match spelling::plain_symbol(first) {
        Some(word @ ("in" | "inf")) => return (Ok(Token::Name(word.to_owned())), width),
        Some(symbol) => return (Ok(Token::Symbol(symbol)), width),
        None => {}
    }
    let mut name = String::new();
    let letters = rest.chars().take_while(|&letter| spelling::push_letter(&mut name, letter));
    match letters.map(char::len_utf8).sum() {
        0 => {
            let error = Error::new(format!("`{}` is not part of the claim language", printable(first)));
            (Err(spelling::help_for_text(before, rest).into_iter().fold(error, Error::help)), width)
        }
        length => (Ok(Token::Name(name)), length),
    }
}

fn printable(character: char) -> String {
    if character.is_control() { character.escape_default().to_string() } else { character.to_string() }
}

/// The length of the number that `bytes` start with, or 0. The dots of `1..d` are not part of one.
fn number_length(bytes: &[u8]) -> usize {
    let after_digits =
        |from: usize| from + bytes.iter().skip(from).take_while(|b| b.is_ascii_digit()).count();
    let mut end = after_digits(0);
    if bytes.get(end) == Some(&b'.') && bytes.get(end + 1) != Some(&b'.') && after_digits(end + 1) > 1 {
        end = after_digits(end + 1);
    }
    if end > 0 && matches!(bytes.get(end), Some(b'e' | b'E')) {
        let digits = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
        if after_digits(digits) > digits {
            end = after_digits(digits);
        }
    }
    end
}
