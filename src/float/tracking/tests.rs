//! The error bounds of every function, against interval arithmetic, at tiny, huge and singular inputs.

use dashu_base::Abs;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

use super::extended::{Extended, Scaled};
use super::rounded::{Rounded, Tracking};
use crate::decimal::Rational;
use crate::kernel::Stream;
use crate::trusted::interval::{Enclosure, Rigorous};
use crate::trusted::tape::samples::CALLS;
use crate::trusted::tape::{Arithmetic, Fault, Lowering, Machine, Slot, Tape};
use crate::trusted::terms::parse_expression;

const INTERVALS: Rigorous = Rigorous { bits: 160 };

const OF_SCALARS: &[&str] = &[
    "s + t",
    "s - t",
    "s * t",
    "s / t",
    "max(s, t)",
    "abs(s)",
    "sqrt(s)",
    "exp(s)",
    "log(s)",
    "sin(s)",
    "cos(s)",
    "tan(s)",
    "atan(s)",
    "acos(s)",
    "gamma(30 * s)",
    "erfc(10 * s)",
    "floor(3 * s)",
    "s^2",
    "s^7",
    "s^-3",
    "s^200",
    "s^t",
    "abs(s)^(1/3)",
    "abs(s - t)^1.5",
    "sqrt(s^2 + t^2)",
    "log(exp(1000 * s) + 1)",
    "s * s * t / s / t",
    "pi * s * 1e-400 * 1e399",
];
const OF_ARRAYS: &[&str] = &[
    "norm(x)",
    "norm(x, 400)",
    "norm(x, 2.5)",
    "norm_max(M)",
    "dot(x, M * x)",
    "M * A * M",
    "trace(M^9)",
    "det(M)",
    "det(A)",
    "det(outer(x, x))",
    "inv(M)",
    "inv(A)",
    "complement(x)",
    "spectral_radius(M + 1i * A)",
];
const OF_SPECTRA: &[&str] = &[
    "eigs(A)",
    "svs(M)",
    "norm(M)",
    "eigvec(A, 1)",
    "proj(A, 1)",
    "expm(A)",
    "absm(A)",
    "logm(M' * M)",
    "sqrtm(M' * M)",
    "(M' * M)^t",
    "(M' * M)^1.2",
    "pinv(outer(x, M * x))",
];

/// An expression with a value for each input: a ball, and a point of it.
struct Problem {
    tape: Tape,
    inputs: Vec<(Slot, Vec<(Rounded, Rational)>)>,
    output: Slot,
}

/// How the inputs are drawn.
#[derive(Clone, Copy, Debug)]
struct Inputs {
    seed: u64,
    /// They are near 2 to this power.
    scale: i32,
    /// The error of each, as a part of that.
    error: f64,
    /// Small whole multiples make ties, zeros and singular matrices common.
    whole: bool,
}

fn inputs() -> impl Strategy<Value = Inputs> {
    let scales = prop::sample::select(vec![0, 0, 0, 4, -30, -340, -530, -1040, 30, 340, 530, 1015]);
    let errors = prop::sample::select(vec![0.0, 0.0, 1e-12, 1e-4, 0.1]);
    (any::<u64>(), scales, errors, any::<bool>()).prop_map(|(seed, scale, error, whole)| Inputs {
        seed,
        scale,
        error,
        whole,
    })
}

impl Problem {
    fn new(text: &str, d: usize, Inputs { seed, scale, error, whole }: Inputs) -> Self {
        let domains = "for s, t in (-inf, inf); for x in vec(d); for A in sym(d); for M in mat(d, d)";
        let mut claim = crate::parse(&format!("const d = {d}; {domains}; show 0 <= 1")).unwrap().remove(0);
        let term = parse_expression(&mut claim.graph, &claim.names, "test", text).unwrap();
        let (mut lowering, mut stream) = (Lowering::new(&claim), Stream::new(seed, 0));
        let unit = 2f64.powi(scale / 2) * 2f64.powi(scale / 2);
        let mut entry = |_| {
            let multiple =
                if whole { f64::from(stream.random_range(-1..=2)) } else { stream.random_range(-2.0..2.0) };
            let ball = Rounded { value: multiple * unit, error: error * unit };
            let end = if stream.random() { ball.error } else { -ball.error };
            (ball, exact(ball.value) + exact(end))
        };
        let mut inputs = Vec::new();
        for index in 0..claim.variables.len() {
            let shape = lowering.shape(index).unwrap();
            let slot = lowering.tape.input(shape);
            lowering.read(index, slot).unwrap();
            inputs.push((slot, (0..shape.len()).map(&mut entry).collect()));
        }
        let output = lowering.term(term).unwrap();
        Self { tape: lowering.tape, inputs, output }
    }

    fn solve<A: Arithmetic>(
        &self,
        math: A,
        convert: impl Fn(&(Rounded, Rational)) -> A::Number,
    ) -> Result<Vec<A::Number>, Fault> {
        let mut machine = Machine::new(math, &self.tape, [self.output]).unwrap();
        for (slot, entries) in &self.inputs {
            machine.input(*slot).iter_mut().zip(entries).for_each(|(out, entry)| *out = convert(entry));
        }
        machine.run();
        machine.value(self.output).map(<[_]>::to_vec)
    }
}

fn exact(value: f64) -> Rational {
    value.try_into().unwrap()
}

/// Whether `ball * 2^exponent` meets `truth`. A ball that says nothing does.
fn meets(ball: Rounded, exponent: i64, truth: &Enclosure) -> bool {
    let Some([low, high]) = truth.ends().filter(|_| ball.error.is_finite() && exponent.abs() < 1 << 16)
    else {
        return true;
    };
    let unit = Rational::from(2).pow(exponent as isize);
    (exact(ball.value) * &unit - &low).abs() <= exact(ball.error) * unit + (high - low)
}

/// Checks both arithmetics on one problem, and returns the result in the wider one.
fn check(text: &str, d: usize, inputs: Inputs) -> Result<Vec<Scaled>, Fault> {
    let problem = Problem::new(text, d, inputs);
    let truth = problem.solve(INTERVALS, |(_, point)| INTERVALS.number(point));
    let wide = problem.solve(Extended, |&(ball, _)| ball.into());
    let narrow = problem.solve(Tracking, |&(ball, _)| ball);
    let parts = wide.clone().map(|all| all.iter().map(|x| (x.mantissa, x.exponent)).collect::<Vec<_>>());
    for found in [narrow.map(|all| all.into_iter().map(|ball| (ball, 0)).collect()), parts] {
        let is_right = match (&found, &truth) {
            (Ok(found), Ok(truth)) => {
                found.iter().zip(truth).all(|(&(ball, exponent), truth)| meets(ball, exponent, truth))
            }
            (Ok(found), Err(Fault::Undefined)) => found.iter().all(|(ball, _)| !ball.error.is_finite()),
            (Err(Fault::Undefined), Ok(_)) => false,
            _ => true,
        };
        assert!(is_right, "{text} at d = {d}, {inputs:?}: {found:?}, not {truth:?}");
    }
    if let (Ok(wide), Ok(truth)) = (&wide, &truth) {
        for (found, truth) in wide.iter().zip(truth) {
            let signs = Extended.sign(found).zip(INTERVALS.sign(truth));
            assert!(signs.is_none_or(|(found, truth)| found == truth), "{text}, {inputs:?}: {found:?}");
            assert!(meets(found.narrowed(), 0, truth), "{text}, {inputs:?}: {found:?}");
        }
    }
    wide
}

fn config(cases: u32) -> ProptestConfig {
    let usual = ProptestConfig::default();
    ProptestConfig {
        cases: cases * usual.cases / 256,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..usual
    }
}

proptest! {
    #![proptest_config(config(2000))]

    #[test]
    fn every_primitive_is_within_its_error(text in prop::sample::select(&CALLS[..]), d in 2..4usize, inputs in inputs()) {
        _ = check(&text, d, inputs);
    }

    #[test]
    fn scalars_are_within_their_errors(text in prop::sample::select(OF_SCALARS), inputs in inputs()) {
        _ = check(text, 2, inputs);
    }
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn arrays_are_within_their_errors(
        text in prop::sample::select(OF_ARRAYS),
        d in prop::sample::select(vec![2, 2, 3, 3, 5, 9]),
        inputs in inputs(),
    ) {
        _ = check(text, d, inputs);
    }

    #[test]
    fn spectra_are_within_their_errors(text in prop::sample::select(OF_SPECTRA), d in 2..4usize, inputs in inputs()) {
        _ = check(text, d, inputs);
    }
}

/// Bounds that say nothing would pass the tests above.
#[test]
fn a_wide_exponent_keeps_errors_small_at_any_scale() {
    let texts = [
        "s^200",
        "abs(s)^(1/3)",
        "norm(x, 400)",
        "M * A * M",
        "det(M)",
        "inv(M)",
        "eigs(A)",
        "logm(M' * M)",
        "spectral_radius(M)",
        "pinv(M)",
        "(M' * M)^0.3",
        "complex_det(M, A)",
    ];
    for (text, scale) in texts.into_iter().flat_map(|text| [-900, 0, 900].map(|scale| (text, scale))) {
        let d = if text.contains("(M)") { 10 } else { 3 };
        for found in check(text, d, Inputs { seed: 1, scale, error: 0.0, whole: false }).unwrap() {
            assert!(found.mantissa.error < 1e-6, "{text} at 2^{scale}: {found:?}");
        }
    }
}
