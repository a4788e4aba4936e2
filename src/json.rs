//! JSON in which the numbers of a witness stay exact.
//!
//! serde_json rounds a number to `f64`. Its feature `arbitrary_precision` does not, but would change how every
//! crate that is built with this one reads numbers. So values are taken as raw text, a level at a time.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error as _, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Error, Map, Value};

use crate::trusted::Witness;

/// Lists and objects inside one another, as serde_json limits them.
const DEPTH: usize = 128;

/// Reads a report. The numbers in a `witness` or a `case` become strings of their digits.
pub(crate) fn report(text: &str) -> Result<Value, Error> {
    parse(text, false)
}

/// Reads any JSON. Every number becomes a string of its digits.
pub(crate) fn exact(text: &str) -> Result<Value, Error> {
    parse(text, true)
}

impl std::str::FromStr for Witness {
    type Err = crate::Error;

    fn from_str(json: &str) -> crate::Result<Self> {
        let witness = exact(json).and_then(Self::deserialize);
        witness.map_err(|error| crate::Error::new(format!("this is not a witness: {error}")))
    }
}

fn parse(text: &str, is_exact: bool) -> Result<Value, Error> {
    value(serde_json::from_str(text.trim_start_matches('\u{feff}'))?, is_exact, 0)
}

fn value(raw: &RawValue, is_exact: bool, depth: usize) -> Result<Value, Error> {
    let text = raw.get();
    match text.as_bytes()[0] {
        _ if depth > DEPTH => Err(Error::custom(format!("it is nested more than {DEPTH} deep"))),
        b'{' => {
            let mut object = Map::new();
            for (key, raw) in serde_json::from_str::<Entries>(text)?.0 {
                // Readers differ on which of the two counts.
                if object.contains_key(&key) {
                    return Err(Error::custom(format!("an object has the key {key:?} twice")));
                }
                let is_exact = is_exact || key == "witness" || key == "case";
                object.insert(key, value(raw, is_exact, depth + 1)?);
            }
            Ok(object.into())
        }
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(text)?;
            items.into_iter().map(|raw| value(raw, is_exact, depth + 1)).collect()
        }
        b'-' | b'0'..=b'9' if is_exact => Ok(text.into()),
        _ => serde_json::from_str(text),
    }
}

/// Those of an object, in their order and with any repeats.
struct Entries<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Entries<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Entries<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
