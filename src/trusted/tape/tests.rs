//! An undefined part makes every expression around it undefined.

use super::{Fault, Lowering, Machine};
use crate::trusted::interval::Rigorous;
use crate::trusted::terms::{BUILTINS, Claim, Kind, parse_expression};

/// Arguments of each kind. The scalars include the first and the last index of the arrays.
const DEFINED: [&str; 7] = ["0", "1", "2", "0.5", "[2, 1]", "[2, 1]'", "[[2, 1], [1, 3]]"];
const UNDEFINED: [&str; 3] = ["(1 / 0)", "([2, 1] / 0)", "inv([[0, 0], [0, 0]])"];
const OPERATORS: [&str; 9] =
    ["X + Y", "X - Y", "X * Y", "X / Y", "X^Y", "-X", "X'", "[X, Y]", "sum(i in 1..2, X)"];

/// The kind of an expression and whether it is undefined; `None` if it is not well formed.
fn evaluate(empty: &Claim, text: &str) -> Option<(Kind, bool)> {
    let mut claim = empty.clone();
    let id = parse_expression(&mut claim.graph, &empty.names, "test", text).ok()?;
    let mut lowering = Lowering::new(&claim);
    let slot = lowering.term(id).ok()?;
    let machine = Machine::new(Rigorous { bits: 64 }, &lowering.tape, [slot]).unwrap();
    Some((claim.graph.kind(id), machine.value(slot).err() == Some(Fault::Undefined)))
}

/// Each operator and function, with `part` in each place.
fn around(part: &str) -> Vec<String> {
    let calls =
        BUILTINS.iter().flat_map(|it| ["(X)", "(X, Y)"].map(|list| format!("{}{list}", it.function.name())));
    let mut texts = Vec::new();
    for form in calls.chain(OPERATORS.map(String::from)) {
        let filled = |x: &str, y: &str| form.replace('X', &format!("({x})")).replace('Y', &format!("({y})"));
        match form.contains('Y') {
            true => texts.extend(DEFINED.iter().flat_map(|other| [filled(part, other), filled(other, part)])),
            false => texts.push(filled(part, "")),
        }
    }
    texts
}

#[test]
fn no_function_or_pair_of_functions_drops_an_undefined_argument() {
    let empty = crate::parse("show 0 <= 1").unwrap().remove(0);
    let well_formed = |text: String| {
        let (kind, is_undefined) = evaluate(&empty, &text)?;
        assert!(is_undefined, "{text}");
        Some((kind, text))
    };
    let inner: Vec<_> = UNDEFINED.into_iter().flat_map(around).filter_map(well_formed).collect();
    let is_tried = |name: &str| inner.iter().any(|(_, text)| text.starts_with(&format!("{name}(")));
    let untried: Vec<_> =
        BUILTINS.iter().map(|it| it.function.name()).filter(|name| !is_tried(name)).collect();
    // A size must be a whole number, so an undefined one is an error.
    assert_eq!(untried, ["eye", "ones"]);
    // Only how an array was made is ever looked into.
    let arrays = inner.iter().filter(|(kind, _)| *kind != Kind::Scalar);
    assert!(arrays.flat_map(|(_, text)| around(text)).filter_map(well_formed).count() > 1000);
}
