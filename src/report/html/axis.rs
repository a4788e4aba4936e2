//! Axes that fit any finite data, and label it as the reports write numbers.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use crate::decimal::format_f64;

/// Values beyond this, and on a log axis those below its inverse, are drawn at the edge.
const LARGEST: f64 = 1e300;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scale {
    Linear,
    /// Linear, with whole numbers for labels.
    Count,
    Log,
}

#[derive(Clone, Debug)]
pub(super) struct Axis {
    pub title: String,
    pub scale: Scale,
    pub low: f64,
    pub high: f64,
}

impl Axis {
    /// The axis that holds the finite `values`, and on a log scale the positive ones, with room at both ends.
    pub fn around(title: &str, scale: Scale, values: impl IntoIterator<Item = f64>) -> Self {
        let unit = Self { title: title.to_owned(), scale, low: 0.0, high: 0.0 };
        let places = values.into_iter().filter(|&value| unit.can_show(value)).map(|value| unit.place(value));
        let (low, high) = places
            .fold(None, |ends, x| Some(ends.map_or((x, x), |(a, b)| (x.min(a), x.max(b)))))
            .unwrap_or_default();
        let room = match scale {
            Scale::Count => 0.7,
            Scale::Log => (0.04 * (high - low)).max(0.1),
            Scale::Linear if high - low > 1e-9 * high.abs().max(1e-200) => 0.04 * (high - low),
            Scale::Linear => (0.1 * high.abs()).max(0.1),
        };
        let [low, high] =
            [low - room, high + room].map(|x| if scale == Scale::Log { 10f64.powf(x) } else { x });
        Self { low: low.max(-LARGEST), high: high.min(LARGEST), ..unit }
    }

    pub fn can_show(&self, value: f64) -> bool {
        value.is_finite() && (value > 0.0 || self.scale != Scale::Log)
    }

    fn place(&self, value: f64) -> f64 {
        match self.scale {
            Scale::Log => value.clamp(1.0 / LARGEST, LARGEST).log10(),
            _ => value.clamp(-LARGEST / 2.0, LARGEST / 2.0),
        }
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, &value: &f64, (start, end): (i32, i32)) -> i32 {
        let [low, high, value] = [self.low, self.high, value].map(|x| self.place(x));
        start + (((value - low) / (high - low)).clamp(0.0, 1.0) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let [low, high] = [self.low, self.high].map(|x| self.place(x));
        let mut places = RangedCoordf64::from(low..high).key_points(hint.max_num_points());
        match self.scale {
            Scale::Linear => places,
            Scale::Log if high - low < 2.0 => {
                let decades = low.floor() as i32..=high as i32;
                let steps = decades.flat_map(|decade| [1.0, 2.0, 5.0].map(|step| step * 10f64.powi(decade)));
                steps.filter(|step| self.range().contains(step)).collect()
            }
            _ => {
                places.retain(|place| place.fract() == 0.0);
                places.iter().map(|&x| if self.scale == Scale::Log { 10f64.powf(x) } else { x }).collect()
            }
        }
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, &value: &f64) -> String {
        match self.scale {
            Scale::Log if !(0.005..5000.0).contains(&value) => format!("{value:.0e}"),
            Scale::Linear if value.abs() < 1e-9 * (self.high - self.low) => "0".to_owned(),
            _ => format_f64(value, 11),
        }
    }
}
