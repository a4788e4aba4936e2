//! Run-time choice of vector instructions, and memory laid out for them.
//!
//! Code that is generic over `Simd` must be `#[inline(always)]` all the way up to a [`vectorised!`] call, and
//! must keep vector operations out of closures, or it is compiled without the chosen instructions.

use std::ops::{Deref, DerefMut};

use fearless_simd::{f64x8, prelude::*};

/// Kernels work on eight numbers at a time on every processor, so that random streams do not depend on it.
pub(crate) const LANES: usize = 8;

/// One number for each lane.
pub(crate) type Lanes = [f64; LANES];

/// Evaluates an expression with `$simd` bound to the best instruction set of this processor.
macro_rules! vectorised {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body)
    };
}
pub(crate) use vectorised;

/// Whether one register holds all the lanes. There are then 32 registers, and a population count for them.
#[inline(always)]
pub(crate) fn is_widest<S: Simd>(_: S) -> bool {
    S::f64s::LEN == LANES
}

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, lanes: &Lanes) -> f64x8<S> {
    f64x8::load_array_ref(simd, lanes)
}

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, value: f64) -> f64x8<S> {
    f64x8::splat(simd, value)
}

/// `len` rounded up to a whole number of vectors.
pub(crate) fn padded(len: usize) -> usize {
    len.next_multiple_of(LANES)
}

/// A growable buffer of 64-bit items that starts on a cache line, so that no vector load straddles two.
#[derive(Clone, Debug, Default)]
pub(crate) struct Aligned<T = f64> {
    storage: Vec<T>,
    start: usize,
}

impl<T: Copy + Default> Aligned<T> {
    pub(crate) fn zeros(len: usize) -> Self {
        let mut buffer = Self::default();
        buffer.resize(len);
        buffer
    }

    /// Keeps the first `len` items, and fills with zeros. Allocates only to pass its greatest length so far.
    pub(crate) fn resize(&mut self, len: usize) {
        if self.start + len > self.storage.capacity() {
            let mut storage = Vec::<T>::with_capacity(len.max(2 * self.len()) + LANES);
            let start = storage.as_ptr().align_offset(64).min(LANES);
            storage.resize(start, T::default());
            storage.extend_from_slice(self);
            *self = Self { storage, start };
        }
        self.storage.resize(self.start + len, T::default());
    }

    /// `len` items of scratch, with any contents.
    pub(crate) fn at_least(&mut self, len: usize) -> &mut [T] {
        self.resize(len.max(self.len()));
        &mut self[..len]
    }

    /// Becomes `len` zeros.
    pub(crate) fn reset(&mut self, len: usize) {
        self.storage.truncate(self.start);
        self.resize(len);
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }
}
