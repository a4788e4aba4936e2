//! Evidence against a statement that is no counterexample: a strict tie, or a region where it is undefined.

use dashu_base::Abs;
use rand::RngExt;

use super::chart::restore_domain;
use super::direct::structure;
use super::inquiry::Inquiry;
use super::screen::Screen;
use super::shorten::{complexity, rounded};
use super::{Problem, WORK};
use crate::decimal::{self, Rational};
use crate::error::Result;
use crate::findings::Suspicion;
use crate::float::{Float, Real};
use crate::kernel::Stream;
use crate::trusted::tape::{Assignment, Cause, Machine, Slot, Tape, UndefinedPart};
use crate::trusted::terms::{Claim, TermId};
use crate::trusted::{Case, Judgement, judge, undefined_term};

/// The simplest ties that are judged again at the highest precision.
const TIES: usize = 4;
/// A tie at fewer bits than this is no evidence.
const TIE_BITS: usize = 1024;
/// The undefined cases that are kept for each cause, and for each cause and assignment.
const UNDEFINED: usize = 32;
const UNDEFINED_ALIKE: usize = 6;
/// The work of judging them.
const UNDEFINED_WORK: f64 = WORK / 20.0;
/// A value in floating point that is less negative than this may well be 0.
const CLEARLY_NEGATIVE: f64 = -1e-9;
/// A zero fills a region if it persists at this many of that many random cases nearby.
const PERSISTENT: usize = 2;
const PERTURBATIONS: u32 = 8;

/// The cases that may make a statement suspect.
#[derive(Default)]
pub(super) struct Leads {
    /// The simplest first.
    ties: Vec<Case>,
    undefined: Vec<(Cause, Case)>,
}

impl Leads {
    pub fn keep_tie(&mut self, claim: &Claim, case: &Case) {
        if !self.ties.contains(case) {
            self.ties.push(case.clone());
            self.ties.sort_by(|a, b| {
                a.size().cmp(&b.size()).then(complexity(claim, a).total_cmp(&complexity(claim, b)))
            });
            self.ties.truncate(TIES);
        }
    }

    /// Makes the case only if there is room for it.
    pub fn keep_undefined(
        &mut self,
        cause: Cause,
        assignment: &Assignment,
        case: impl FnOnce() -> Option<Case>,
    ) {
        let kept = || self.undefined.iter().filter(|(other, _)| *other == cause);
        let alike = kept().filter(|(_, other)| other.assignment == *assignment).count();
        if kept().count() < UNDEFINED && alike < UNDEFINED_ALIKE {
            let new = case().map(|case| (cause, case)).filter(|lead| !self.undefined.contains(lead));
            self.undefined.extend(new);
        }
    }
}

/// What seems to have left a run in floating point undefined.
pub(super) fn apparent_cause<T: Real>(
    machine: &Machine<Float<T>>,
    tape: &Tape,
    outputs: impl Iterator<Item = Slot>,
) -> Option<Cause> {
    let UndefinedPart { operand, cause, .. } = machine.undefined_part(tape, outputs)?;
    let is_clear = machine.value(operand).ok()?.iter().any(|entry| entry.to_f64() < CLEARLY_NEGATIVE);
    Some(if is_clear { cause } else { Cause::Zero })
}

impl Inquiry<'_> {
    /// Judges the ties at the highest precision, which may also find a counterexample.
    pub fn lasting_tie(&mut self) -> Result<Option<Suspicion>> {
        let Problem { claim, relation, .. } = *self.problem;
        for case in std::mem::take(&mut self.leads.ties) {
            match judge(claim, relation, &case)? {
                Judgement::TooClose(ref tied)
                    if let Some(tie) = tied.tie().filter(|tie| tie.violation.bits >= TIE_BITS) =>
                {
                    let comparison = &relation.comparisons[tie.comparison];
                    let ([left, right], symbol) = (&comparison.texts, comparison.comparator.symbol());
                    let reason = format!(
                        "`{left} {symbol} {right}` is strict, but {}-bit intervals cannot tell it from a tie at this case:",
                        tie.violation.bits
                    );
                    return Suspicion::new(reason).at(claim, &case).map(Some);
                }
                Judgement::TooClose(_) | Judgement::Undecided => self.record.undecided += 1,
                judgement => drop(self.take(judgement)),
            }
            if self.is_refuted() {
                break;
            }
        }
        Ok(None)
    }

    /// A case that meets the hypotheses, in a region where the relation is undefined.
    pub fn undefined_region(&mut self) -> Result<Option<Suspicion>> {
        let (problem, claim) = (self.problem, self.problem.claim);
        self.leads.undefined.sort_by_key(|(cause, case)| (std::cmp::Reverse(*cause), case.size()));
        let mut work = 0.0;
        for (index, (_, case)) in (0..).zip(&self.leads.undefined) {
            if work > UNDEFINED_WORK {
                break;
            }
            let judging = Screen::new(problem, &case.assignment)?.judging();
            let mut undefined = |case: &Case| {
                work += judging;
                undefined_term(claim, problem.relation, case)
            };
            let Some((term, cause)) = undefined(case)? else { continue };
            let rng = &mut Stream::new(problem.seed, index);
            let (mut persists, mut tried) = (0, 0);
            while cause == Cause::Zero && persists < PERSISTENT && tried < PERTURBATIONS {
                let nearby = undefined(&perturbed(claim, case, 2 + tried / 2, rng))?;
                persists += usize::from(nearby.is_some_and(|(other, _)| other == term));
                tried += 1;
            }
            if cause == Cause::Negative || persists == PERSISTENT {
                return problem.undefined_at(term, cause, case).map(Some);
            }
        }
        Ok(None)
    }
}

impl Problem<'_> {
    /// Shows the case in few digits, if it is undefined in the same way there.
    fn undefined_at(&self, term: TermId, cause: Cause, case: &Case) -> Result<Suspicion> {
        let claim = self.claim;
        let is_alike =
            |case: &Case| undefined_term(claim, self.relation, case).ok() == Some(Some((term, cause)));
        let short = [1, 2, 4, 8].into_iter().map(|digits| rounded(claim, case, digits, false)).find(is_alike);
        let term = claim.graph.display(term, &claim.names);
        let reason = format!("`{term}` is undefined on a region that meets the hypotheses, as at this case:");
        Suspicion::new(reason).at(claim, short.as_ref().unwrap_or(case))
    }
}

/// `case` with every entry moved at random, by up to 10^-`places` of the largest of its array.
fn perturbed(claim: &Claim, case: &Case, places: u32, rng: &mut Stream) -> Case {
    const DIGITS: i64 = 5;
    let mut case = case.clone();
    for (variable, entries) in case.entries.iter_mut().enumerate() {
        let largest = entries.iter().map(|entry| entry.clone().abs()).filter(|size| !size.is_zero()).max();
        let order = largest.as_ref().map_or(0, decimal::order);
        let unit = decimal::power_of_ten(order - i64::from(places) - DIGITS);
        for entry in entries.iter_mut() {
            let steps = rng.random_range(1..10i64.pow(DIGITS as u32));
            *entry += &unit * Rational::from(if rng.random() { steps } else { -steps });
        }
        if let Some(structure) = structure(claim, variable) {
            restore_domain(entries, structure, places);
        }
    }
    case
}
