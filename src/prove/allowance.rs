//! How much work an attempt at a statement may take. It is counted, so that no result depends on the clock.

use crate::trusted::terms::Claim;

/// The work of a quick attempt: about a tenth of a second.
const QUICK: usize = 6_000_000;
/// The work for a step with a probability, which is as often as not a bound from elsewhere.
const MODERATE: usize = 12_000_000;
/// The work for any other statement of a proof.
const THOROUGH: usize = 30_000_000;

/// What is left for one attempt.
#[derive(Clone, Copy)]
pub(crate) struct Allowance<'a> {
    /// In units of 10 to 20 ns.
    pub(super) work: usize,
    is_cut_short: &'a dyn Fn() -> bool,
}

impl<'a> Allowance<'a> {
    pub fn quick(is_cut_short: &'a dyn Fn() -> bool) -> Self {
        Self { work: QUICK, is_cut_short }
    }

    /// For the statement of `claim` that comes after that many `steps`.
    pub fn full(claim: &Claim, steps: usize, is_cut_short: &'a dyn Fn() -> bool) -> Self {
        let work = match claim.steps.get(steps) {
            _ if !claim.has_argument() => QUICK,
            Some(step) if step.probability.is_some() => MODERATE,
            _ => THOROUGH,
        };
        Self { work, is_cut_short }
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
