//! Bad input, reported the way a compiler does: the cause, the place and a way out.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// A result whose failure is bad input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A text of claims, and the name that messages call it by.
#[derive(Debug)]
pub(crate) struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// Drops a byte-order mark and makes every line end `\n`.
    pub fn new(name: &str, text: &str) -> Arc<Self> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Arc::new(Self { name: name.to_owned(), text })
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    /// The text of `span` on one line, without its comments.
    pub fn code(&self, span: Span) -> String {
        let code = self.slice(span).lines().map(|line| line.split('#').next().unwrap_or(line));
        code.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    }
}

/// Bytes of a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// Bad input. It displays as a message that points at the text at fault.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    message: String,
    help: Option<String>,
    span: Option<Span>,
    source: Option<Arc<Source>>,
}

impl Error {
    /// An error that belongs to no place in a claim.
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), help: None, span: None, source: None }))
    }

    /// Adds a line that says what to do instead.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Adds `help`, unless there is some already.
    #[must_use]
    pub(crate) fn or_help(mut self, help: impl Into<String>) -> Self {
        self.0.help.get_or_insert(help.into());
        self
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The message as it displays, with terminal colours.
    pub fn styled(&self) -> String {
        self.render(&Renderer::styled())
    }

    /// Points at `span`, unless the error already points somewhere.
    #[must_use]
    pub(crate) fn at(mut self, span: impl Into<Option<Span>>) -> Self {
        self.0.span = self.0.span.or(span.into());
        self
    }

    /// Puts the name of a file before the cause.
    #[cfg(feature = "cli")]
    #[must_use]
    pub(crate) fn prefixed(mut self, name: &str) -> Self {
        self.0.message = format!("{name}: {}", self.0.message);
        self
    }

    /// Names the text that the span refers to, unless it is already named.
    #[must_use]
    pub(crate) fn within(mut self, source: &Arc<Source>) -> Self {
        self.0.source.get_or_insert_with(|| source.clone());
        self
    }

    /// Offers the candidate that `unknown` was most likely meant to be.
    #[must_use]
    pub(crate) fn suggest<'a>(self, unknown: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        let lowered = unknown.to_lowercase();
        // `x2` is no slip for `x1`.
        let digits = |name: &str| name.replace(|it: char| !it.is_ascii_digit(), "");
        let nearest = candidates
            .into_iter()
            .filter(|name| digits(name) == digits(unknown))
            .map(|name| (strsim::osa_distance(&lowered, &name.to_lowercase()), name))
            .filter(|&(distance, name)| 3 * distance <= name.len().max(unknown.len()))
            .min();
        match nearest {
            Some((_, name)) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    fn render(&self, renderer: &Renderer) -> String {
        let Details { message, help, span, source } = &*self.0;
        let mut group = Group::with_title(Level::ERROR.primary_title(message));
        if let (Some(span), Some(source)) = (span, source) {
            let mark = AnnotationKind::Primary.span(span.range());
            group = group.element(Snippet::source(&source.text).path(&source.name).annotation(mark));
        }
        renderer.render(&[group.elements(help.iter().map(|help| Level::HELP.message(help)))])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}

/// The same as `Display`, so that `unwrap` in a test shows the place.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}
