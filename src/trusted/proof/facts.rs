//! The axioms. Each is a claim, which a derivation uses as it would a cited one.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use crate::trusted::error::Source;
use crate::trusted::terms::{Claim, parse_claims};

pub(crate) const FACTS_TEXT: &str = include_str!("facts.claims");

/// The names that the facts of the spiked setting share. theta_hat = c theta + s U2 z, for a unit vector z.
/// At s = 0 the eigenvector that defines z is at a tie, and any unit vector will do.
const SPIKED: &str = "use spiked
let s = sin(angle(theta_hat, theta)); let c = cos(angle(theta_hat, theta))
let m = eig(Sigma_hat, 1) - 1
let y = U2' * theta_hat; let z = align(eigvec(outer(y, y), 1), y)
let b = dot(z, p_tilde); let q = dot(z, P22 * z)";

static FACTS: LazyLock<Vec<Arc<Claim>>> = LazyLock::new(|| {
    let source = Source::new("facts", &FACTS_TEXT.replace("use spiked", SPIKED));
    parse_claims(&source, "", &BTreeMap::new(), &[]).expect("the facts are well formed")
});

/// The facts that every proof rests on. `docs/proofs.md` proves each.
pub fn facts() -> impl Iterator<Item = &'static Claim> {
    FACTS.iter().map(|fact| &**fact)
}

pub(crate) fn fact(name: &str) -> Option<&'static Claim> {
    facts().find(|fact| fact.name == name)
}
