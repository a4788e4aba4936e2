//! The cells of a claim's ranges, as points of a unit cube, and the way from any point to the nearest edge of
//! the hypotheses.

use rand::RngExt;

use super::failure_event::FailureEvent;
use crate::decimal::{self, Rational};
use crate::error::Result;
use crate::trials::parameters::Parameters;
use crate::trials::run::plan::Plan;
use crate::trials::run::runner::{Account, StreamKey};
use crate::trusted::Case;
use crate::trusted::terms::{Domain, End, Structure};

/// Where the search of an endless range stops, for `d` and for `n`.
const LAST: [(&str, i64); 2] = [("d", 100_000), ("n", 1_000_000_000_000)];
/// An open end is approached to within this part of itself.
const NEAR: f64 = 1e-6;
/// The most entries of a vector or matrix variable.
const ENTRIES: usize = 10_000;
/// The nanoseconds that it takes to look at the conditions of a point.
const INSPECTION: f64 = 2e4;

/// A number from 0 to 1 for each parameter.
pub(crate) type Coordinates = Vec<f64>;

/// A cell that meets every condition.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub coordinates: Coordinates,
    pub case: Case,
    /// The nanoseconds of a trial there.
    pub cost: f64,
}

pub(crate) struct Space<'a> {
    pub failure: &'a FailureEvent<'a>,
    pub account: &'a Account,
    /// The variable behind each coordinate.
    pub variables: Vec<usize>,
    /// Cells whose trials take more nanoseconds are left out.
    pub most_cost: f64,
}

/// What is known of a point.
struct Inspection {
    met: Vec<bool>,
    case: Case,
    cost: f64,
}

impl Inspection {
    fn meets(&self, condition: usize) -> bool {
        self.met.get(condition) == Some(&true)
    }
}

impl<'a> Space<'a> {
    pub fn new(failure: &'a FailureEvent, account: &'a Account, most_cost: f64) -> Self {
        let claim = failure.claim;
        let variables =
            claim.order.iter().copied().filter(|&index| !claim.variables[index].is_drawn()).collect();
        Self { failure, account, variables, most_cost }
    }

    fn domain(&self, axis: usize) -> &Domain {
        &self.failure.claim.variables[self.variables[axis]].domain
    }

    /// Whether the coordinate runs along a range, so that near values give like cells.
    pub fn is_range(&self, axis: usize) -> bool {
        matches!(self.domain(axis), Domain::Integers { .. } | Domain::Interval { .. })
    }

    /// The values of a coordinate that is no range: each member of a set, or some arrays.
    pub fn stops(&self, axis: usize) -> impl Iterator<Item = f64> + use<> {
        let count = if let Domain::Set(members) = self.domain(axis) { members.len() } else { 6 };
        (0..count).map(move |index| (index as f64 + 0.5) / count as f64)
    }

    /// The cell at `coordinates`, or else one on the edge of the conditions that it breaks. That is reached by
    /// moving some of `axes`, which are tried in order.
    pub fn settle(&self, mut coordinates: Coordinates, mut axes: Vec<usize>) -> Result<Option<Candidate>> {
        'conditions: while !self.account.is_cut_short() {
            let Inspection { met, case, cost } = self.inspect(&coordinates, usize::MAX)?;
            let Some(broken) = met.iter().position(|met| !met) else {
                return Ok(Some(Candidate { coordinates, case, cost }));
            };
            for (index, end) in (0..axes.len()).flat_map(|index| [(index, 1.0), (index, 0.0)]) {
                if let Some(edge) = self.edge(&coordinates, axes[index], end, broken)? {
                    coordinates[axes.remove(index)] = edge;
                    continue 'conditions;
                }
            }
            break;
        }
        Ok(None)
    }

    /// The first value of one coordinate, on its way to `end`, that meets a condition.
    fn edge(&self, from: &[f64], axis: usize, end: f64, condition: usize) -> Result<Option<f64>> {
        let variable = self.variables[axis];
        let look = |value: f64| {
            let mut coordinates = from.to_vec();
            coordinates[axis] = value;
            self.inspect(&coordinates, condition)
                .map(|found| (found.meets(condition), found.case.assignment[variable]))
        };
        let (true, integer) = look(end)? else { return Ok(None) };
        let (mut inside, mut outside) = ((end, integer), (from[axis], None));
        for _ in 0..if integer.is_some() { 52 } else { 18 } {
            let middle = inside.0.midpoint(outside.0);
            let (met, integer) = look(middle)?;
            *(if met { &mut inside } else { &mut outside }) = (middle, integer);
            if inside.1.zip(outside.1).is_some_and(|(a, b)| a.abs_diff(b) <= 1) {
                break;
            }
        }
        Ok(Some(inside.0))
    }

    /// The conditions are that the ranges are not empty, those of the question, and that trials are affordable.
    /// Those past `last` may be left out.
    fn inspect(&self, coordinates: &[f64], last: usize) -> Result<Inspection> {
        self.account.charge(INSPECTION);
        let claim = self.failure.claim;
        let mut parameters = Parameters::new(claim, &vec![None; claim.variables.len()]);
        for (&variable, &coordinate) in self.variables.iter().zip(coordinates) {
            if !place(&mut parameters, variable, coordinate)? {
                return Ok(Inspection { met: vec![false], case: parameters.into_case(), cost: 0.0 });
            }
        }
        let (mut met, mut cost) = ([vec![true], self.failure.conditions(&mut parameters)?].concat(), 0.0);
        let are_met = !met.contains(&false);
        if !self.failure.is_fixed && (last == met.len() || (are_met && last > met.len())) {
            let plan = Plan::draft(&self.failure.query, &parameters, None);
            let plan = if are_met { Some(plan?) } else { plan.ok() };
            cost = plan.filter(|plan| plan.excess().is_none()).map_or(f64::INFINITY, |plan| plan.cost);
            met.push(cost <= self.most_cost);
        }
        Ok(Inspection { met, case: parameters.into_case(), cost })
    }
}

/// Gives `variable` the value at `u`. Returns whether its domain has any.
fn place(parameters: &mut Parameters, variable: usize, u: f64) -> Result<bool> {
    let declared = &parameters.lowering.claim.variables[variable];
    if let Some(choices) = parameters.lowering.choices(variable)? {
        let last = LAST.iter().find(|&&(name, _)| choices.endless && name == declared.name);
        let high = last.map_or(choices.high, |&(_, last)| last.max(choices.low.saturating_mul(4)));
        let high = if choices.endless { high.min(crate::limits::INTEGER) } else { high };
        if high < choices.low {
            return Ok(false);
        }
        let choice = match declared.domain {
            Domain::Set(_) => ((high + 1) as f64 * u) as i64,
            _ => integer(choices.low, high, u),
        };
        parameters.lowering.choose(variable, choice.clamp(choices.low, high));
        return Ok(true);
    }
    let entries = match declared.domain {
        Domain::Interval { low, high } => real(parameters, [low, high], u)?.map(|value| vec![value]),
        Domain::Array { structure, .. } => {
            let shape = parameters.lowering.shape(variable)?;
            (shape.len() <= ENTRIES).then(|| array(structure, shape.rows, shape.columns, u))
        }
        _ => None,
    };
    let Some(entries) = entries else { return Ok(false) };
    parameters.set(variable, entries)?;
    for end in parameters.lowering.interval_ends(variable)? {
        if parameters.decide(&end)? != Ok(Some(true)) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// On a logarithmic scale.
fn integer(low: i64, high: i64, u: f64) -> i64 {
    let shift = (1 - low).max(0);
    let (first, last) = ((low + shift) as f64, (high + shift) as f64);
    if u == 1.0 { high } else { (first * (last / first).powf(u)).round() as i64 - shift }
}

/// A logarithm from 0 to that of 1e30, which spends most of `x` in the first few.
fn reach(x: f64) -> f64 {
    4.0 * x + (30.0 * std::f64::consts::LN_10 - 4.0) * x.powi(6)
}

/// A short decimal between the ends, on a scale that suits them.
fn real(parameters: &mut Parameters, ends: [Option<End>; 2], u: f64) -> Result<Option<Rational>> {
    if let Some(End { term, closed: true }) =
        [0.0, 1.0].iter().position(|&end| end == u).and_then(|end| ends[end])
    {
        let slot = parameters.lowering.term(term)?;
        if let Some(exact) =
            parameters.lowering.tape.exact(slot).filter(|exact| decimal::digits(exact).is_some())
        {
            return Ok(Some(exact.clone()));
        }
    }
    let low = ends[0].map_or(Ok(f64::NEG_INFINITY), |end| parameters.value(end.term))?;
    let high = ends[1].map_or(Ok(f64::INFINITY), |end| parameters.value(end.term))?;
    let centred = 2.0 * u - 1.0;
    let value = match (low, high) {
        (f64::NEG_INFINITY, f64::INFINITY) => reach(centred.abs()).exp_m1().copysign(centred),
        (f64::NEG_INFINITY, _) => high - reach(1.0 - u).exp_m1(),
        (0.0, f64::INFINITY) => reach(centred.abs()).copysign(centred).exp(),
        (_, f64::INFINITY) => low + low.abs() * reach(u).exp_m1(),
        (0.0, _) if high > 1e3 => (-reach(1.0 - u) - (1.0 - u) * high.ln()).exp() * high,
        (0.0, _) => (-reach(1.0 - u)).exp() * high,
        (0.0.., _) => (low.ln() + u * (high.ln() - low.ln())).exp(),
        _ => low + u * (high - low),
    };
    let margin = |end: f64| if end.is_finite() { NEAR * end.abs().min(high - low) } else { 0.0 };
    let Some(exact) = decimal::from_f64(value.max(low + margin(low)).min(high - margin(high))) else {
        return Ok(None);
    };
    let is_inside = |value: &Rational| low < decimal::to_f64(value) && decimal::to_f64(value) < high;
    let shortened =
        [4, 7, 12].into_iter().map(|digits| decimal::round_to_digits(&exact, digits)).find(is_inside);
    Ok(Some(shortened.unwrap_or(exact)))
}

/// One of six arrays of a family: the first axes, the last axes, nearly equal entries, and three random ones.
fn array(structure: Structure, rows: usize, columns: usize, u: f64) -> Vec<Rational> {
    let pattern = ((6.0 * u) as u64).min(5);
    let entry = |i: usize, j: usize| -> i64 {
        let (i, j) = if structure.is_symmetric() { (i.max(j), i.min(j)) } else { (i, j) };
        let on_diagonal = i64::from(i == j);
        let value = match pattern {
            0 => on_diagonal,
            1 if structure.is_symmetric() => i64::from(j == rows - 1),
            1 => i64::from(i + j == rows - 1),
            2 => 1 + on_diagonal * i64::from(structure == Structure::Orth),
            _ => StreamKey(pattern).stream((i * columns + j) as u64).random_range(-9..=9) | on_diagonal,
        };
        // A dominant diagonal makes a matrix definite.
        let dominance = if pattern > 2 { 9 * rows as i64 + 1 } else { i64::from(structure == Structure::Pd) };
        value + on_diagonal * dominance * i64::from(matches!(structure, Structure::Psd | Structure::Pd))
    };
    (0..columns).flat_map(|j| (0..rows).map(move |i| (i, j))).map(|(i, j)| entry(i, j).into()).collect()
}
