//! The mean of a value over trials, and its standard error.

/// Sums of `(value - origin) / unit` and of its square. The first value sets both, so nothing cancels or overflows.
#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    /// The values that were added; for a relation, the trials in which it held.
    pub count: u64,
    pub doubtful: u64,
    origin: f64,
    per_unit: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    #[inline]
    pub fn add(&mut self, value: f64) {
        if !value.is_finite() {
            self.doubtful += 1;
            return;
        }
        if self.count == 0 {
            self.origin = value;
            self.per_unit =
                if value.is_normal() && value.abs().log10().abs() > 50.0 { 1.0 / value.abs() } else { 1.0 };
        }
        let deviation = (value - self.origin) * self.per_unit;
        self.count += 1;
        self.sum += deviation;
        self.squares += deviation * deviation;
    }

    pub fn merge(&mut self, later: Self) {
        if self.per_unit == 0.0 {
            (self.origin, self.per_unit) = (later.origin, later.per_unit);
        }
        self.count += later.count;
        self.doubtful += later.doubtful;
        if later.per_unit != 0.0 {
            let (shift, ratio) =
                ((later.origin - self.origin) * self.per_unit, self.per_unit / later.per_unit);
            let (count, sum) = (later.count as f64, later.sum * ratio);
            self.sum += sum + count * shift;
            self.squares += later.squares * ratio * ratio + shift * (2.0 * sum + count * shift);
        }
    }

    pub fn mean_and_se(&self) -> (f64, f64) {
        let count = self.count as f64;
        let mean = self.sum / count;
        let variance = (self.squares - mean * self.sum).abs() / (count - 1.0);
        (self.origin + mean / self.per_unit, (variance / count).sqrt() / self.per_unit)
    }
}
