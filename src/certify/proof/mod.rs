//! Proof certificates, checked in exact arithmetic.

mod certificate;

pub use certificate::Certificate;
