//! From text to a [`Claim`].

mod elaborate;
mod syntax;
mod terms;

pub(crate) use elaborate::{Context, parse_claims, parse_expression, parse_relation, prelude};
pub(crate) use syntax::tree::{Comparator, Connective, Operator, Reduction};
pub(crate) use syntax::{Ambiguity, plain_name};
pub(crate) use terms::*;
pub use terms::{Claim, Verdict};
