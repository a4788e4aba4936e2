//! What the core refuses, and how it says so.

use nalgebra::{DMatrix, DVector, dmatrix, dvector};
use spikecheck::kernel::Stream;
use spikecheck::model::{Direction, Draws, Error, Noise, Signal, SpikedModel, sample_covariance};

const NOT_FINITE: [f64; 3] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];

fn model() -> SpikedModel {
    SpikedModel::new(2.0, dvector![3.0, 4.0]).unwrap()
}

/// The error of each method that takes a `d` by `d` matrix.
fn refusals(matrix: &DMatrix<f64>) -> [Error; 4] {
    [
        model().estimate(matrix).unwrap_err(),
        model().perturbation(matrix).unwrap_err(),
        model().blocks(matrix).unwrap_err(),
        model().davis_kahan(matrix, 2.0).unwrap_err(),
    ]
}

fn assert_draws_refused(noise: DMatrix<f64>, signal: DVector<f64>, error: Error) {
    let draws = Draws { noise, signal };
    assert_eq!(model().samples(&draws), Err(error.clone()));
    assert_eq!(model().terms(&draws), Err(error));
}

#[test]
fn nu_must_be_positive_and_finite() {
    for nu in [0.0, -0.0, -1.0].into_iter().chain(NOT_FINITE) {
        let error = SpikedModel::new(nu, dvector![1.0]).unwrap_err();
        assert!(matches!(error, Error::Strength(given) if given.to_bits() == nu.to_bits()));
        assert_eq!(error.to_string(), format!("nu must be positive and finite, not {nu}"));
    }
}

#[test]
fn theta_must_be_finite_and_not_zero() {
    for theta in NOT_FINITE.map(|x| dvector![1.0, x]).into_iter().chain([dvector![], dvector![0.0, -0.0]]) {
        assert_eq!(SpikedModel::new(1.0, theta), Err(Error::Direction));
    }
    for size in [5e-324, f64::MAX] {
        assert_eq!(*SpikedModel::new(1.0, dvector![0.0, -size]).unwrap().theta(), dvector![0.0, -1.0]);
    }
}

#[test]
fn there_must_be_a_sample() {
    assert_eq!(model().draw(0, &mut Stream::new(0, 0)), Err(Error::NoSamples));
    assert_eq!(sample_covariance(&DMatrix::zeros(0, 2)), Err(Error::NoSamples));
    assert_draws_refused(DMatrix::zeros(0, 2), dvector![], Error::NoSamples);
}

#[test]
fn entries_must_be_finite() {
    for (bad, place) in NOT_FINITE.into_iter().flat_map(|bad| (0..4).map(move |place| (bad, place))) {
        let mut matrix = DMatrix::identity(2, 2);
        matrix[place] = bad;
        assert_eq!(refusals(&matrix), [const { Error::NotFinite }; 4]);
        assert_eq!(sample_covariance(&matrix), Err(Error::NotFinite));
        assert_draws_refused(matrix, dvector![1.0, 1.0], Error::NotFinite);
        assert_draws_refused(DMatrix::identity(2, 2), dvector![1.0, bad], Error::NotFinite);
    }
}

#[test]
fn overflow_is_an_error_and_not_an_infinite_answer() {
    assert_eq!(sample_covariance(&dmatrix![1e200, 0.0]), Err(Error::NotFinite));
    let huge = DMatrix::repeat(2, 2, f64::MAX);
    assert_eq!(model().estimate(&huge), Err(Error::NotFinite));
    assert_eq!(model().blocks(&huge), Err(Error::NotFinite));
}

#[test]
fn shapes_must_fit_the_model() {
    for found in [(0, 0), (1, 2), (2, 3), (3, 3)] {
        for error in refusals(&DMatrix::zeros(found.0, found.1)) {
            assert_eq!(error, Error::Shape { expected: (2, 2), found });
        }
    }
    let error = Error::Shape { expected: (3, 2), found: (2, 3) };
    assert_eq!(error.to_string(), "expected a 3 by 2 matrix, found 2 by 3");
    assert_draws_refused(DMatrix::zeros(2, 3), DVector::zeros(3), error);
}

#[test]
fn a_tie_is_an_error_and_a_small_gap_is_not() {
    assert_eq!(model().estimate(&DMatrix::zeros(2, 2)), Err(Error::Tie(0.0)));
    assert!(matches!(model().estimate(&DMatrix::identity(2, 2)), Err(Error::Tie(_))));
    assert!(model().estimate(&dmatrix![1.0, 0.0; 0.0, 1.0 + 1e-12]).unwrap().theta_hat[1] > 0.999);
}

#[test]
fn one_dimension_has_no_tie_and_no_error() {
    let line = SpikedModel::new(1.0, dvector![-2.0]).unwrap();
    let estimate = line.estimate(&dmatrix![5.0]).unwrap();
    assert_eq!((estimate.theta_hat, estimate.err), (dvector![-1.0], 0.0));
}

#[test]
fn laws_are_read_by_their_names() {
    assert_eq!(Noise::ALL.map(|law| law.to_string().parse()), Noise::ALL.map(Ok));
    assert_eq!(Signal::ALL.map(|law| law.to_string().parse()), Signal::ALL.map(Ok));
    assert_eq!(Direction::ALL.map(|law| law.to_string().parse()), Direction::ALL.map(Ok));
    let message = "sphere".parse::<Signal>().unwrap_err().to_string();
    assert_eq!(message, "unknown signal `sphere`: the choices are gaussian, rademacher, uniform");
}
