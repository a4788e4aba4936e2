//! The fields of a stored report, and which of them have been found right.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Error, Result};

/// The JSON pointers of the fields that have been found right.
#[derive(Default)]
pub(super) struct Accepted(RefCell<BTreeSet<String>>);

/// A place in a report. One that the report leaves out holds `null`.
pub(super) struct Field<'a> {
    value: &'a Value,
    pointer: String,
    accepted: &'a Accepted,
}

impl<'a> Field<'a> {
    pub fn root(value: &'a Value, accepted: &'a Accepted) -> Self {
        Self { value, pointer: String::new(), accepted }
    }

    pub fn get(&self, key: &str) -> Self {
        self.child(&key.replace('~', "~0").replace('/', "~1"), &self.value[key])
    }

    fn child(&self, token: &str, value: &'a Value) -> Self {
        Self { value, pointer: format!("{}/{token}", self.pointer), accepted: self.accepted }
    }

    pub fn is_present(&self) -> bool {
        !self.value.is_null()
    }

    /// The items of a list, of which one that is left out has none.
    pub fn items(&self) -> Result<Vec<Self>> {
        match self.value {
            Value::Null | Value::Array(_) => Ok(self.children()),
            _ => Err(self.error("is not a list")),
        }
    }

    fn children(&self) -> Vec<Self> {
        match self.value {
            Value::Object(fields) => fields.keys().map(|key| self.get(key)).collect(),
            Value::Array(items) => {
                items.iter().enumerate().map(|(index, item)| self.child(&index.to_string(), item)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The value, which this does not accept.
    pub fn read<T: Deserialize<'a>>(&self) -> Result<T> {
        T::deserialize(self.value).map_err(|error| match self.value {
            Value::Null => self.error("is missing"),
            _ => self.error(&format!("cannot be read: {error}")),
        })
    }

    /// Records that the field is right, with all that it holds.
    pub fn accept(&self) {
        self.accepted.0.borrow_mut().insert(self.pointer.clone());
    }

    /// Whether the field holds just `value`. A report leaves out what is empty.
    pub fn holds(&self, value: impl Serialize) -> bool {
        let value = json!(value);
        *self.value == value || !self.is_present() && (value == json!([]) || value == json!({}))
    }

    /// Accepts the field if it holds `right`, and fails otherwise.
    pub fn expect(&self, right: impl Serialize) -> Result<()> {
        if !self.holds(&right) {
            return Err(self.mismatch(right));
        }
        self.accept();
        Ok(())
    }

    pub fn mismatch(&self, right: impl Serialize) -> Error {
        let shown = |value: &Value| if value.is_null() { "absent".to_owned() } else { value.to_string() };
        self.error(&format!("is {}, and should be {}", shown(self.value), shown(&json!(right))))
    }

    pub fn error(&self, problem: &str) -> Error {
        Error::new(format!("{} {problem}", self.pointer))
    }

    /// The pointers of the largest parts of this field in which nothing was accepted.
    pub fn not_checked(&self) -> Vec<String> {
        let (accepted, inside) = (self.accepted.0.borrow(), format!("{}/", self.pointer));
        if accepted.contains(&self.pointer) {
            Vec::new()
        } else if accepted.range(inside.clone()..).next().is_some_and(|next| next.starts_with(&inside)) {
            self.children().iter().flat_map(Self::not_checked).collect()
        } else {
            vec![self.pointer.clone()]
        }
    }
}
