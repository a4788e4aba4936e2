//! Floating-point numbers that carry an estimate of their rounding error.
//!
//! The estimate is generous and not rigorous. It tells a trial that fails from one whose sides merely agree.

use std::cmp::Ordering;

use crate::decimal::{self, Rational};
use crate::eval::{Arithmetic, Elementary, Fault, Float, Spectral};

const EPSILON: f64 = f64::EPSILON;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rounded {
    pub value: f64,
    pub error: f64,
}

impl Rounded {
    /// The result of one operation, whose operands' errors have moved it by `inherited`.
    pub fn new(value: f64, inherited: f64) -> Self {
        Self { value, error: inherited + EPSILON * value.abs() }
    }

    fn may_be_zero(self) -> bool {
        self.value.abs() <= self.error
    }
}

/// Arithmetic on [`Rounded`] numbers.
#[derive(Clone, Copy)]
pub(super) struct Tracking;

fn plain() -> Float<f64> {
    Float::default()
}

#[derive(Default)]
pub(super) struct Spectrum {
    plain: <Float<f64> as Arithmetic>::Spectrum,
    /// The matrix, and then its eigenvalues.
    scratch: Vec<f64>,
    /// How far each eigenvalue may be off, by Weyl's inequality.
    error: f64,
}

impl Spectrum {
    /// How far the eigenvectors before index `k` may have turned towards the others, by Davis and Kahan.
    fn turn(&self, k: usize) -> Result<f64, Fault> {
        let values = &self.plain.values;
        let gap = if k == 0 || k == values.len() { f64::INFINITY } else { values[k - 1] - values[k] };
        if gap > 2.0 * self.error { Ok(2.0 * self.error / gap) } else { Err(Fault::Undefined) }
    }

    /// `out += weight q_k q_k'`.
    fn add_outer(&self, k: usize, weight: Rounded, out: &mut [Rounded]) {
        let vector = self.plain.vector(k);
        for (column, &across) in out.chunks_exact_mut(vector.len()).zip(vector) {
            for (entry, &down) in column.iter_mut().zip(vector) {
                entry.value += weight.value * across * down;
                entry.error += weight.error;
            }
        }
    }
}

impl Arithmetic for Tracking {
    type Number = Rounded;
    type Spectrum = Spectrum;

    fn number(&self, exact: &Rational) -> Rounded {
        let value = decimal::to_f64(exact);
        if decimal::to_integer(exact).is_some_and(|whole| whole.unsigned_abs() < 1 << 53) {
            Rounded { value, error: 0.0 }
        } else {
            Rounded::new(value, f64::MIN_POSITIVE)
        }
    }

    fn pi(&self) -> Rounded {
        Rounded::new(plain().pi(), 0.0)
    }

    fn add(&self, a: &Rounded, b: &Rounded) -> Rounded {
        Rounded::new(a.value + b.value, a.error + b.error)
    }

    fn subtract(&self, a: &Rounded, b: &Rounded) -> Rounded {
        Rounded::new(a.value - b.value, a.error + b.error)
    }

    fn multiply(&self, a: &Rounded, b: &Rounded) -> Rounded {
        Rounded::new(a.value * b.value, a.error * (b.value.abs() + b.error) + a.value.abs() * b.error)
    }

    fn max(&self, a: &Rounded, b: &Rounded) -> Rounded {
        let value = plain().max(&a.value, &b.value);
        Rounded { value, error: (a.error - (value - a.value)).max(b.error - (value - b.value)) }
    }

    fn divide(&self, a: &Rounded, b: &Rounded) -> Result<Rounded, Fault> {
        if b.may_be_zero() {
            return Err(Fault::Undefined);
        }
        let value = a.value / b.value;
        Ok(Rounded::new(value, (a.error + value.abs() * b.error) / (b.value.abs() - b.error)))
    }

    fn power(&self, a: &Rounded, b: &Rounded) -> Result<Rounded, Fault> {
        let value = plain().power(&a.value, &b.value)?;
        if a.value.abs() <= 4.0 * a.error {
            let reach = (a.value.abs() + a.error).powf(b.value);
            return if b.value < 0.0 { Err(Fault::Undefined) } else { Ok(Rounded::new(value, reach)) };
        }
        let by_base = b.value.abs() * (2.0 * a.error / a.value.abs() + EPSILON);
        let by_exponent = if b.error == 0.0 { 0.0 } else { 2.0 * b.error * a.value.abs().ln().abs() };
        Ok(Rounded::new(value, value.abs() * growth(by_base + by_exponent)))
    }

    fn apply(&self, function: Elementary, &a: &Rounded) -> Result<Rounded, Fault> {
        let argument = match function {
            Elementary::Sqrt if a.may_be_zero() => {
                return Ok(Rounded::new(a.value.max(0.0).sqrt(), (2.0 * a.error).sqrt()));
            }
            Elementary::Log if a.may_be_zero() => 0.0,
            _ => a.value,
        };
        let value = plain().apply(function, &argument)?;
        let inherited = match function {
            Elementary::Sqrt => a.error / value,
            Elementary::Exp => value * growth(a.error) + f64::MIN_POSITIVE,
            Elementary::Log => a.error / (a.value - a.error),
            _ => a.error,
        };
        Ok(Rounded::new(value, inherited))
    }

    fn length(&self, entries: &[Rounded]) -> Result<Rounded, Fault> {
        let (largest, error) =
            entries.iter().fold((f64::MIN_POSITIVE, 0.0), |(v, e), a| (a.value.abs().max(v), a.error.max(e)));
        let scale = 1.0 / largest;
        let value = largest * entries.iter().map(|a| (a.value * scale).powi(2)).sum::<f64>().sqrt();
        let root = (entries.len() as f64).sqrt();
        Ok(Rounded::new(value, root * (error + EPSILON * value)))
    }

    fn sign(&self, a: &Rounded) -> Option<Ordering> {
        a.value.partial_cmp(&0.0).filter(|_| a.error == 0.0 || !a.may_be_zero())
    }

    fn either_sign(&self) -> Rounded {
        Rounded { value: 1.0, error: 2.0 }
    }

    fn size(&self, a: &Rounded) -> f64 {
        a.value.abs()
    }

    /// The error is gauged by moving the entries, each by its own irregular part of its error.
    fn determinant(&self, a: &[Rounded], n: usize) -> Rounded {
        let [value, moved] = [0.0, 4.0 * n as f64].map(|reach| {
            let entry = |(i, a): (usize, &Rounded)| {
                a.value + reach * ((i * i + 1) as f64).sin() * (a.error + EPSILON * a.value.abs())
            };
            plain().determinant(&a.iter().enumerate().map(entry).collect::<Vec<_>>(), n)
        });
        Rounded::new(value, 16.0 * (moved - value).abs() + n as f64 * EPSILON * value.abs())
    }

    fn decompose(
        &self,
        a: &[Rounded],
        with_vectors: bool,
        values: &mut [Rounded],
        into: &mut Spectrum,
    ) -> Result<(), Fault> {
        into.scratch.clear();
        into.scratch.extend(a.iter().chain(&*values).map(|entry| entry.value));
        let (matrix, eigenvalues) = into.scratch.split_at_mut(a.len());
        plain().decompose(matrix, with_vectors, eigenvalues, &mut into.plain)?;
        let column_error = |column: &[Rounded]| column.iter().map(|entry| entry.error).sum();
        into.error = a.chunks(values.len()).map(column_error).fold(0.0, f64::max) + into.plain.resolution();
        values.iter_mut().zip(eigenvalues).for_each(|(out, value)| *out = Rounded::new(*value, into.error));
        Ok(())
    }

    fn eigenvector(&self, spectrum: &Spectrum, k: usize, out: &mut [Rounded]) -> Result<(), Fault> {
        let turn = spectrum.turn(k)?.max(spectrum.turn(k + 1)?);
        out.iter_mut().zip(spectrum.plain.vector(k)).for_each(|(out, &x)| *out = Rounded::new(x, turn));
        Ok(())
    }

    fn projector(&self, spectrum: &Spectrum, count: usize, out: &mut [Rounded]) -> Result<(), Fault> {
        out.fill(Rounded::new(0.0, spectrum.turn(count)?));
        (0..count).for_each(|k| spectrum.add_outer(k, Rounded::new(1.0, 0.0), out));
        Ok(())
    }

    fn function(&self, spectrum: &Spectrum, f: Spectral, out: &mut [Rounded]) -> Result<(), Fault> {
        out.fill(Rounded::default());
        for (k, &value) in spectrum.plain.values.iter().enumerate() {
            spectrum.add_outer(k, self.apply(f.on_eigenvalues(), &Rounded::new(value, spectrum.error))?, out);
        }
        Ok(())
    }

    /// Column by column, which vectorises.
    fn product(&self, a: &[Rounded], b: &[Rounded], rows: usize, out: &mut [Rounded]) {
        out.fill(Rounded::default());
        for (out, b) in out.chunks_exact_mut(rows).zip(b.chunks_exact(a.len() / rows)) {
            for (a, b) in a.chunks_exact(rows).zip(b) {
                out.iter_mut().zip(a).for_each(|(out, a)| *out = self.add(out, &self.multiply(a, b)));
            }
        }
    }
}

/// At least `exp(x) - 1`, for `x >= 0`.
fn growth(x: f64) -> f64 {
    if x < 1.0 { 2.0 * x } else { x.exp() }
}
