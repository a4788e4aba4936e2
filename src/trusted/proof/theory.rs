//! What a derivation may start from, and what it must reach, rebuilt from the claim's text and the facts.

use std::collections::BTreeMap;

use super::facts::fact;
use super::{Algebra, Array, Atom, Bound, Event, Polynomial, Premise, Reader, Sign, Traits, Value};
use crate::trusted::error::Source;
use crate::trusted::terms::{
    Claim, Domain, Graph, Kind, Relation, Setting, Statement, Structure, Term, TermId, Variable,
};
use crate::trusted::terms::{parse_claims, parse_expression, parse_relation};
use crate::trusted::{Case, Judgement, judge_up_to};

/// What it costs to judge a relation between constants, for each byte of it.
const NUMERIC_WORK: usize = 100;

/// Wherever the claim's hypotheses and every inequality of `requires` are true, so is each of `gives`.
#[derive(Clone, Debug)]
pub(crate) struct Implication {
    pub requires: Vec<Bound>,
    pub gives: Vec<Bound>,
}

/// A claim, in normal form.
pub(crate) struct Theory<'a> {
    pub claim: &'a Claim,
    pub algebra: Algebra,
    /// The claim's terms, and those of the certificate.
    graph: Graph,
    /// An atom for each variable; `None` for a law, or for a variable with no normal form.
    variables: Vec<Option<Value>>,
}

impl<'a> Theory<'a> {
    pub fn new(claim: &'a Claim, fuel: usize) -> Self {
        let variables = vec![None; claim.variables.len()];
        let mut theory = Self { claim, algebra: Algebra::new(fuel), graph: claim.graph.clone(), variables };
        for &index in &claim.order {
            let variable = &claim.variables[index];
            let (atom, traits) = (Atom::Named(variable.name.clone()), theory.reader().traits(variable));
            theory.variables[index] = traits.map(|traits| theory.algebra.value(atom, traits));
        }
        theory
    }

    pub fn reader(&mut self) -> Reader<'_> {
        Reader::new(&mut self.algebra, self.claim, &self.graph, &self.variables)
    }

    /// An expression over the claim's names, and the conditions under which it is defined.
    pub fn expression(&mut self, text: &str) -> Option<(Value, Vec<Bound>)> {
        self.algebra.spend(text.len() / 4)?;
        let id = parse_expression(&mut self.graph, &self.claim.names, "certificate", text).ok()?;
        let mut reader = self.reader();
        Some((reader.read(id)?, reader.conditions))
    }

    /// One comparison over the claim's names.
    pub fn comparison(&mut self, text: &str) -> Option<Bound> {
        self.algebra.spend(text.len() / 4)?;
        let relation = parse_relation(&mut self.graph, &self.claim.names, "certificate", text).ok()?;
        self.reader().relation(&relation)?.pop()
    }

    pub fn premise(&mut self, premise: &Premise) -> Option<Implication> {
        let claim = self.claim;
        match premise {
            // In a case of the claim, the domains and the hypotheses are defined and true.
            Premise::Domain(name) => {
                let variable = &claim.variables[claim.variable(name)?];
                let gives = self.reader().membership(variable)?;
                Some(Implication { requires: Vec::new(), gives })
            }
            Premise::Given(index) => {
                let gives = self.reader().relation(claim.hypotheses.get(*index)?)?;
                Some(Implication { requires: Vec::new(), gives })
            }
            Premise::Step(index) => self.reader().implication(&claim.steps.get(*index)?.relation),
            Premise::Fact(name, bindings) => self.bound_instance(fact(name)?, bindings),
            Premise::Cite(name, bindings) => match claim.cited.iter().find(|cited| cited.name == *name)? {
                cited if cited.setting == Some(Setting::Sample) => {
                    self.instance(cited, &self.same_draws(cited)?)
                }
                cited => self.bound_instance(cited, bindings),
            },
            Premise::Numeric(text) => self.numeric(text),
        }
    }

    /// The inequalities that say that `statement` is defined and true.
    pub fn goals(&mut self, statement: &Statement) -> Option<Vec<Bound>> {
        let Implication { mut requires, gives } = self.reader().implication(&statement.relation)?;
        requires.extend(gives.iter().flat_map(Bound::inequalities));
        Some(requires)
    }

    /// The union bound: the inequalities that say that `events` fail, in all, no more often than `statement` may.
    pub fn coverage(&mut self, statement: &Statement, events: &[Event]) -> Option<Vec<Bound>> {
        let Some(probability) = statement.probability else { return events.is_empty().then(Vec::new) };
        let (claim, mut goals) = (self.claim, Vec::new());
        let mut failure = |theory: &mut Self, owner: &Claim, probability: TermId| {
            let variables = theory.same_draws(owner)?;
            let mut reader = Reader::new(&mut theory.algebra, owner, &owner.graph, &variables);
            let failure = &Polynomial::number(1) - &reader.scalar(probability)?;
            // An event with a probability above 1 must not pay for the others.
            reader.require(failure.clone(), Sign::NonNegative);
            goals.append(&mut reader.conditions);
            Some(failure)
        };
        let mut slack = failure(self, claim, probability)?;
        for event in events {
            let (owner, statement) = event.statement(claim)?;
            slack = &slack - &failure(self, owner, statement.probability?)?;
        }
        goals.push(Bound::new(slack, Sign::NonNegative));
        Some(goals)
    }

    /// The conclusion of `source` at these values of its variables, which requires its domains and hypotheses.
    pub fn instance(&mut self, source: &Claim, variables: &[Option<Value>]) -> Option<Implication> {
        let mut reader = Reader::new(&mut self.algebra, source, &source.graph, variables);
        let ranged = source.variables.iter().filter(|variable| source.graph.kind(variable.term) != Kind::Law);
        for variable in ranged {
            let membership = reader.membership(variable)?;
            membership.into_iter().for_each(|bound| reader.require(bound.polynomial, bound.sign));
        }
        for hypothesis in &source.hypotheses {
            let bounds = reader.relation(hypothesis)?;
            bounds.into_iter().for_each(|bound| reader.require(bound.polynomial, bound.sign));
        }
        reader.implication(&source.conclusion.relation)
    }

    fn bound_instance(&mut self, source: &Claim, bindings: &BTreeMap<String, String>) -> Option<Implication> {
        let (mut variables, mut requires) = (Vec::new(), Vec::new());
        for variable in &source.variables {
            let (value, conditions) = self.expression(bindings.get(&variable.name)?)?;
            variables.push(Some(value));
            requires.extend(conditions);
        }
        let instance = self.instance(source, &variables)?;
        Some(Implication { requires: [requires, instance.requires].concat(), ..instance })
    }

    /// A statement about random draws says nothing of other draws, or of values chosen after seeing them.
    /// So each variable of `source` takes the variable of the same name, and every law here must be one of its.
    fn same_draws(&self, source: &Claim) -> Option<Vec<Option<Value>>> {
        let laws = |claim: &Claim, index: usize| -> Vec<Term> {
            let members = claim.variables[index].domain.terms().into_iter().map(|id| claim.graph[id].clone());
            members.filter(|term| matches!(term, Term::Law(_))).collect()
        };
        let value = |theirs: usize| {
            let ours = self.claim.variable(&source.variables[theirs].name)?;
            let allowed = laws(source, theirs);
            laws(self.claim, ours)
                .iter()
                .all(|law| allowed.contains(law))
                .then(|| self.variables[ours].clone())
        };
        (0..source.variables.len()).map(value).collect()
    }

    fn numeric(&mut self, text: &str) -> Option<Implication> {
        self.algebra.spend(text.len().saturating_mul(NUMERIC_WORK))?;
        let source = Source::new("certificate", &format!("show {text}"));
        let claim = parse_claims(&source, "", &BTreeMap::new(), &[]).ok()?.pop()?;
        let (graph, relation) = (&claim.graph, &claim.conclusion.relation);
        let is_simple = |id: TermId| {
            graph.kind(id) == Kind::Scalar && !matches!(graph[id], Term::Fold(_) | Term::Constant(_))
        };
        if !claim.variables.is_empty()
            || !claim.hypotheses.is_empty()
            || !graph.reachable(relation.sides(), |_| false).into_iter().all(is_simple)
        {
            return None;
        }
        let gives = self.instance(&claim, &[])?.gives;
        let case = Case { assignment: Vec::new(), entries: Vec::new() };
        let holds = matches!(judge_up_to(&claim, relation, &case, 128), Ok(Judgement::Holds(_)));
        holds.then(|| Implication { requires: Vec::new(), gives })
    }
}

impl Reader<'_> {
    fn implication(mut self, relation: &Relation) -> Option<Implication> {
        Some(Implication { gives: self.relation(relation)?, requires: self.conditions })
    }

    fn traits(&mut self, variable: &Variable) -> Option<Traits> {
        let mut traits = variable.indices.is_none().then(Traits::default)?;
        match variable.domain {
            Domain::Combinations(..) | Domain::Array { complex: true, .. } => return None,
            Domain::Interval { .. } => {}
            Domain::Integers { .. } => traits.integer = true,
            Domain::Set(ref members) => {
                let members: Vec<_> =
                    members.iter().map(|member| self.scalar(member.term)).collect::<Option<_>>()?;
                traits.integer = members.iter().all(|member| self.algebra.is_integer(member));
            }
            Domain::Array { structure, ref sizes, complex: false } => {
                traits.shape = Some(self.shape(structure, sizes)?);
                traits.symmetric = structure.is_symmetric();
                traits.orthonormal = matches!(structure, Structure::Unit | Structure::Orth);
            }
        }
        Some(traits)
    }

    fn shape(&mut self, structure: Structure, sizes: &[TermId]) -> Option<[Polynomial; 2]> {
        let (rows, columns) = structure.shape(sizes);
        Some([
            self.scalar(rows)?,
            columns.map_or(Some(Polynomial::number(1)), |columns| self.scalar(columns))?,
        ])
    }

    /// Bounds that are true just when `variable` is in `domain`. It fails unless the normal form shows the rest:
    /// that the value is whole, has the right shape, is symmetric, or has orthonormal columns.
    fn membership(&mut self, variable: &Variable) -> Option<Vec<Bound>> {
        let domain = variable.indices.is_none().then_some(&variable.domain)?;
        let (x, ends) = match (self.read(variable.term)?, domain) {
            (Value::Scalar(x), &Domain::Interval { low, high }) => {
                (x, [low, high].map(|end| end.map(|end| (end.term, !end.closed))))
            }
            (Value::Scalar(x), &Domain::Integers { low, high }) if self.algebra.is_integer(&x) => {
                (x, [Some(low), high].map(|end| end.map(|end| (end, false))))
            }
            (Value::Scalar(x), Domain::Set(_)) => return self.among(&x, &domain.terms()),
            (Value::Array(a), &Domain::Array { structure, ref sizes, complex: false }) => {
                let fits = a.shape == self.shape(structure, sizes)?;
                let fits = fits && (!structure.is_symmetric() || self.algebra.is_symmetric(&a));
                return fits.then(|| self.in_structure(&a, structure))?;
            }
            _ => return None,
        };
        let mut bounds = Vec::new();
        for (end, direction) in ends.into_iter().zip([1, -1]) {
            let Some((end, strict)) = end else { continue };
            bounds.push(Bound::new(
                (&x - &self.scalar(end)?).scaled(&direction.into()),
                Sign::of_order(strict),
            ));
        }
        Some(bounds)
    }

    /// x is a root of the product of x - m over the members m, and lies between the extremes if they are numbers.
    fn among(&mut self, x: &Polynomial, members: &[TermId]) -> Option<Vec<Bound>> {
        let members: Vec<_> = members.iter().map(|&id| self.scalar(id)).collect::<Option<_>>()?;
        let product =
            members.iter().try_fold(Polynomial::number(1), |p, m| self.algebra.multiply(&p, &(x - m)))?;
        let mut bounds = vec![Bound::new(product, Sign::Zero)];
        if let Some(numbers) = members.iter().map(Polynomial::as_number).collect::<Option<Vec<_>>>() {
            let [least, greatest] =
                [numbers.iter().min()?, numbers.iter().max()?].map(|m| Polynomial::number(m.clone()));
            bounds.extend([x - &least, &greatest - x].map(|gap| Bound::new(gap, Sign::NonNegative)));
        }
        Some(bounds)
    }

    fn in_structure(&mut self, a: &Array, structure: Structure) -> Option<Vec<Bound>> {
        Some(match structure {
            Structure::Vec | Structure::Mat | Structure::Sym => Vec::new(),
            Structure::Simplex
            | Structure::Stochastic
            | Structure::DoublyStochastic
            | Structure::Diagonal => {
                return None;
            }
            Structure::Skew | Structure::Correlation | Structure::Projector => return None,
            Structure::Psd | Structure::Pd => {
                vec![Bound::new(
                    self.algebra.least_eigenvalue(a)?,
                    Sign::of_order(structure == Structure::Pd),
                )]
            }
            Structure::Unit => {
                vec![Bound::new(&self.algebra.inner(a, a)? - &Polynomial::number(1), Sign::Zero)]
            }
            Structure::Orth => {
                let gram = self.algebra.product(&self.algebra.transpose(a), a)?;
                (gram == Array::identity(&a.shape[1])).then(Vec::new)?
            }
        })
    }
}
