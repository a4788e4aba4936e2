//! The count of work that budgets are in. A unit is one multiplication of a tape, about half a nanosecond.

use crate::trusted::tape::Tape;

/// Every allowance is a part of this, which is most of a second on one core.
pub(super) const WORK: f64 = 1.5e9;
/// Intervals cost about this many times as much as `f64`.
pub(super) const INTERVAL_COST: f64 = 700.0;

/// The work of building a tape and a machine for it: a few allocations, and a hash for each operation.
pub(super) fn setup_work(tape: &Tape) -> f64 {
    4000.0 + 400.0 * tape.len() as f64
}

/// What has been evaluated.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub cases: u64,
    /// The cases that met the hypotheses.
    pub met: u64,
    pub undefined: u64,
    pub work: f64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.cases += other.cases;
        self.met += other.met;
        self.undefined += other.undefined;
        self.work += other.work;
    }
}
