//! A call of every primitive, made from the table of built-ins, so that the tests of an arithmetic miss none.

use std::sync::LazyLock;

use super::{Arithmetic, Lowering, Machine, Slot, Tape};
use crate::trusted::decimal::Rational;
use crate::trusted::interval::Rigorous;
use crate::trusted::terms::{BUILTINS, Kind, parse_expression};

/// For each signature of each primitive, a call that is defined at [`generic_numerators`].
pub(crate) static CALLS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let signatures = BUILTINS.iter().flat_map(|it| it.signatures.iter().map(|each| (it.function, each)));
    let calls = signatures.map(|(function, signature)| {
        let mut lists = vec![Vec::new()];
        for (place, parameter) in signature.parameters.iter().enumerate() {
            let longer = |list: Vec<_>| {
                arguments(parameter.kind, place).iter().map(move |it| [&list[..], &[*it]].concat())
            };
            lists = lists.into_iter().flat_map(longer).collect();
        }
        let mut calls = lists.iter().map(|list| format!("{}({})", function.name(), list.join(", ")));
        calls.find(|call| is_defined(call)).unwrap_or_else(|| panic!("no sample fits `{}`", function.name()))
    });
    calls.collect()
});

/// What to try as the argument in that place, the most general first.
fn arguments(kind: Kind, place: usize) -> &'static [&'static str] {
    match (kind, place) {
        (Kind::Scalar, 0) => &["s", "abs(s)", "sin(s)", "d"],
        (Kind::Scalar, _) => &["t", "1"],
        (Kind::Vector, 0) => &["x"],
        (Kind::Vector, _) => &["A * x"],
        (Kind::Matrix, 0) => &["M", "M' * M"],
        (Kind::Matrix, _) => &["A"],
        (Kind::Row | Kind::Truth | Kind::Law | Kind::Family, _) => &[],
    }
}

fn is_defined(call: &str) -> bool {
    (2..=4).all(|d| {
        lowered(d, call).is_some_and(|(tape, inputs, value)| {
            run(Rigorous { bits: 64 }, &tape, &inputs, &[value], &generic_numerators()).value(value).is_ok()
        })
    })
}

/// Entries at which no function has a tie or a kink.
pub(crate) fn generic_numerators() -> Vec<i32> {
    (0..96).map(|k| (k * k * 37 + k * 11 + 23) % 281 - 140).collect()
}

/// The tape of `text`, the inputs of s, t, x, u, A and M, and the value; `None` if it is not well formed.
pub(crate) fn lowered(d: usize, text: &str) -> Option<(Tape, Vec<Slot>, Slot)> {
    let domains =
        "for s, t in (-inf, inf); for x in vec(d); for u in unit(d); for A in sym(d); for M in mat(d, d)";
    let mut claim = crate::parse(&format!("const d = {d}; {domains}; show 0 <= 1")).unwrap().remove(0);
    let term = parse_expression(&mut claim.graph, &claim.names, "test", text).ok()?;
    let (mut lowering, mut inputs) = (Lowering::new(&claim), Vec::new());
    for index in 0..claim.variables.len() {
        let shape = lowering.shape(index).unwrap();
        inputs.push(lowering.tape.input(shape));
        lowering.read(index, inputs[index]).unwrap();
    }
    let value = lowering.term(term).ok()?;
    Some((lowering.tape, inputs, value))
}

/// A machine that has run with 16 of the `numerators`, over 70, for each input.
pub(crate) fn run<A: Arithmetic>(
    math: A,
    tape: &Tape,
    inputs: &[Slot],
    outputs: &[Slot],
    numerators: &[i32],
) -> Machine<A> {
    let numbers: Vec<_> =
        numerators.iter().map(|&top| math.number(&(Rational::from(top) / Rational::from(70)))).collect();
    let mut machine = Machine::differentiable(math, tape, outputs.iter().copied()).unwrap();
    for (&input, numbers) in inputs.iter().zip(numbers.chunks(16)) {
        machine.input(input).iter_mut().zip(numbers).for_each(|(input, number)| input.clone_from(number));
    }
    machine.run();
    machine
}
