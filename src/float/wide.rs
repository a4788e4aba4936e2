//! Double-double numbers: about 31 digits, for the search where `f64` runs out.

use super::real::Decomposition;
use super::{Approximate, Real, jacobi};
use crate::decimal::{self, Rational};
use crate::trusted::tape::Fault;

pub(crate) type Wide = qd::Quad;

impl Approximate for Wide {
    fn abs(self) -> Self {
        self.abs()
    }

    fn sqrt(self) -> Self {
        self.sqrt()
    }
}

impl Real for Wide {
    type Workspace = ();
    const EPSILON: f64 = 1e-31;
    const COST: f64 = 15.0;
    const PI: Self = qd::Quad(std::f64::consts::PI, 1.224_646_799_147_353_2e-16);

    fn of(value: f64) -> Self {
        Self::from_f64(value)
    }

    fn from_rational(value: &Rational) -> Self {
        let high = decimal::to_f64(value);
        qd::Quad(high, Rational::try_from(high).map_or(0.0, |high| decimal::to_f64(&(value - high))))
    }

    fn to_f64(self) -> f64 {
        self.0 + self.1
    }

    fn floor(self) -> Self {
        let high = self.0.floor();
        if high == self.0 { Self::of(high) + Self::of(self.1.floor()) } else { Self::of(high) }
    }

    fn exp(self) -> Self {
        self.exp()
    }

    fn ln(self) -> Self {
        self.ln()
    }

    fn sin(self) -> Self {
        // sin(r + k pi) = (-1)^k sin r, and 18 terms of the series suffice for |r| <= pi/2.
        let turns = (self.0 / std::f64::consts::PI).round();
        let r = self - Self::of(turns) * <Self as Real>::PI;
        let horner = |sum, k: u32| Self::ONE - sum * r * r / Self::of(f64::from(2 * k * (2 * k + 1)));
        let sine = r * (1..=18).rev().fold(Self::ONE, horner);
        if turns % 2.0 == 0.0 { sine } else { -sine }
    }

    fn cos(self) -> Self {
        Real::sin(<Self as Real>::PI * Self::of(0.5) - self)
    }

    fn atan(self) -> Self {
        // atan x - a = atan((x cos a - sin a) / (cos a + x sin a)), which for a good a is its argument.
        let guess = Self::of(self.0.atan());
        let (sine, cosine) = (Real::sin(guess), Real::cos(guess));
        guess + (self * cosine - sine) / (cosine + self * sine)
    }

    fn decompose(a: &[Self], _: bool, into: &mut Decomposition<Self>) -> Result<(), Fault> {
        if !a.iter().all(|entry| entry.to_f64().abs() < 1e300) {
            return Err(Fault::Undecided);
        }
        (into.values, into.vectors) = jacobi(a.to_vec(), [Self::ZERO, Self::ONE], Self::of(1e-33));
        Ok(())
    }
}
