//! A report as JUnit XML.

use crate::check::Report;

pub(crate) fn render(_report: &Report) -> String {
    String::new()
}
