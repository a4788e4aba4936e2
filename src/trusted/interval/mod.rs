//! Arithmetic whose results contain the true value.

mod enclosure;
mod exact;
mod product;
mod proposal;
mod radius;
mod spectrum;
#[cfg(test)]
mod tests;

pub(crate) use enclosure::{Dyadic, Enclosure, Rigorous, magnitude};
pub(crate) use exact::{Definiteness, ENCLOSED_ORDER, definiteness};
pub(crate) use proposal::{F64_BITS, Propose};
