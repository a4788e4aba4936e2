//! The `spikecheck` program.

fn main() {}
