//! Matrices whose top eigenvalue hides just above a cluster.
//!
//! Every vector of the cluster has a tiny residual, so a method that stops at one can return it for the top.

use nalgebra::{DMatrix, DVector};
use proptest::test_runner::TestRng;
use rand::RngExt;

use crate::testing::random::{entry, rotated};

/// The top eigenvalue is a little more than `allowed` above a cluster at 1, which is tied or graded, and is the
/// whole spectrum or half of it. The matrix is diagonal or rotated.
pub(super) fn cluster(d: usize, allowed: f64, rng: &mut TestRng) -> DMatrix<f64> {
    // The nearer the gap is to what is allowed, the likelier a miss.
    let gap = allowed * [1.25, 1.25, 4.0, 1000.0][rng.random_range(0..4)];
    let spacing = [0.0, 0.0, gap / d as f64, gap][rng.random_range(0..4)].min(1.0 / d as f64);
    let size = if rng.random() { d } else { d / 2 + 1 };
    let mut values = DVector::from_fn(d, |i, _| match i {
        0 => 1.0 + gap,
        _ if i < size => 1.0 - spacing * i as f64,
        _ => entry(rng),
    });
    values.swap_rows(0, rng.random_range(0..d));
    if rng.random() { rotated(&values, rng) } else { DMatrix::from_diagonal(&values) }
}

/// `I + gap (u w' + w u')`, where `u` lies in the first two coordinates and `w` in the next two, and both are
/// orthogonal to `start`. So `start` is an eigenvector, `gap` below the top one.
///
/// For the identity, an iterative method returns its start vector. This keeps the identity's diagonal, and so
/// also finds a method that draws its start from that.
pub(super) fn hidden_from(start: &[f64], gap: f64) -> DMatrix<f64> {
    let across = |first: usize| {
        let mut across = DVector::zeros(start.len());
        let (sin, cos) = start[first].atan2(start[first + 1]).sin_cos();
        (across[first], across[first + 1]) = (cos, -sin);
        across
    };
    let (u, w) = (across(0), across(2));
    DMatrix::identity(start.len(), start.len()) + (&u * w.transpose() + &w * u.transpose()) * gap
}
