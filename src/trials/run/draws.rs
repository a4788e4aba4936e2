//! Every draw of a trial, written out as a witness would hold it.

use rand::RngExt;

use crate::kernel::Stream;
use crate::model::{Direction, Noise, Signal};
use crate::trials::shortcuts::sampler::Cell;

pub(crate) struct Draws {
    cell: Cell,
    distorted: bool,
    /// `theta`, `noise_draws` by columns, and `signal_draws`. The tape normalises `theta`, and rows on the sphere.
    pub entries: [Vec<f64>; 3],
}

impl Draws {
    /// Distorted draws have few digits and are mostly far from typical, but are still possible under the laws.
    pub fn new(cell: &Cell, distorted: bool) -> Self {
        let (d, n) = (cell.d, cell.n as usize);
        let theta = (0..d).map(|i| f64::from(i == 0 || cell.direction == Direction::Flat)).collect();
        Self { cell: *cell, distorted, entries: [theta, vec![0.0; n * d], vec![0.0; n]] }
    }

    pub fn draw(&mut self, stream: &mut Stream) {
        let Cell { noise, signal, direction, .. } = self.cell;
        let noise = match noise {
            Noise::Gaussian | Noise::Sphere => Signal::Gaussian,
            Noise::Rademacher => Signal::Rademacher,
            Noise::Uniform => Signal::Uniform,
        };
        let laws = [(direction == Direction::Random).then_some(Signal::Gaussian), Some(noise), Some(signal)];
        let distort = self.distorted && stream.random_ratio(3, 4);
        for (entries, law) in self.entries.iter_mut().zip(laws) {
            let Some(law) = law else { continue };
            entries.fill_with(|| law.draw(stream));
            if self.distorted && law != Signal::Rademacher {
                let widest = if law == Signal::Gaussian { 2.0 } else { 0.0 };
                let power: f64 =
                    if distort && stream.random() { stream.random_range(-2.0..widest) } else { 0.0 };
                let (scale, unit) = (10f64.powf(power), 10f64.powf(2.0 - power.floor()));
                entries.iter_mut().for_each(|x| *x = (*x * scale * unit).trunc() / unit);
            }
        }
        if distort {
            self.repeat_samples(stream);
        }
    }

    /// Repeats the first few samples, which then stray as far as so few do.
    fn repeat_samples(&mut self, stream: &mut Stream) {
        let n = self.cell.n as usize;
        let kept = (n as f64 + 1.0).powf(stream.random()) as usize;
        for column in self.entries[1..].iter_mut().flat_map(|entries| entries.chunks_mut(n)) {
            (kept..n).for_each(|i| column[i] = column[i - kept]);
        }
    }
}
