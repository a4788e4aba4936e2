//! Comparisons in one trial, and the events that are made of them.

use std::ops::Range;

use super::rounded::{Rounded, Tracking};
use super::trial::Trial;
use crate::eval::{Machine, Test};

/// What can be said of a comparison, or of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Truth {
    True,
    False,
    /// The sides agree to within rounding.
    Close,
    Undefined,
}

/// By how much the side that should be the smaller exceeds the other. It is NaN if either is undefined.
#[inline]
pub(super) fn excess(machine: &Machine<Tracking>, test: &Test) -> Rounded {
    match (machine.scalar(test.lower), machine.scalar(test.upper)) {
        (Ok(lower), Ok(upper)) => {
            Rounded { value: lower.value - upper.value, error: lower.error + upper.error }
        }
        _ => Rounded { value: f64::NAN, error: 0.0 },
    }
}

impl Truth {
    #[inline]
    pub fn of(excess: Rounded) -> Self {
        match excess.value {
            value if value < -excess.error => Self::True,
            value if value > excess.error => Self::False,
            value if value.is_nan() => Self::Undefined,
            _ => Self::Close,
        }
    }

    /// Of a conjunction. One false part decides it.
    #[inline]
    pub fn all(parts: impl Iterator<Item = Self>) -> Self {
        parts.fold(Self::True, |all, part| match (all, part) {
            (Self::False, _) | (_, Self::False) => Self::False,
            (Self::Undefined, _) | (_, Self::True) => all,
            _ => part,
        })
    }
}

/// That every comparison of `met` is true and, if `broken` has any, that one of those is false.
/// Both are indices of a plan's comparisons.
#[derive(Clone, Debug)]
pub(super) struct Event {
    pub met: Range<usize>,
    pub broken: Range<usize>,
}

/// How often an event happened in some trials.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    pub trials: u64,
    pub hits: u64,
    /// It may or may not have happened.
    pub doubtful: u64,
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
        counts.doubtful += u64::from(!hit && intact != Truth::True);
        hit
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
        self.unmet += other.unmet;
        self.tested += other.tested;
    }
}
