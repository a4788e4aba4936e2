//! One claim: its verdict, its text, its evidence and its proof.

use super::evidence;
use super::markup::{badge, escape};
use crate::check::{Outcome, Step};
use crate::findings::Findings;
use crate::report::proof;
use crate::trusted::terms::Verdict;

/// Its line in the table of contents.
pub(super) fn entry((index, outcome): (usize, &Outcome)) -> String {
    format!("<li><a href=\"#claim-{index}\">{}</a></li>\n", heading(outcome))
}

pub(super) fn section((index, outcome): (usize, &Outcome)) -> String {
    let mut html = format!("<section id=\"claim-{index}\">\n<h2>{}</h2>\n", heading(outcome));
    html.extend(outcome.title.iter().map(|title| format!("<p>{}</p>\n", escape(title))));
    let set = outcome.constants.set.iter().map(|name| format!("{name} = {}", outcome.constants.values[name]));
    let set: String = set.map(|constant| format!(", with <strong>{}</strong>", escape(constant))).collect();
    html += &format!("<p class=\"faint\">{}:{}{set}</p>\n", escape(&outcome.file), outcome.line);
    html += &format!("<pre class=\"source\">{}</pre>\n", escape(&outcome.source));
    html += &sharp(outcome);
    html + &evidence::of(&outcome.findings, true) + &steps(outcome) + "</section>\n"
}

/// What the terminal says of the best constant.
fn sharp(outcome: &Outcome) -> String {
    let findings =
        Findings { sharp: outcome.findings.sharp.clone(), ..Findings::new(outcome.findings.verdict) };
    let alone =
        Outcome { findings, steps: vec![], follows: None, proof: None, cited: vec![], ..outcome.clone() };
    alone.to_string().lines().skip(1).map(|line| format!("<p>{}</p>\n", escape(line))).collect()
}

fn heading(outcome: &Outcome) -> String {
    let verdict = outcome.findings.verdict;
    let mark = match &outcome.findings.sharp {
        Some(sharp) => badge(if sharp.unbounded { "unbounded" } else { "sharp" }, "good"),
        None => verdict_badge(verdict, outcome.passed),
    };
    let remark = outcome.remark().unwrap_or_default();
    format!("{mark} <span>{} <small>{remark}</small></span>", escape(&outcome.name))
}

pub(super) fn verdict_badge(verdict: Verdict, is_welcome: bool) -> String {
    let class = match verdict {
        _ if is_welcome => "good",
        Verdict::Suspect | Verdict::Vacuous => "doubtful",
        _ => "bad",
    };
    badge(verdict.word(), class)
}

fn steps(outcome: &Outcome) -> String {
    let cited = outcome.cited.iter().filter_map(|cited| {
        cited.conclusion.as_ref().map(|conclusion| step(&format!("cited {}", cited.name), conclusion))
    });
    let own = outcome
        .steps
        .iter()
        .zip(1..)
        .map(|(it, number)| step(&format!("step {number}, line {}", it.line), it));
    let items: String = cited.chain(own).collect();
    let Some(summary) = proof::summary(outcome) else { return String::new() };
    let facts = outcome.proof.as_ref().map(|proof| uses(&[], &proof.facts)).unwrap_or_default();
    format!("<h3>Proof</h3>\n<ol class=\"steps\">\n{items}</ol>\n<p>{}</p>\n{facts}", escape(summary))
}

fn step(label: &str, step: &Step) -> String {
    let verdict = step.findings.verdict;
    let uses = step.proof.as_ref().map(|proof| {
        let steps = proof.steps.iter().map(|number| format!("step {number}"));
        uses(&steps.chain(proof.cites.iter().cloned()).collect::<Vec<_>>(), &proof.facts)
    });
    format!(
        "<li>{}<div><code>{}</code> <small>{}</small>\n{}{}</div></li>\n",
        verdict_badge(verdict, verdict.meets(Verdict::Held)),
        escape(&step.text),
        escape(label),
        uses.unwrap_or_default(),
        evidence::of(&step.findings, false),
    )
}

/// What a derivation rests on.
fn uses(statements: &[String], facts: &[String]) -> String {
    let lists = [("derived from", statements), ("facts used:", facts)];
    let lists = lists.iter().filter(|(_, list)| !list.is_empty());
    lists.map(|(what, list)| format!("<p class=\"faint\">{what} {}</p>\n", escape(list.join(", ")))).collect()
}
