//! Sketches as a proptest strategy.

use proptest::strategy::{Just, NewTree, Strategy, ValueTree};
use proptest::test_runner::{TestRng, TestRunner};

use super::sketch::{Edit, Sketch};

/// The sketches that `draw` makes. They shrink to no fewer than `least` coordinates.
pub(super) fn sketches(least: usize, draw: impl Fn(&mut TestRng) -> Sketch) -> impl Strategy<Value = Sketch> {
    Sketches { drawn: Just(()).prop_perturb(move |(), mut rng| draw(&mut rng)), least }
}

#[derive(Debug)]
struct Sketches<S> {
    drawn: S,
    least: usize,
}

impl<S: Strategy<Value = Sketch>> Strategy for Sketches<S> {
    type Tree = Shrinker;
    type Value = Sketch;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        Ok(Shrinker::new(self.drawn.new_tree(runner)?.current(), self.least))
    }
}

/// Goes round the edits of a failing sketch, and ends after a whole round in which none failed too.
#[derive(Clone, Debug)]
pub(super) struct Shrinker {
    failing: Sketch,
    on_trial: Option<Sketch>,
    least: usize,
    /// The edits of `failing`, once shrinking has begun.
    edits: Option<Vec<Edit>>,
    /// The place at which this round began.
    start: usize,
    /// The edits of this round that are done with.
    tried: usize,
}

impl Shrinker {
    pub fn new(failing: Sketch, least: usize) -> Self {
        Self { failing, on_trial: None, least, edits: None, start: 0, tried: 0 }
    }

    /// Puts the next edit that simplifies on trial, if there is one.
    fn propose(&mut self) -> bool {
        let edits = self.edits.get_or_insert_with(|| self.failing.edits(self.least));
        while self.tried < edits.len() && self.on_trial.is_none() {
            self.on_trial = self.failing.edited(&edits[(self.start + self.tried) % edits.len()]);
            self.tried += 1;
        }
        self.on_trial.is_some()
    }
}

impl ValueTree for Shrinker {
    type Value = Sketch;

    fn current(&self) -> Sketch {
        self.on_trial.as_ref().unwrap_or(&self.failing).clone()
    }

    fn simplify(&mut self) -> bool {
        if let Some(simpler) = self.on_trial.take() {
            let size = |sketch: &Sketch| sketch.rows.len() + sketch.square.len();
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

    /// With no edit left this goes back to the failing sketch, so that a tuple shrinks its next part.
    fn complicate(&mut self) -> bool {
        let undone = self.on_trial.take().is_some();
        if undone {
            self.propose();
        }
        undone
    }
}
