//! [`Rounded`] numbers with an exponent of their own, for what underflows or overflows an `f64`.
//!
//! Each operation takes out powers of 2, which is exact, and leaves the rest to [`Tracking`].

use std::cmp::Ordering;
use std::f64::consts::{FRAC_PI_2, LN_2};

use dashu_base::BitTest;

use super::elimination::{determinant, inverse};
use super::rounded::{self, Rounded, Tracking};
use crate::decimal::Rational;
use crate::trusted::tape::{Arithmetic, Elementary, Fault, Known, Spectral, erfc, gamma, invert};

/// Exponents stay within plus or minus this, so that an `f64` holds them exactly.
const RANGE: i64 = 1 << 52;
/// Within 2 to the plus or minus this, a number needs no exponent of its own.
const MODERATE: i64 = 200;

/// What the way in which a number was computed shows of its sign, whatever its error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    Any,
    NonNegative,
    Positive,
}

/// `mantissa * 2^exponent`. The mantissa is zero, unknown, or has a reach near 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scaled {
    pub mantissa: Rounded,
    pub exponent: i64,
    sign: Sign,
}

impl From<Rounded> for Scaled {
    fn from(rounded: Rounded) -> Self {
        Self::new(rounded, 0)
    }
}

impl Scaled {
    pub const UNKNOWN: Self = Self { mantissa: Rounded::UNKNOWN, exponent: 0, sign: Sign::Any };
    /// Its exponent is the least, so that it never sets a scale.
    const ZERO: Self =
        Self { mantissa: Rounded { value: 0.0, error: 0.0 }, exponent: -RANGE, sign: Sign::NonNegative };

    fn new(mantissa: Rounded, exponent: i64) -> Self {
        let reach = mantissa.reach();
        let shift = (reach.to_bits() >> 52 & 0x7ff) as i64 - 1023;
        let sign = if mantissa.value > mantissa.error { Sign::Positive } else { Sign::Any };
        match exponent + shift {
            _ if reach == 0.0 => Self::ZERO,
            exponent if !reach.is_finite() || exponent > RANGE => Self::UNKNOWN,
            exponent if exponent < -RANGE => {
                Self { mantissa: Rounded::new(0.0, 1.0), exponent: -RANGE, sign }
            }
            exponent => Self { mantissa: shifted(mantissa, -shift), exponent, sign },
        }
    }

    fn known(self, sign: Sign) -> Self {
        // An unknown number may be an undefined one.
        if self.mantissa.error.is_nan() { self } else { Self { sign: self.sign.max(sign), ..self } }
    }

    /// In the range of an `f64`, with an error that covers what is lost.
    pub fn narrowed(self) -> Rounded {
        self.over(0)
    }

    /// In units of `2^exponent`.
    fn over(self, exponent: i64) -> Rounded {
        shifted(self.mantissa, self.exponent - exponent)
    }

    pub fn is_nonnegative(self) -> bool {
        self.sign >= Sign::NonNegative
    }

    /// About `log2` of the magnitude, if that is clearly not zero.
    pub fn magnitude(self) -> Option<i64> {
        (self.mantissa.is_nonzero() || self.sign == Sign::Positive).then_some(self.exponent)
    }

    fn negated(self) -> Self {
        Self::new(Rounded { value: -self.mantissa.value, ..self.mantissa }, self.exponent)
    }

    fn abs(self) -> Self {
        let sign = if self.sign == Sign::Positive { self.sign } else { Sign::NonNegative };
        Self::new(Rounded { value: self.mantissa.value.abs(), ..self.mantissa }, self.exponent).known(sign)
    }

    /// A number that is no smaller than the magnitude.
    fn ceiling(self) -> Self {
        Self::new(Rounded::exact(self.mantissa.reach().next_up()), self.exponent)
    }

    /// Any number of no greater magnitude.
    fn or_less(self) -> Self {
        Self::new(Rounded::new(0.0, self.mantissa.reach()), self.exponent)
    }

    fn sqrt(self) -> Result<Self, Fault> {
        if self.is_nonnegative() && !self.mantissa.is_nonzero() && !self.mantissa.is_zero() {
            return Ok(self.ceiling().sqrt()?.or_less().known(self.sign));
        }
        let half = self.exponent / 2;
        Ok(Self::new(Tracking.apply(Elementary::Sqrt, &self.over(2 * half))?, half))
    }

    fn exp(self) -> Result<Self, Fault> {
        // A negative number of vast magnitude is brought nearer to 0, where its power is still out of range.
        let is_vast = self.exponent > MODERATE && Extended.sign(&self) == Some(Ordering::Less);
        let x = if is_vast { self.over(self.exponent - MODERATE) } else { self.narrowed() };
        let most = Tracking.add(&Rounded::exact(x.value), &Rounded::exact(x.error));
        let doublings = (most.value + 4.0 * most.error) / LN_2;
        let power = if doublings.is_nan() || doublings > RANGE as f64 {
            Self::UNKNOWN
        } else if x.error > 1.0 || doublings < -RANGE as f64 {
            Self::new(Rounded::new(0.0, 2.0), doublings.ceil().max(-RANGE as f64) as i64)
        } else {
            let whole = doublings.round() as i64;
            Self::new(Tracking.apply(Elementary::Exp, &Tracking.subtract(&x, &log_of_power(whole)))?, whole)
        };
        Ok(power.known(Sign::Positive))
    }

    fn log(self) -> Result<Self, Fault> {
        let whole = if self.exponent.abs() < MODERATE { 0 } else { self.exponent };
        Ok(Tracking.add(&Tracking.apply(Elementary::Log, &self.over(whole))?, &log_of_power(whole)).into())
    }

    /// By squaring.
    fn whole_power(self, exponent: i64) -> Result<Self, Fault> {
        let (one, bits) = (Self::from(Rounded::exact(1.0)), exponent.unsigned_abs());
        let power = (0..u64::BITS - bits.leading_zeros()).rev().fold(one, |power, bit| {
            let square = Extended.multiply(&power, &power).known(Sign::NonNegative);
            if bits >> bit & 1 == 1 { Extended.multiply(&square, &self) } else { square }
        });
        if exponent < 0 { Extended.divide(&one, &power) } else { Ok(power) }
    }
}

/// `log(2^exponent)`.
fn log_of_power(exponent: i64) -> Rounded {
    Tracking.multiply(&Rounded::exact(exponent as f64), &Rounded::new(LN_2, 0.0))
}

/// `a * 2^shift`.
fn shifted(a: Rounded, shift: i64) -> Rounded {
    // Two factors, since one would leave the range before the product does.
    let shift = shift.clamp(-2044, 2046);
    let [first, second] =
        [shift / 2, shift - shift / 2].map(|half| f64::from_bits(((half + 1023) as u64) << 52));
    let [value, error] = [a.value, a.error].map(|x| x * first * second);
    let is_lost = |before: f64, after: f64| before != 0.0 && after.abs() < f64::MIN_POSITIVE;
    if !value.is_finite() {
        Rounded { value, error: value.abs() }
    } else if is_lost(a.value, value) || is_lost(a.error, error) {
        Rounded { value, error: error.next_up().next_up() }
    } else {
        Rounded { value, error }
    }
}

/// The exponent of the largest.
fn scale<'a>(entries: impl IntoIterator<Item = &'a Scaled>) -> i64 {
    entries.into_iter().map(|entry| entry.exponent).max().unwrap_or(0)
}

fn over(entries: &[Scaled], exponent: i64) -> Vec<Rounded> {
    entries.iter().map(|entry| entry.over(exponent)).collect()
}

/// The scale of each of the `rows` of a matrix.
fn row_scales(a: &[Scaled], rows: usize) -> Vec<i64> {
    (0..rows).map(|i| scale(a[i..].iter().step_by(rows))).collect()
}

/// The scale of each column of a matrix with that many `rows`, and the matrix in those units.
fn by_columns(a: &[Scaled], rows: usize) -> (Vec<i64>, Vec<Rounded>) {
    let scales: Vec<i64> = a.chunks(rows).map(scale).collect();
    let entries = a.chunks(rows).zip(&scales).flat_map(|(column, &scale)| over(column, scale)).collect();
    (scales, entries)
}

/// The scales of the rows of a square matrix, then those of its columns, and the matrix in both units.
fn equilibrated(a: &[Scaled], n: usize) -> (Vec<i64>, Vec<i64>, Vec<Rounded>) {
    let rows = row_scales(a, n);
    let level = |(entry, row): (&Scaled, &i64)| Scaled::new(entry.mantissa, entry.exponent - row);
    let (columns, entries) = by_columns(&a.iter().zip(rows.iter().cycle()).map(level).collect::<Vec<_>>(), n);
    (rows, columns, entries)
}

/// Fills `out` with what `compute` writes, in units of `2^exponent`.
fn fill(
    out: &mut [Scaled],
    exponent: i64,
    compute: impl FnOnce(&mut [Rounded]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut mantissas = vec![Rounded::default(); out.len()];
    compute(&mut mantissas)?;
    out.iter_mut().zip(mantissas).for_each(|(out, mantissa)| *out = Scaled::new(mantissa, exponent));
    Ok(())
}

/// Arithmetic on [`Scaled`] numbers.
#[derive(Clone, Copy)]
pub(crate) struct Extended;

/// Of a matrix in units of `2^exponent`.
#[derive(Default)]
pub(crate) struct Spectrum {
    scaled: rounded::Spectrum,
    exponent: i64,
}

impl Spectrum {
    /// The matrix with the same eigenvectors and these eigenvalues.
    fn recompose(&self, images: &[Scaled], out: &mut [Scaled]) -> Result<(), Fault> {
        let exponent = scale(images);
        fill(out, exponent, |out| {
            images
                .iter()
                .enumerate()
                .for_each(|(k, image)| self.scaled.add_outer(k, image.over(exponent), out));
            Ok(())
        })
    }
}

impl Arithmetic for Extended {
    type Number = Scaled;
    type Spectrum = Spectrum;

    fn number(&self, value: &Rational) -> Scaled {
        let exponent = value.numerator().bit_len() as i64 - value.denominator().bit_len() as i64;
        if exponent.abs() < MODERATE {
            return Tracking.number(value).into();
        }
        Scaled::new(Tracking.number(&(value * Rational::from(2).pow(-exponent as isize))), exponent)
    }

    fn constant(&self, value: f64) -> Scaled {
        Rounded::exact(value).into()
    }

    fn pi(&self) -> Scaled {
        Tracking.pi().into()
    }

    fn add(&self, a: &Scaled, b: &Scaled) -> Scaled {
        let exponent = scale([a, b]);
        let sign = if a.is_nonnegative() && b.is_nonnegative() { a.sign.max(b.sign) } else { Sign::Any };
        match (a, b) {
            (zero, other) | (other, zero) if zero.mantissa.is_zero() => *other,
            _ => Scaled::new(Tracking.add(&a.over(exponent), &b.over(exponent)), exponent).known(sign),
        }
    }

    fn subtract(&self, a: &Scaled, b: &Scaled) -> Scaled {
        self.add(a, &b.negated())
    }

    fn multiply(&self, a: &Scaled, b: &Scaled) -> Scaled {
        let product = Tracking.multiply(&a.mantissa, &b.mantissa);
        Scaled::new(product, a.exponent + b.exponent).known(a.sign.min(b.sign))
    }

    fn max(&self, a: &Scaled, b: &Scaled) -> Scaled {
        let exponent = scale([a, b]);
        let greater = match self.sign(&self.subtract(a, b)) {
            Some(Ordering::Less) => *b,
            Some(_) => *a,
            None => Scaled::new(Tracking.max(&a.over(exponent), &b.over(exponent)), exponent),
        };
        greater.known(a.sign.max(b.sign))
    }

    fn divide(&self, a: &Scaled, b: &Scaled) -> Result<Scaled, Fault> {
        let quotient = Tracking.divide(&a.mantissa, &b.mantissa)?;
        Ok(Scaled::new(quotient, a.exponent - b.exponent).known(a.sign.min(b.sign)))
    }

    fn power(&self, a: &Scaled, b: &Scaled) -> Result<Scaled, Fault> {
        let exponent = b.narrowed();
        if exponent.is_whole() && exponent.value.abs() < RANGE as f64 {
            return a.whole_power(exponent.value as i64);
        }
        let of_positive = |a: Scaled| self.multiply(b, &a.log()?).exp();
        match (Tracking.sign(&a.mantissa), self.sign(b)) {
            (Some(Ordering::Greater), _) => of_positive(*a),
            (Some(Ordering::Less), _) => Err(exponent.fault_as_exponent()),
            (Some(Ordering::Equal), Some(Ordering::Greater)) => Ok(Scaled::ZERO),
            (Some(Ordering::Equal), Some(Ordering::Less)) => Err(Fault::Undefined),
            (None, Some(Ordering::Greater)) if a.is_nonnegative() => {
                Ok(of_positive(a.ceiling())?.or_less().known(a.sign))
            }
            _ => Err(Fault::Undecided),
        }
    }

    fn apply(&self, function: Elementary, &a: &Scaled) -> Result<Scaled, Fault> {
        match function {
            Elementary::Negate => Ok(a.negated()),
            Elementary::Abs => Ok(a.abs()),
            Elementary::Sqrt => a.sqrt(),
            Elementary::Exp => a.exp(),
            Elementary::Log => a.log(),
            Elementary::Floor if a.exponent > MODERATE => Ok(self.widened(&a, &self.constant(1.0))),
            Elementary::Floor
                if a.exponent < -MODERATE
                    && let Some(sign) = self.sign(&a) =>
            {
                Ok(self.constant(if sign.is_lt() { -1.0 } else { 0.0 }))
            }
            Elementary::Floor => Ok(a.narrowed().floor().into()),
            Elementary::Gamma => gamma(self, &a),
            Elementary::Erfc => erfc(self, &a).map(|value| value.known(Sign::Positive)),
            // Each differs from its argument by less than the cube.
            Elementary::Sin | Elementary::Atan if a.exponent < -MODERATE => {
                Ok(self.multiply(&a, &Rounded::new(1.0, 0.0).into()))
            }
            Elementary::Atan if a.exponent > MODERATE && a.mantissa.is_nonzero() => {
                Ok(Rounded::new(FRAC_PI_2.copysign(a.mantissa.value), 0.0).into())
            }
            Elementary::Sin | Elementary::Cos | Elementary::Atan => {
                Tracking.apply(function, &a.narrowed()).map(Scaled::from)
            }
        }
    }

    fn length(&self, entries: &[Scaled]) -> Result<Scaled, Fault> {
        let exponent = scale(entries);
        Ok(Scaled::new(Tracking.length(&over(entries, exponent))?, exponent).known(Sign::NonNegative))
    }

    fn sign(&self, a: &Scaled) -> Option<Ordering> {
        if a.sign == Sign::Positive { Some(Ordering::Greater) } else { Tracking.sign(&a.mantissa) }
    }

    fn either_sign(&self) -> Scaled {
        Tracking.either_sign().into()
    }

    fn size(&self, a: &Scaled) -> f64 {
        match Tracking.sign(&a.mantissa) {
            Some(Ordering::Equal) => f64::NEG_INFINITY,
            Some(_) => a.exponent as f64 + a.mantissa.value.abs().log2(),
            None => f64::MIN,
        }
    }

    fn estimate(&self, a: &Scaled) -> f64 {
        a.narrowed().value
    }

    fn bits(&self) -> usize {
        Tracking.bits()
    }

    fn widened(&self, a: &Scaled, radius: &Scaled) -> Scaled {
        self.add(a, &radius.or_less())
    }

    fn spectral_radius(&self, re: &[Scaled], im: Option<&[Scaled]>) -> Result<Scaled, Fault> {
        let exponent = scale(re.iter().chain(im.unwrap_or_default()));
        let radius =
            Tracking.spectral_radius(&over(re, exponent), im.map(|im| over(im, exponent)).as_deref())?;
        Ok(Scaled::new(radius, exponent).known(Sign::NonNegative))
    }

    fn determinant(&self, a: &[Scaled], n: usize) -> Scaled {
        let (rows, columns, entries) = equilibrated(a, n);
        let restore = |product: Scaled, scale: i64| Scaled::new(product.mantissa, product.exponent + scale);
        rows.into_iter().chain(columns).fold(determinant(&entries, n), restore)
    }

    fn invert(&self, a: &mut [Scaled], zero_and_one: [&Scaled; 2]) -> Result<(), Fault> {
        let n = a.len().isqrt();
        let (rows, columns, entries) = equilibrated(a, n);
        let Some(inverse) = inverse(&entries) else { return invert(self, a, zero_and_one).map(drop) };
        for (index, (out, mantissa)) in a.iter_mut().zip(inverse).enumerate() {
            *out = Scaled::new(mantissa, -columns[index % n] - rows[index / n]);
        }
        Ok(())
    }

    fn decompose(
        &self,
        a: &[Scaled],
        with_vectors: bool,
        values: &mut [Scaled],
        into: &mut Spectrum,
    ) -> Result<(), Fault> {
        into.exponent = scale(a);
        let a = over(a, into.exponent);
        fill(values, into.exponent, |values| Tracking.decompose(&a, with_vectors, values, &mut into.scaled))
    }

    fn constrain(&self, known: Known, _: &mut [Scaled], spectrum: &mut Spectrum) {
        Tracking.constrain(known, &mut [], &mut spectrum.scaled);
    }

    fn eigenvector(&self, spectrum: &Spectrum, k: usize, out: &mut [Scaled]) -> Result<(), Fault> {
        fill(out, 0, |out| Tracking.eigenvector(&spectrum.scaled, k, out))
    }

    fn projector(&self, spectrum: &Spectrum, count: usize, out: &mut [Scaled]) -> Result<(), Fault> {
        fill(out, 0, |out| Tracking.projector(&spectrum.scaled, count, out))
    }

    fn function(&self, spectrum: &Spectrum, f: Spectral, out: &mut [Scaled]) -> Result<(), Fault> {
        let Spectrum { scaled, exponent } = spectrum;
        let image = |eigenvalue: Rounded| {
            let sign = if scaled.is_null(eigenvalue) { Sign::NonNegative } else { Sign::Any };
            let eigenvalue = Scaled::new(eigenvalue, *exponent);
            self.apply(
                f.on_eigenvalues(),
                &if f == Spectral::Sqrt { eigenvalue.known(sign) } else { eigenvalue },
            )
        };
        spectrum.recompose(&scaled.eigenvalues().map(image).collect::<Result<Vec<_>, _>>()?, out)
    }

    fn matrix_power(&self, spectrum: &Spectrum, exponent: &Scaled, out: &mut [Scaled]) -> Result<(), Fault> {
        let lift = |mantissa| Scaled::new(mantissa, spectrum.exponent);
        spectrum.recompose(&spectrum.scaled.powers(self, lift, exponent)?, out)
    }

    fn pseudoinverse(&self, spectrum: &Spectrum, out: &mut [Scaled]) -> Result<(), Fault> {
        fill(out, -spectrum.exponent, |out| Tracking.pseudoinverse(&spectrum.scaled, out))
    }

    /// Each row of `a` and each column of `b` has its own scale.
    fn product(&self, a: &[Scaled], b: &[Scaled], rows: usize, out: &mut [Scaled]) {
        let (down, (across, b)) = (row_scales(a, rows), by_columns(b, a.len() / rows));
        let a: Vec<Rounded> =
            a.iter().zip(down.iter().cycle()).map(|(entry, &row)| entry.over(row)).collect();
        let mut mantissas = vec![Rounded::default(); out.len()];
        Tracking.product(&a, &b, rows, &mut mantissas);
        for (index, (out, mantissa)) in out.iter_mut().zip(mantissas).enumerate() {
            *out = Scaled::new(mantissa, down[index % rows] + across[index / rows]);
        }
    }
}
