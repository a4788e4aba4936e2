//! The functions that are written in the claim language.

use std::sync::LazyLock;

use super::call::Definition;
use crate::trusted::error::Source;
use crate::trusted::syntax::tree::Statement;
use crate::trusted::syntax::{Ambiguity, parse_blocks};

pub(crate) const TEXT: &str = include_str!("prelude.claims");

static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    let source = Source::new("prelude", TEXT);
    let lines = parse_blocks(&source, Ambiguity::Ignore)
        .expect("the prelude is well formed")
        .into_iter()
        .flat_map(|block| block.lines);
    let definition = |statement| {
        if let Statement::Function(it) = statement { Definition::new(&it, &source).ok() } else { None }
    };
    lines.map(|line| definition(line.statement).expect("the prelude has only functions")).collect()
});

pub(super) fn definitions() -> &'static [Definition] {
    &DEFINITIONS
}

/// The usage and the help of every function that a claim may want: those of the prelude have a comment.
#[cfg(feature = "cli")]
pub(crate) fn functions() -> impl Iterator<Item = (String, &'static str)> {
    use {super::call::INTRINSICS, crate::trusted::terms::BUILTINS};

    let given = BUILTINS.iter().map(|it| (it.usage, it.help)).chain(INTRINSICS);
    let defined = definitions().iter().filter_map(|it| Some((it.usage(), it.help()?)));
    given.map(|(usage, help)| (usage.to_owned(), help)).chain(defined)
}
