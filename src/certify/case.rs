//! One exact value for every variable of a claim, and its written form.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::claim::{Claim, Domain, Kind, Member};
use crate::decimal::{self, Rational};
use crate::error::{Error, Result};
use crate::eval::{Assignment, Lowering, Shape};

/// Values for a claim's variables, by their indices. They need not be in their domains: that is for
/// [`judge`](super::judge) to check.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Case {
    pub assignment: Assignment,
    /// The column-major entries of each continuous variable, as a witness writes them; none for a discrete one.
    pub entries: Vec<Vec<Rational>>,
}

/// A value for each variable, in exact decimal strings. A matrix is a list of its rows.
///
/// A `unit` value is any non-zero vector, and stands for its direction. An `orth` value is any matrix of
/// full rank, and stands for its columns after Gram-Schmidt.
///
/// [`str::parse`] reads one from JSON, and takes a bare number as the exact decimal that it spells. Through serde,
/// such a number has been rounded to `f64` first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witness(pub Map<String, Value>);

impl std::str::FromStr for Witness {
    type Err = Error;

    fn from_str(json: &str) -> Result<Self> {
        let witness = crate::json::exact(json).and_then(Self::deserialize);
        witness.map_err(|error| Error::new(format!("this is not a witness: {error}")))
    }
}

impl Case {
    /// How many real numbers it has.
    pub fn size(&self) -> usize {
        self.entries.iter().map(Vec::len).sum()
    }

    pub fn to_witness(&self, claim: &Claim) -> Result<Witness> {
        let mut lowering = Lowering::at(claim, &self.assignment);
        let mut values = Map::new();
        for (index, variable) in claim.variables.iter().enumerate() {
            let text = |entry: &Rational| Value::from(decimal::format(entry));
            let entries = &self.entries[index];
            let value = match (&variable.domain, self.assignment[index], claim.graph.kind(variable.term)) {
                (Domain::Set(members), Some(choice), _) => {
                    written(&mut lowering, &members[choice as usize]).into()
                }
                (_, Some(integer), _) => integer.to_string().into(),
                (_, None, Kind::Scalar) => text(&entries[0]),
                (_, None, Kind::Vector) => entries.iter().map(text).collect(),
                (_, None, _) => {
                    let rows = lowering.shape(index)?.rows;
                    (0..rows)
                        .map(|i| entries[i..].iter().step_by(rows).map(text).collect::<Value>())
                        .collect()
                }
            };
            values.insert(variable.name.clone(), value);
        }
        Ok(Witness(values))
    }

    pub fn from_witness(claim: &Claim, witness: &Witness) -> Result<Self> {
        let names = || claim.variables.iter().map(|variable| variable.name.as_str());
        if let Some(unknown) = witness.0.keys().find(|&key| claim.variable(key).is_none()) {
            let error = Error::new(format!(
                "the witness gives `{unknown}`, which is no variable of `{}`",
                claim.name
            ));
            return Err(error.suggest(unknown, names()));
        }
        let mut lowering = Lowering::new(claim);
        let mut entries = vec![Vec::new(); claim.variables.len()];
        for &index in &claim.order {
            let variable = &claim.variables[index];
            let refuse = |problem: &str| Error::new(format!("the witness's `{}` {problem}", variable.name));
            let value = witness.0.get(&variable.name).ok_or_else(|| refuse("is missing"))?;
            match &variable.domain {
                Domain::Set(members) => {
                    let text = number(value).map_or_else(
                        |_| value.as_str().unwrap_or("").to_owned(),
                        |value| decimal::format(&value),
                    );
                    let choice = members.iter().position(|member| written(&mut lowering, member) == text);
                    lowering.choose(index, choice.ok_or_else(|| refuse("is not in its set"))? as i64);
                }
                Domain::Integers { .. } => {
                    let integer = number(value).ok().as_ref().and_then(decimal::to_integer);
                    lowering.choose(index, integer.ok_or_else(|| refuse("is not a whole number"))?);
                }
                _ => {
                    let listed = listed(value, claim.graph.kind(variable.term), lowering.shape(index)?);
                    let numbers = listed
                        .map_err(|expected| refuse(&format!("must be {expected}")))?
                        .into_iter()
                        .map(number);
                    let unreadable = |error: Error| refuse(&format!("cannot be read: {}", error.message()));
                    entries[index] = numbers.collect::<Result<_>>().map_err(unreadable)?;
                }
            }
        }
        Ok(Self { assignment: lowering.assignment, entries })
    }
}

/// A member of a set as a witness has it: its value if that is rational, and otherwise its text.
fn written(lowering: &mut Lowering, member: &Member) -> String {
    let slot = lowering.term(member.term).ok();
    slot.and_then(|slot| lowering.tape.exact(slot)).map_or_else(|| member.text.clone(), decimal::format)
}

/// A decimal or a fraction in a string, or a JSON number.
fn number(value: &Value) -> Result<Rational> {
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    match text.split_once('/').map(|(top, bottom)| (decimal::parse(top), decimal::parse(bottom))) {
        Some((Ok(top), Ok(bottom))) if !bottom.is_zero() => Ok(top / bottom),
        _ => decimal::parse(&text),
    }
}

/// The entries of `value` in column-major order, or what it should have been.
fn listed(value: &Value, kind: Kind, Shape { rows, columns }: Shape) -> Result<Vec<&Value>, String> {
    fn list(value: &Value, length: usize) -> Option<&Vec<Value>> {
        value.as_array().filter(|items| items.len() == length)
    }
    match kind {
        Kind::Scalar => Ok(vec![value]),
        Kind::Vector => Ok(list(value, rows).ok_or(format!("a list of {rows} numbers"))?.iter().collect()),
        _ => {
            let table: Option<Vec<_>> =
                list(value, rows).and_then(|all| all.iter().map(|row| list(row, columns)).collect());
            let table = table.ok_or(format!("a list of {rows} rows of {columns} numbers"))?;
            Ok((0..columns).flat_map(|j| table.iter().map(move |row| &row[j])).collect())
        }
    }
}
