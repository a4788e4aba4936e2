//! Fewer digits for an exact counterexample, with each change judged.

use super::readability::reading_cost;
use crate::decimal::{self, Rational};
use crate::error::Result;
use crate::search::domains::{Member, Rounding, discrete, rounded};
use crate::search::equations::meet_equations;
use crate::search::float_precheck::{Appearance, Precheck};
use crate::search::problem::Problem;
use crate::search::work::WORK;
use crate::trusted::{Case, Counterexample, Judgement};

const DIGITS: [u32; 14] = [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 21, 26];
/// Single entries are tried until this much work is spent.
const ENTRY_WORK: f64 = WORK / 15.0;
/// The work of copying and converting one exact entry.
const COPY_WORK: f64 = 750.0;

/// Moves each discrete choice towards 0, by bisection, for as long as the case still refutes.
pub(super) fn with_small_choices(problem: &Problem, mut found: Counterexample) -> Result<Counterexample> {
    let claim = problem.claim;
    let has_arrays = found.case().entries.iter().any(|entries| entries.len() > 1);
    for &variable in &claim.order {
        if !discrete::is_ordered(&claim.variables[variable]) || (has_arrays && claim.sets_a_size(variable)) {
            continue;
        }
        let mut refuting = found.case().assignment[variable].unwrap_or(0);
        let mut other = -refuting.signum();
        while (refuting - other).abs() > 1 && !problem.budget.is_cut_short() {
            let (mut case, middle) = (found.case().clone(), refuting.midpoint(other));
            case.assignment[variable] = Some(middle);
            match problem.judge(&case)? {
                Judgement::Refutes(smaller) => (found, refuting) = (smaller, middle),
                _ => other = middle,
            }
        }
    }
    Ok(found)
}

/// Shortens the entries while the violation stays at `floor` or more. That is 0 if `f64` cannot see it.
pub(super) fn with_short_entries(
    problem: &Problem,
    found: Counterexample,
    floor: f64,
) -> Result<Counterexample> {
    let compiled = problem.compiled(&found.case().assignment)?;
    let (precheck, judging_work) = (Precheck::new(&compiled)?, compiled.judging_work());
    let mut shortener = Shortener { problem, precheck, judging_work, floor, best: found, work: 0.0 };
    shortener.keep_leading_blocks(&compiled.members)?;
    shortener.round_all(&compiled.members)?;
    compiled.members.iter().try_for_each(|member| shortener.round_each(member))?;
    Ok(shortener.best)
}

struct Shortener<'a> {
    problem: &'a Problem<'a>,
    precheck: Precheck,
    judging_work: f64,
    floor: f64,
    best: Counterexample,
    work: f64,
}

impl Shortener<'_> {
    /// Takes `case` if it is more readable and still refutes.
    fn offer(&mut self, case: &Case) -> Result<bool> {
        self.work += self.precheck.case_work + COPY_WORK * case.size() as f64;
        // The entries have changed, so a root has to be found again.
        let claim = self.problem.claim;
        let centre =
            (!case.directions.is_empty()).then(|| Case::new(case.assignment.clone(), case.entries.clone()));
        let case = &*meet_equations(claim, centre.as_ref().unwrap_or(case));
        self.work += claim.equations().count() as f64 * self.judging_work;
        let is_promising = match self.precheck.look_at(case) {
            Appearance::Fails(excess) => excess >= self.floor,
            Appearance::Doubtful | Appearance::Undefined => self.floor == 0.0,
            Appearance::Holds(..) | Appearance::Unmet => false,
        };
        if !is_promising || reading_cost(self.problem, case) >= reading_cost(self.problem, self.best.case()) {
            return Ok(false);
        }
        self.work += self.judging_work;
        let Judgement::Refutes(found) = self.problem.judge(case)? else { return Ok(false) };
        self.best = found;
        Ok(true)
    }

    /// Clears all but the first 2, 4, 8, ... rows and columns. A large case has too many entries to try one by one.
    fn keep_leading_blocks(&mut self, members: &[Member]) -> Result<()> {
        let order = members.iter().map(|member| member.layout.shape.rows).max().unwrap_or(0);
        for kept in (1..).map(|power| 1 << power).take_while(|&kept| 2 * kept < order) {
            let mut case = self.best.case().clone();
            for member in members {
                let (entries, shape) = (member.entries_mut(&mut case), member.layout.shape);
                for (entry, [i, j]) in entries.iter_mut().zip(member.layout.member().positions()) {
                    if i.max(j % shape.columns) >= kept {
                        *entry = Rational::ZERO;
                    }
                }
                member.space.repair(entries, 1, false);
            }
            if self.offer(&case)? {
                break;
            }
        }
        Ok(())
    }

    fn round_all(&mut self, members: &[Member]) -> Result<()> {
        let original = self.best.case().clone();
        for rounding in [Rounding::Aligned, Rounding::Relative] {
            for digits in DIGITS {
                let case = rounded(members, &original, digits, rounding);
                if case == original || self.offer(&case)? {
                    break;
                }
            }
        }
        Ok(())
    }

    fn round_each(&mut self, member: &Member) -> Result<()> {
        for index in 0..member.range().len() {
            let entry = member.entries(self.best.case())[index].clone();
            let unit = if entry < Rational::ZERO { -Rational::ONE } else { Rational::ONE };
            let roundings = DIGITS.into_iter().map(|digits| decimal::round_to_digits(&entry, digits));
            for simpler in [Rational::ZERO, Rational::ONE, unit]
                .into_iter()
                .chain(roundings)
                .take_while(|it| *it != entry)
            {
                if self.work > ENTRY_WORK || self.problem.budget.is_cut_short() {
                    return Ok(());
                }
                let mut case = self.best.case().clone();
                let entries = member.entries_mut(&mut case);
                entries[index] = simpler;
                member.space.restore_equalities(entries);
                // An entry that depends on the others comes back as it was.
                let is_dependent = entries[index] == entry;
                self.work += if is_dependent { COPY_WORK * case.size() as f64 / 4.0 } else { 0.0 };
                if is_dependent || self.offer(&case)? {
                    break;
                }
            }
        }
        Ok(())
    }
}
