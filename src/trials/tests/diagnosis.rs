//! Tells trials that are truly tied or undefined from those for which `f64` is merely too coarse.
//!
//! A sampler's values are rounded, so no precision helps there. Explicit draws are exact, and intervals resolve
//! them as finely as is wanted. Where a cell has too many, a smaller cell stands in: an identity holds there too.

use crate::decimal::Rational;
use crate::error::Result;
use crate::float::{Extended, Rounded};
use crate::trials::cells::failure_event::FailureEvent;
use crate::trials::parameters::Parameters;
use crate::trials::run::event::Counts;
use crate::trials::run::plan::{Plan, Route};
use crate::trials::run::runner::{Account, Runner, StreamKey};
use crate::trials::run::settle::{Decision, Replay, enclosure, in_intervals, interval_cost, needed};
use crate::trials::run::trial::Trial;
use crate::trials::shortcuts::sampler::Cell;
use crate::trusted::Case;
use crate::trusted::interval::Rigorous;
use crate::trusted::tape::{Elementary, Fault, Machine, Op, Slot, Spectral, Tape, Zip};

const INTERVALS: Rigorous = Rigorous { bits: 512 };
/// Beside a number beyond 2 to the plus or minus this, even those intervals may lose a difference.
const EXTREME: i64 = 100;
/// The nanoseconds that one trial in intervals may take, and that the search for doubtful trials may.
const WORK: f64 = 1e8;
/// The doubtful trials that are looked at. All must agree.
const EXAMINED: usize = 4;
/// The dimension of the smallest cell that stands in.
const SMALL: u64 = 5;

/// What is behind a comparison that was left in doubt. The later is the graver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Doubt {
    /// Nothing shows that it is more than a lack of precision or of range.
    Coarse,
    /// The sides of a strict comparison are equal, as far as intervals can tell.
    Tied,
    /// A value is undefined, or divides by what intervals cannot tell from zero.
    Undefined,
}

impl Doubt {
    /// Of a comparison that `outputs` decide, as `decision` in the intervals of `fine`. `wide` has the same inputs.
    pub fn of(
        decision: Decision,
        strict: bool,
        tape: &Tape,
        outputs: &[Slot],
        (wide, fine): (&Machine<Extended>, &Machine<Rigorous>),
    ) -> Self {
        let slots = needed(tape, outputs);
        let mut values = slots.iter().flat_map(|&slot| wide.value(slot).unwrap_or_default());
        let is_extreme = values.any(|value| {
            value.narrowed().value.is_nan() || value.magnitude().is_some_and(|size| size.abs() > EXTREME)
        });
        let origin = slots.iter().find(|&&slot| fine.value(slot).is_err());
        match decision {
            Err(Fault::Undefined) => Self::Undefined,
            Ok(Some(false)) if strict => Self::Tied,
            _ if is_extreme => Self::Coarse,
            Ok(None) if strict => Self::Tied,
            Err(Fault::Undecided) if origin.is_some_and(|&slot| !is_root(tape, slot)) => Self::Undefined,
            _ => Self::Coarse,
        }
    }
}

/// A root is defined at 0, so it is no evidence that its argument cannot be told from that.
fn is_root(tape: &Tape, slot: Slot) -> bool {
    match *tape.op(slot) {
        Op::Map(Elementary::Sqrt, _) | Op::Function(Spectral::Sqrt, _) => true,
        Op::Zip(Zip::Power, _, exponent) | Op::Power(_, exponent) => {
            tape.exact(exponent).is_none_or(|it| *it > Rational::ZERO)
        }
        _ => false,
    }
}

/// What is behind the unresolved trials of the cell `case`.
pub(crate) fn diagnose(
    failure: &FailureEvent,
    case: &Case,
    account: &Account,
    key: StreamKey,
) -> Result<Doubt> {
    let Some((plan, replay)) = explicit_plan(failure, case)? else { return Ok(Doubt::Coarse) };
    // The first of each block is kept.
    let record = |kept: &mut Vec<Vec<Rounded>>, trial: &Trial| {
        let mut counts = Counts::default();
        if kept.is_empty()
            && !failure.event.count(trial, &mut counts)
            && counts.unresolved + counts.undefined > 0
        {
            kept.push(trial.inputs(&replay).copied().collect());
        }
    };
    let (mut runner, mut kept) = (Runner::new(&plan, account), Vec::new());
    for (pass, part) in (0..).zip([0.01, 0.1, 0.9]) {
        if kept.len() < EXAMINED {
            let count = (part * WORK / plan.cost).ceil() as u64;
            kept.extend(runner.run(key.nth(pass), count, None, Vec::new, record)?);
        }
    }
    let (mut wide, mut fine) = (replay.machine(Extended)?, replay.machine(INTERVALS)?);
    let mut found = Doubt::Coarse;
    for inputs in kept.iter().take(EXAMINED) {
        replay.run(&mut wide, inputs.iter().map(|&input| input.into()));
        replay.run(&mut fine, inputs.iter().map(|input| enclosure(INTERVALS, input)));
        let mut doubts = replay.tests[failure.event.broken.clone()].iter().map(|test| {
            Doubt::of(
                in_intervals(INTERVALS, &fine, test),
                test.strict,
                &replay.tape,
                &test.sides,
                (&wide, &fine),
            )
        });
        match doubts.find(|&doubt| doubt != Doubt::Coarse) {
            Some(doubt) => found = doubt,
            None => return Ok(Doubt::Coarse),
        }
    }
    Ok(found)
}

/// A plan on explicit draws that intervals can afford: for the cell, or with fewer samples, or in fewer
/// dimensions too. Whether `n` is below, at or above `d` is kept.
fn explicit_plan(failure: &FailureEvent, case: &Case) -> Result<Option<(Plan, Replay)>> {
    let claim = failure.claim;
    let Cell { d, n, .. } = Parameters::of(claim, case)?.cell()?;
    let (d, small) = (d as u64, SMALL.min(d as u64));
    let few = if n < d { n.min(small - 1) } else { small + (n - d).min(2) };
    for sizes in [[d, n], [d, n.min(d + 2)], [small, few]] {
        let mut parameters = Parameters::of(claim, case)?;
        for (name, size) in ["d", "n"].into_iter().zip(sizes) {
            let size = parameters.lowering.tape.number(size);
            parameters.lowering.bind(claim.names[name], size);
        }
        // An index or a shape may not fit a smaller cell.
        if let Ok(plan) = Plan::draft(&failure.query, &parameters, Some(Route::Draws { distorted: false }))
            && interval_cost(INTERVALS, &plan.tape, plan.outputs()) <= WORK
        {
            let replay = Replay::new(&plan);
            return Ok(Some((plan, replay)));
        }
    }
    Ok(None)
}
