//! The account of a task's work, and the spreading of cells over threads.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::error::Result;
use crate::options::{Budget, Options, SECOND, Work};

/// The default budget of a statement.
pub(crate) const STATEMENT_WORK: Work = 8.0 * SECOND;
/// Cells whose trials hold no more bytes than this may run side by side. Larger ones share out their trials instead.
const LIGHT_BYTES: f64 = 4e6;

/// The work that a task may do, and has done on all threads.
pub(crate) struct Account {
    budget: Budget,
    /// With a time in the options, this is only a guess at what fits in it.
    pub total: Work,
    done: AtomicU64,
}

impl Account {
    /// `work` is what the task may do under the default options.
    pub fn new(options: &Options, work: Work) -> Self {
        let timed = options.time.map(|time| time.as_nanos() as f64 * rayon::current_num_threads() as f64);
        let (budget, total) = (Budget::new(options, work), timed.unwrap_or(work * options.effort));
        Self { budget, total, done: AtomicU64::new(0) }
    }

    pub fn charge(&self, work: Work) {
        self.done.fetch_add(work as u64, Relaxed);
    }

    pub fn done(&self) -> Work {
        self.done.load(Relaxed) as f64
    }

    /// The part of the budget that is spent. So that results repeat, decide by it only while no other thread
    /// is charging.
    pub fn spent(&self) -> f64 {
        self.budget.spent(self.done())
    }

    pub fn left(&self) -> Work {
        (1.0 - self.spent()).max(0.0) * self.total
    }

    pub fn is_timed(&self) -> bool {
        self.budget.is_timed()
    }

    pub fn is_cut_short(&self) -> bool {
        self.budget.is_cut_short()
    }
}

/// Does `task` for each of `cells`: side by side, unless the largest holds too many `bytes` for that.
pub(crate) fn for_each_cell<C: Send, R: Send>(
    cells: Vec<C>,
    bytes: impl Fn(&C) -> f64,
    task: impl Fn(C) -> Result<R> + Sync + Send,
) -> Result<Vec<R>> {
    if cells.iter().all(|cell| bytes(cell) <= LIGHT_BYTES) {
        // Collected first, so that the error that is returned is always the first.
        cells.into_par_iter().with_max_len(1).map(task).collect::<Vec<_>>().into_iter().collect()
    } else {
        cells.into_iter().map(task).collect()
    }
}
