//! Spreads trials over threads, in blocks that each have their own stream, and keeps account of the work.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::plan::{MAX_BYTES, Plan};
use super::trial::{Trial, Worker};
use crate::error::Result;
use crate::kernel::Stream;
use crate::options::{Budget, Options};
use crate::trials::rare::mixture::Mixture;
use crate::trials::shortcuts::sampler::LANES;

/// The nanoseconds of a block of trials.
const BLOCK_COST: f64 = 2e5;
/// The blocks whose tallies are held at once.
const WAVE: u64 = 1024;
/// Cells whose trials hold no more bytes than this may run side by side.
const LIGHT_BYTES: f64 = 4e6;

/// The work that a task may do and has done, in the nanoseconds of [`Plan::cost`].
pub(crate) struct Account {
    budget: Budget,
    /// With a time in the options, this is only a guess at what fits in it.
    pub total: f64,
    pub is_timed: bool,
    done: AtomicU64,
}

impl Account {
    pub fn new(options: &Options, work: f64) -> Self {
        let timed = options.time.map(|time| time.as_nanos() as f64 * rayon::current_num_threads() as f64);
        let (budget, total) = (Budget::new(options, work), timed.unwrap_or(work * options.effort));
        Self { budget, total, is_timed: timed.is_some(), done: AtomicU64::new(0) }
    }

    pub fn charge(&self, work: f64) {
        self.done.fetch_add(work as u64, Relaxed);
    }

    pub fn done(&self) -> f64 {
        self.done.load(Relaxed) as f64
    }

    /// The part of the budget that is spent. So that results repeat, decide by it only while no other thread
    /// is charging.
    pub fn spent(&self) -> f64 {
        self.budget.spent(self.done())
    }

    pub fn left(&self) -> f64 {
        (1.0 - self.spent()).max(0.0) * self.total
    }

    pub fn is_cut_short(&self) -> bool {
        self.budget.is_cut_short()
    }
}

/// Names a family of random streams. Keys that are derived in different ways are independent.
#[derive(Clone, Copy)]
pub(crate) struct StreamKey(pub u64);

impl StreamKey {
    pub fn with(self, label: &str) -> Self {
        label.bytes().fold(self.nth(label.len() as u64), |key, byte| key.nth(byte.into()))
    }

    pub fn nth(self, index: u64) -> Self {
        Self(rand::Rng::next_u64(&mut self.stream(index)))
    }

    pub fn stream(self, index: u64) -> Stream {
        Stream::new(self.0, index)
    }
}

/// What is kept of some trials.
pub(crate) trait Tally: Send {
    /// Takes in the tally of the trials that come next.
    fn merge(&mut self, later: Self);
}

/// The workers of one plan, each made when a thread first needs it.
pub(crate) struct Runner<'a> {
    pub plan: &'a Plan,
    pub account: &'a Account,
    workers: Vec<Option<Worker<'a>>>,
    settling: AtomicU64,
}

impl<'a> Runner<'a> {
    pub fn new(plan: &'a Plan, account: &'a Account) -> Self {
        let count = rayon::current_num_threads().min((MAX_BYTES / plan.bytes) as usize).max(1);
        Self { plan, account, workers: (0..count).map(|_| None).collect(), settling: AtomicU64::new(0) }
    }

    /// The nanoseconds that doubtful trials have taken, beyond the plan's cost.
    pub fn settling(&self) -> f64 {
        self.settling.load(Relaxed) as f64
    }

    /// Runs `count` trials, or fewer if the meter cuts them short. The result does not depend on the threads.
    pub fn run<T: Tally>(
        &mut self,
        key: StreamKey,
        count: u64,
        tilt: Option<&Mixture>,
        empty: impl Fn() -> T + Sync,
        record: impl Fn(&mut T, &Trial) + Sync,
    ) -> Result<T> {
        let (plan, account, settling) = (self.plan, self.account, &self.settling);
        let size = match (BLOCK_COST / plan.cost) as u64 {
            few if few < LANES as u64 && !matches!(plan.route, super::plan::Route::Bidiagonal { .. }) => {
                few.max(1)
            }
            many => many.max(1).next_multiple_of(LANES as u64),
        };
        let (blocks, mut total) = (count.div_ceil(size), empty());
        for first in (0..blocks).step_by(WAVE as usize).take_while(|_| !account.is_cut_short()) {
            let (next, end) = (AtomicU64::new(first), blocks.min(first + WAVE));
            let work = |worker: &mut Option<Worker<'a>>| {
                let mut tallies = Vec::new();
                while !account.is_cut_short()
                    && let block = next.fetch_add(1, Relaxed)
                    && block < end
                {
                    let worker = match worker {
                        Some(worker) => worker,
                        None => worker.insert(Worker::new(plan)?),
                    };
                    let (mut tally, trials) = (empty(), size.min(count - block * size));
                    worker.run(&mut key.stream(block), trials, tilt, |trial| record(&mut tally, trial));
                    tallies.push((block, tally));
                    account.charge(
                        trials as f64 * (plan.cost + tilt.map_or(0.0, Mixture::cost)) + worker.settling(),
                    );
                    settling.fetch_add(worker.settling() as u64, Relaxed);
                    if block % 64 == 63 || plan.cost > 64.0 * BLOCK_COST {
                        account.spent();
                    }
                }
                Ok(tallies)
            };
            let hands = self.workers.len().min((end - first) as usize);
            let shares: Vec<_> = self.workers[..hands].par_iter_mut().map(work).collect::<Result<_>>()?;
            let mut tallies: Vec<_> = shares.into_iter().flatten().collect();
            tallies.sort_unstable_by_key(|&(block, _)| block);
            tallies.into_iter().for_each(|(_, tally)| total.merge(tally));
        }
        Ok(total)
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

impl Tally for super::event::Counts {
    fn merge(&mut self, later: Self) {
        self.add(later);
    }
}

impl<T: Send> Tally for Vec<T> {
    fn merge(&mut self, later: Self) {
        self.extend(later);
    }
}
