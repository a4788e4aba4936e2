//! Whether terms of `use sample` stay as they are when the samples are rotated.
//!
//! Gaussian noise has the same law in every basis. So a term that is built from `Sigma_hat` and `theta` with no
//! regard to coordinates may be computed in the basis of the bidiagonal model, in which `theta` is the first axis and
//! `Sigma_hat` is tridiagonal. Nothing is then random but that model's variables, which can be tilted.

use std::collections::HashMap;

use crate::decimal;
use crate::trusted::terms::{Claim, Fold, Function, Graph, Kind, Operator, Reduction, Term, TermId};

/// What an index runs over.
#[derive(Clone, Copy, PartialEq)]
enum Space {
    Samples,
    /// The coordinates of `p_tilde`.
    Complement,
}

/// How a term changes under a rotation.
#[derive(Clone, Copy, PartialEq)]
enum Change {
    Fixed,
    /// A multiple of the identity, which is fixed, and also turns with any space.
    Identity,
    /// A column or a row.
    Vector(Space),
    Matrix(Space, Space),
}

use Change::{Fixed, Identity, Matrix, Vector};

/// A change, and whether the sign may flip too, as that of `eigvec` may.
type Signed = (Change, bool);

/// Whether each of `sides` compares alike in every basis, which a scalar beside itself does if it is fixed.
/// If `theta` is on the first axis, the first coordinate is one along it.
pub(crate) fn is_invariant(claim: &Claim, sides: &[[TermId; 2]], is_on_axis: bool) -> bool {
    let (graph, names) = (&claim.graph, &claim.names);
    let sigma_hat = names["Sigma_hat"];
    let mut changes: HashMap<TermId, Signed> = HashMap::new();
    for id in graph.reachable(sides.iter().flatten().copied(), |id| id == sigma_hat) {
        let change = match graph[id] {
            _ if id == sigma_hat => Some((Matrix(Space::Samples, Space::Samples), false)),
            _ if id == names["theta"] => Some((Vector(Space::Samples), false)),
            _ if id == names["U2"] => Some((Matrix(Space::Samples, Space::Complement), false)),
            Term::Variable(index) if claim.variables[index].is_drawn() => None,
            ref term => {
                let operands: Vec<Signed> = term.operands().iter().map(|operand| changes[operand]).collect();
                with_sign(graph, term, &operands, is_on_axis)
            }
        };
        let Some(change) = change else { return false };
        changes.insert(id, change);
    }
    let side = |id: TermId| if graph.is_zero(id) { (Identity, false) } else { changes[&id] };
    sides.iter().all(|&[a, b]| match (side(a), side(b)) {
        ((Fixed | Identity, false), (Fixed | Identity, false)) => true,
        ((a, false), (b, false)) => sum(a, b).is_some(),
        _ => false,
    })
}

fn with_sign(graph: &Graph, term: &Term, operands: &[Signed], is_on_axis: bool) -> Option<Signed> {
    use Function as F;
    let changes: Vec<Change> = operands.iter().map(|operand| operand.0).collect();
    let change = change(graph, term, &changes, is_on_axis)?;
    let may_flip = match (term, operands) {
        _ if operands.iter().all(|operand| !operand.1) => {
            matches!((term, change), (Term::Call(F::Eigvec, _), Vector(_)))
        }
        (Term::Call(F::Abs | F::Norm | F::NormF, _), [_]) | (Term::Call(F::Angle, _), _) => false,
        (Term::Call(F::Align, _), [_, (_, false)]) => false,
        (&Term::Binary(Operator::Power, _, power), _) if whole(graph, power)? % 2 == 0 => false,
        (Term::Call(F::Dot | F::Outer, pair), _) => pair[0] != pair[1],
        (Term::Transpose(_) | Term::Negate(_) | Term::Binary(Operator::Multiply, ..), _) => true,
        _ => return None,
    };
    Some((change, may_flip))
}

fn change(graph: &Graph, term: &Term, operands: &[Change], is_on_axis: bool) -> Option<Change> {
    let is_scalar = |id| graph.kind(id) == Kind::Scalar;
    match (term, operands) {
        (Term::Call(Function::Eye, _), _) => Some(Identity),
        (Term::Transpose(_), &[Matrix(rows, columns)]) => Some(Matrix(columns, rows)),
        (Term::Transpose(_) | Term::Negate(_), &[a]) | (Term::Binary(Operator::Divide, ..), &[a, Fixed]) => {
            Some(a)
        }
        (&Term::Binary(Operator::Multiply, a, _), &[Fixed, b]) if is_scalar(a) => Some(b),
        (&Term::Binary(Operator::Multiply, _, b), &[a, Fixed]) if is_scalar(b) => Some(a),
        (Term::Binary(Operator::Multiply, ..), &[Identity, a] | &[a, Identity]) => Some(a),
        (Term::Binary(Operator::Add | Operator::Subtract, ..), &[Identity, Identity]) => Some(Identity),
        _ if operands.iter().all(|operand| matches!(operand, Fixed | Identity)) => Some(Fixed),
        (Term::Binary(Operator::Add | Operator::Subtract, ..), &[a, b]) => sum(a, b),
        (&Term::Binary(Operator::Multiply, first, _), &[a, b]) => {
            product(a, b, graph.kind(first) == Kind::Row)
        }
        (Term::Binary(Operator::Power, ..), &[a, Fixed]) => product(a, a, false),
        (Term::Fold(Fold { reduction: Reduction::Sum, .. }), [ranges @ .., a])
            if ranges.iter().all(|&it| it == Fixed) =>
        {
            Some(*a)
        }
        (Term::Entry(_, indices), [Vector(Space::Samples) | Matrix(Space::Samples, Space::Samples), ..]) => {
            (is_on_axis && indices.iter().all(|&index| whole(graph, index) == Some(1))).then_some(Fixed)
        }
        (Term::Call(Function::Norm, arguments), [Vector(_), Fixed]) => {
            (whole(graph, arguments[1])? == 2).then_some(Fixed)
        }
        (&Term::Call(function, _), _) => call(function, operands),
        _ => None,
    }
}

fn sum(a: Change, b: Change) -> Option<Change> {
    match (a, b) {
        (Identity, Matrix(rows, columns)) | (Matrix(rows, columns), Identity) => {
            (rows == columns).then_some(Matrix(rows, columns))
        }
        _ => (a == b).then_some(a),
    }
}

fn product(a: Change, b: Change, is_row: bool) -> Option<Change> {
    match (a, b) {
        (Matrix(rows, inner), Matrix(also, columns)) => (inner == also).then_some(Matrix(rows, columns)),
        (Matrix(outer, inner), Vector(also)) => (inner == also).then_some(Vector(outer)),
        (Vector(also), Matrix(inner, outer)) => (inner == also).then_some(Vector(outer)),
        (Vector(a), Vector(b)) if is_row => (a == b).then_some(Fixed),
        (Vector(rows), Vector(columns)) => Some(Matrix(rows, columns)),
        _ => None,
    }
}

fn call(function: Function, operands: &[Change]) -> Option<Change> {
    use Function as F;
    match (function, operands) {
        (F::Norm | F::NormF | F::NormNuc | F::Svs, [_]) | (F::Sv, [_, Fixed]) => Some(Fixed),
        (F::Dot | F::Angle, &[a, b]) => product(a, b, true),
        (F::Outer, &[a, b]) => product(a, b, false),
        (F::Align, &[a, b]) => sum(a, b),
        (_, &[Matrix(space, columns)] | &[Matrix(space, columns), Fixed]) if space == columns => {
            match function {
                F::Trace | F::Det | F::Eig | F::Eigs => Some(Fixed),
                F::Inv | F::Sqrtm | F::Expm | F::Logm | F::Absm | F::Proj => Some(operands[0]),
                F::Eigvec => Some(Vector(space)),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The whole number that a term is written as.
pub(crate) fn whole(graph: &Graph, id: TermId) -> Option<i64> {
    if let Term::Number(value) = &graph[id] { decimal::to_integer(value) } else { None }
}
