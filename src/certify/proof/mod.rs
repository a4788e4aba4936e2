//! Proof certificates, checked in exact arithmetic.
