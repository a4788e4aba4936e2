//! The moments of the draws, which with `theta` and `nu` determine a trial: `P3 = W'W / n - I`,
//! `w_bar = W' eps / n` and the mean of `eps^2`.

use super::{Cell, LANES, Lanes, MAX_DIMENSION, TooLarge, draws};
use crate::kernel::gram::{add_disagreements, add_gram, block_height};
use crate::kernel::simd::{Aligned, padded};
use crate::kernel::vector::{add_combination, add_dots, add_projection, add_signed_sums, dot};
use crate::kernel::{ChiSquare, Stream, Symmetric};
use crate::model::{Noise, Signal};

/// The largest dimension for which `d` by `d` matrices are formed.
const MAX_ORDER: usize = 6000;

/// Draws are kept up to 64 MiB, or beyond that while they are smaller than the matrix would be.
const KEPT_ENTRIES: usize = 8 << 20;

/// The samples in a block of packed signs: 512 bytes a column.
const SIGN_BLOCK: usize = 4096;

/// How the moments are found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Route {
    /// `W` is kept, and `P3` is applied to vectors without being formed.
    Kept,
    /// `W'W` is summed over blocks of samples, which are then forgotten.
    Blocks,
    /// The same for Rademacher noise, with signs as bits and products as population counts.
    Signs,
    /// For Gaussian noise and `n > d`, Bartlett's triangular factor of `W'W` stands in for `W`.
    Bartlett,
}

impl Route {
    /// The cheapest route for `cell`. It depends on nothing else, so neither do the draws.
    pub(super) fn choose(cell: &Cell, needs_matrices: bool) -> Result<Self, TooLarge> {
        TooLarge::check(cell.d, MAX_DIMENSION, "trials")?;
        let formed = match cell.noise {
            Noise::Gaussian if cell.n > cell.d as u64 => Self::Bartlett,
            Noise::Rademacher => Self::Signs,
            _ => Self::Blocks,
        };
        let fits = cell.n <= (KEPT_ENTRIES.max(cell.d.min(MAX_ORDER).pow(2)) / padded(cell.d)) as u64;
        if !needs_matrices && fits && (cell.d > MAX_ORDER || Self::Kept.cost(cell) < formed.cost(cell)) {
            return Ok(Self::Kept);
        }
        TooLarge::check(cell.d, MAX_ORDER, "trials that form a d by d matrix").map(|()| formed)
    }

    /// Roughly the nanoseconds that one trial takes, with its top eigenvector.
    pub(super) fn cost(self, cell: &Cell) -> f64 {
        let (d, n) = (padded(cell.d) as f64, cell.n as f64);
        // A Lanczos step gains a factor nu / sqrt(d / n) above the threshold; at the bulk's edge it gains little.
        let gain = (cell.nu / (d / n).sqrt()).max(1.0).ln();
        let steps = (2.0 + 37.0 / gain).min(13.0 * d.cbrt()).min(d).min(n + 2.0);
        let signal = n * draws::entry_cost(cell.signal);
        let entries = n * cell.d as f64 * draws::entry_cost(draws::entry_law(cell.noise));
        let product = |rows: f64| d * d * (0.7 + rows / 90.0 + steps / 20.0);
        steps * (80.0 + steps * d / 20.0)
            + match self {
                Self::Kept => signal + entries + steps * n * (2.0 + d / 8.0),
                Self::Blocks => signal + entries + product(n),
                Self::Signs => signal + n * d / 30.0 + product(n / 30.0),
                Self::Bartlett => draws::energy_cost(cell) + d * (20.0 + d) + product(d),
            }
    }
}

pub(super) struct Moments {
    cell: Cell,
    route: Route,
    /// `mean(eps^2) - 1`.
    pub(super) excess_energy: f64,
    pub(super) w_bar: Aligned,
    /// `P3`, right in its lower triangle. It is empty on the route that does not form it.
    pub(super) p3: Vec<f64>,
    packed: Symmetric,
    /// Scratch for the draws: a sample to a vector if they are kept, and a coordinate to a vector if not.
    noise: Aligned,
    signs: Aligned<u64>,
    signal: Aligned,
    pivot_laws: Vec<ChiSquare>,
    pivots: Vec<Lanes>,
}

impl Moments {
    pub(super) fn new(cell: &Cell, route: Route) -> Self {
        let pivots = if route == Route::Bartlett { cell.d } else { 0 };
        Self {
            cell: *cell,
            route,
            excess_energy: 0.0,
            w_bar: Aligned::zeros(padded(cell.d)),
            p3: vec![0.0; if route == Route::Kept { 0 } else { cell.d * cell.d }],
            packed: Symmetric::default(),
            noise: Aligned::default(),
            signs: Aligned::default(),
            signal: Aligned::default(),
            pivot_laws: (1..=pivots as u64).map(|j| ChiSquare::new((cell.n - j) as f64)).collect(),
            pivots: vec![[0.0; LANES]; pivots],
        }
    }

    pub(super) fn draw(&mut self, stream: &mut Stream) {
        let (d, n) = (self.cell.d, self.cell.n as f64);
        self.excess_energy = 0.0;
        self.w_bar.fill(0.0);
        self.p3.fill(0.0);
        match self.route {
            Route::Kept => self.keep_samples(stream),
            Route::Blocks => self.sum_blocks(stream),
            Route::Signs => self.count_signs(stream),
            Route::Bartlett => self.sum_bartlett_factor(stream),
        }
        self.excess_energy /= n;
        self.w_bar.iter_mut().for_each(|sum| *sum /= n);
        if self.route != Route::Kept {
            for (j, column) in self.p3.chunks_mut(d).enumerate() {
                column[j] -= n;
                column[j..].iter_mut().for_each(|sum| *sum *= 1.0 / n);
            }
            self.packed.pack(&self.p3, d);
        }
    }

    /// `y += P3 x`, for padded vectors.
    pub(super) fn add_product(&self, x: &[f64], y: &mut [f64]) {
        if self.route == Route::Kept {
            add_projection(&self.noise, 1.0 / self.cell.n as f64, x, y);
            add_combination(x, &[-1.0], y);
        } else {
            self.packed.add_product(x, y);
        }
    }

    /// Draws `len` values of the signal, followed by zeros up to `stride`.
    fn draw_signal(&mut self, stream: &mut Stream, len: usize, stride: usize) {
        self.signal.resize(stride);
        draws::fill(stream, self.cell.signal, &mut self.signal, len, stride);
        self.excess_energy += dot(&self.signal, &self.signal) - len as f64;
    }

    fn keep_samples(&mut self, stream: &mut Stream) {
        let (d, n, stride) = (self.cell.d, self.cell.n as usize, padded(self.cell.d));
        self.draw_signal(stream, n, padded(n));
        self.noise.resize(n * stride);
        // A few samples at a time, to use them while they are in cache.
        let group = (2048 / stride).max(4);
        for (samples, signal) in self.noise.chunks_mut(group * stride).zip(self.signal[..n].chunks(group)) {
            draws::fill(stream, draws::entry_law(self.cell.noise), samples, d, stride);
            if self.cell.noise == Noise::Sphere {
                samples.chunks_mut(stride).for_each(|sample| draws::rescale(sample, (d as f64).sqrt()));
            }
            add_combination(samples, signal, &mut self.w_bar);
        }
    }

    fn sum_blocks(&mut self, stream: &mut Stream) {
        let d = self.cell.d;
        let height = block_height(self.cell.n, d);
        self.noise.resize(height * d);
        for len in draws::blocks(self.cell.n, height) {
            draws::fill(stream, draws::entry_law(self.cell.noise), &mut self.noise, len, height);
            if self.cell.noise == Noise::Sphere {
                self.signal.resize(height);
                project_on_sphere(&mut self.noise, &mut self.signal[..len], height);
            }
            self.draw_signal(stream, len, height);
            add_dots(&self.noise, &self.signal, &mut self.w_bar[..d]);
            add_gram(&self.noise, d, &mut self.p3);
        }
    }

    fn count_signs(&mut self, stream: &mut Stream) {
        let d = self.cell.d;
        for len in draws::blocks(self.cell.n, SIGN_BLOCK) {
            let stride = padded(len.div_ceil(64));
            self.signs.resize(stride * d);
            draws::fill_bits(stream, &mut self.signs, len, stride);
            add_disagreements(&self.signs, d, &mut self.p3);
            if self.cell.signal == Signal::Rademacher {
                // Flipping a whole sample changes neither its law nor W'W, so every eps may be taken as 1.
                for (sum, column) in self.w_bar.iter_mut().zip(self.signs.chunks(stride)) {
                    *sum += 2.0 * f64::from(column.iter().map(|word| word.count_ones()).sum::<u32>())
                        - len as f64;
                }
            } else {
                self.draw_signal(stream, len, len.next_multiple_of(64));
                add_signed_sums(&self.signs, stride, &self.signal, &mut self.w_bar[..d]);
            }
        }
        let n = self.cell.n as f64;
        for (j, column) in self.p3.chunks_mut(d).enumerate() {
            column[j..].iter_mut().for_each(|count| *count = n - 2.0 * *count);
        }
    }

    /// Rotates the samples so that `eps` falls on the first. Under it, column `j` of the triangular factor of
    /// the other `n - 1` has `j - 1` normal entries and then `chi(n - j)`.
    fn sum_bartlett_factor(&mut self, stream: &mut Stream) {
        let (d, height) = (self.cell.d, padded(self.cell.d + 1));
        self.excess_energy = draws::excess_energy(stream, &self.cell, &mut self.signal);
        let signal_length = (self.cell.n as f64 + self.excess_energy).sqrt();
        stream.fill_chi_square(&self.pivot_laws, &mut self.pivots);
        self.noise.resize(height * d);
        for (j, column) in self.noise.chunks_mut(height).enumerate() {
            draws::fill(stream, Signal::Gaussian, &mut column[..padded(j + 1)], j + 1, padded(j + 1));
            column[j + 1] = self.pivots[j][0].sqrt();
            self.w_bar[j] = signal_length * column[0];
        }
        add_gram(&self.noise, d, &mut self.p3);
    }
}

/// Scales each of the first `factors.len()` rows of a block to length `sqrt d`.
fn project_on_sphere(block: &mut [f64], factors: &mut [f64], height: usize) {
    let d = (block.len() / height) as f64;
    factors.fill(0.0);
    for column in block.chunks(height) {
        factors.iter_mut().zip(column).for_each(|(square, x)| *square += x * x);
    }
    factors.iter_mut().for_each(|square| *square = (d / *square).sqrt());
    for column in block.chunks_mut(height) {
        column.iter_mut().zip(&*factors).for_each(|(x, factor)| *x *= factor);
    }
}
