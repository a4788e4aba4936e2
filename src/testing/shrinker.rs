//! Raw cases as a proptest strategy.

use proptest::strategy::{Just, NewTree, Strategy, ValueTree};
use proptest::test_runner::{TestRng, TestRunner};

use super::raw_case::{Edit, RawCase};

/// The raw cases that `draw` makes. They shrink to no fewer than `least` coordinates.
pub(super) fn raw_cases(
    least: usize,
    draw: impl Fn(&mut TestRng) -> RawCase,
) -> impl Strategy<Value = RawCase> {
    RawCases { drawn: Just(()).prop_perturb(move |(), mut rng| draw(&mut rng)), least }
}

#[derive(Debug)]
struct RawCases<S> {
    drawn: S,
    least: usize,
}

impl<S: Strategy<Value = RawCase>> Strategy for RawCases<S> {
    type Tree = Shrinker;
    type Value = RawCase;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        Ok(Shrinker::new(self.drawn.new_tree(runner)?.current(), self.least))
    }
}

/// Goes round the edits of a failing raw case, and ends after a whole round in which none failed too.
#[derive(Clone, Debug)]
pub(super) struct Shrinker {
    failing: RawCase,
    candidate: Option<RawCase>,
    least: usize,
    /// The edits of `failing`, once shrinking has begun.
    edits: Option<Vec<Edit>>,
    /// The place at which this round began.
    start: usize,
    /// The edits of this round that are done with.
    tried: usize,
}

impl Shrinker {
    pub fn new(failing: RawCase, least: usize) -> Self {
        Self { failing, candidate: None, least, edits: None, start: 0, tried: 0 }
    }

    /// Takes the result of the next edit that simplifies as the candidate, if there is one.
    fn propose(&mut self) -> bool {
        let edits = self.edits.get_or_insert_with(|| self.failing.edits(self.least));
        while self.tried < edits.len() && self.candidate.is_none() {
            self.candidate = self.failing.edited(&edits[(self.start + self.tried) % edits.len()]);
            self.tried += 1;
        }
        self.candidate.is_some()
    }
}

impl ValueTree for Shrinker {
    type Value = RawCase;

    fn current(&self) -> RawCase {
        self.candidate.as_ref().unwrap_or(&self.failing).clone()
    }

    fn simplify(&mut self) -> bool {
        if let Some(simpler) = self.candidate.take() {
            let size = |raw: &RawCase| raw.rows.len() + raw.square.len();
            if size(&simpler) < size(&self.failing) {
                (self.edits, self.start) = (None, 0);
            } else {
                // An edit that worked may work again.
                self.start += self.tried - 1;
            }
            (self.failing, self.tried) = (simpler, 0);
        }
        self.propose()
    }

    /// With no edit left this goes back to the failing raw case, so that a tuple shrinks its next part.
    fn complicate(&mut self) -> bool {
        let undone = self.candidate.take().is_some();
        if undone {
            self.propose();
        }
        undone
    }
}
