//! The best value of a constant.

use serde::Serialize;

/// How near the search came to the best value of a constant.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sharp {
    /// The constant's name.
    #[serde(rename = "const")]
    pub constant: String,
    /// An exact decimal at which the claim is refuted, as near to the best value as the search came.
    pub value: String,
    /// Which end of the values that work is the best.
    pub best: Best,
    /// The claim was refuted at every value tried, however far out.
    pub unbounded: bool,
    /// A closed form that agrees with `value`. It is a guess.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guess: Option<String>,
    /// The best value found at each dimension, in floating point.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by_size: Vec<SharpAtSize>,
    /// For a probability claim, a confidence interval for the best value. An end may be infinite.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<[f64; 2]>,
}

impl Sharp {
    pub(crate) fn new(constant: &str, value: String, best: Best) -> Self {
        let constant = constant.to_owned();
        Self { constant, value, best, unbounded: false, guess: None, by_size: Vec::new(), interval: None }
    }
}

/// The end of a constant's range that makes a claim strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Best {
    /// The claim fails below the best value.
    Least,
    /// The claim fails above it.
    Greatest,
}

/// The best value of a constant that was found at one size.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SharpAtSize {
    /// The size, as in `d = 3`.
    pub at: String,
    /// The value.
    pub value: f64,
}
