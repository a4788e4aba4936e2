//! The two sides of a violation, for people.

use super::Page;
use crate::trusted::{Side, Violation};

/// A side is broken into lines of about this many characters, and past this many lines its middle is left out.
const WIDTH: usize = 80;
const LINES: usize = 4;

impl Violation {
    /// The same, but with the least eigenvalue of M where `M >= 0` fails.
    pub(super) fn readable(&self) -> Self {
        let Some((matrix, rest)) =
            self.left.text.strip_prefix("eig(0 - (").and_then(|it| it.rsplit_once("), 1)"))
        else {
            return self.clone();
        };
        let value = match self.left.value.as_str() {
            _ if self.right.text != "0" || self.left.value.starts_with(char::is_alphabetic) => {
                return self.clone();
            }
            "0" => "0".to_owned(),
            positive => format!("-{positive}"),
        };
        let left = Side { text: format!("the least eigenvalue of {matrix}{rest}"), value };
        Self { left, claimed: self.claimed.replace('<', ">"), ..self.clone() }
    }

    /// Whether it is of a relation such as `a or b`, which has no two sides to show.
    pub(super) fn is_compound(&self) -> bool {
        self.left.value == "false"
    }

    /// As comments, so that they paste into Python with the witness.
    pub(super) fn write(&self, page: &mut Page) {
        let Self { left, claimed, right, .. } = &self.readable();
        if self.is_compound() {
            return lines(&format!("{} is false", left.text)).iter().for_each(|line| page.line(line));
        }
        let sides: Vec<&Side> = [left, right].into_iter().filter(|side| side.text != side.value).collect();
        let verdict = format!("is not {claimed} {}", right.value);
        let mut verdict = (sides.len() < 2 || left.value == right.value).then_some(verdict);
        let mut rows = Vec::new();
        for side in sides {
            rows.extend(lines(&side.text).into_iter().map(|line| vec![line]));
            rows.last_mut()
                .into_iter()
                .for_each(|row| row.extend([format!("= {}", side.value)].into_iter().chain(verdict.take())));
        }
        rows.extend(verdict.map(|verdict| vec![format!("# {}", left.value), verdict]));
        page.table(&rows);
    }
}

fn lines(text: &str) -> Vec<String> {
    let mut lines = vec!["#".to_owned()];
    for word in text.split_inclusive([' ', '*', '+']) {
        match lines.last_mut() {
            Some(line) if line == "#" => *line += &format!(" {word}"),
            Some(line) if line.chars().count() + word.chars().count() <= WIDTH => *line += word,
            _ => lines.push(format!("#   {}", word.trim_start())),
        }
    }
    if lines.len() > LINES {
        lines.splice(LINES - 2..lines.len() - 1, ["#   ...".to_owned()]);
    }
    lines
}
