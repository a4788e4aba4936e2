//! Confidence bounds.
