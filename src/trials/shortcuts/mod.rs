//! Samplers that are exact in law, and the terms that each can supply.

pub(super) mod accuracy;
pub(super) mod basis;
pub(super) mod invariance;
pub(super) mod pencil;
pub(super) mod sampler;
pub(super) mod supplied;
