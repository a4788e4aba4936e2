//! The search for derivations. Nothing here is trusted: it proposes a certificate, and `trusted::proof` checks it.

mod arrays;
mod cites;
mod clear;
mod ledger;
mod products;
mod project;
mod refute;
mod relevance;
mod roots;
mod scalars;
mod session;
mod simplex;
mod sparse;
mod squares;
mod writer;

use refute::Effort;
use relevance::Focus;
use session::Session;

use crate::trusted::proof::{self, Bound, Certificate, Event, Line, Premise, Proof, Theory, Value};
use crate::trusted::terms::{Claim, Setting, Statement, Term, TermId};

/// The work of a quick attempt: about a tenth of a second.
const QUICK: usize = 6_000_000;
/// The work for a step with a probability, which is as often as not a bound from elsewhere.
const MODERATE: usize = 12_000_000;
/// The work for any other statement of a proof.
const THOROUGH: usize = 30_000_000;
/// How many of the events that a derivation used are left out in turn, if they fail too often together.
const RETRIES: usize = 4;

/// What one attempt at a statement may spend.
pub(crate) struct Allowance<'a> {
    /// In units of 10 to 20 ns.
    work: usize,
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
}

impl Claim {
    /// Whether it has steps, or cites a claim.
    pub(crate) fn has_argument(&self) -> bool {
        !self.steps.is_empty() || !self.cited.is_empty()
    }
}

/// Whether the domains and the facts plainly make a scalar term positive.
pub(crate) fn is_positive(claim: &Claim, term: TermId) -> bool {
    let (allowance, focus) = (Allowance::quick(&|| false), &Focus::all(Vec::new()));
    let attempt = Attempt { claim, statement: &claim.conclusion, earlier: &[], focus, allowance: &allowance };
    let goals =
        |theory: &mut Theory| Some(vec![Bound::new(theory.reader().scalar(term)?, proof::Sign::Positive)]);
    attempt.reach(goals, vec![term], &|premise| Event::of(premise).is_none(), &mut Vec::new()).is_some()
}

/// Derives the statement of `claim` that comes after the steps in `earlier`, without the steps and cited claims
/// in `barred`.
pub(crate) fn derive(
    claim: &Claim,
    earlier: &[Option<Proof>],
    barred: &[Event],
    allowance: &Allowance,
) -> Option<(Certificate, Proof)> {
    let statement = claim.statements().nth(earlier.len())?;
    let is_usable = |&index: &usize| is_usable(claim, statement, earlier, barred, &Premise::Step(index));
    let all = Focus::all((0..earlier.len()).filter(is_usable).collect());
    let from = |focus: &Focus| {
        let attempt = Attempt { claim, statement, earlier, focus, allowance };
        match attempt.without(barred) {
            Ok(found) => Some(found),
            Err(used) => {
                let mut fewer = used.into_iter().take(RETRIES).map(|event| [barred, &[event]].concat());
                fewer.find_map(|barred| attempt.without(&barred).ok())
            }
        }
    };
    all.narrowed(claim, statement).and_then(|narrow| from(&narrow)).or_else(|| from(&all))
}

/// Whether a derivation of `statement` may use `premise`: it rests on nothing `barred`, and on no chance unless
/// the statement has a probability to pay for that.
fn is_usable(
    claim: &Claim,
    statement: &Statement,
    earlier: &[Option<Proof>],
    barred: &[Event],
    premise: &Premise,
) -> bool {
    let events = [proof::events(claim, [premise], earlier), Event::of(premise).into_iter().collect()];
    (statement.probability.is_some() || proof::events(claim, [premise], &[]).is_empty())
        && !events.iter().flatten().any(|event| barred.contains(event))
}

struct Attempt<'a> {
    claim: &'a Claim,
    statement: &'a Statement,
    earlier: &'a [Option<Proof>],
    focus: &'a Focus,
    allowance: &'a Allowance<'a>,
}

impl Attempt<'_> {
    /// Fails with the events that it used, if it was their probability that it could not cover.
    fn without(&self, barred: &[Event]) -> Result<(Certificate, Proof), Vec<Event>> {
        let Self { claim, statement, earlier, .. } = *self;
        let is_usable = |premise: &Premise| is_usable(claim, statement, earlier, barred, premise);
        let mut lines = Vec::new();
        let terms: Vec<TermId> = statement.relation.sides().collect();
        let shows =
            self.reach(|theory| theory.goals(statement), terms, &is_usable, &mut lines).ok_or(Vec::new())?;
        let premises = lines
            .iter()
            .filter_map(|line| if let Line::Use { premise, .. } = line { Some(premise) } else { None });
        let events = proof::events(claim, premises, earlier);
        let is_sure = |premise: &Premise| is_usable(premise) && proof::is_sure(claim, premise);
        let terms = statement.probability.into_iter().collect();
        let covers = self.reach(|theory| theory.coverage(statement, &events), terms, &is_sure, &mut lines);
        let certificate = Certificate { covers: covers.ok_or(events)?, shows, lines };
        let proof = proof::check(claim, earlier, &certificate).map_err(|_| Vec::new())?;
        Ok((certificate, proof))
    }

    /// Appends a derivation of `goals`, which are about `terms`, to `lines`, and returns the lines that say them.
    fn reach(
        &self,
        goals: impl Fn(&mut Theory) -> Option<Vec<Bound>>,
        terms: Vec<TermId>,
        is_usable: &dyn Fn(&Premise) -> bool,
        lines: &mut Vec<Line>,
    ) -> Option<Vec<usize>> {
        let mut session = Session::new(self.claim, self.allowance, self.focus.depth);
        let mut goals = goals(&mut session.theory)?;
        goals.retain(|goal| goal.truth() != Some(true));
        if goals.is_empty() {
            return Some(Vec::new());
        }
        session.gather(&goals, terms, &self.focus.steps, is_usable);
        // A goal that is a sum of known lines is settled before the costlier premises are taken up.
        session.saturate(Effort::Linear);
        if !goals.iter().all(|goal| session.requirement(goal, Effort::Guard).is_some()) {
            session.saturate(Effort::Light);
            session.relate_roots();
        }
        let mut results = Vec::new();
        for goal in &goals {
            let line = session.requirement(goal, Effort::Heavy)?;
            if !results.contains(&line) {
                results.push(line);
                session.saturate(Effort::Lookup);
            }
        }
        session.ledger.write(&results, &mut session.writer, &session.theory.algebra, lines)
    }
}

impl Session<'_> {
    /// Offers the claim's domains, hypotheses, `steps` and cited claims, and the facts about their terms and the goals'.
    fn gather(
        &mut self,
        goals: &[Bound],
        mut terms: Vec<TermId>,
        steps: &[usize],
        is_usable: &dyn Fn(&Premise) -> bool,
    ) {
        let claim = self.theory.claim;
        let mut said = goals.to_vec();
        for variable in &claim.variables {
            said.extend(
                self.offer(Premise::Domain(variable.name.clone()), Effort::Lookup)
                    .into_iter()
                    .flat_map(|it| it.gives),
            );
        }
        let givens =
            claim.hypotheses.iter().enumerate().map(|(index, relation)| (Premise::Given(index), relation));
        let steps = steps.iter().map(|&index| (Premise::Step(index), &claim.steps[index].relation));
        for (premise, relation) in givens.chain(steps).filter(|(premise, _)| is_usable(premise)) {
            terms.extend(relation.sides());
            self.state(premise, &mut said);
        }
        let terms = self.parts(terms);
        for cited in claim
            .cited
            .iter()
            .filter(|cited| is_usable(&Premise::Cite(cited.name.clone(), Default::default())))
        {
            for premise in self.uses(cited, &terms, &said) {
                self.state(premise, &mut said);
            }
        }
        said.iter().for_each(|bound| self.notice(&bound.polynomial));
        self.relate_scalars(&said);
        self.relate_arrays(&terms);
        if claim.setting.is_some() {
            self.apply_spiked();
        }
    }

    fn state(&mut self, premise: Premise, said: &mut Vec<Bound>) {
        if let Some(implication) = self.offer(premise, Effort::Light) {
            self.stated
                .push(implication.gives.iter().flat_map(|bound| bound.polynomial.unknowns()).collect());
            said.extend(implication.gives.into_iter().chain(implication.requires));
        }
    }

    /// `roots` and their parts, down to the names of the setting.
    fn parts(&self, roots: Vec<TermId>) -> Vec<TermId> {
        let claim = self.theory.claim;
        let is_opaque = |id: TermId| {
            proof::View::of(claim).whole.iter().any(|&name| claim.names[name] == id)
                || matches!(claim.graph[id], Term::Fold { .. })
        };
        claim.graph.reachable(roots, is_opaque)
    }

    /// Offers the facts of the spiked setting, if a statement measures one of its arrays.
    fn apply_spiked(&mut self) -> Option<()> {
        let names = &self.theory.claim.names;
        let algebra = &self.theory.algebra;
        let measures = |&atom: &usize| match &algebra[atom] {
            proof::Atom::Call(_, arguments) => arguments[0].array().is_some(),
            other => matches!(other, proof::Atom::Trace(_)),
        };
        self.noticed.iter().any(measures).then_some(())?;
        let eigenvalues = self.noticed.iter().filter_map(|&atom| match &algebra[atom] {
            proof::Atom::Call(crate::trusted::terms::Function::Eig, arguments) => {
                Some((arguments[0].clone(), arguments[1].clone()))
            }
            _ => None,
        });
        let eigenvalues: Vec<_> = eigenvalues.collect();
        let mut reader = self.theory.reader();
        let values: Vec<Value> =
            ["nu", "theta", "P"].iter().map(|&name| reader.read(names[name])).collect::<Option<_>>()?;
        for fact in proof::facts().filter(|fact| fact.setting == Some(Setting::Spiked)) {
            if fact.variable("k").is_none() {
                self.apply(&fact.name, &values);
                continue;
            }
            for (_, k) in &eigenvalues {
                self.apply(&fact.name, &[&values[..], std::slice::from_ref(k)].concat());
            }
        }
        Some(())
    }
}
