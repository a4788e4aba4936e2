//! Every claim of `claims/`, as a test of its own.

fn main() {}
