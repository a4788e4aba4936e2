//! What a search has seen, for its report.

use super::Tally;
use super::descent::Find;
use super::screen::Look;
use crate::findings::{CloseCall, Search};
use crate::trusted::tape::Assignment;
use crate::trusted::terms::{Claim, Domain};

/// Margins are counted by their order of magnitude, down to this many places.
const PLACES: usize = 16;

pub(super) struct Record<'a> {
    claim: &'a Claim,
    pub tally: Tally,
    /// Cases that may fail, and that intervals could not decide.
    pub undecided: u64,
    pub exhaustive: bool,
    /// The least and the greatest value of each discrete variable.
    ranges: Vec<Option<(i64, i64)>>,
    closest: Option<(Assignment, [f64; 2], f64)>,
    margins: [u64; PLACES],
}

impl<'a> Record<'a> {
    pub fn new(claim: &'a Claim) -> Self {
        let (tally, ranges) = (Tally::default(), vec![None; claim.variables.len()]);
        Self { claim, tally, undecided: 0, exhaustive: false, ranges, closest: None, margins: [0; PLACES] }
    }

    pub fn count(&mut self, assignment: &Assignment, look: Look) {
        self.tally.cases += 1;
        self.tally.undefined += u64::from(look == Look::Undefined);
        self.tally.met += u64::from(matches!(look, Look::Holds(..) | Look::Fails(_)));
        self.visit(assignment);
    }

    /// Counts a case that may also be the closest call.
    pub fn look(&mut self, assignment: &Assignment, look: Look) {
        self.count(assignment, look);
        if let Look::Holds(sides, margin) = look {
            self.approach(assignment, sides, margin);
        }
    }

    /// Notes where a run ended.
    pub fn run(&mut self, find: &Find) {
        self.visit(&find.position.chart.assignment);
        let margin = find.reading.margin;
        // A margin that is lost in rounding says nothing if the rounding is large.
        if find.reading.merit <= 0.0 && (margin > 0.0 || find.reading.merit > -1e-9) {
            self.margins[((-margin.log10()) as usize).min(PLACES - 1)] += 1;
            self.approach(&find.position.chart.assignment, find.sides, margin);
        }
    }

    fn visit(&mut self, assignment: &Assignment) {
        for (range, &value) in self.ranges.iter_mut().zip(assignment) {
            let Some(value) = value else { continue };
            *range = Some(range.map_or((value, value), |(low, high)| (low.min(value), high.max(value))));
        }
    }

    fn approach(&mut self, assignment: &Assignment, sides: [f64; 2], margin: f64) {
        // Past 15 digits the two sides print alike.
        let margin = if margin < 1e-15 { 0.0 } else { margin };
        if self.closest.as_ref().is_none_or(|(.., least)| margin < *least) {
            self.closest = Some((assignment.clone(), sides, margin));
        }
    }

    pub fn finish(self) -> Search {
        let range = |(variable, range): (&crate::trusted::terms::Variable, Option<(i64, i64)>)| match (
            &variable.domain,
            range?,
        ) {
            (Domain::Integers { .. }, (low, high)) if low == high => {
                Some(format!("{} = {low}", variable.name))
            }
            (Domain::Integers { .. }, (low, high)) => Some(format!("{} in {low}..{high}", variable.name)),
            _ => None,
        };
        let close_call = |(assignment, [lower, upper], margin): (Assignment, [f64; 2], f64)| CloseCall {
            at: self.claim.describe(&assignment),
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
            ranges: self.claim.variables.iter().zip(self.ranges).filter_map(range).collect(),
            closest: self.closest.map(close_call),
            margins: self.margins.to_vec(),
        }
    }
}
