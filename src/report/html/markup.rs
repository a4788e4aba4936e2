//! Users' text as text, and the few elements that every part of a page uses.

use std::fmt::Display;

use crate::report::Page;

/// `text` with a picture in place of each character that XML forbids or that a reader would not see.
pub(crate) fn visible(text: &str) -> String {
    let picture = |c: char| match c {
        '\n' | '\t' => c,
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(c)).expect("U+2400 begins the control pictures"),
        // These reorder the text around them, or are no characters.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if c.is_control() => '\u{fffd}',
        _ => c,
    };
    text.chars().map(picture).collect()
}

/// `text` as the content of an element or of an attribute in double quotes.
pub(super) fn escape(text: impl Display) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;")];
    entities.into_iter().fold(visible(&text.to_string()), |text, (c, entity)| text.replace(c, entity))
}

/// The escaped text that `write` puts on a terminal, so that the page says the same.
pub(super) fn terminal_text(write: impl FnOnce(&mut Page)) -> String {
    let mut page = Page::new(false);
    write(&mut page);
    escape(page.finish().trim_end())
}

/// `class` is `good`, `bad` or `doubtful`.
pub(super) fn badge(word: &str, class: &str) -> String {
    format!(r#"<span class="badge {class}">{word}</span>"#)
}

/// Markup that is hidden until the reader opens it.
pub(super) fn folded(summary: &str, markup: &str) -> String {
    format!("<details><summary>{summary}</summary>{markup}</details>\n")
}

/// A row of `th` or `td` cells of markup.
pub(super) fn row(tag: &str, cells: impl IntoIterator<Item = impl Display>) -> String {
    let cells: String = cells.into_iter().map(|cell| format!("<{tag}>{cell}</{tag}>")).collect();
    format!("<tr>{cells}</tr>\n")
}
