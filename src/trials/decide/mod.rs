//! Decides a comparison that `f64` leaves in doubt.

pub(super) mod cancel;
pub(super) mod radicals;
