//! `verify`.

use std::fs::File;
use std::path::Path;

use super::Exit;
use super::args::{Format, Verify};
use super::output::json;
use super::session::Session;
use crate::check::Status;
use crate::error::{Error, Result};
use crate::limits::REPORT_BYTES;
use crate::load::{read_text, unreadable};
use crate::report::{Page, printable};

pub fn run(arguments: &Verify) -> Result<Exit> {
    if arguments.shared.html.is_some() {
        return Err(Error::new("`verify` writes no page").help("give `--html` to `check` or `sharpen`"));
    }
    let name = arguments.report.display().to_string();
    let text = if arguments.report == Path::new("-") {
        read_text("standard input", std::io::stdin(), REPORT_BYTES)?
    } else {
        read_text(&name, File::open(&name).map_err(|error| unreadable(&name, &error))?, REPORT_BYTES)?
    };
    let verifications = crate::verify(&text).map_err(|error| error.prefixed(&name))?;

    let mut session = Session::start(&arguments.shared)?;
    let mut page = session.page();
    for verification in &verifications {
        let (style, word) = match verification.status {
            Status::Verified => (Page::GOOD, "verified"),
            Status::Rejected => (Page::BAD, "rejected"),
            Status::Unchecked => (Page::FAINT, "unchecked"),
        };
        let (name, detail) = (printable(&verification.name), printable(&verification.detail));
        page.line(format_args!("{} {name}: {detail}", page.paint(style, format_args!("{word:9}"))));
    }
    session.emit(&match arguments.format {
        Format::Text => page.finish(),
        Format::Json => json(&serde_json::json!({"version": 1, "claims": verifications})),
    })?;
    let rejected = verifications.iter().any(|verification| verification.status == Status::Rejected);
    session.finish(if rejected { Exit::Failed } else { Exit::Passed }, String::new)
}
