//! Exact decimals: the numbers of claims and witnesses.

use dashu_base::{Abs, BitTest, DivRem, EstimatedLog2, UnsignedAbs};
use dashu_int::{IBig, UBig};

use crate::trusted::error::{Error, Result};
use crate::trusted::limits;

pub(crate) type Rational = dashu_ratio::RBig;

/// Reads `-12.5e-3` exactly.
pub(crate) fn parse(text: &str) -> Result<Rational> {
    let malformed = || Error::new(format!("`{text}` is not a decimal number"));
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = format!("{whole}{fraction}");
    if digits.len() > limits::DIGITS {
        return Err(Error::new(format!("a number has more than the limit of {} digits", limits::DIGITS)));
    }
    let all_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if !all_digits(&digits) || !all_digits(exponent.strip_prefix(['-', '+']).unwrap_or(exponent)) {
        return Err(malformed());
    }
    let range = -limits::EXPONENT..=limits::EXPONENT;
    let Some(exponent) = exponent.parse().ok().filter(|exponent| range.contains(exponent)) else {
        return Err(Error::new(format!(
            "the exponent of a number is past the limit of ±{}",
            limits::EXPONENT
        )));
    };
    let magnitude = digits.parse::<UBig>().map_err(|_| malformed())?;
    let value = Rational::from(magnitude) * power_of_ten(exponent - fraction.len() as i64);
    Ok(if mantissa.starts_with('-') { -value } else { value })
}

/// The shortest decimal that reads back as `value`; `None` if that is not finite.
pub(crate) fn from_f64(value: f64) -> Option<Rational> {
    parse(&format!("{value:e}")).ok()
}

pub(crate) fn to_f64(value: &Rational) -> f64 {
    value.to_f64().value()
}

/// `value`, if it is a whole number that fits.
pub(crate) fn to_integer(value: &Rational) -> Option<i64> {
    value.is_int().then(|| value.numerator().try_into().ok())?
}

/// The bits that `value` takes to write down.
pub(crate) fn bit_size(value: &Rational) -> usize {
    value.numerator().bit_len() + value.denominator().bit_len()
}

pub(crate) fn power_of_ten(exponent: i64) -> Rational {
    let power = UBig::from(10u8).pow(exponent.unsigned_abs() as usize);
    if exponent < 0 { Rational::from_parts(IBig::ONE, power) } else { power.into() }
}

/// floor(log10 |value|), and 0 for zero.
pub(crate) fn order(value: &Rational) -> i64 {
    if value.is_zero() {
        return 0;
    }
    let magnitude = value.clone().abs();
    let mut order = (f64::from(magnitude.log2_est()) * std::f64::consts::LOG10_2) as i64 + 2;
    while power_of_ten(order) > magnitude {
        order -= 1;
    }
    order
}

/// The nearest multiple of 10^`place`.
pub(crate) fn round_to_place(value: &Rational, place: i64) -> Rational {
    let unit = power_of_ten(place);
    Rational::from((value / &unit).round()) * unit
}

/// The nearest decimal of `digits` significant digits.
pub(crate) fn round_to_digits(value: &Rational, digits: u32) -> Rational {
    round_to_place(value, order(value) + 1 - i64::from(digits))
}

/// The significant digits and the exponent with |value| = digits * 10^exponent, if the expansion ends.
pub(crate) fn digits(value: &Rational) -> Option<(String, i64)> {
    // A denominator 2^a 5^b divides 10^max(a, b), and max(a, b) is below its bit length.
    let places = value.denominator().bit_len();
    let scaled = value.numerator().unsigned_abs() * UBig::from(10u8).pow(places);
    let (quotient, remainder) = scaled.div_rem(value.denominator());
    let padded = quotient.to_string();
    let significant = padded.trim_end_matches('0');
    let exponent = (padded.len() - significant.len()) as i64 - places as i64;
    remainder.is_zero().then(|| (significant.to_owned(), exponent))
}

/// Writes `value` exactly: as a decimal if it is one, and otherwise as a fraction.
pub(crate) fn format(value: &Rational) -> String {
    let Some((digits, exponent)) = digits(value).filter(|_| !value.is_zero()) else {
        return value.to_string();
    };
    let sign = if *value < Rational::ZERO { "-" } else { "" };
    let before_point = digits.len() as i64 + exponent;
    let zeros = |count: i64| "0".repeat(count as usize);
    let body = if (0..=6).contains(&exponent) && (exponent == 0 || before_point <= 12) {
        digits + &zeros(exponent)
    } else if exponent < 0 && before_point > 0 {
        let (whole, fraction) = digits.split_at(before_point as usize);
        format!("{whole}.{fraction}")
    } else if (-4..=0).contains(&before_point) {
        format!("0.{}{digits}", zeros(-before_point))
    } else {
        let (first, rest) = digits.split_at(1);
        format!("{first}{}{rest}e{}", if rest.is_empty() { "" } else { "." }, before_point - 1)
    };
    format!("{sign}{body}")
}

/// [`format`], with zeros added up to `digits` significant digits.
pub(crate) fn format_padded(value: &Rational, digits: usize) -> String {
    let text = format(value);
    let (mantissa, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    let shown = mantissa.trim_start_matches(['-', '0', '.']).replace('.', "").len();
    let point = if shown < digits && !mantissa.contains('.') { "." } else { "" };
    format!("{mantissa}{point}{}{exponent}", "0".repeat(digits.saturating_sub(shown)))
}

/// Writes a measured `value` to `digits` significant digits.
pub(crate) fn format_f64(value: f64, digits: u32) -> String {
    from_f64(value).map_or_else(|| value.to_string(), |exact| format(&round_to_digits(&exact, digits)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_written_as_they_are_read() {
        for text in ["0", "1", "-12.5", "0.00001", "1e-6", "1000000", "1e7", "-1.25e-9", "0.24999999999"] {
            assert_eq!(format(&parse(text).unwrap()), text);
        }
        assert_eq!(parse("0.1").unwrap() * Rational::from(10), Rational::ONE);
        assert_eq!(format(&(Rational::ONE / Rational::from(-3))), "-1/3");
    }

    #[test]
    fn malformed_and_oversized_numbers_are_refused() {
        for text in
            ["", ".", "1e", "--1", "1.2.3", "0x10", "1_0", "inf", "NaN", "1e1001", "1e99999999999999999999"]
        {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn rounding_counts_significant_digits() {
        let rounded = |text, digits| format(&round_to_digits(&parse(text).unwrap(), digits));
        assert_eq!(rounded("0.0012345", 2), "0.0012");
        assert_eq!(rounded("-999.6", 3), "-1000");
        assert_eq!(rounded("1000", 1), "1000");
        assert_eq!(format_f64(2.0 / 3.0, 4), "0.6667");
    }
}
