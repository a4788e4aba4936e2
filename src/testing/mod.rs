//! For your own tests: one test for each claim, proptest strategies, and an audit of an eigensolver.
