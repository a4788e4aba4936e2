//! The terms of `use sample` that a sampler can supply, so that the tape need not compute them from the draws.

use crate::error::Result;
use crate::trials::shortcuts::sampler::{self, Array, Cell, Matrix, Quantity, Sum};
use crate::trusted::tape::{Lowering, Shape};
use crate::trusted::terms::{Claim, Function, Operator, Term, TermId};

const MATRICES: [(&str, Matrix); 3] =
    [("Sigma_hat", Matrix::SigmaHat), ("P", Matrix::P), ("P22", Matrix::P22)];

const SUMS: [(&str, Sum); 5] = [
    ("Sigma_hat", Sum::SigmaHat),
    ("P", Sum::P),
    ("P1", Sum::Only(sampler::Term::P1)),
    ("P2", Sum::Only(sampler::Term::P2)),
    ("P3", Sum::Only(sampler::Term::P3)),
];

const ARRAYS: [(&str, Array); 5] = [
    ("theta", Array::Theta),
    ("theta_hat", Array::ThetaHat),
    ("w_bar", Array::WBar),
    ("p_tilde", Array::PTilde),
    ("P22", Array::P22),
];

/// What a term is to the samplers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Supplied {
    Quantity(Quantity),
    /// `eig(matrix, k)`, with the term `k`.
    Eig(Matrix, TermId),
    /// `angle(theta_hat, theta)`.
    Angle,
    /// `det(Sigma_hat)`.
    Determinant,
    Array(Array),
    /// `noise_draws` or `signal_draws`, which only explicit draws supply.
    Draws,
}

/// Each term that `roots` are built from, down to those that are read from a trial, with what it is read as.
pub(crate) fn readings(
    claim: &Claim,
    roots: impl IntoIterator<Item = TermId>,
) -> Vec<(TermId, Option<Supplied>)> {
    let reached = claim.graph.reachable(roots, |id| reading(claim, id).is_some());
    reached.into_iter().map(|id| (id, reading(claim, id))).collect()
}

/// Whether any of `terms` depends on the draws.
pub(crate) fn is_random(claim: &Claim, terms: impl IntoIterator<Item = TermId>) -> bool {
    claim.graph.variables(terms).into_iter().any(|index| claim.variables[index].is_drawn())
}

fn reading(claim: &Claim, id: TermId) -> Option<Supplied> {
    let is = |id: TermId, name: &str| claim.names[name] == id;
    let matrix = |id| MATRICES.iter().find(|(name, _)| is(id, name)).map(|&(_, matrix)| matrix);
    let sum = |id| SUMS.iter().find(|(name, _)| is(id, name)).map(|&(_, sum)| sum);
    let are_directions =
        |a, b| (is(a, "theta_hat") && is(b, "theta")) || (is(a, "theta") && is(b, "theta_hat"));
    let is_difference =
        |id| matches!(claim.graph[id], Term::Binary(Operator::Subtract, a, b) if are_directions(a, b));
    if let Some(array) = ARRAYS.iter().find(|(name, _)| is(id, name)).map(|&(_, array)| array) {
        return Some(Supplied::Array(array));
    }
    if let Some(sum) = sum(id) {
        return Some(Supplied::Array(Array::Sum(sum)));
    }
    let quantity = match &claim.graph[id] {
        _ if is(id, "noise_draws") || is(id, "signal_draws") => return Some(Supplied::Draws),
        _ if is(id, "p11") => Quantity::P11,
        &Term::Binary(_, a, _) if is_difference(id) && is(a, "theta_hat") => {
            return Some(Supplied::Array(Array::Deviation));
        }
        &Term::Binary(Operator::Multiply, row, b) => match claim.graph[row] {
            Term::Transpose(a) if are_directions(a, b) => Quantity::Cos,
            _ => return None,
        },
        Term::Call(function, arguments) => match (function, &arguments[..]) {
            (Function::Norm | Function::NormF, &[a]) if is_difference(a) => Quantity::Err,
            (Function::Norm | Function::NormF, &[a]) if is(a, "p_tilde") => Quantity::NormPTilde,
            (Function::Dot, &[a, b]) if are_directions(a, b) => Quantity::Cos,
            (Function::Angle, &[a, b]) if are_directions(a, b) => return Some(Supplied::Angle),
            (Function::Norm, &[a]) if let Some(Sum::Only(term)) = sum(a) => Quantity::TermNorm(term),
            (Function::NormMax, &[a]) => Quantity::NormMax(sum(a)?),
            (Function::Norm, &[a]) => Quantity::Norm(matrix(a)?),
            (Function::NormF, &[a]) => Quantity::Frobenius(matrix(a)?),
            (Function::Det, &[a]) if is(a, "Sigma_hat") => return Some(Supplied::Determinant),
            (Function::Trace, &[a]) => Quantity::Trace(matrix(a)?),
            (Function::Eig, &[a, k]) if claim.graph.is_closed(k) => {
                return Some(Supplied::Eig(matrix(a)?, k));
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(Supplied::Quantity(quantity))
}

/// The eigenvalue that `eig(matrix, k)` is in this cell.
pub(crate) fn eigenvalue(
    lowering: &mut Lowering,
    cell: &Cell,
    id: TermId,
    matrix: Matrix,
    k: TermId,
) -> Result<Quantity> {
    let (order, span) = (matrix.order(cell.d), lowering.claim.graph.span(id));
    match lowering.integer(k, span)? {
        k if (1..=order as i64).contains(&k) => Ok(Quantity::Eig(matrix, k as usize)),
        k => Err(lowering.error(span, format!("the index {k} is outside 1..{order}"))),
    }
}

pub(crate) fn shape(array: Array, d: usize) -> Shape {
    match array {
        Array::Theta | Array::ThetaHat | Array::Deviation | Array::WBar => Shape::new(d, 1),
        Array::PTilde => Shape::new(d - 1, 1),
        Array::P22 => Shape::new(d - 1, d - 1),
        Array::Sum(_) => Shape::new(d, d),
    }
}
