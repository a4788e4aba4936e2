//! Help for a token that does not belong. It never suggests a text that means something else.

use super::cursor::{Cursor, KEYWORDS};
use super::lexer::Token;
use super::spelling;
use crate::trusted::error::Result;

impl Cursor<'_> {
    /// What was probably meant at the next token.
    pub fn likely_slip(&self) -> Option<String> {
        self.position.checked_sub(1)?;
        let previous = self.previous();
        let (before, rest) = (self.source.slice(previous.span), &self.source.text[self.span().start..]);
        let after_operand = match &previous.token {
            Token::Name(name) => !KEYWORDS.contains(&name.as_str()),
            Token::Number(_) | Token::Symbol(")" | "]" | "'") => true,
            Token::Symbol(_) | Token::Title(_) | Token::End => false,
        };
        let after_number = matches!(previous.token, Token::Number(_));
        let help = match self.peek() {
            Token::Symbol(",") if after_number => return self.comma_in_number(),
            Token::Symbol("=") if matches!(before, "ord" | "p") => spelling::NORMS,
            Token::Symbol("=") => "a relation is one of `<`, `<=`, `==`, `!=`, `>=` and `>`",
            Token::Symbol("{") => "group with `( )`; `{ }` is a set of values",
            Token::Symbol(":") => "write `2..8` for a range of integers",
            Token::Symbol(".") => return Some(spelling::help_for_dot(before, rest)),
            Token::Symbol("'") | Token::Title(_) if previous.token.is(",") => {
                return spelling::help_for_norm(rest);
            }
            Token::Symbol("/") if previous.token.is("/") => "a comment starts with `#`",
            Token::Symbol(_) if previous.token == Token::End => {
                "to continue a statement, end the line before with the operator"
            }
            Token::Name(_) if self.sees_keyword() => "a line end or `;` separates statements",
            Token::Name(_) | Token::Number(_)
                if after_number && rest.starts_with(|it: char| it == '_' || it.is_ascii_digit()) =>
            {
                "a number has no space or `_` in it, and `,` separates entries"
            }
            Token::Name(_) | Token::Number(_) | Token::Symbol("(") if after_operand => {
                return Some(self.missing_operator());
            }
            Token::Name(_) | Token::Number(_) | Token::Symbol(_) | Token::Title(_) | Token::End => {
                return None;
            }
        };
        Some(help.to_owned())
    }

    /// `1,000` or `0,5`, with the cursor at the comma.
    fn comma_in_number(&self) -> Option<String> {
        (self.is_joined(self.position) && self.is_joined(self.position + 1)).then_some(())?;
        let whole = self.source.slice(self.previous().span);
        let tail =
            self.source.text[self.span().end..].split(|it: char| !it.is_ascii_digit() && it != ',').next()?;
        let groups: Vec<&str> = tail.split(',').take_while(|group| !group.is_empty()).collect();
        let is_grouped = !whole.starts_with('0') && groups.iter().all(|group| group.len() == 3);
        let (joined, decimal) =
            (format!("{whole}{}", groups.concat()), format!("{whole}.{}", groups.first()?));
        Some(match groups[..] {
            [group] if is_grouped && group != "000" => {
                format!("a number has no comma: write `{joined}`, or `{decimal}` if that is a decimal comma")
            }
            _ if is_grouped => format!("a number has no thousands separator: write `{joined}`"),
            _ => format!("a decimal takes a point: write `{decimal}`"),
        })
    }

    /// Two operands side by side.
    fn missing_operator(&self) -> String {
        let (first, second) = (self.source.slice(self.previous().span), self.source.slice(self.span()));
        let operator = self.position.checked_sub(2).map(|index| &self.lexemes[index].token);
        match (&self.previous().token, operator) {
            (_, Some(Token::Symbol(symbol @ ("/" | "^")))) => format!(
                "a product needs its `*`, and perhaps brackets: `{symbol} ({first} * {second})` is not `{symbol} {first} * {second}`"
            ),
            (Token::Name(_), _) => {
                format!("write `{first} * {second}` for a product, or `{first}({second})` for a function")
            }
            _ => format!("a product needs its `*`: write `{first} * {second}`"),
        }
    }

    /// Refuses words between `with probability` and its value.
    pub fn refuse_qualifier(&self) -> Result<()> {
        let says = |first: &str, second: &str| self.sees(first) && self.look_ahead(1).is(second);
        let help = if says("at", "least") || says("greater", "than") || self.sees(">=") || self.sees(">") {
            "the probability is a lower bound already: write `with probability EXPR`"
        } else if says("at", "most") || says("less", "than") || self.sees("<=") || self.sees("<") {
            "only a lower bound can be stated: write the opposite relation, `with probability 1 - (EXPR)`"
        } else {
            return Ok(());
        };
        Err(self.unexpected("a probability").help(help))
    }
}
