//! Complex numbers over any [`Real`].

use std::ops::{Add, Mul, Sub};

use super::Real;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Complex<T> {
    pub re: T,
    pub im: T,
}

impl<T: Real> Complex<T> {
    pub fn real(re: T) -> Self {
        Self { re, im: T::of(0.0) }
    }

    pub fn of(value: f64) -> Self {
        Self::real(T::of(value))
    }

    pub fn conj(self) -> Self {
        Self { im: -self.im, ..self }
    }

    pub fn scaled(self, factor: T) -> Self {
        Self { re: self.re * factor, im: self.im * factor }
    }

    /// |z|^2
    pub fn square(self) -> T {
        self.re * self.re + self.im * self.im
    }

    /// Within a factor of 2 of |z|, and in range whenever that is.
    pub fn size(self) -> f64 {
        self.re.to_f64().abs() + self.im.to_f64().abs()
    }

    /// Either root.
    pub fn sqrt(self) -> Self {
        let larger = ((self.square().sqrt() + self.re.abs()) * T::of(0.5)).sqrt();
        let smaller = if larger == T::of(0.0) { larger } else { self.im * T::of(0.5) / larger };
        if self.re < T::of(0.0) { Self { re: smaller, im: larger } } else { Self { re: larger, im: smaller } }
    }

    pub fn reciprocal(self) -> Self {
        let scale = T::of(1.0 / self.size());
        let scaled = self.scaled(scale);
        scaled.conj().scaled(scale / scaled.square())
    }

    /// The entries of a matrix, from its real part and any imaginary part.
    pub fn entries(re: &[T], im: Option<&[T]>) -> Vec<Self> {
        re.iter()
            .enumerate()
            .map(|(index, &re)| Self { re, im: im.map_or(T::of(0.0), |im| im[index]) })
            .collect()
    }
}

impl<T: Real> Add for Complex<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<T: Real> Sub for Complex<T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl<T: Real> Mul for Complex<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { re: self.re * other.re - self.im * other.im, im: self.re * other.im + self.im * other.re }
    }
}

/// By Gauss-Jordan elimination in place, with partial pivoting. `None` if a pivot is 0.
pub(super) fn inverse<T: Real>(mut a: Vec<Complex<T>>) -> Option<Vec<Complex<T>>> {
    let (n, mut swaps) = (a.len().isqrt(), Vec::new());
    for k in 0..n {
        let best = (k..n).max_by(|i, j| a[i + k * n].size().total_cmp(&a[j + k * n].size()))?;
        (0..n).for_each(|j| a.swap(k + j * n, best + j * n));
        swaps.push(best);
        let pivot = Some(std::mem::replace(&mut a[k + k * n], Complex::of(1.0)))
            .filter(|it| it.size().is_normal())?;
        let reciprocal = pivot.reciprocal();
        (0..n).for_each(|j| a[k + j * n] = a[k + j * n] * reciprocal);
        for i in (0..n).filter(|&i| i != k) {
            let factor = std::mem::replace(&mut a[i + k * n], Complex::of(0.0));
            (0..n).for_each(|j| a[i + j * n] = a[i + j * n] - factor * a[k + j * n]);
        }
    }
    for (k, best) in swaps.into_iter().enumerate().rev() {
        (0..n).for_each(|i| a.swap(i + k * n, i + best * n));
    }
    Some(a)
}
