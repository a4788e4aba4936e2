//! The normal form of every function agrees with the evaluator.

use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::writer::Writer;
use crate::float::Float;
use crate::trusted::proof::{Sign, Theory, Value};
use crate::trusted::tape::{Lowering, Machine, Shape};
use crate::trusted::terms::{BUILTINS, Claim, parse_expression, prelude};

const VARIABLES: &str = "for s, t in (-inf, inf); for k in 1..3; for x, y in vec(3); for u in unit(3)
    for A in sym(3); for M in mat(3, 3); for R in mat(3, 2); show s <= t";
/// With the multiples, shifts and transposes that a normal form moves out of a call.
const ARGUMENTS: [&str; 18] = [
    "s",
    "-2 * s * t",
    "t / 3 - s",
    "k",
    "2",
    "0",
    "1",
    "x",
    "-2 * u",
    "(x - y)'",
    "align(u, y)",
    "A",
    "M",
    "t * eye(3) - 2 * A",
    "M' * M",
    "-3 * M'",
    "R",
    "s * R'",
];
const OPERATORS: [&str; 15] = [
    "# + @",
    "# - @",
    "# * @",
    "# / @",
    "#^@",
    "#^-2",
    "#^1.5",
    "#^-0.5",
    "1 / (#^2 * @)",
    "#[@]",
    "#[k, @]",
    "[#, @]",
    "sum(i in 1..k, # / i)",
    "prod(i in k..2, sqrt(i + #))",
    "columns([#, @])",
];
/// These bring out what an array is taken to be: of a shape, symmetric, or orthonormal.
const USES: [&str; 4] = ["#'", "#' * #", "# * #'", "trace(# * #')"];
const POINTS: u64 = 3;

/// The value of `text` at a random point: `None` if it is not well formed, and no entries if it is undefined.
fn value(claim: &Claim, text: &str, seed: u64) -> Option<(Shape, Option<Vec<f64>>)> {
    let mut claim = claim.clone();
    let term = parse_expression(&mut claim.graph, &claim.names, "test", text).ok()?;
    let mut lowering = Lowering::new(&claim);
    lowering.choose(claim.variable("k")?, 1 + seed as i64 % 3);
    let mut inputs = Vec::new();
    for index in claim.continuous() {
        let shape = lowering.shape(index).unwrap();
        inputs.push(lowering.tape.input(shape));
        lowering.read(index, inputs[inputs.len() - 1]).unwrap();
    }
    let slot = lowering.term(term).ok()?;
    let outputs = inputs.iter().copied().chain([slot]);
    let mut machine = Machine::new(Float::<f64>::default(), &lowering.tape, outputs).unwrap();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    inputs.iter().for_each(|&input| machine.input(input).fill_with(|| rng.random_range(-1.0..1.0)));
    machine.run();
    Some((lowering.tape.shape(slot), machine.value(slot).ok().map(<[f64]>::to_vec)))
}

/// Whether `text` has a normal form that was compared with its value at some point.
fn is_compared(claim: &Claim, text: &str) -> bool {
    let mut theory = Theory::new(claim, &[], usize::MAX);
    let mut writer = Writer::new(&mut theory);
    let Some((form, conditions)) = theory.expression(text) else { return false };
    let mut write = |x: &_| writer.scalar(&theory.algebra, x).unwrap();
    let conditions: Vec<_> = conditions.iter().map(|it| (write(&it.polynomial), it.sign)).collect();
    let shape = form.array().map_or(["1".into(), "1".into()], |array| array.shape.each_ref().map(&mut write));
    let written = match &form {
        Value::Array(array) if array.terms.is_empty() => format!("0 * ones({}, {})", shape[0], shape[1]),
        _ => writer.value(&theory.algebra, &form).unwrap(),
    };
    let compare = |&seed: &u64| {
        let scalar = |text: &str| Some(value(claim, text, seed)?.1?[0]);
        // Rounding decides nothing: a condition is met with room to spare, or exactly by whole numbers.
        let is_met = |(text, sign): &(String, Sign)| {
            scalar(text)
                .is_some_and(|x| x > 1e-6 || (x == 0.0 && *sign != Sign::Positive && !text.contains('(')))
        };
        let (are_met, given) = (conditions.iter().all(is_met), value(claim, text, seed));
        let Some((size, Some(given))) = given else {
            // A tie between eigenvalues is the one thing that the conditions leave out.
            assert!(!are_met || text.contains("eigvec") || text.contains("proj"), "{text} is undefined");
            return false;
        };
        let Some((_, Some(found))) = value(claim, &written, seed) else {
            assert!(!are_met, "{written}, for {text}, is undefined");
            return false;
        };
        assert_eq!(shape.each_ref().map(|it| scalar(it)), size.axes().map(|it| Some(it as f64)), "{text}");
        let scale = given.iter().fold(1.0, |scale: f64, x| scale.max(x.abs()));
        let agree = given.len() == found.len()
            && given.iter().zip(&found).all(|(a, b)| (a - b).abs() <= 1e-6 * scale);
        // Where a condition fails by no more than rounding, a value may be all rounding error.
        assert!(agree || !are_met, "{text} is {given:?}, and {written} is {found:?}");
        agree
    };
    (0..POINTS).filter(compare).count() > 0
}

/// Whether `form` was compared for some arguments in place of `#` and `@`.
fn is_tried(claim: &Claim, form: &str) -> bool {
    let fill = |form: &str, mark: char, text: &str| form.replace(mark, &format!("({text})"));
    let pairs = ARGUMENTS.iter().flat_map(|a| ARGUMENTS.map(|b| fill(&fill(form, '#', a), '@', b)));
    let compared = BTreeSet::from_iter(pairs).into_iter().filter(|text| is_compared(claim, text));
    compared.map(|text| USES.iter().for_each(|it| _ = is_compared(claim, &fill(it, '#', &text)))).count() > 0
}

#[test]
fn the_normal_form_agrees_with_the_evaluator() {
    let claim = crate::parse(VARIABLES).unwrap().remove(0);
    OPERATORS.iter().for_each(|form| assert!(is_tried(&claim, form), "{form}"));
    let names: BTreeSet<String> =
        prelude::functions().filter_map(|(usage, _)| Some(usage.split_once('(')?.0.to_owned())).collect();
    assert!(BUILTINS.iter().all(|it| names.contains(it.function.name())));
    let is_read = |name: &&String| {
        ["(#)", "(#, @)"].iter().filter(|it| is_tried(&claim, &format!("{name}{it}"))).count() > 0
    };
    let read: Vec<&str> = names.iter().filter(is_read).map(String::as_str).collect();
    let expected = "abs absm acos align angle asin atan complement cos det diag dot eig eigs eigvec exp expm eye hadamard \
        inv log logm max min norm norm_f norm_max norm_nuc ones outer proj sin sqrt sqrtm sv svs trace \
        centre cond cosh cov factorial gmean log2 product_eigs schatten sinh size sort sum tan zeros";
    assert_eq!(Vec::from_iter(expected.split_whitespace().filter(|name| !read.contains(name))), [""; 0]);
}
