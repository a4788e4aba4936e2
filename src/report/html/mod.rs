//! A report as one self-contained page.

use crate::check::Report;

pub(crate) fn render(_report: &Report) -> String {
    String::new()
}
