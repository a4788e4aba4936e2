//! How much work an attempt at a statement may take. It is counted, so that no result depends on the clock.

use crate::options::{MILLISECOND, Work};
use crate::trusted::terms::Claim;

/// The work of a quick attempt.
const QUICK: Work = 96.0 * MILLISECOND;
/// The work for a step with a probability, which is as often as not a bound from elsewhere.
const MODERATE: Work = 2.0 * QUICK;
/// The work for any other statement of a proof.
const THOROUGH: Work = 5.0 * QUICK;

/// What is left for one attempt.
#[derive(Clone, Copy)]
pub(crate) struct Allowance<'a> {
    /// [`Work`], as a whole number.
    pub(super) work: usize,
    is_cut_short: &'a dyn Fn() -> bool,
}

impl<'a> Allowance<'a> {
    pub fn quick(is_cut_short: &'a dyn Fn() -> bool) -> Self {
        Self { work: QUICK as usize, is_cut_short }
    }

    /// For the statement of `claim` that comes after that many `steps`.
    pub fn full(claim: &Claim, steps: usize, is_cut_short: &'a dyn Fn() -> bool) -> Self {
        let work = match claim.steps.get(steps) {
            _ if !claim.has_argument() => QUICK,
            Some(step) if step.probability.is_some() => MODERATE,
            _ => THOROUGH,
        };
        Self { work: work as usize, is_cut_short }
    }

    pub(super) fn divided(self, parts: usize) -> Self {
        Self { work: self.work / parts, ..self }
    }

    /// Whether there is work left, after `work` more.
    pub(super) fn spend(&mut self, work: usize) -> bool {
        self.work = if (self.is_cut_short)() { 0 } else { self.work.saturating_sub(work) };
        self.work > 0
    }
}

impl Claim {
    /// Whether it has steps, or cites a claim.
    pub(crate) fn has_argument(&self) -> bool {
        !self.steps.is_empty() || !self.cited.is_empty()
    }
}
