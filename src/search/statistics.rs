//! What a search has seen, for its report.

use super::domains::discrete;
use super::float_precheck::Appearance;
use super::optimise::Candidate;
use super::work::Tally;
use crate::findings::{CloseCall, Search};
use crate::trusted::tape::Assignment;
use crate::trusted::terms::{Claim, Variable};

/// Margins are counted by their order of magnitude, down to this many places.
const PLACES: usize = 16;
/// Below this margin the two sides print alike.
const LEAST_MARGIN: f64 = 1e-15;
/// A margin that is lost in rounding says nothing if the rounding is larger than this.
const SMALL_ROUNDING: f64 = 1e-9;

pub(super) struct Statistics {
    pub tally: Tally,
    /// Cases that may fail, and that intervals could not decide.
    pub undecided: u64,
    pub exhaustive: bool,
    /// The least and the greatest choice for each discrete variable.
    ranges: Vec<Option<(i64, i64)>>,
    /// The assignment, the sides and the margin of the closest call.
    closest: Option<(Assignment, [f64; 2], f64)>,
    margins: [u64; PLACES],
}

impl Statistics {
    pub fn new(claim: &Claim) -> Self {
        let (tally, ranges) = (Tally::default(), vec![None; claim.variables.len()]);
        Self { tally, undecided: 0, exhaustive: false, ranges, closest: None, margins: [0; PLACES] }
    }

    pub fn count(&mut self, assignment: &Assignment, appearance: Appearance) {
        self.tally.cases += 1;
        self.tally.undefined += u64::from(appearance == Appearance::Undefined);
        self.tally.met += u64::from(matches!(appearance, Appearance::Holds(..) | Appearance::Fails(_)));
        self.widen_ranges(assignment);
    }

    /// Notes where a run ended.
    pub fn note_candidate(&mut self, candidate: &Candidate) {
        let (assignment, margin) = (candidate.position.assignment(), candidate.evaluation.margin);
        self.widen_ranges(assignment);
        if candidate.merit() <= 0.0 && (margin > 0.0 || candidate.merit() > -SMALL_ROUNDING) {
            self.margins[((-margin.log10()) as usize).min(PLACES - 1)] += 1;
            self.note_close_call(assignment, candidate.sides, margin);
        }
    }

    pub fn note_close_call(&mut self, assignment: &Assignment, sides: [f64; 2], margin: f64) {
        let margin = if margin < LEAST_MARGIN { 0.0 } else { margin };
        if self.closest.as_ref().is_none_or(|(.., least)| margin < *least) {
            self.closest = Some((assignment.clone(), sides, margin));
        }
    }

    fn widen_ranges(&mut self, assignment: &Assignment) {
        for (range, &value) in self.ranges.iter_mut().zip(assignment) {
            let Some(value) = value else { continue };
            *range = Some(range.map_or((value, value), |(low, high)| (low.min(value), high.max(value))));
        }
    }

    pub fn report(self, claim: &Claim) -> Search {
        let range = |(variable, range): (&Variable, Option<(i64, i64)>)| {
            let ((low, high), name) = (range.filter(|_| discrete::is_integer(variable))?, &variable.name);
            Some(if low == high { format!("{name} = {low}") } else { format!("{name} in {low}..{high}") })
        };
        let close_call = |(assignment, [lower, upper], margin): (Assignment, [f64; 2], f64)| CloseCall {
            at: claim.describe(&assignment),
            lower,
            upper,
            margin,
        };
        let Tally { cases, met, undefined, .. } = self.tally;
        Search {
            cases,
            met,
            undefined,
            undecided: self.undecided,
            exhaustive: self.exhaustive,
            ranges: claim.variables.iter().zip(self.ranges).filter_map(range).collect(),
            closest: self.closest.map(close_call),
            margins: self.margins.to_vec(),
        }
    }
}
