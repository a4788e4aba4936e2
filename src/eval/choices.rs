//! The values of the discrete variables.

use super::Lowering;
use crate::claim::{Claim, Domain, Function, Kind, Term, Variable};
use crate::error::Result;

/// For each variable that is discrete, its value if it has one: the integer, or the index of a member of its set.
pub(crate) type Assignment = Vec<Option<i64>>;

/// The values `low..=high` that [`Lowering::choose`] may give a variable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choices {
    pub low: i64,
    pub high: i64,
    /// The range has no end; `high` is only where a search stops.
    pub endless: bool,
}

/// A search of `low..inf` stops here if the variable sets a size.
const SEARCHED_SIZE: i64 = 12;
/// And here if it does not.
const SEARCHED_INTEGER: i64 = 1_000_000_000;

impl Choices {
    pub fn count(self) -> u64 {
        (self.high - self.low + 1).max(0) as u64
    }
}

impl Lowering<'_> {
    /// The choices for `variable` once those before it are made; `None` if it is continuous.
    pub fn choices(&mut self, variable: usize) -> Result<Option<Choices>> {
        let span = self.claim.variables[variable].span;
        Ok(Some(match &self.claim.variables[variable].domain {
            Domain::Set(members) => Choices { low: 0, high: members.len() as i64 - 1, endless: false },
            &Domain::Integers { low, high: Some(high) } => {
                Choices { low: self.integer(low, span)?, high: self.integer(high, span)?, endless: false }
            }
            &Domain::Integers { low, high: None } => {
                let low = self.integer(low, span)?;
                let stop = if self.claim.sets_a_size(variable) { SEARCHED_SIZE } else { SEARCHED_INTEGER };
                Choices { low, high: stop.max(low + 2), endless: true }
            }
            _ => return Ok(None),
        }))
    }

    /// Whether the choices made break a hypothesis that depends on nothing else. No other term need
    /// make sense then: `given k < d` guards `eig(A, k + 1)`.
    pub fn is_excluded(&self) -> bool {
        let comparisons = self.claim.hypotheses.iter().flat_map(|relation| &relation.comparisons);
        let mut scratch = Lowering::at(self.claim, &self.assignment);
        comparisons.into_iter().any(|comparison| {
            scratch.comparison(comparison).is_ok_and(|test| scratch.tape.decides(&test) == Some(false))
        })
    }
}

impl Claim {
    /// The scalar values of `assignment`, as in `d = 3, k = 1`.
    pub(crate) fn describe(&self, assignment: &Assignment) -> String {
        let written = |(variable, choice): (&Variable, &Option<i64>)| {
            let value = match (&variable.domain, (*choice)?) {
                (Domain::Set(members), _) if self.graph.kind(members[0].term) != Kind::Scalar => return None,
                (Domain::Set(members), member) => members[member as usize].text.clone(),
                (_, value) => value.to_string(),
            };
            Some(format!("{} = {value}", variable.name))
        };
        self.variables.iter().zip(assignment).filter_map(written).collect::<Vec<_>>().join(", ")
    }

    /// Whether the cost of a case grows with `variable`: it sets the size of an array or the length of a fold.
    pub(crate) fn sets_a_size(&self, variable: usize) -> bool {
        let arrays =
            self.variables.iter().filter(|each| !each.random && matches!(each.domain, Domain::Array { .. }));
        let mut sizes: Vec<_> = arrays.flat_map(|each| each.domain.terms()).collect();
        let relations = self.hypotheses.iter().chain(self.statements().map(|statement| &statement.relation));
        for id in self.graph.reachable(relations.flat_map(|relation| relation.sides()), |_| false) {
            match &self.graph[id] {
                Term::Call(Function::Eye | Function::Ones, arguments) => sizes.push(arguments[0]),
                Term::Fold { low, high, .. } => sizes.extend([*low, *high]),
                _ => {}
            }
        }
        // So does an integer at which the range of such a variable starts or ends.
        for &index in self.order.iter().rev() {
            let domain = &self.variables[index].domain;
            if domain.is_discrete() && self.graph.variables(sizes.iter().copied()).contains(&index) {
                sizes.extend(domain.terms());
            }
        }
        self.graph.variables(sizes).contains(&variable)
    }
}

/// The assignment that `pick` makes, one variable after another; `None` if that leaves a range empty.
pub(crate) fn assign(
    claim: &Claim,
    mut pick: impl FnMut(usize, Choices) -> i64,
) -> Result<Option<Assignment>> {
    let mut lowering = Lowering::new(claim);
    for &variable in &claim.order {
        match lowering.choices(variable)? {
            Some(choices) if choices.count() == 0 => return Ok(None),
            Some(choices) => lowering.choose(variable, pick(variable, choices)),
            None => {}
        }
    }
    Ok(Some(lowering.assignment))
}

/// Every assignment that [`Lowering::is_excluded`] lets through, with the first variable slowest;
/// or `None` if there are more than `limit` to look at.
pub(crate) fn assignments(claim: &Claim, limit: usize) -> Result<Option<Vec<Assignment>>> {
    let mut partial = vec![vec![None; claim.variables.len()]];
    for &variable in claim.order.iter().filter(|&&variable| claim.variables[variable].domain.is_discrete()) {
        let mut extended = Vec::new();
        for assignment in partial {
            let Some(choices) = Lowering::at(claim, &assignment).choices(variable)? else { continue };
            if choices.count() > (limit - extended.len()) as u64 {
                return Ok(None);
            }
            extended.extend((choices.low..=choices.high).map(|choice| {
                let mut longer = assignment.clone();
                longer[variable] = Some(choice);
                longer
            }));
        }
        partial = extended;
    }
    partial.retain(|assignment| !Lowering::at(claim, assignment).is_excluded());
    Ok(Some(partial))
}
