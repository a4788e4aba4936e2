//! The value of a `for` variable at a coordinate from 0 to 1.

use rand::RngExt;

use crate::decimal::{self, Rational};
use crate::error::Result;
use crate::search;
use crate::trials::parameters::Parameters;
use crate::trials::shortcuts::Recognition;
use crate::trials::streams::StreamKey;
use crate::trusted::tape::{Lowering, Shape};
use crate::trusted::terms::{Domain, End, Structure, Variable};

/// An open end is approached to within this part of itself.
const NEAR: f64 = 1e-6;
/// The most entries of an array or a family.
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
        Domain::Set(members) if variable.indices.is_none() => members.len().min(STOPS),
        domain if domain.is_discrete() => STOPS,
        _ => ARRAYS,
    };
    // The first and the last member are often extreme, as the empty and the whole subset are.
    (0..count).map(move |index| index as f64 / (count.max(2) - 1) as f64)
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
        Domain::Interval { low, high } if is_range(declared) => {
            real(parameters, [low, high], u)?.map(|it| vec![it])
        }
        _ => array(&mut parameters.lowering, variable, u)?,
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

/// One of the [`ARRAYS`] values of an array or a family. Its domain makes it from small integers, which are 1 on the
/// first axes, on the last axes or everywhere, or else random.
fn array(lowering: &mut Lowering, variable: usize, u: f64) -> Result<Option<Vec<Rational>>> {
    let (layout, pattern) = (lowering.layout(variable)?, ((ARRAYS as f64 * u) as usize).min(ARRAYS - 1));
    let Shape { rows, columns } = layout.shape;
    let (is_symmetric, needs_full_rank) = match lowering.claim.variables[variable].domain {
        Domain::Array { structure, .. } => {
            (structure.is_symmetric(), matches!(structure, Structure::Unit | Structure::Orth))
        }
        _ => (false, false),
    };
    let integer = |member: usize, [i, j]: [usize; 2]| {
        let place = (i * layout.member().columns + j + member * layout.member().len()) as u64;
        let random = || StreamKey(pattern as u64).stream(place).random_range(-9..=9i64) as i8;
        match pattern {
            // The simple ones are real.
            0..=2 if j >= columns => 0,
            0 => i8::from(i == j),
            1 if is_symmetric => i8::from(i.min(j) == rows - 1),
            1 => i8::from(i + j == rows - 1),
            // A triangle with no 0 on its diagonal has full rank.
            _ if needs_full_rank && i < j % columns => 0,
            2 => 1,
            _ => random() | i8::from(needs_full_rank && i == j),
        }
    };
    (layout.whole().len() <= ENTRIES).then(|| search::small_value(lowering, variable, integer)).transpose()
}
