//! The evidence for one statement: a witness, a search, or the cells of trials.

use serde_json::Value;

use super::charts;
use super::claim::verdict_badge;
use super::markup::{badge, escape, folded, row, terminal_text};
use crate::decimal::format_f64;
use crate::findings::{Findings, Refutation, TestedCell};
use crate::report::page::{counted, grouped};
use crate::report::text::write_findings;
use crate::trusted::terms::Verdict;

/// The plot of the search is shown if `is_conclusion`. For every step too, it would bury the proof.
pub(super) fn of(findings: &Findings, is_conclusion: bool) -> String {
    let mut html = String::new();
    if let Some(refutation) = &findings.refutation {
        let checked = refutation.how_checked();
        html += &format!("<h3>Counterexample <small>{checked}</small></h3>\n");
        html += &witness(refutation);
    }
    html.extend(findings.worst.iter().map(|worst| folded("The worst violation found", &witness(worst))));

    let search = findings.search.as_ref().filter(|_| findings.refutation.is_none());
    let rest = Findings { refutation: None, worst: None, search: search.cloned(), ..findings.clone() };
    let prose = terminal_text(|page| write_findings(page, &rest));
    if !prose.is_empty() {
        html += &format!("<p class=\"lines\">{prose}</p>\n");
    }
    html.extend(search.filter(|_| is_conclusion).and_then(|search| charts::margins(&search.margins)));
    if let Some(cells) = findings.sampling.as_ref().map(|it| &it.cells).filter(|cells| !cells.is_empty()) {
        html.extend(charts::failures(cells));
        html += &folded(&format!("The figures for {}", counted(cells.len() as u64, "cell")), &table(cells));
    }
    html
}

fn witness(Refutation { witness, violation, numpy, .. }: &Refutation) -> String {
    let variable = |(name, value)| format!("<div><var>{}</var> = {}</div>", escape(name), array(value));
    let variables: String = witness.0.iter().map(variable).collect();
    let [left, right] = [&violation.left, &violation.right].map(|side| {
        let text = if side.text == side.value { String::new() } else { escape(&side.text) };
        format!("<div><strong>{}</strong><code>{text}</code></div>", escape(&side.value))
    });
    format!(
        "<div class=\"witness\">{variables}</div>\n\
         <div class=\"sides\">{left}<span>is not {}</span>{right}</div>\n{}",
        escape(&violation.claimed),
        folded("In numpy", &format!("<pre>{}</pre>", escape(numpy.join("\n")))),
    )
}

/// A number, a column or a matrix.
fn array(value: &Value) -> String {
    let number = |value: &Value| escape(value.as_str().unwrap_or_default());
    let Some(rows) = value.as_array() else { return number(value) };
    let entries = |row: &'_ Value| {
        row.as_array().map_or_else(|| vec![number(row)], |row| row.iter().map(number).collect())
    };
    let rows: String = rows.iter().map(|it| row("td", entries(it))).collect();
    format!("<table class=\"matrix\">{rows}</table>")
}

fn table(cells: &[TestedCell]) -> String {
    let line = |(cell, number): (&TestedCell, u64)| {
        let verdict = match cell.verdict {
            Verdict::Held => badge("undecided", "doubtful"),
            verdict => verdict_badge(verdict, verdict.meets(Verdict::Held)),
        };
        let counts = [cell.trials, cell.failures].map(grouped);
        let chances = [cell.lower, cell.upper, cell.allowed].map(|chance| format_f64(chance, 4));
        row("td", [number.to_string(), escape(&cell.at), verdict].into_iter().chain(counts).chain(chances))
    };
    let head = row("th", ["", "cell", "verdict", "trials", "failures", "lower", "upper", "allowed"]);
    let lines: String = cells.iter().zip(1..).map(line).collect();
    format!("<div class=\"scroll\"><table class=\"cells\">\n{head}{lines}</table></div>")
}
