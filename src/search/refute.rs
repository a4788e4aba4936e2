//! The test of a for-all statement: the user's cases, then exact small ones, then the optimiser.

use super::descent::Find;
use super::hunt::Hunt;
use super::inquiry::Inquiry;
use super::screen::{Look, Screen};
use super::shorten::rounded;
use super::simplify::Aim;
use super::{Problem, WORK};
use crate::error::Result;
use crate::findings::{Findings, Refutation};
use crate::options::Options;
use crate::trusted::tape::Cause;
use crate::trusted::terms::{Claim, Relation, Verdict};
use crate::trusted::{Admissible, Case, Counterexample, Judgement, Violation, judge};

/// After this many violations, only smaller cases are worth the work.
const VIOLATIONS: usize = 8;

/// Hunts for a counterexample to `relation` under the hypotheses of `claim`.
pub(crate) fn test(claim: &Claim, relation: &Relation, options: &Options) -> Result<Findings> {
    let problem = Problem::new(claim, relation, options);
    let mut inquiry = Inquiry::new(&problem, false);
    let mut brought = Vec::new();
    for witness in &options.witnesses {
        let case = Case::from_witness(claim, witness)?;
        let judgement = judge(claim, relation, &case)?;
        if matches!(judgement, Judgement::Inadmissible(_)) {
            inquiry.leads.keep_undefined(Cause::Negative, &case.assignment, || Some(case.clone()));
        }
        brought.push(judgement.remark());
        if let Judgement::Refutes(found) = judgement {
            let refutation = Some(Refutation::new(claim, &found)?);
            return Ok(Findings { refutation, brought, ..Findings::new(Verdict::Refuted) });
        }
        inquiry.take(judgement);
    }
    inquiry.run()?;
    Ok(Findings { brought, ..inquiry.findings()? })
}

/// A certified case that meets the hypotheses, with both sides of `relation` defined.
pub(crate) fn admissible(
    claim: &Claim,
    relation: &Relation,
    options: &Options,
) -> Result<Option<Admissible>> {
    let problem = Problem::new(claim, relation, options);
    let mut inquiry = Inquiry::new(&problem, true);
    inquiry.run()?;
    Ok(inquiry.admissible.or(inquiry.smallest.first().map(Counterexample::admissible)))
}

impl Judgement {
    /// What a case that the user brought says.
    pub(crate) fn remark(&self) -> String {
        let says = match self {
            Self::Refutes(_) => "refutes the claim",
            Self::Holds(_) => "meets the hypotheses, and the relation holds there",
            Self::TooClose(_) => "meets the hypotheses, and its sides agree to the highest precision",
            Self::Inadmissible(reason) => &format!("says nothing: {reason}"),
            Self::Undecided => "could not be decided in interval arithmetic",
        };
        format!("the case that was given {says}")
    }
}

impl Inquiry<'_> {
    fn run(&mut self) -> Result<()> {
        if self.problem.claim.continuous().next().is_some() {
            self.try_lattices()?;
        } else if !self.enumerate()? {
            return Ok(());
        }
        let mut hunt = Hunt::new(self.problem);
        let mut deadline = f64::INFINITY;
        while !self.is_satisfied() && (hunt.is_new() || self.spent() < 1.0 && !hunt.is_thorough()) {
            // Once the claim is refuted, a little more work goes to a worse violation, and then to smaller cases.
            if self.is_refuted() {
                let (work, has_enough) = (self.record.tally.work, self.violations.len() >= VIOLATIONS);
                deadline = deadline.min(work + (3.0 * work).clamp(WORK / 12.0, WORK / 3.0));
                hunt.smaller_than = self.least_size() + usize::from(!has_enough);
                if work > deadline || (has_enough && !hunt.has_smaller()?) {
                    break;
                }
            }
            let (mut finds, tally) = hunt.round()?;
            self.record.tally += tally;
            for (cause, position) in &hunt.undefined {
                let case = || position.case(self.problem.claim, false);
                self.leads.keep_undefined(*cause, &position.chart.assignment, case);
            }
            finds.sort_by(|a, b| a.size().cmp(&b.size()).then(b.reading.merit.total_cmp(&a.reading.merit)));
            for find in finds {
                if self.weigh(&find)? {
                    hunt.keep(find);
                }
            }
        }
        Ok(())
    }

    /// Judges a find if that is worth it. Returns whether later runs may build on it.
    fn weigh(&mut self, find: &Find) -> Result<bool> {
        self.record.run(find);
        let (judging, is_smaller) = (find.position.chart.judging(), find.size() < self.least_size());
        if find.reading.merit > 0.0 {
            if is_smaller {
                self.record.tally.work += judging;
                let judged = self.take(self.problem.certify(&find.position)?);
                self.record.undecided += u64::from(judged == Look::Doubtful && find.is_clear());
                self.plausible |= judged == Look::Doubtful && find.is_clear();
                if !matches!(judged, Look::Fails(_)) {
                    return Ok(false);
                }
            }
            self.violations.push(find.clone());
            return Ok(true);
        }
        if self.admissible.is_none() && !self.is_refuted() && self.affords(judging) {
            self.plausible |=
                self.take(self.problem.certify(&find.position)?) == Look::Doubtful && find.is_clear();
        }
        let nears_equality = find.reading.margin < 1e-6 || find.sides.iter().all(|side| side.abs() < 1e-9);
        if nears_equality && is_smaller && self.problem.is_strict() && self.affords(judging / 4.0) {
            self.try_roundings(find)?;
        }
        Ok(true)
    }

    /// A strict inequality may fail just at the round numbers that a run was nearing.
    fn try_roundings(&mut self, find: &Find) -> Result<()> {
        let claim = self.problem.claim;
        let Some(case) = find.position.case(claim, false) else { return Ok(()) };
        let mut screen = Screen::new(self.problem, &case.assignment)?;
        let mut candidates: Vec<Case> = (1..=7).map(|digits| rounded(claim, &case, digits, true)).collect();
        candidates.dedup();
        for candidate in candidates {
            if matches!(screen.look_at(&candidate), Look::Doubtful | Look::Fails(_))
                && self.affords(screen.judging())
            {
                self.take(self.problem.judge(&candidate)?);
            }
        }
        Ok(())
    }

    fn findings(mut self) -> Result<Findings> {
        let is_tested = self.admissible.is_some() || self.plausible;
        let mut suspicion = if self.is_refuted() { None } else { self.lasting_tie()? };
        if suspicion.is_none() && is_tested && !self.is_refuted() {
            suspicion = self.undefined_region()?;
        }
        let (problem, least_size) = (self.problem, self.least_size());
        let mut search = self.record.finish();
        if let Some(suspicion) = suspicion {
            return Ok(Findings { search: Some(search), ..suspicion.into() });
        }
        if self.smallest.is_empty() {
            if !is_tested {
                // Whatever met the hypotheses did so only by rounding.
                (search.met, search.closest) = (0, None);
            }
            let verdict = if is_tested { Verdict::Held } else { Verdict::Vacuous };
            return Ok(Findings { search: Some(search), ..Findings::new(verdict) });
        }
        self.violations.sort_by(|a, b| b.reading.merit.total_cmp(&a.reading.merit));
        let small: Vec<&Find> = self.violations.iter().filter(|find| find.size() == least_size).collect();
        let simple = problem.simplest(self.smallest, &small, Aim::Visible)?;
        let worst = problem.worst(&self.violations, &simple)?;
        Ok(Findings {
            refutation: Some(Refutation::new(problem.claim, &simple)?),
            worst: worst.map(|worst| Refutation::new(problem.claim, &worst)).transpose()?,
            search: Some(search),
            ..Findings::new(Verdict::Refuted)
        })
    }
}

impl Problem<'_> {
    /// The largest of `violations`, which come first, if it is clearly larger than that of `simple`.
    fn worst(&self, violations: &[Find], simple: &Counterexample) -> Result<Option<Counterexample>> {
        // Nothing is worse than a side that vanishes.
        let Violation { left, right, .. } = simple.violation();
        if [left, right].iter().any(|side| side.value == "0" && side.text != "0") {
            return Ok(None);
        }
        let known = self.excess(simple.case())?;
        // Of violations that are as large, the smallest case.
        let near =
            violations.iter().take_while(|find| find.reading.merit > 0.99 * violations[0].reading.merit);
        for find in near.min_by_key(|find| find.size()).into_iter().chain(violations).take(3) {
            if let Judgement::Refutes(found) = self.certify(&find.position)? {
                let is_larger = self.excess(found.case())? > 1.2 * known;
                return is_larger.then(|| self.simplest(vec![found], &[find], Aim::Whole)).transpose();
            }
        }
        Ok(None)
    }
}
