//! For-all statements: the search for counterexamples and for best constants.
//!
//! Nothing here is trusted. It proposes cases, and [`trusted`](crate::trusted) judges them.
//!
//! | step | modules |
//! | --- | --- |
//! | small exact cases, where ties and equalities live | `enumerate`, `lattice`, `screen` |
//! | coordinates with a structure built in | `starts`, `direct`, `chart` |
//! | a function to descend, and its rounding error | `gauge`, `landscape`, `root` |
//! | one run, and many | `bfgs`, `descent`, `hunt` |
//! | from runs to findings | `refute`, `suspicion`, `inquiry`, `record`, `sharpen`, `polish`, `closed_form` |
//! | a witness for people | `tidy`, `simplify`, `shorten` |

mod bfgs;
mod chart;
mod closed_form;
mod descent;
mod direct;
mod enumerate;
mod gauge;
mod hunt;
mod inquiry;
mod landscape;
mod lattice;
mod polish;
mod record;
mod refute;
mod root;
mod screen;
mod sharpen;
mod shorten;
mod simplify;
mod starts;
mod suspicion;
mod tidy;

pub(crate) use refute::{admissible, test};
pub(crate) use sharpen::sharpen;
pub(crate) use shorten::shorten;

use crate::options::{Budget, Options};
use crate::trusted::tape::Tape;
use crate::trusted::terms::{Claim, Relation};

/// The yardstick for all allowances of work. A unit is about half a nanosecond of one core.
const WORK: f64 = 1.5e9;
/// The default budget.
const BUDGET: f64 = 1.7 * WORK;

/// What a search is after.
#[derive(Clone)]
struct Problem<'a> {
    claim: &'a Claim,
    relation: &'a Relation,
    /// The constant to push as far as the claim stays refuted; without one, the aim is a violation.
    tuning: Option<Tuning>,
    /// The variables that set the size of a case.
    sizes: Vec<usize>,
    seed: u64,
    budget: Budget,
}

impl<'a> Problem<'a> {
    fn new(claim: &'a Claim, relation: &'a Relation, options: &Options) -> Self {
        let sizes = claim.order.iter().copied().filter(|&variable| claim.sets_a_size(variable)).collect();
        Self {
            claim,
            relation,
            tuning: None,
            sizes,
            seed: options.seed,
            budget: Budget::new(options, BUDGET),
        }
    }

    /// Whether equality of two sides would refute the relation.
    fn is_strict(&self) -> bool {
        self.relation.comparisons.iter().any(|comparison| comparison.comparator.is_strict())
    }

    /// A merit past which a run need not go.
    fn enough(&self) -> f64 {
        self.tuning.map_or(3.0, |tuning| tuning.progress(tuning.limit()).0)
    }
}

/// A constant that is being sharpened.
#[derive(Clone, Copy, Debug)]
struct Tuning {
    constant: usize,
    /// Its value in the claim.
    start: f64,
    /// 1 if the claim is refuted below the best value, and -1 if above.
    direction: f64,
}

impl Tuning {
    /// A size below which the constant is as good as 0.
    fn unit(self) -> f64 {
        1e-6 * if self.start == 0.0 { 1.0 } else { self.start.abs() }
    }

    /// A value past which it is as good as infinite.
    fn limit(self) -> f64 {
        self.direction * 1e36 * self.unit()
    }

    /// How far out `value` is, on a logarithmic scale that passes through 0; and the derivative of that.
    fn progress(self, value: f64) -> (f64, f64) {
        let shift = (2.0 * self.start.abs().max(self.unit()) / self.unit()).ln();
        (self.direction * ((value / self.unit()).asinh() - shift), self.direction / value.hypot(self.unit()))
    }
}

/// What has been evaluated.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    cases: u64,
    met: u64,
    undefined: u64,
    work: f64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.cases += other.cases;
        self.met += other.met;
        self.undefined += other.undefined;
        self.work += other.work;
    }
}

/// The work of building a tape and a machine for it.
fn setup_work(tape: &Tape) -> f64 {
    4000.0 + 400.0 * tape.len() as f64
}
