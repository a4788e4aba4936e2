//! Enclosures of scalars, and their arithmetic.

use std::cmp::Ordering;

use dashu_base::{Abs, BitTest, SquareRoot, UnsignedAbs};
use dashu_float::round::mode::{Down, Up};
use dashu_float::round::{Round, Rounded};
use dashu_float::{Context, FBig, FpError, Repr};
use dashu_int::IBig;

use super::product::{self, product};
use super::radius::spectral_radius;
use super::spectrum::Spectrum;
use crate::trusted::decimal::{self, Rational};
use crate::trusted::tape::{
    Arithmetic, Elementary, Fault, Known, Spectral, Zip, embedding, erfc, gamma, invert,
};

/// A binary floating-point number of any length.
pub(crate) type Dyadic = Repr<2>;

type Transcendental = fn(&Context<Down>, &Dyadic) -> Result<Rounded<FBig<Down>>, FpError>;

/// What is known of a real number.
#[derive(Clone, Debug)]
pub(crate) enum Enclosure {
    /// Rational arithmetic stays exact while its numbers are short, so that an equality can be decided.
    Exact(Rational),
    Between(Dyadic, Dyadic),
    /// Too large or too small to write down.
    Unknown,
}

/// Interval arithmetic with ends of `bits` bits, rounded outward.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rigorous {
    pub bits: usize,
}

/// Ends stay within 2 to the plus or minus this.
const RANGE: isize = 1 << 40;
/// Past 2 to the plus or minus this, a series would need too many bits, and so would a fraction.
const MODERATE: isize = 1 << 14;
/// The argument of an exponential stays within 2 to this, so that its value is within the range.
const EXPONENT: isize = 32;
/// Past this order, a determinant that elimination cannot enclose is unknown.
const DIVISION_FREE_ORDER: usize = 24;

/// The least e with |x| < 2^e.
pub(crate) fn magnitude(x: &Dyadic) -> isize {
    x.exponent() + x.significand().unsigned_abs().bit_len() as isize
}

fn sign(x: &Dyadic) -> Ordering {
    x.significand().cmp(&IBig::ZERO)
}

fn rounded<R: Round>(result: Result<Rounded<FBig<R>>, FpError>) -> Option<Dyadic> {
    let value = result.ok()?.value().into_repr();
    if value.is_neg_zero() {
        Some(Dyadic::zero())
    } else {
        (value.is_finite() && magnitude(&value).abs() < RANGE).then_some(value)
    }
}

fn negated(x: &Dyadic) -> Dyadic {
    Dyadic::new(-x.significand(), x.exponent())
}

fn between(low: Option<Dyadic>, high: Option<Dyadic>) -> Enclosure {
    low.zip(high).map_or(Enclosure::Unknown, |(low, high)| Enclosure::Between(low, high))
}

impl Enclosure {
    pub fn integer(value: i32) -> Self {
        Self::Exact(value.into())
    }

    pub(crate) fn exact(&self) -> Option<&Rational> {
        if let Self::Exact(value) = self { Some(value) } else { None }
    }

    pub(super) fn point(value: Dyadic) -> Self {
        if value.significand().is_zero() { Self::integer(0) } else { Self::Between(value.clone(), value) }
    }

    pub(super) fn is_zero(&self) -> bool {
        self.exact().is_some_and(Rational::is_zero)
    }

    /// The ends as fractions, unless they are of extreme magnitude.
    pub fn ends(&self) -> Option<[Rational; 2]> {
        let fraction = |x: &Dyadic| {
            let power = (magnitude(x).abs() < MODERATE).then(|| Rational::from(2).pow(x.exponent()))?;
            Some(power * x.significand())
        };
        match self {
            Self::Exact(value) => Some([value.clone(), value.clone()]),
            Self::Between(low, high) => Some([fraction(low)?, fraction(high)?]),
            Self::Unknown => None,
        }
    }
}

impl Rigorous {
    fn down(self) -> Context<Down> {
        Context::new(self.bits)
    }

    fn up(self) -> Context<Up> {
        Context::new(self.bits)
    }

    pub(crate) fn bounds(self, a: &Enclosure) -> Option<(Dyadic, Dyadic)> {
        match a {
            Enclosure::Exact(value) => {
                let top = Dyadic::new(value.numerator().clone(), 0);
                let bottom = Dyadic::new(value.denominator().clone().into(), 0);
                rounded(self.down().div(&top, &bottom)).zip(rounded(self.up().div(&top, &bottom)))
            }
            Enclosure::Between(low, high) => Some((low.clone(), high.clone())),
            Enclosure::Unknown => None,
        }
    }

    pub(crate) fn abs(self, a: &Enclosure) -> Enclosure {
        match a {
            Enclosure::Exact(value) => Enclosure::Exact(value.clone().abs()),
            Enclosure::Between(..) | Enclosure::Unknown => {
                self.max(&self.max(a, &Self::negate(a)), &Enclosure::integer(0))
            }
        }
    }

    fn negate(a: &Enclosure) -> Enclosure {
        match a {
            Enclosure::Exact(value) => Enclosure::Exact(-value),
            Enclosure::Between(low, high) => Enclosure::Between(negated(high), negated(low)),
            Enclosure::Unknown => Enclosure::Unknown,
        }
    }

    /// The exact result if there is a short one, and otherwise `on_ends` of the operands' ends.
    fn binary(
        self,
        zip: Zip,
        [a, b]: [&Enclosure; 2],
        on_ends: impl FnOnce([&Dyadic; 2], [&Dyadic; 2]) -> Enclosure,
    ) -> Enclosure {
        let short = match (a, b) {
            (Enclosure::Between(a_low, a_high), Enclosure::Between(b_low, b_high)) => {
                return on_ends([a_low, a_high], [b_low, b_high]);
            }
            (Enclosure::Exact(a), Enclosure::Exact(b)) => {
                zip.exactly(a, b, 8 * self.bits).map(Enclosure::Exact)
            }
            _ => None,
        };
        let inexact = || self.bounds(a).zip(self.bounds(b)).map(|(a, b)| on_ends([&a.0, &a.1], [&b.0, &b.1]));
        short.or_else(inexact).unwrap_or(Enclosure::Unknown)
    }

    /// a^exponent, by squaring magnitudes, so that an even power is never negative.
    fn whole_power(self, a: &Enclosure, exponent: i64) -> Result<Enclosure, Fault> {
        let (mut power, mut square) = (Enclosure::integer(1), a.clone());
        let mut bits = exponent.unsigned_abs();
        while bits > 0 {
            if bits & 1 == 1 {
                power = self.multiply(&power, &square);
            }
            square = self.square(&square);
            bits >>= 1;
        }
        if exponent < 0 { self.divide(&Enclosure::integer(1), &power) } else { Ok(power) }
    }

    fn square(self, a: &Enclosure) -> Enclosure {
        let magnitude = self.abs(a);
        self.multiply(&magnitude, &magnitude)
    }

    fn sqrt(self, a: &Enclosure) -> Result<Enclosure, Fault> {
        if self.sign(a) == Some(Ordering::Less) {
            return Err(Fault::Undefined);
        }
        if let Enclosure::Exact(value) = a {
            let root = Rational::from_parts(value.numerator().sqrt().into(), value.denominator().sqrt());
            if root.sqr() == *value {
                return Ok(Enclosure::Exact(root));
            }
        }
        let (low, high) = self.bounds(a).filter(|(low, _)| sign(low).is_ge()).ok_or(Fault::Undecided)?;
        Ok(between(rounded(self.down().sqrt(&low)), rounded(self.up().sqrt(&high))))
    }

    /// `value`, give or take 2^-bits of it.
    fn padded(self, value: Option<Dyadic>) -> Enclosure {
        let Some(value) = value else { return Enclosure::Unknown };
        let pad = Dyadic::new(value.significand().clone(), value.exponent() - self.bits as isize);
        self.widened(&Enclosure::Between(value.clone(), value), &Enclosure::Between(pad.clone(), pad))
    }

    /// A function of the library at a point, unless that is beyond 2 to the plus or minus `limit`. Its value is
    /// taken with 16 bits to spare and then widened, so nothing rests on its last bits.
    fn at_point(self, function: Transcendental, limit: isize, x: &Dyadic) -> Enclosure {
        if magnitude(x).abs() > limit {
            return Enclosure::Unknown;
        }
        self.padded(rounded(function(&Context::new(self.bits.max(x.digits()) + 16), x)))
    }

    fn increasing(self, function: Transcendental, limit: isize, a: &Enclosure) -> Enclosure {
        let Some((low, high)) = self.bounds(a) else { return Enclosure::Unknown };
        let [low, high] = [low, high].map(|end| self.bounds(&self.at_point(function, limit, &end)));
        between(low.map(|it| it.0), high.map(|it| it.1))
    }

    /// For a function that changes no faster than its argument.
    fn nonexpansive(self, function: Transcendental, a: &Enclosure) -> Enclosure {
        let Some((low, high)) = self.bounds(a) else { return Enclosure::Unknown };
        let width = rounded(self.up().sub(&high, &low));
        self.widened(&self.at_point(function, MODERATE, &low), &between(width.clone(), width))
    }

    fn exp(self, a: &Enclosure) -> Enclosure {
        if self.bounds(&self.abs(a)).is_none_or(|(_, high)| magnitude(&high) > EXPONENT) {
            return Enclosure::Unknown;
        }
        self.increasing(|context, x| context.exp(x, None), MODERATE, a)
    }

    /// Far out, where exp(-a^2) is out of range, the function is between its limit and its value at the edge.
    fn erfc(self, a: &Enclosure) -> Result<Enclosure, Fault> {
        let edge = Enclosure::integer(1 << (EXPONENT / 2 - 1));
        if self.sign(&self.subtract(&self.abs(a), &edge)) == Some(Ordering::Less) {
            return erfc(&self, a);
        }
        let nearer = self.max(&self.min(a, &edge), &Self::negate(&edge));
        Ok(self.abs(&self.widened(&erfc(&self, &nearer)?, &erfc(&self, &edge)?)))
    }

    fn floor(a: &Enclosure) -> Enclosure {
        let floor = |x: &Dyadic| match x.exponent() {
            0.. => x.clone(),
            exponent => Dyadic::new(x.significand() >> exponent.unsigned_abs(), 0),
        };
        match a {
            Enclosure::Exact(value) => Enclosure::Exact(value.floor().into()),
            Enclosure::Between(low, high) => {
                let floors = Enclosure::Between(floor(low), floor(high));
                floors.ends().filter(|[low, high]| low == high).map_or(floors, |[it, _]| Enclosure::Exact(it))
            }
            Enclosure::Unknown => Enclosure::Unknown,
        }
    }

    /// A single number that is at least `a`.
    pub(super) fn upper(self, a: &Enclosure) -> Enclosure {
        self.bounds(a).map_or(Enclosure::Unknown, |(_, high)| Enclosure::point(high))
    }

    /// Bird's algorithm. It never divides, so it also encloses the determinant of a singular matrix:
    /// X starts as A and becomes mu(X) A, n - 1 times, where mu(X) keeps what is above the diagonal and
    /// puts on it minus the sum of the later diagonal entries. Then X[1, 1] = (-1)^(n-1) det A.
    fn division_free_determinant(self, a: &[Enclosure], n: usize) -> Enclosure {
        let mut x = a.to_vec();
        for _ in 1..n {
            let mut mu = vec![Enclosure::integer(0); n * n];
            for i in (0..n - 1).rev() {
                mu[i + i * n] = self.subtract(&mu[(i + 1) * (n + 1)], &x[(i + 1) * (n + 1)]);
                (i + 1..n).for_each(|j| mu[i + j * n] = x[i + j * n].clone());
            }
            self.product(&mu, a, n, &mut x);
        }
        if n % 2 == 1 { x[0].clone() } else { Self::negate(&x[0]) }
    }
}

impl Arithmetic for Rigorous {
    type Number = Enclosure;
    type Spectrum = Spectrum;

    fn number(&self, value: &Rational) -> Enclosure {
        Enclosure::Exact(value.clone())
    }

    fn constant(&self, value: f64) -> Enclosure {
        Rational::try_from(value).map_or(Enclosure::Unknown, Enclosure::Exact)
    }

    fn pi(&self) -> Enclosure {
        self.padded(rounded(Ok(Context::<Down>::new(self.bits + 16).pi(None))))
    }

    fn add(&self, a: &Enclosure, b: &Enclosure) -> Enclosure {
        match (a, b) {
            (zero, other) | (other, zero) if zero.is_zero() => other.clone(),
            _ => self.binary(Zip::Add, [a, b], |a, b| {
                between(rounded(self.down().add(a[0], b[0])), rounded(self.up().add(a[1], b[1])))
            }),
        }
    }

    fn subtract(&self, a: &Enclosure, b: &Enclosure) -> Enclosure {
        self.add(a, &Self::negate(b))
    }

    fn multiply(&self, a: &Enclosure, b: &Enclosure) -> Enclosure {
        if a.is_zero() || b.is_zero() {
            return Enclosure::integer(0);
        }
        self.binary(Zip::Multiply, [a, b], |a, b| {
            let low = |i: usize, j: usize| rounded(self.down().mul(a[i], b[j]));
            let high = |i: usize, j: usize| rounded(self.up().mul(a[i], b[j]));
            // For an interval of one sign, the index of its end of larger magnitude.
            let outer = |ends: [&Dyadic; 2]| match ends.map(sign) {
                [Ordering::Less, Ordering::Greater] => None,
                [low, _] => Some(usize::from(low.is_ge())),
            };
            match (outer(a), outer(b)) {
                (Some(i), Some(j)) if i == j => between(low(1 - i, 1 - j), high(i, j)),
                (Some(i), Some(j)) => between(low(i, j), high(1 - i, 1 - j)),
                (Some(i), None) => between(low(i, 1 - i), high(i, i)),
                (None, Some(j)) => between(low(1 - j, j), high(j, j)),
                (None, None) => between(
                    low(0, 1).zip(low(1, 0)).map(|(x, y)| x.min(y)),
                    high(0, 0).zip(high(1, 1)).map(|(x, y)| x.max(y)),
                ),
            }
        })
    }

    fn max(&self, a: &Enclosure, b: &Enclosure) -> Enclosure {
        // An operand that is clearly the greater is returned as it is, which may be exact.
        match self.sign(&self.subtract(a, b)) {
            Some(Ordering::Less) => b.clone(),
            Some(_) => a.clone(),
            None => self.binary(Zip::Max, [a, b], |a, b| {
                Enclosure::Between(a[0].max(b[0]).clone(), a[1].max(b[1]).clone())
            }),
        }
    }

    fn divide(&self, a: &Enclosure, b: &Enclosure) -> Result<Enclosure, Fault> {
        let reciprocal = match (b, self.sign(b)) {
            (_, Some(Ordering::Equal)) => return Err(Fault::Undefined),
            (Enclosure::Exact(value), _) => Enclosure::Exact(Rational::ONE / value),
            (Enclosure::Between(low, high), Some(_)) => {
                let one = Dyadic::one();
                between(rounded(self.down().div(&one, high)), rounded(self.up().div(&one, low)))
            }
            _ => return Err(Fault::Undecided),
        };
        Ok(self.multiply(a, &reciprocal))
    }

    fn power(&self, a: &Enclosure, b: &Enclosure) -> Result<Enclosure, Fault> {
        if let Enclosure::Exact(exponent) = b {
            if let Some(whole) = decimal::to_integer(exponent) {
                return self.whole_power(a, whole);
            }
            if let Some(halves) = decimal::to_integer(&(exponent + exponent)) {
                return self.whole_power(&self.sqrt(a)?, halves);
            }
        }
        match (self.sign(a), self.sign(b)) {
            (Some(Ordering::Greater), _) => {
                self.apply(Elementary::Exp, &self.multiply(b, &self.apply(Elementary::Log, a)?))
            }
            (Some(Ordering::Equal), Some(Ordering::Greater)) => Ok(Enclosure::integer(0)),
            // For a in [0, high] and b > 0, the power lies between 0 and high^b.
            (None, Some(Ordering::Greater)) => {
                let (_, high) =
                    self.bounds(a).filter(|(low, _)| sign(low).is_ge()).ok_or(Fault::Undecided)?;
                let largest = self.power(&Enclosure::Between(high.clone(), high), b)?;
                Ok(self.abs(&self.widened(&Enclosure::integer(0), &largest)))
            }
            (Some(_), _) if matches!(b, Enclosure::Exact(exponent) if !exponent.is_int()) => {
                Err(Fault::Undefined)
            }
            _ => Err(Fault::Undecided),
        }
    }

    fn apply(&self, function: Elementary, a: &Enclosure) -> Result<Enclosure, Fault> {
        match (function, self.sign(a)) {
            (Elementary::Negate, _) => Ok(Self::negate(a)),
            (Elementary::Abs, _) => Ok(self.abs(a)),
            (Elementary::Sqrt, _) => self.sqrt(a),
            (Elementary::Log, Some(Ordering::Less | Ordering::Equal)) => Err(Fault::Undefined),
            (Elementary::Log, None) => Err(Fault::Undecided),
            (Elementary::Log, _) if a.exact().is_some_and(Rational::is_one) => Ok(Enclosure::integer(0)),
            (Elementary::Exp | Elementary::Cos, Some(Ordering::Equal)) => Ok(Enclosure::integer(1)),
            (Elementary::Sin | Elementary::Atan, Some(Ordering::Equal)) => Ok(Enclosure::integer(0)),
            (Elementary::Exp, _) => Ok(self.exp(a)),
            (Elementary::Log, _) => Ok(self.increasing(|context, x| context.ln(x, None), RANGE, a)),
            (Elementary::Atan, _) => Ok(self.increasing(|context, x| context.atan(x, None), MODERATE, a)),
            (Elementary::Sin, _) => Ok(self.nonexpansive(|context, x| context.sin(x, None), a)),
            (Elementary::Cos, _) => Ok(self.nonexpansive(|context, x| context.cos(x, None), a)),
            (Elementary::Floor, _) => Ok(Self::floor(a)),
            (Elementary::Gamma, _) => gamma(self, a),
            (Elementary::Erfc, _) => self.erfc(a),
        }
    }

    fn length(&self, entries: &[Enclosure]) -> Result<Enclosure, Fault> {
        self.sqrt(&entries.iter().fold(Enclosure::integer(0), |sum, a| self.add(&sum, &self.square(a))))
    }

    fn sign(&self, a: &Enclosure) -> Option<Ordering> {
        match a {
            Enclosure::Exact(value) => Some(value.cmp(&Rational::ZERO)),
            Enclosure::Between(low, high) => (sign(low) == sign(high)).then(|| sign(low)),
            Enclosure::Unknown => None,
        }
    }

    fn either_sign(&self) -> Enclosure {
        Enclosure::Between(Dyadic::neg_one(), Dyadic::one())
    }

    fn size(&self, a: &Enclosure) -> f64 {
        match self.sign(a).zip(self.bounds(a)) {
            Some((Ordering::Equal, _)) => f64::NEG_INFINITY,
            Some((_, (low, _))) => magnitude(&low) as f64,
            // Above zero, so that a pivot is zero only if the matrix is singular.
            None => f64::MIN,
        }
    }

    fn estimate(&self, a: &Enclosure) -> f64 {
        self.bounds(a).map_or(f64::NAN, |(low, _)| low.to_f64().value())
    }

    fn bits(&self) -> usize {
        self.bits
    }

    fn widened(&self, a: &Enclosure, radius: &Enclosure) -> Enclosure {
        if radius.is_zero() {
            return a.clone();
        }
        let Some((_, radius)) = self.bounds(&self.abs(radius)) else { return Enclosure::Unknown };
        self.add(a, &Enclosure::Between(negated(&radius), radius))
    }

    fn product(&self, a: &[Enclosure], b: &[Enclosure], rows: usize, out: &mut [Enclosure]) {
        product(*self, a, b, rows, out);
    }

    fn determinant(&self, a: &[Enclosure], n: usize) -> Enclosure {
        let eliminate = || invert(self, &mut a.to_vec(), [&Enclosure::integer(0), &Enclosure::integer(1)]);
        match (n >= product::LARGE).then(eliminate) {
            Some(Ok(determinant)) => determinant,
            Some(Err(Fault::Undefined)) => Enclosure::integer(0),
            _ if n <= DIVISION_FREE_ORDER => self.division_free_determinant(a, n),
            _ => Enclosure::Unknown,
        }
    }

    fn spectral_radius(&self, re: &[Enclosure], im: Option<&[Enclosure]>) -> Result<Enclosure, Fault> {
        match im.filter(|im| !im.iter().all(Enclosure::is_zero)) {
            Some(im) => spectral_radius(*self, &embedding(self, re, im)),
            None => spectral_radius(*self, re),
        }
    }

    fn decompose(
        &self,
        a: &[Enclosure],
        _: bool,
        values: &mut [Enclosure],
        into: &mut Spectrum,
    ) -> Result<(), Fault> {
        *into = Spectrum::of(*self, a)?;
        values.clone_from_slice(&into.values);
        Ok(())
    }

    fn constrain(&self, known: Known, values: &mut [Enclosure], spectrum: &mut Spectrum) {
        spectrum.constrain(*self, known);
        values.clone_from_slice(&spectrum.values);
    }

    fn eigenvector(&self, spectrum: &Spectrum, k: usize, out: &mut [Enclosure]) -> Result<(), Fault> {
        spectrum.eigenvector(*self, k, out)
    }

    fn projector(&self, spectrum: &Spectrum, count: usize, out: &mut [Enclosure]) -> Result<(), Fault> {
        spectrum.projector(*self, count, out)
    }

    fn function(&self, spectrum: &Spectrum, function: Spectral, out: &mut [Enclosure]) -> Result<(), Fault> {
        spectrum.function(*self, function, out)
    }

    fn matrix_power(
        &self,
        spectrum: &Spectrum,
        exponent: &Enclosure,
        out: &mut [Enclosure],
    ) -> Result<(), Fault> {
        spectrum.power(*self, exponent, out)
    }

    fn pseudoinverse(&self, spectrum: &Spectrum, out: &mut [Enclosure]) -> Result<(), Fault> {
        spectrum.pseudoinverse(*self, out)
    }
}
