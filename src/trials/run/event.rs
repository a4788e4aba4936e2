//! Events that are made of comparisons, and how often they happen.

use std::ops::Range;

use super::trial::{Trial, Truth};

/// That every comparison of `met` is true and, if `broken` has any, that one of those is false.
/// Both are indices of a plan's comparisons.
#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub met: Range<usize>,
    pub broken: Range<usize>,
}

/// How often an event happened in some trials.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub trials: u64,
    pub hits: u64,
    /// It may or may not have happened.
    pub doubtful: u64,
    /// The doubtful trials in which all of [`Event::met`] held, and a side of [`Event::broken`] was certainly undefined.
    pub undefined: u64,
    /// The other doubtful trials in which it held, and a side may be undefined or a strict comparison tied.
    pub unresolved: u64,
    /// A comparison of [`Event::met`] was false.
    pub unmet: u64,
    /// All of [`Event::met`] held, and every value was defined.
    pub tested: u64,
}

impl Event {
    /// Counts `trial`, and tells whether the event clearly happened in it.
    #[inline]
    pub fn count(&self, trial: &Trial, counts: &mut Counts) -> bool {
        counts.trials += 1;
        let met = Truth::all(self.met.clone().map(|index| trial.truth(index)));
        if met == Truth::False {
            counts.unmet += 1;
            return false;
        }
        let mut defined = met != Truth::Undefined;
        let parts = self.broken.clone().map(|index| trial.truth(index));
        let intact = Truth::all(parts.inspect(|&part| defined &= part != Truth::Undefined));
        let intact = if self.broken.is_empty() { Truth::False } else { intact };
        let hit = defined && met == Truth::True && intact == Truth::False;
        counts.tested += u64::from(defined && met == Truth::True);
        counts.hits += u64::from(hit);
        if !hit && intact != Truth::True {
            self.count_doubtful(trial, met, counts);
        }
        hit
    }

    #[cold]
    fn count_doubtful(&self, trial: &Trial, met: Truth, counts: &mut Counts) {
        let is_unresolved = |index| match trial.truth(index) {
            Truth::Close => trial.is_strict(index),
            truth => truth == Truth::Undefined,
        };
        counts.doubtful += 1;
        if met == Truth::True && self.broken.clone().any(is_unresolved) {
            let is_undefined = self.broken.clone().any(|index| trial.is_undefined(index));
            *(if is_undefined { &mut counts.undefined } else { &mut counts.unresolved }) += 1;
        }
    }

    /// The events, each with at most one comparison to break, of which this one is the union.
    pub fn parts(&self) -> Vec<Self> {
        if self.broken.is_empty() {
            return vec![self.clone()];
        }
        self.broken.clone().map(|index| Self { met: self.met.clone(), broken: index..index + 1 }).collect()
    }
}

impl Counts {
    pub fn add(&mut self, other: Self) {
        self.trials += other.trials;
        self.hits += other.hits;
        self.doubtful += other.doubtful;
        self.undefined += other.undefined;
        self.unresolved += other.unresolved;
        self.unmet += other.unmet;
        self.tested += other.tested;
    }
}
