//! Bounds on the rounding error of what the samplers supply.

use crate::sampler::{self, Array, Cell, Matrix, Quantity, Sum};

/// The samplers' relative error is taken to be this, which is some thousands of units in the last place.
const TOLERANCE: f64 = 1e-12;

/// How far rounding may have moved a value that a sampler supplies: `relative |value| + absolute`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Accuracy {
    pub relative: f64,
    pub absolute: f64,
}

/// The sizes of the terms that may cancel in a cell.
pub(super) struct Scales {
    /// Of the noise, in `P22`.
    bulk: f64,
    /// Of the cross terms, in the first row of `P`.
    cross: f64,
    /// Of the angle.
    angle: f64,
}

impl Scales {
    pub fn of(cell: &Cell) -> Self {
        let bulk = 1.0 + cell.d as f64 / cell.n as f64;
        let cross = bulk * (1.0 + cell.nu).sqrt();
        Self { bulk, cross, angle: (cross / cell.nu).min(1.0) }
    }

    pub fn quantity(&self, quantity: Quantity) -> Accuracy {
        match quantity {
            Quantity::Err | Quantity::Sin => loose(self.angle),
            // Near 1, the cosine feels the error of the angle only to second order.
            Quantity::Cos => Accuracy { relative: 4.0 * f64::EPSILON, ..loose(self.angle.powi(2)) },
            Quantity::P11 | Quantity::NormPTilde | Quantity::Trace(Matrix::P) => loose(self.cross),
            Quantity::TermNorm(term) => self.array(Array::Sum(Sum::Only(term))),
            Quantity::NormMax(sum) => self.array(Array::Sum(sum)),
            _ => loose(self.bulk),
        }
    }

    pub fn array(&self, array: Array) -> Accuracy {
        match array {
            Array::Theta => Accuracy { relative: 16.0 * f64::EPSILON, absolute: 0.0 },
            Array::ThetaHat => Accuracy { relative: 16.0 * f64::EPSILON, ..loose(self.angle) },
            Array::Deviation => loose(self.angle),
            Array::Sum(Sum::Only(sampler::Term::P1)) => loose(0.0),
            Array::WBar | Array::Sum(Sum::Only(sampler::Term::P3)) | Array::P22 => loose(self.bulk),
            Array::PTilde | Array::Sum(_) => loose(self.cross),
        }
    }
}

fn loose(scale: f64) -> Accuracy {
    Accuracy { relative: TOLERANCE, absolute: TOLERANCE * scale }
}
