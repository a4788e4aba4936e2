//! Floats as the short decimals that they print as.

/// The float nearest to `mantissa * 10^exponent`, which prints as that decimal.
pub(super) fn decimal(mantissa: i64, exponent: i32) -> f64 {
    format!("{mantissa}e{exponent}").parse().expect("it is a float literal")
}

/// The shortest mantissa and the exponent that [`decimal`] makes `x` from.
fn parts(x: f64) -> (i64, i32) {
    let text = format!("{x:e}");
    let (mantissa, order) = text.split_once('e').expect("the entries are finite");
    let places = mantissa.split_once('.').map_or(0, |(_, places)| places.len() as i32);
    let integer = |text: &str| text.parse::<i64>().expect("a float has at most 17 digits");
    (integer(&mantissa.replace('.', "")), integer(order) as i32 - places)
}

/// The place of the first digit, and 0 for zero.
pub(super) fn order(x: f64) -> i32 {
    let (mantissa, exponent) = parts(x);
    exponent + mantissa.abs().checked_ilog10().unwrap_or(0) as i32
}

/// `x * 10^places`, with the digits of `x`.
pub(super) fn shifted(x: f64, places: i32) -> f64 {
    let (mantissa, exponent) = parts(x);
    decimal(mantissa, exponent + places)
}

pub(super) fn rounded(x: f64, digits: usize) -> f64 {
    format!("{x:.*e}", digits - 1).parse().expect("it is a float literal")
}

/// From 1.0007 to 1.007, which keeps a number near a round one.
fn without_second_digit(x: f64) -> f64 {
    let (mantissa, exponent) = parts(x);
    let Some(later) = mantissa.abs().checked_ilog10().and_then(|digits| digits.checked_sub(1)) else {
        return x;
    };
    let unit = 10i64.pow(later);
    decimal(mantissa / (10 * unit) * unit + mantissa % unit, exponent + 1)
}

/// How hard `x` is to read: by its digits, then its scale, then its first digit and its sign.
pub(super) fn complexity(x: f64) -> i64 {
    let mantissa = parts(x).0.abs();
    mantissa.checked_ilog10().map_or(0, |extra| {
        let first = mantissa / 10i64.pow(extra);
        10_000 * i64::from(extra) + 20 * i64::from(order(x).abs()) + 2 * first + i64::from(x < 0.0)
    })
}

pub(super) type Rule = fn(f64) -> f64;

/// Ways to simplify a number, the boldest first.
pub(super) const RULES: [Rule; 12] = [
    |_| 0.0,
    |x| if x == 0.0 { x } else { x.signum() },
    |x| rounded(x, 1),
    |x| rounded(x, 2),
    |x| rounded(x, 4),
    |x| rounded(x, 8),
    |x| decimal(parts(x).0 / 10, parts(x).1 + 1),
    without_second_digit,
    |x| shifted(x, -order(x) / 2),
    |x| shifted(x, -order(x).signum()),
    |x| decimal(parts(x).0 / 2, parts(x).1),
    f64::abs,
];
