//! A witness as Python.

use serde_json::Value;

use crate::trusted::Witness;
use crate::trusted::terms::{Claim, Domain, Kind, Structure};

const PYTHON_KEYWORDS: [&str; 35] = [
    "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue", "def",
    "del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is",
    "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield",
];

/// Lines that give each variable the value that the witness stands for, given `import numpy as np`.
pub fn assignments(claim: &Claim, witness: &Witness) -> Vec<String> {
    let mut lines = Vec::new();
    for variable in &claim.variables {
        let reserved = variable.name == "np" || PYTHON_KEYWORDS.contains(&variable.name.as_str());
        let name = format!("{}{}", variable.name, if reserved { "_" } else { "" });
        let value = &witness.0[&variable.name];
        let Some(items) = value.as_array() else {
            let quote = if claim.graph.kind(variable.term) == Kind::Law { "\"" } else { "" };
            lines.push(format!(
                "{name} = {quote}{}{quote}",
                member(text(value), &variable.domain, claim, variable.term)
            ));
            continue;
        };
        let opening = format!("{name} = np.array(");
        let rows =
            if items.first().is_some_and(Value::is_array) { matrix(items) } else { vec![row(items, &[])] };
        let indent = " ".repeat(opening.len());
        lines.extend(
            rows.iter()
                .enumerate()
                .map(|(i, row)| format!("{}{row}", if i == 0 { &opening } else { &indent })),
        );
        let closing = match variable.domain {
            Domain::Array { structure: Structure::Unit, .. } if !is_axis(items) => {
                format!("); {name} = {name} / np.linalg.norm({name})")
            }
            // Gram-Schmidt is the QR factorisation whose R has a positive diagonal.
            Domain::Array { structure: Structure::Orth, .. } => {
                format!("); {name}, _r = np.linalg.qr({name}); {name} *= np.sign(np.diag(_r))")
            }
            _ => ")".to_owned(),
        };
        lines.last_mut().into_iter().for_each(|last| last.push_str(&closing));
    }
    lines
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A member of a set is written in the claim language, which has `^` for `**` and lists for arrays.
fn member(text: &str, domain: &Domain, claim: &Claim, term: crate::trusted::terms::TermId) -> String {
    match (domain, claim.graph.kind(term)) {
        (Domain::Set(_), Kind::Vector | Kind::Matrix) if text.starts_with('[') => format!("np.array({text})"),
        _ => text.replace('^', "**"),
    }
}

fn is_axis(entries: &[Value]) -> bool {
    let non_zero: Vec<&str> = entries.iter().map(text).filter(|&entry| entry != "0").collect();
    matches!(non_zero[..], ["1" | "-1"])
}

fn row(entries: &[Value], widths: &[usize]) -> String {
    let padded = |(j, entry)| format!("{:>width$}", text(entry), width = widths.get(j).copied().unwrap_or(0));
    format!("[{}]", entries.iter().enumerate().map(padded).collect::<Vec<_>>().join(", "))
}

/// A line for each row, with the columns aligned.
fn matrix(rows: &[Value]) -> Vec<String> {
    let rows: Vec<&Vec<Value>> = rows.iter().filter_map(Value::as_array).collect();
    let width = |j: usize| rows.iter().map(|row| text(&row[j]).len()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |(i, entries): (usize, &&Vec<Value>)| {
        let (before, after) = (if i == 0 { '[' } else { ' ' }, if i + 1 == rows.len() { ']' } else { ',' });
        format!("{before}{}{after}", row(entries, &widths))
    };
    rows.iter().enumerate().map(line).collect()
}
