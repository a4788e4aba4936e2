//! The search on claims with known answers.

fn main() {}
