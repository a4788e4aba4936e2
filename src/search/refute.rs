//! The test of a for-all statement: the user's cases, then exact small ones, then the optimiser.

use rayon::prelude::*;

use super::descent::Find;
use super::hunt::Hunt;
use super::lattice::Lattice;
use super::record::Record;
use super::screen::{Look, Screen};
use super::shorten::rounded;
use super::simplify::simplest;
use super::{Problem, WORK};
use crate::certify::{Admissible, Case, Counterexample, Judgement, judge};
use crate::claim::{Claim, Relation, Verdict};
use crate::error::Result;
use crate::eval::{Assignment, assignments};
use crate::findings::{Findings, Refutation};
use crate::kernel::Stream;
use crate::options::Options;

/// A claim with no continuous variable has its cases tried in order, if there are no more than this.
const ENUMERATED: usize = 200_000;
/// The assignments at which the lattice is tried, and the points at each.
const LATTICES: u64 = 12;
const POINTS: usize = 150;
/// The part of the work that may go to judging cases which floating point does not show to fail.
const DOUBT_SHARE: f64 = 0.04;

/// Hunts for a counterexample to `relation` under the hypotheses of `claim`.
pub(crate) fn test(claim: &Claim, relation: &Relation, options: &Options) -> Result<Findings> {
    let problem = Problem::new(claim, relation, options);
    let mut inquiry = Inquiry::new(&problem);
    let mut brought = Vec::new();
    for witness in &options.witnesses {
        brought.push(inquiry.try_brought(&Case::from_witness(claim, witness)?)?);
        if let Some(found) = inquiry.smallest.first() {
            let refutation = Some(Refutation::new(claim, found)?);
            return Ok(Findings { refutation, brought, ..Findings::new(Verdict::Refuted) });
        }
    }
    inquiry.run(|_| false)?;
    Ok(Findings { brought, ..inquiry.findings()? })
}

/// A certified case that meets the hypotheses, with both sides of `relation` defined.
pub(crate) fn admissible(
    claim: &Claim,
    relation: &Relation,
    options: &Options,
) -> Result<Option<Admissible>> {
    let problem = Problem::new(claim, relation, options);
    let mut inquiry = Inquiry::new(&problem);
    inquiry.run(|inquiry| inquiry.admissible.is_some())?;
    Ok(inquiry.admissible.or(inquiry.smallest.first().map(Counterexample::admissible)))
}

struct Inquiry<'a> {
    problem: &'a Problem<'a>,
    record: Record<'a>,
    admissible: Option<Admissible>,
    /// A case met the hypotheses with room to spare, but was past what intervals can decide.
    plausible: bool,
    /// Counterexamples of the smallest size so far.
    smallest: Vec<Counterexample>,
    /// Runs that ended in a violation, certified or not.
    violations: Vec<Find>,
    /// The work spent on judging what had not been seen to fail, or did not.
    doubt_work: f64,
}

impl<'a> Inquiry<'a> {
    fn new(problem: &'a Problem<'a>) -> Self {
        let (smallest, violations) = Default::default();
        Self {
            problem,
            record: Record::new(problem.claim),
            admissible: None,
            plausible: false,
            smallest,
            violations,
            doubt_work: 0.0,
        }
    }

    fn run(&mut self, is_satisfied: impl Fn(&Self) -> bool) -> Result<()> {
        if self.problem.claim.continuous().next().is_none() {
            self.enumerate()?;
        } else {
            self.try_lattices(&is_satisfied)?;
        }
        let mut hunt = Hunt::new(self.problem);
        // Once the claim is refuted, a little more goes to a worse violation, and then to smaller cases.
        let mut deadline = f64::INFINITY;
        while !self.record.exhaustive && !is_satisfied(self) && self.spent() < 1.0 && !hunt.is_thorough() {
            if let Some(found) = self.smallest.first() {
                let work = self.record.tally.work;
                deadline = deadline.min(work + (3.0 * work).clamp(WORK / 12.0, WORK / 3.0));
                hunt.smaller_than =
                    if self.violations.len() < 8 { size(found.case()) + 1 } else { size(found.case()) };
                if work > deadline || (self.violations.len() >= 8 && !hunt.has_smaller()?) {
                    break;
                }
            }
            let (finds, tally) = hunt.round()?;
            self.record.tally += tally;
            for find in self.weigh(finds)? {
                hunt.keep(find);
            }
        }
        Ok(())
    }

    fn spent(&self) -> f64 {
        self.problem.budget.spent(self.record.tally.work)
    }

    /// What a case that the user brought says.
    fn try_brought(&mut self, case: &Case) -> Result<String> {
        let judgement = judge(self.problem.claim, self.problem.relation, case)?;
        let remark = match &judgement {
            Judgement::Refutes(_) => "refutes the claim".to_owned(),
            Judgement::Holds(_) => "meets the hypotheses, and the relation holds there".to_owned(),
            Judgement::TooClose(_) => {
                "meets the hypotheses, and its sides agree to the highest precision".to_owned()
            }
            Judgement::Inadmissible(reason) => format!("says nothing: {reason}"),
            Judgement::Undecided => "could not be decided in interval arithmetic".to_owned(),
        };
        self.take(judgement);
        Ok(format!("the case that was given {remark}"))
    }

    /// Keeps what a judgement shows, and returns what a screen should have seen.
    fn take(&mut self, judgement: Judgement) -> Look {
        match judgement {
            Judgement::Refutes(found) => {
                self.smallest.retain(|other| size(other.case()) <= size(found.case()));
                if self.smallest.iter().all(|other| size(other.case()) == size(found.case())) {
                    self.smallest.push(found);
                }
                Look::Fails(0.0)
            }
            Judgement::Holds(case) | Judgement::TooClose(case) => {
                self.admissible.get_or_insert(case);
                Look::Holds([0.0; 2], 0.0)
            }
            Judgement::Inadmissible(_) | Judgement::Undecided => Look::Unmet,
        }
    }

    /// Whether there is work to spare for a judgement that will probably show nothing; if so, it is counted.
    fn affords(&mut self, work: f64) -> bool {
        let affordable = self.doubt_work < DOUBT_SHARE * (self.record.tally.work + WORK / 4.0);
        if affordable {
            self.doubt_work += work;
            self.record.tally.work += work;
        }
        affordable && !self.problem.budget.is_cut_short()
    }

    /// Tries every case of a claim whose variables are all discrete, as far as half the budget goes.
    fn enumerate(&mut self) -> Result<()> {
        let Problem { claim, relation, .. } = *self.problem;
        let Some(all) = assignments(claim, ENUMERATED)? else { return Ok(()) };
        let try_one = |assignment: &Assignment| {
            let mut screen = Screen::new(self.problem, assignment)?;
            let look = screen.look(std::iter::empty());
            let case = Case { assignment: assignment.clone(), entries: vec![Vec::new(); assignment.len()] };
            let is_clear = matches!(look, Look::Holds(..)) && all.len() > 1000;
            let judgement = (!is_clear).then(|| judge(claim, relation, &case)).transpose()?;
            Ok((
                look,
                judgement,
                case,
                screen.setup + if is_clear { screen.cost } else { screen.judging() / 10.0 },
            ))
        };
        let try_all = |chunk: &[Assignment]| chunk.par_iter().map(try_one).collect::<Result<Vec<_>>>();
        let mut tried = Vec::new();
        let mut work = 0.0;
        for chunk in all.chunks(16) {
            let results = try_all(chunk)?;
            work += results.iter().map(|result| result.3).sum::<f64>();
            let refuted = results.iter().any(|result| matches!(result.1, Some(Judgement::Refutes(_))));
            tried.extend(results.into_iter().map(|(look, judgement, case, _)| (look, judgement, case)));
            if refuted || self.problem.budget.spent(work) > 0.5 {
                break;
            }
        }
        self.record.tally.work += work;
        let complete = tried.len() == all.len() && !claim.has_endless_range();
        for (look, judgement, case) in tried {
            let judgement = match judgement {
                None if self.admissible.is_none() => Some(judge(claim, relation, &case)?),
                judgement => judgement,
            };
            self.record.undecided +=
                u64::from(matches!((look, &judgement), (Look::Fails(_), Some(Judgement::Undecided))));
            let look = match (look, judgement.map(|judgement| self.take(judgement))) {
                (Look::Holds(..), Some(Look::Holds(..)) | None) | (Look::Undefined, Some(Look::Unmet)) => {
                    look
                }
                (_, judged) => judged.unwrap_or(look),
            };
            self.record.look(&case.assignment, look);
            if !self.smallest.is_empty() {
                break;
            }
        }
        self.record.exhaustive = complete || !self.smallest.is_empty();
        Ok(())
    }

    fn try_lattices(&mut self, is_satisfied: &impl Fn(&Self) -> bool) -> Result<()> {
        let problem = self.problem;
        let mut chosen = Vec::new();
        for index in 0..4 * LATTICES {
            chosen.extend(problem.random_assignment(&mut Stream::new(!problem.seed, index))?);
        }
        chosen.sort();
        chosen.dedup();
        let stride = chosen.len().div_ceil(LATTICES as usize).max(1);
        for (index, assignment) in chosen.iter().step_by(stride).enumerate() {
            let mut screen = Screen::new(problem, assignment)?;
            let mut lattice =
                Lattice::new(problem, assignment, &screen, problem.seed.wrapping_add(index as u64));
            // The smallest assignment comes first, and gets the most points.
            for _ in 0..if index == 0 { 4 * POINTS } else { POINTS } {
                if !self.smallest.is_empty() || is_satisfied(self) || self.spent() > 0.03 {
                    return Ok(());
                }
                self.try_point(&mut screen, &mut lattice, assignment)?;
            }
        }
        Ok(())
    }

    fn try_point(
        &mut self,
        screen: &mut Screen,
        lattice: &mut Lattice,
        assignment: &Assignment,
    ) -> Result<()> {
        let mut tree = lattice.draw();
        let mut point = tree.current();
        let mut look = screen.look(lattice.entries(&point));
        self.record.tally.work += screen.cost + 80.0 * lattice.len() as f64;
        if matches!(look, Look::Fails(_)) {
            let mut shrinking = tree.simplify();
            for _ in 0..(WORK / 200.0 / (screen.cost + 20.0 * lattice.len() as f64)) as usize {
                if !shrinking {
                    break;
                }
                let fails = matches!(screen.look(lattice.entries(&tree.current())), Look::Fails(excess) if excess > 1e-6);
                if fails {
                    point = tree.current();
                }
                shrinking = if fails { tree.simplify() } else { tree.complicate() };
            }
        }
        let wanted = match look {
            Look::Fails(_) => true,
            Look::Doubtful => self.problem.is_strict() || self.doubt_work < WORK / 1000.0,
            Look::Holds(..) => self.admissible.is_none(),
            Look::Unmet | Look::Undefined => false,
        };
        if wanted && self.affords(screen.judging()) {
            let judged = self.take(self.problem.judge(&lattice.case(&point))?);
            look = if matches!(look, Look::Holds(..)) { look } else { judged };
        }
        // A trivial equality, such as 0 <= 0, is no close call.
        let is_trivial = matches!(look, Look::Holds(_, 0.0));
        self.record.look(assignment, if is_trivial { Look::Holds([0.0; 2], f64::INFINITY) } else { look });
        Ok(())
    }

    /// Judges the finds of a round that are worth it, and returns those that later runs may build on.
    fn weigh(&mut self, mut finds: Vec<Find>) -> Result<Vec<Find>> {
        finds.sort_by(|a, b| {
            a.position
                .chart
                .size()
                .cmp(&b.position.chart.size())
                .then(b.reading.merit.total_cmp(&a.reading.merit))
        });
        let mut kept = Vec::new();
        for find in finds {
            self.record.run(&find);
            let judging = find.position.chart.judging();
            let is_smaller =
                self.smallest.first().is_none_or(|found| find.position.chart.size() < size(found.case()));
            if find.reading.merit > 0.0 && is_smaller {
                let judgement = self.problem.certify(&find.position)?;
                self.record.tally.work += judging;
                self.record.undecided +=
                    u64::from(matches!(judgement, Judgement::Undecided) && find.is_clear());
                if !matches!(self.take(judgement), Look::Fails(_)) {
                    continue;
                }
            } else if self.admissible.is_none() && self.smallest.is_empty() && self.affords(judging) {
                let judgement = self.problem.certify(&find.position)?;
                self.plausible |= matches!(judgement, Judgement::Undecided) && find.is_clear();
                self.take(judgement);
            }
            if find.reading.merit > 0.0 {
                self.violations.push(find.clone());
            } else if is_smaller
                && self.problem.is_strict()
                && (find.reading.margin < 1e-6 || find.sides[0].abs().max(find.sides[1].abs()) < 1e-9)
            {
                self.try_roundings(&find)?;
            }
            kept.push(find);
        }
        Ok(kept)
    }

    /// A strict inequality may fail just at the round numbers that a run was nearing.
    fn try_roundings(&mut self, find: &Find) -> Result<()> {
        let judging = find.position.chart.judging();
        if !self.affords(judging / 4.0) {
            return Ok(());
        }
        let Some(case) = find.position.case(self.problem.claim, false) else { return Ok(()) };
        let mut screen = Screen::new(self.problem, &case.assignment)?;
        let mut candidates: Vec<Case> =
            (1..=7).map(|digits| rounded(self.problem.claim, &case, digits, true)).collect();
        candidates.dedup();
        for candidate in candidates {
            if matches!(screen.look_at(&candidate), Look::Doubtful | Look::Fails(_)) && self.affords(judging)
            {
                self.take(self.problem.judge(&candidate)?);
            }
        }
        Ok(())
    }

    fn findings(mut self) -> Result<Findings> {
        let claim = self.problem.claim;
        if self.smallest.is_empty() {
            let verdict =
                if self.admissible.is_some() || self.plausible { Verdict::Held } else { Verdict::Vacuous };
            let mut search = self.record.finish();
            if verdict == Verdict::Vacuous {
                // Whatever met the hypotheses did so only by rounding.
                (search.met, search.closest) = (0, None);
            }
            return Ok(Findings { search: Some(search), ..Findings::new(verdict) });
        }
        self.violations.sort_by(|a, b| b.reading.merit.total_cmp(&a.reading.merit));
        let least = size(self.smallest[0].case());
        let starts: Vec<&Find> =
            self.violations.iter().filter(|find| find.position.chart.size() == least).collect();
        let simple = simplest(self.problem, self.smallest, &starts)?;
        let mut worst = None;
        for find in self.violations.iter().take(3) {
            if let Judgement::Refutes(found) = self.problem.certify(&find.position)? {
                worst = self.problem.worse(found, &simple)?;
                break;
            }
        }
        Ok(Findings {
            refutation: Some(Refutation::new(claim, &simple)?),
            worst: worst.map(|worst| Refutation::new(claim, &worst)).transpose()?,
            search: Some(self.record.finish()),
            ..Findings::new(Verdict::Refuted)
        })
    }
}

/// How many numbers a case has.
fn size(case: &Case) -> usize {
    case.entries.iter().map(Vec::len).sum()
}
