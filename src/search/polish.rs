//! The last digits of a best constant.
//!
//! A supremum is often a limit in which some entries vanish faster than others. In a basis that mixes them,
//! `f64` coordinates cannot follow that, so each pass also starts from the same point turned to the axes.

use rand::RngExt;
use rayon::prelude::*;

use super::chart::Position;
use super::descent::{Effort, Find, descend};
use super::direct::{DIRECT_COORDINATES, Values};
use super::gauge::Yardstick;
use super::{Problem, Tally, WORK};
use crate::error::Result;
use crate::kernel::Stream;

/// Scores this close are the same, and the smaller case is preferred.
const SAME: f64 = 5e-13;
const PASSES: usize = 12;

/// How a pass takes up a find.
#[derive(Clone, Copy)]
enum Restart {
    AsItIs,
    /// With every entry a coordinate.
    Freed,
    /// The same, perhaps turned, with each entry moving at its own scale. Entries `below` the largest of
    /// their array by that ratio first leap towards the limit, by `factor`.
    Graded {
        turned: bool,
        below: f64,
        factor: f64,
    },
}

const RESTARTS: [Restart; 6] = [
    Restart::AsItIs,
    Restart::Graded { turned: true, below: 1e-3, factor: 0.0 },
    Restart::Freed,
    Restart::Graded { turned: true, below: 1e-2, factor: 1e-2 },
    Restart::Graded { turned: false, below: 1e-3, factor: 1e-2 },
    Restart::Graded { turned: true, below: 1e-7, factor: 0.0 },
];

/// The best first; but of those that are as good, the smallest.
pub(super) fn rank(finds: &mut [Find]) {
    finds.sort_by(|a, b| b.reading.score.total_cmp(&a.reading.score));
    let Some(top) = finds.first().map(|best| best.reading.score) else { return };
    let tied = finds.partition_point(|find| find.reading.score >= top - SAME);
    finds[..tied].sort_by_key(Find::size);
}

impl Problem<'_> {
    /// Adds to `finds` the ends of longer runs: in `f64` from the best of each size, and then in double-double
    /// from the best of all, for as long as that gains.
    pub(super) fn polish(&self, finds: &mut Vec<Find>, tally: &mut Tally) -> Result<()> {
        rank(finds);
        let mut leaders: Vec<Find> = finds.clone();
        leaders.sort_by_key(Find::size);
        leaders.dedup_by_key(|find| find.size());
        let work = WORK / 25.0 / leaders.len().max(4) as f64;
        finds.extend(self.pass(&leaders, &RESTARTS[..3], work, 1e-6, false, tally)?);

        let mut idle = 0;
        for pass in 0..PASSES {
            rank(finds);
            let Some(top) = finds.first().map(|best| best.reading.score) else { break };
            if idle == 2 || top >= self.enough() || (pass > 1 && self.budget.spent(tally.work) > 0.95) {
                break;
            }
            // A smaller case is quicker to polish, and may be behind only for lack of polish.
            let tolerance = if pass % 2 == 0 { 1e-4 } else { 1e-7 };
            let near = finds.iter().take_while(|find| find.reading.score > top - tolerance);
            let mut starts: Vec<Find> =
                near.min_by_key(|find| find.size()).into_iter().chain(&finds[..1]).cloned().collect();
            starts.dedup_by_key(|find| find.size());
            let (wide, barrier) = (pass > 0, [1e-8, 1e-6, 1e-10, 1e-4][pass % 4]);
            let ends =
                self.pass(&starts, &RESTARTS, WORK / if wide { 80.0 } else { 400.0 }, barrier, wide, tally)?;
            idle =
                if wide && ends.iter().all(|find| find.reading.score <= top + SAME) { idle + 1 } else { 0 };
            finds.extend(ends);
        }
        rank(finds);
        Ok(())
    }

    fn pass(
        &self,
        finds: &[Find],
        restarts: &[Restart],
        work: f64,
        barrier: f64,
        wide: bool,
        tally: &mut Tally,
    ) -> Result<Vec<Find>> {
        let effort = Effort { settled: 1e-4, enough: self.enough(), ..Effort::new(work, barrier) };
        let run = |index: usize| match self
            .restarted(&finds[index / restarts.len()], restarts[index % restarts.len()])?
        {
            Some(mut start) => {
                // A find sits on a kink, where no first step descends. Just beside it, one does.
                let rng = &mut Stream::new(tally.cases, index as u64);
                start.shake(100.0 * barrier, rng);
                let boldness = if rng.random_bool(0.3) { 1e4 } else { 0.0 };
                descend(self, Position { avoids_ties: true, ..start }, Effort { boldness, ..effort }, wide)
            }
            None => Ok(Default::default()),
        };
        let runs: Vec<_> =
            (0..finds.len() * restarts.len()).into_par_iter().map(run).collect::<Result<_>>()?;
        Ok(runs
            .into_iter()
            .inspect(|(_, more)| *tally += *more)
            .filter_map(|(find, _)| find)
            .filter(|find| self.is_credible(find))
            .collect())
    }

    /// The same point with every entry a coordinate, if they are not too many.
    pub(super) fn freed(&self, find: &Find) -> Result<Option<Position>> {
        self.restarted(find, Restart::Freed)
    }

    fn restarted(&self, find: &Find, restart: Restart) -> Result<Option<Position>> {
        let values = match restart {
            Restart::AsItIs => return Ok(Some(find.position.clone())),
            Restart::Graded { turned: true, .. } => {
                Values::at(self.claim, &find.position).and_then(|values| values.turned())
            }
            _ => Values::at(self.claim, &find.position),
        };
        let Some(values) = values else { return Ok(None) };
        let mut position = values.position(self, find.position.chart.comparison, |_| Yardstick::Ratio)?;
        position.constant = find.position.constant;
        if let Restart::Graded { below, factor, .. } = restart {
            position.for_each_input(|x, largest| if x.abs() < below * largest { factor * x } else { x });
            position.reach = position.x.iter().map(|x| 0.01 * x.abs()).collect();
        }
        Ok((position.x.len() <= DIRECT_COORDINATES).then_some(position))
    }
}
