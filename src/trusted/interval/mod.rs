//! Arithmetic whose results contain the true value.

mod enclosure;
mod exact;
mod product;
mod spectrum;
#[cfg(test)]
mod tests;

pub(crate) use enclosure::{Enclosure, Rigorous, magnitude};
pub(crate) use exact::{Definiteness, ENCLOSED_ORDER, definiteness};
pub(crate) use spectrum::F64_BITS;
