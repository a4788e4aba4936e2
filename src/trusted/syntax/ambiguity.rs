//! Text that the grammar reads one way, and that its author may have meant another.

use super::cursor::{Ambiguity, Cursor};
use super::tree::{Expression, Form, Operator};
use crate::trusted::error::{Error, Result, Span};

impl Cursor<'_> {
    /// Refuses `{100, 1,000}` and, among `entries` of a list or a set, `[3 -4]`.
    pub fn refuse_ambiguous_items(&self, items: &[Expression], are_entries: bool) -> Result<()> {
        if self.ambiguity == Ambiguity::Ignore {
            return Ok(());
        }
        self.refuse_comma_in_number(items)?;
        items.iter().filter(|_| are_entries).try_for_each(|item| self.refuse_sign_without_comma(item))
    }

    /// A comma between digits may be part of a number if other commas have a space after them, or a 0 leads.
    fn refuse_comma_in_number(&self, items: &[Expression]) -> Result<()> {
        let text = |item: &Expression| self.source.slice(item.span);
        let is_tight = |pair: &[Expression]| pair[0].span.end + 1 == pair[1].span.start;
        let has_spaces = !items.windows(2).all(is_tight);
        let is_paired = items.windows(2).enumerate().all(|(index, pair)| is_tight(pair) == (index % 2 == 0));
        for pair in items.windows(2).filter(|pair| is_tight(pair)) {
            let whole = text(&pair[0]).trim_start_matches(|letter: char| !letter.is_ascii_digit());
            let rest = text(&pair[1]);
            let group = &rest[..rest.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(rest.len())];
            if whole.is_empty() || group.is_empty() || !whole.bytes().all(|byte| byte.is_ascii_digit()) {
                continue;
            }
            let is_thousands = whole.len() <= 3 && group.len() == 3 && !whole.starts_with('0');
            let is_plain = text(&pair[0]).trim_start_matches('-') == whole;
            let is_decimal = is_plain && (whole == "0" || (is_paired && items.len().is_multiple_of(2)));
            if (group.len() > 1 && group.starts_with('0')) || (has_spaces && (is_thousands || is_decimal)) {
                let first = text(&pair[0]);
                let one = format!("{first}{}{rest}", if is_thousands { "" } else { "." });
                let error = Error::new(format!("`{first},{rest}` could be the one number {one}, or two"));
                let help = format!("write `{one}` for one, or `{first}, {rest}` for two");
                return Err(error.at(pair[0].span.to(pair[1].span)).help(help));
            }
        }
        Ok(())
    }

    /// MATLAB reads a sign with a space before it and none after as the start of another entry.
    fn refuse_sign_without_comma(&self, item: &Expression) -> Result<()> {
        let Form::Arithmetic(first, links) = &item.form else { return Ok(()) };
        let mut end = first.span.end;
        for link in links.iter().filter(|_| first.span.start == item.span.start) {
            let between = &self.source.text[end..link.operand.span.start];
            let is_sign = matches!(link.operator, Operator::Add | Operator::Subtract);
            if is_sign
                && between.starts_with(char::is_whitespace)
                && between.trim_start().chars().count() == 1
            {
                let before = self.source.code(Span { end, ..item.span });
                let after = self.source.code(link.operand.span.to(item.span));
                let sign = link.operator.symbol();
                let error = Error::new(format!("`{before} {sign}{after}` could be one entry, or two"));
                let help =
                    format!("write `{before} {sign} {after}` for one, or `{before}, {sign}{after}` for two");
                return Err(error.at(item.span).help(help));
            }
            end = link.operand.span.end;
        }
        Ok(())
    }

    /// The comment after the last token, if it would carry on the statement were `#` an operator.
    pub fn commented_operand(&self) -> Option<Expression> {
        let comment = self.previous().comment.filter(|_| self.ambiguity == Ambiguity::Refuse)?;
        // The weighted mean is written `A #_t B` or `A #_{1/2} B`.
        let text = self.source.slice(comment);
        let weight = if text.starts_with('_') { text.find(' ')? } else { 0 };
        let part = Span { start: comment.start + weight, ..comment };
        let mut cursor = Cursor::within(self.source, part, Ambiguity::Ignore).ok()?;
        let operand = cursor.sum().ok()?;
        let follows =
            ["<", "<=", "==", ">=", ">", ")", "]", ",", "with"].iter().any(|symbol| cursor.sees(symbol));
        (follows || cursor.end_statement().is_ok()).then_some(operand)
    }
}
