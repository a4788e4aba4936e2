//! The search for derivations.
