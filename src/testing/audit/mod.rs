//! One call that tests an eigensolver or a PCA routine.

mod clusters;
mod failure;
mod precision;
mod problem;

use std::marker::PhantomData;
use std::mem::discriminant;
use std::panic::{AssertUnwindSafe, catch_unwind};

use nalgebra::DMatrix;
use proptest::collection::SizeRange;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rand::RngExt;

pub use failure::{Failure, Fault};
pub use precision::{Entries, Precision};
use problem::{Answer, Problem, rounding};

use super::hard_inputs::{hard_samples, hard_symmetric};
use super::random::Sizes;
use super::raw_case::RawCase;
use super::shrinker::Shrinker;
use crate::kernel::Stream;
use crate::model::{Direction, SpikedModel};

/// The most calls that are spent on shrinking a failure.
const SHRINK_CALLS: usize = 5000;
/// Past this order a call costs so much that they are cut as its cube.
const SHRINK_ORDER: f64 = 48.0;
/// An iterative method stops early only on a large matrix. Unless the dimensions are set, a few have these orders.
const LARGE_ORDERS: [usize; 2] = [64, 256];
/// The hard inputs for each cluster at the usual orders, and for each at a large order.
const CASES_PER_CLUSTER: [usize; 2] = [4, 100];
/// The numbers of samples in a hard data set.
const SAMPLES: Sizes = Sizes { least: 2, most: 70 };
/// The numbers of samples from the spiked model, for each dimension of it.
const SAMPLES_PER_DIMENSION: [usize; 3] = [4, 32, 256];

/// Whether a PCA routine subtracts the mean of its samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Centring {
    /// It finds the top eigenvector of the covariance about the sample mean.
    Centred,
    /// It finds the top eigenvector of `X'X`.
    Uncentred,
}

/// A test of your code on hard inputs, in the precision `T`: `f32` or `f64`.
///
/// An answer passes if it is as good as a backward-stable method guarantees. Either sign passes, and at a
/// tie so does any top eigenvector. A panic, a NaN or a wrong length is a [`Failure`] like any other.
///
/// ```
/// use nalgebra::DMatrix;
/// use spikecheck::testing::Audit;
///
/// // This takes the eigenvalue of largest magnitude for the largest.
/// let solver = |a: &DMatrix<f64>| {
///     let eigen = a.clone().symmetric_eigen();
///     let top = eigen.eigenvalues.iamax();
///     (eigen.eigenvalues[top], eigen.eigenvectors.column(top).into_owned())
/// };
/// let failure = Audit::<f64>::new().top_eigenpair(solver).unwrap_err();
/// assert_eq!(failure.input.shape(), (2, 2));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Audit<T> {
    cases: usize,
    dims: Sizes,
    large_orders: Vec<usize>,
    decades: i32,
    tolerance: f64,
    seed: u64,
    precision: PhantomData<T>,
}

impl<T: Precision> Default for Audit<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Precision> Audit<T> {
    /// 1,000 cases of 1 to 33 dimensions, and a few matrices of order 64 and 256, with no error allowed beyond rounding.
    pub fn new() -> Self {
        let (dims, large_orders) = (Sizes::new(1..=33), LARGE_ORDERS.to_vec());
        Self {
            cases: 1000,
            dims,
            large_orders,
            decades: T::DECADES,
            tolerance: 0.0,
            seed: 0,
            precision: PhantomData,
        }
    }

    /// The number of hard inputs.
    ///
    /// # Panics
    /// If it is 0.
    #[track_caller]
    pub fn cases(self, cases: usize) -> Self {
        assert!(cases > 0, "an audit needs at least one case");
        Self { cases, ..self }
    }

    /// The dimension of the inputs, or a range of them. No input is larger.
    ///
    /// # Panics
    /// If the range is empty or holds 0.
    #[track_caller]
    pub fn dims(self, dims: impl Into<SizeRange>) -> Self {
        let dims = Sizes::new(dims);
        let large_orders = (dims.most >= LARGE_ORDERS[0]).then_some(dims.most).into_iter().collect();
        Self { dims, large_orders, ..self }
    }

    /// Scales inputs by at most `10^±decades`, for code that need not survive overflow and underflow.
    ///
    /// The default, and the most, is 200 for `f64` and 25 for `f32`. Samples get a quarter of it.
    pub fn decades(self, decades: u8) -> Self {
        Self { decades: i32::from(decades).min(T::DECADES), ..self }
    }

    /// Allows a residual of `tolerance` times the norm of the matrix, for a method that stops there.
    ///
    /// # Panics
    /// Unless it is in `[0, 1)`.
    #[track_caller]
    pub fn tolerance(self, tolerance: f64) -> Self {
        assert!((0.0..1.0).contains(&tolerance), "a tolerance must be in [0, 1), not {tolerance}");
        Self { tolerance, ..self }
    }

    /// Picks other inputs. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Audits a function from a symmetric matrix to its largest eigenvalue and a unit eigenvector of it.
    ///
    /// # Errors
    /// The simplest input that was found to get a wrong answer.
    pub fn top_eigenpair<V: Entries<T>>(
        &self,
        mut solver: impl FnMut(&DMatrix<T>) -> (T, V),
    ) -> Result<(), Failure> {
        let mut solve = |problem: &Problem| {
            answer(problem, |input| {
                let (value, vector) = solver(input);
                Answer { value: Some(value.into()), vector: vector.widened() }
            })
        };
        let mut test = |raw: &RawCase| {
            let problem = Problem::eigenpair::<T>(&raw.square, self.tolerance);
            problem.judge(solve(&problem))
        };
        let mut audit = |matrix| self.shrinking(RawCase::of_square(matrix), &mut test);
        let hard = |d, rng: &mut _| hard_symmetric(d, self.decades, rng);
        let cluster = |d, rng: &mut _| clusters::cluster(d, rounding::<T>(d), rng);
        let [usual, large] = CASES_PER_CLUSTER.map(|cases| self.cases.div_ceil(cases));
        for matrix in self.inputs(self.dims, self.cases, hard).chain(self.inputs(self.dims, usual, cluster)) {
            audit(matrix)?;
        }
        for &d in &self.large_orders {
            let start = audit(DMatrix::identity(d, d))?;
            let hidden = [4.0 * rounding::<T>(d), 0.5].map(|gap| clusters::hidden_from(&start, gap));
            for matrix in hidden.into_iter().chain(self.inputs(Sizes::new(d), large, cluster)) {
                audit(matrix)?;
            }
        }
        Ok(())
    }

    /// Audits a function from samples, one to a row, to their top principal component as a unit vector.
    ///
    /// It gets hard data sets, some with a large mean or fewer samples than dimensions. Then it gets draws
    /// from the spiked model, on which it must also meet the statistical bound `err <= 3 * rate`.
    ///
    /// # Errors
    /// The simplest input that was found to get a wrong answer.
    pub fn top_component<V: Entries<T>>(
        &self,
        centring: Centring,
        mut solver: impl FnMut(&DMatrix<T>) -> V,
    ) -> Result<(), Failure> {
        let mut test = |raw: &RawCase, truth: Option<&SpikedModel>| {
            let Some(problem) = Problem::component::<T>(&raw.rows, centring, self.tolerance, truth) else {
                return Ok(Vec::new());
            };
            problem.judge(answer(&problem, |input| Answer { value: None, vector: solver(input).widened() }))
        };
        let draw = |d, rng: &mut _| {
            RawCase::of_rows(hard_samples(SAMPLES.draw(rng), d, self.decades / 4, T::DIGITS, rng))
        };
        for raw in self.inputs(self.dims, self.cases, draw) {
            self.shrinking(raw, |raw| test(raw, None))?;
        }
        self.spiked_draws().try_for_each(|(model, raw)| match test(&raw, Some(&model)) {
            // Edited samples are no longer draws from the model. These are the smallest that fail.
            Err(failure) if matches!(failure.fault, Fault::Statistical { .. }) => Err(failure),
            Err(failure) => Err(self.shrunk(raw, failure, |raw| test(raw, None))),
            Ok(_) => Ok(()),
        })
    }

    /// What `draw` makes in random dimensions, the smallest first.
    fn inputs<I>(
        &self,
        dims: Sizes,
        count: usize,
        draw: impl Fn(usize, &mut TestRng) -> I,
    ) -> impl Iterator<Item = I> {
        let seed: [u8; 32] = Stream::new(self.seed, 0).random();
        let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed);
        let mut dims: Vec<usize> = (0..count).map(|_| dims.draw(&mut rng)).collect();
        dims.sort_unstable();
        dims.into_iter().map(move |d| draw(d, &mut rng))
    }

    /// Gaussian data sets with their models, the smallest first.
    fn spiked_draws(&self) -> impl Iterator<Item = (SpikedModel, RawCase)> {
        let mut stream = Stream::new(self.seed, 1);
        let mut dims = [2, 8, 24].map(|d| d.clamp(self.dims.least, self.dims.most)).to_vec();
        dims.dedup();
        let sizes = dims.into_iter().flat_map(|d| SAMPLES_PER_DIMENSION.map(|ratio| (d, d * ratio)));
        sizes.flat_map(|size| [1.0, 100.0].map(|nu| (size, nu))).map(move |((d, n), nu)| {
            let model = SpikedModel::new(nu, Direction::Random.draw(d, &mut stream)).expect("nu is positive");
            let samples = model.draw(n, &mut stream).and_then(|draws| model.samples(&draws));
            (model, RawCase::of_rows(samples.expect("there are samples")))
        })
    }

    fn shrinking(&self, raw: RawCase, mut test: impl FnMut(&RawCase) -> Judged) -> Judged {
        test(&raw).map_err(|failure| self.shrunk(raw, failure, test))
    }

    /// Keeps to one kind of fault, so that a wrong answer does not shrink to a panic on the zero matrix, and
    /// keeps it clear of what is allowed, so that it does not shrink to one that looks like rounding.
    fn shrunk(
        &self,
        raw: RawCase,
        mut failure: Failure,
        mut test: impl FnMut(&RawCase) -> Judged,
    ) -> Failure {
        let (kind, excess) = (discriminant(&failure.fault), failure.fault.excess().sqrt().min(100.0));
        let calls = SHRINK_CALLS as f64 * (SHRINK_ORDER / failure.input.ncols() as f64).min(1.0).powi(3);
        let mut shrinker = Shrinker::new(raw, self.dims.least);
        let mut is_new = shrinker.simplify();
        for _ in 0..calls as usize {
            if !is_new {
                break;
            }
            is_new = match test(&shrinker.current()) {
                Err(simpler) if discriminant(&simpler.fault) == kind && simpler.fault.excess() >= excess => {
                    failure = simpler;
                    shrinker.simplify()
                }
                _ => shrinker.complicate(),
            };
        }
        failure
    }
}

/// The vector that passed, or the failure.
type Judged = Result<Vec<f64>, Failure>;

/// What `solver` makes of the problem's input, or its panic.
fn answer<T: Precision>(
    problem: &Problem,
    solver: impl FnOnce(&DMatrix<T>) -> Answer,
) -> Result<Answer, Fault> {
    let input = problem.input.map(T::nearest);
    catch_unwind(AssertUnwindSafe(|| solver(&input))).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        Fault::Panic(text.unwrap_or("no message").to_owned())
    })
}
