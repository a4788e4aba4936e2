//! Tests of tails.
