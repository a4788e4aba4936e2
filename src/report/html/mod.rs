//! A report as one self-contained page, with no script and nothing to fetch.

mod axis;
mod charts;
mod claim;
mod evidence;
mod markup;
mod plot;
mod sweep;

pub(super) use markup::visible;
use markup::{badge, escape, terminal_text};

use super::{simulation, text};
use crate::check::Report;
use crate::findings::Simulation;

pub(crate) fn render(report: &Report) -> String {
    let mut body = String::new();
    if report.interrupted {
        body += "<p class=\"notice\">The run was interrupted. Undecided claims are left out.</p>\n";
    } else if report.errors.is_empty() {
        let summary = terminal_text(|page| text::summary(page, report, report.claims.len()));
        body += &format!("<p class=\"summary\">{summary}</p>\n");
    }
    for error in &report.errors {
        let (badge, name, message) = (badge("error", "bad"), escape(&error.name), escape(&error.message));
        body += &format!("<section><h2>{badge} {name}</h2><pre>{message}</pre></section>\n");
    }
    if report.claims.len() > 1 {
        let entries: String = report.claims.iter().enumerate().map(claim::entry).collect();
        body += &format!("<nav><ul>\n{entries}</ul></nav>\n");
    }
    body.extend(report.claims.iter().enumerate().map(claim::section));
    document("spikecheck report", &format!("seed {}, alpha {:e}", report.seed, report.alpha), &body)
}

pub(crate) fn render_simulation(results: &Simulation) -> String {
    let table = terminal_text(|page| simulation::write(page, results));
    let body =
        format!("{}<section><h2>Every cell</h2><pre>{table}</pre></section>\n", sweep::sections(results));
    document("spikecheck simulation", &format!("seed {}", results.seed), &body)
}

fn document(title: &str, settings: &str, body: &str) -> String {
    let (style, version) = (include_str!("style.css"), env!("CARGO_PKG_VERSION"));
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<header><h1>{title}</h1><p class="faint">version {version}, {settings}</p></header>
<main>
{body}</main>
</body>
</html>
"#
    )
}
