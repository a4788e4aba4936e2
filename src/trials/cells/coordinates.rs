//! The value of a `for` variable at a coordinate from 0 to 1.

use rand::RngExt;

use crate::decimal::{self, Rational};
use crate::error::Result;
use crate::trials::parameters::Parameters;
use crate::trials::shortcuts::Recognition;
use crate::trials::streams::StreamKey;
use crate::trusted::terms::{Domain, End, Structure, Variable};

/// An open end is approached to within this part of itself.
const NEAR: f64 = 1e-6;
/// The most entries of a vector or matrix variable.
const ENTRIES: usize = 10_000;
/// The arrays that are tried for a variable.
const ARRAYS: usize = 6;
/// A climb tries at most this many members of a finite set.
const STOPS: usize = 16;

/// A number from 0 to 1 for each parameter.
pub(crate) type Coordinates = Vec<f64>;

/// Whether near coordinates give `variable` near values.
pub(super) fn is_range(variable: &Variable) -> bool {
    variable.indices.is_none() && matches!(variable.domain, Domain::Integers { .. } | Domain::Interval { .. })
}

/// The coordinates that a climb tries for a variable that is no range.
pub(super) fn stops(variable: &Variable) -> impl Iterator<Item = f64> + use<> {
    let count = match &variable.domain {
        Domain::Set(members) if variable.indices.is_none() => members.len(),
        domain if domain.is_discrete() => STOPS,
        _ => ARRAYS,
    };
    (0..count.min(STOPS)).map(move |index| (index as f64 + 0.5) / count as f64)
}

/// Gives `variable` the value at `u`. Returns whether its domain has any.
pub(super) fn place(parameters: &mut Parameters, variable: usize, u: f64) -> Result<bool> {
    let declared = &parameters.lowering.claim.variables[variable];
    if let Some(choices) = parameters.lowering.choices(variable)? {
        let last =
            Recognition::searched_size(parameters.lowering.claim, variable).filter(|_| choices.endless);
        let high = last.map_or(choices.high, |last| last.max(choices.low.saturating_mul(4)));
        let high = if choices.endless { high.min(crate::limits::INTEGER) } else { high };
        if high < choices.low {
            return Ok(false);
        }
        let choice =
            if is_range(declared) { integer(choices.low, high, u) } else { ((high + 1) as f64 * u) as i64 };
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

/// Takes 0..1 to the logarithms from 0 to that of 1e30, and most of it to the first few of them.
fn log_distance(x: f64) -> f64 {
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
        (f64::NEG_INFINITY, f64::INFINITY) => log_distance(centred.abs()).exp_m1().copysign(centred),
        (f64::NEG_INFINITY, _) => high - log_distance(1.0 - u).exp_m1(),
        (0.0, f64::INFINITY) => log_distance(centred.abs()).copysign(centred).exp(),
        (_, f64::INFINITY) => low + low.abs() * log_distance(u).exp_m1(),
        (0.0, _) if high > 1e3 => (-log_distance(1.0 - u) - (1.0 - u) * high.ln()).exp() * high,
        (0.0, _) => (-log_distance(1.0 - u)).exp() * high,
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
