//! The mean of a value over trials, its standard error, and whether that can be trusted.

use crate::findings::Unreliable;
use crate::float::Rounded;
use crate::trials::rare::Largest;

/// A tail with this Pareto shape or more has no variance.
const HEAVY: f64 = 0.5;
/// A variance that rests on more values than this, in effect, is sound whatever its tail looks like.
const MANY: f64 = 200.0;
/// One that rests on fewer than this, out of [`MANY`] or more, is mostly chance.
const FEW: f64 = 3.0;
/// Rounding that is below this part of a mean is not worth a word, even if the mean has no other error.
const SLIGHT: f64 = 1e-6;

/// Sums of `(value - origin) / unit` and of its square. The first value is the origin, so that nothing cancels,
/// and the unit follows the largest deviation, so that nothing overflows or underflows.
#[derive(Clone)]
pub(crate) struct RunningMean {
    count: u64,
    /// The trials that had no finite value.
    pub undefined: u64,
    origin: f64,
    per_unit: f64,
    sum: f64,
    squares: f64,
    /// The sum of the values' error bounds.
    rounding: f64,
    /// Of the values, and of their negatives.
    tails: [Largest; 2],
}

impl Default for RunningMean {
    fn default() -> Self {
        let (per_unit, tails) = (1.0 / f64::MIN_POSITIVE, Default::default());
        Self { count: 0, undefined: 0, origin: 0.0, per_unit, sum: 0.0, squares: 0.0, rounding: 0.0, tails }
    }
}

impl RunningMean {
    #[inline]
    pub fn add(&mut self, Rounded { value, error }: Rounded) {
        if !value.is_finite() {
            self.undefined += 1;
            return;
        }
        if self.count == 0 {
            self.origin = value;
        }
        let deviation = self.in_units(value);
        self.count += 1;
        self.sum += deviation;
        self.squares += deviation * deviation;
        self.rounding += error;
        self.tails[0].add(value);
        self.tails[1].add(-value);
    }

    /// `(value - origin) / unit`, with the unit first widened if that would exceed 1.
    #[inline]
    fn in_units(&mut self, value: f64) -> f64 {
        let deviation = value - self.origin;
        if deviation.abs() * self.per_unit > 1.0 {
            self.widen(0.5 / deviation.abs());
        }
        deviation * self.per_unit
    }

    fn widen(&mut self, per_unit: f64) {
        let ratio = per_unit / self.per_unit;
        (self.per_unit, self.sum, self.squares) = (per_unit, self.sum * ratio, self.squares * ratio * ratio);
    }

    pub fn merge(&mut self, mut later: Self) {
        self.undefined += later.undefined;
        if later.count == 0 {
            return;
        }
        if self.count == 0 {
            self.origin = later.origin;
        }
        self.widen(self.per_unit.min(later.per_unit));
        let (shift, count) = (self.in_units(later.origin), later.count as f64);
        later.widen(self.per_unit);
        self.count += later.count;
        self.sum += later.sum + count * shift;
        self.squares += later.squares + shift * (2.0 * later.sum + count * shift);
        self.rounding += later.rounding;
        self.tails.iter_mut().zip(later.tails).for_each(|(tail, later)| tail.merge(later));
    }

    pub fn mean(&self) -> f64 {
        self.origin + self.sum / self.count as f64 / self.per_unit
    }

    /// The sum of the squared distances from the mean, in units.
    fn scatter(&self) -> f64 {
        (self.squares - self.sum * self.sum / self.count as f64).abs()
    }

    pub fn se(&self) -> f64 {
        let count = self.count as f64;
        (self.scatter() / (count - 1.0) / count).sqrt() / self.per_unit
    }

    pub fn unreliable(&self) -> Option<Unreliable> {
        let (mean, count) = (self.mean(), self.count as f64);
        // The effective number of terms in the variance, or more, as only the furthest values are counted.
        let fourth_powers = self.tails.iter().zip([mean, -mean]).flat_map(|(tail, mean)| {
            tail.values().iter().map(move |x| ((x - mean).max(0.0) * self.per_unit).powi(4))
        });
        // Ties leave no furthest values, and an empty sum is -0.
        let support = self.scatter().powi(2) / fourth_powers.sum::<f64>().abs();
        if self.undefined > 0 {
            Some(Unreliable::Undefined)
        } else if self.rounding / count > self.se().max(SLIGHT * mean.abs()) {
            Some(Unreliable::Rounding)
        } else if support < MANY && self.tails.iter().any(|tail| tail.is_heavier_than(HEAVY, self.count)) {
            Some(Unreliable::HeavyTail)
        } else {
            (support < FEW && count >= MANY).then_some(Unreliable::FewTrials)
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn the_standard_error_survives_any_scale_and_any_first_value() {
        for scale in [1e-250, 1.0, 1e250] {
            let mut all = RunningMean::default();
            for block in [&[0.0, 1e-40][..], &[], &[3.0, 4.0, 8.0]] {
                let mut mean = RunningMean::default();
                block.iter().for_each(|x| mean.add(Rounded { value: x * scale, error: 0.0 }));
                all.merge(mean);
            }
            assert_relative_eq!(all.mean() / scale, 3.0, max_relative = 1e-14);
            assert_relative_eq!(all.se() / scale, 2.2f64.sqrt(), max_relative = 1e-14);
        }
    }
}
