//! Tests of soundness.
