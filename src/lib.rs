//! Checks matrix inequalities, tail bounds and their proofs.
