//! Terms back to text.

use super::{Graph, Names, Operator, Term, TermId};
use crate::decimal;

/// How tightly each form binds.
const SUM: u8 = 0;
const PRODUCT: u8 = 1;
const SIGN: u8 = 2;
const POWER: u8 = 3;
const ATOM: u8 = 4;

impl Graph {
    /// `id` in the claim language, with each part that has one of `names` called by it.
    pub fn display(&self, id: TermId, names: &Names) -> String {
        self.write(id, names, SUM)
    }

    /// Writes `id` where it must bind at least as tightly as `context`.
    fn write(&self, id: TermId, names: &Names, context: u8) -> String {
        let named = names.iter().find(|&(_, &term)| term == id && !matches!(self[id], Term::Number(_)));
        if let Some((name, _)) = named {
            return name.clone();
        }
        let write = |id: &TermId, context| self.write(*id, names, context);
        let list = |items: &[TermId]| items.iter().map(|id| write(id, SUM)).collect::<Vec<_>>().join(", ");
        let (text, binding) = match &self[id] {
            Term::Number(value) => {
                let text = decimal::format(value);
                let binding = if text.contains('/') || text.starts_with('-') { PRODUCT } else { ATOM };
                (text, binding)
            }
            Term::Pi => ("pi".to_owned(), ATOM),
            Term::Law(name) => (name.clone(), ATOM),
            Term::Variable(index) => (format!("variable_{index}"), ATOM),
            Term::Constant(index) => (format!("constant_{index}"), ATOM),
            Term::Counter(level) => (format!("i_{level}"), ATOM),
            Term::Negate(a) => (format!("-{}", write(a, POWER)), SIGN),
            Term::Transpose(a) => (format!("{}'", write(a, ATOM)), ATOM),
            Term::Entry(array, indices) => (format!("{}[{}]", write(array, ATOM), list(indices)), ATOM),
            Term::List(items) => (format!("[{}]", list(items)), ATOM),
            Term::Call(function, arguments) => (format!("{}({})", function.name(), list(arguments)), ATOM),
            Term::Binary(operator, a, b) => {
                let (symbol, binding, left, right) = match operator {
                    Operator::Add => (" + ", SUM, SUM, PRODUCT),
                    Operator::Subtract => (" - ", SUM, SUM, PRODUCT),
                    Operator::Multiply => (" * ", PRODUCT, PRODUCT, SIGN),
                    Operator::Divide => (" / ", PRODUCT, PRODUCT, SIGN),
                    Operator::Power => ("^", POWER, ATOM, SIGN),
                };
                (format!("{}{symbol}{}", write(a, left), write(b, right)), binding)
            }
            Term::Fold { operator, level, low, high, body } => {
                let name = if *operator == Operator::Add { "sum" } else { "prod" };
                let [low, high, body] = [low, high, body].map(|id| write(id, SUM));
                (format!("{name}(i_{level} in {low}..{high}, {body})"), ATOM)
            }
        };
        if binding < context { format!("({text})") } else { text }
    }
}
