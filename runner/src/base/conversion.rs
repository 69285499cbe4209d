//! Figures with units as people write them, and the conversion from one unit to another.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// A number and its unit, as they were written. The unit of a pure number is empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Quantity {
    pub value: f64,
    pub unit: String,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum QuantityError {
    #[error("it does not start with a finite number")]
    NoNumber,
    #[error("a number takes a decimal point, and no commas or spaces between its digits")]
    BrokenNumber,
}

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^[-+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9]+)([eE][-+]?[0-9]+)?";
    Regex::new(pattern).expect("a valid pattern")
});

impl FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        let text = text.trim();
        let digits = NUMBER.find(text).ok_or(QuantityError::NoNumber)?;
        let value: Option<f64> = digits.as_str().replace('_', "").parse().ok();
        let value = value.filter(|value| value.is_finite());
        let unit = text[digits.end()..].trim_start();
        let goes_on = |c: char| c.is_ascii_digit() || matches!(c, ',' | '.' | '\'');
        if unit.starts_with(goes_on) && !unit.starts_with("1/") {
            return Err(QuantityError::BrokenNumber);
        }
        Ok(Self {
            value: value.ok_or(QuantityError::NoNumber)?,
            unit: unit.into(),
        })
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(format!("{} {}", self.value, self.unit).trim_end())
    }
}

impl Quantity {
    /// Its value in another unit, or `None` if that measures something else. A bare zero fits any.
    pub fn value_in(&self, unit: &str) -> Option<f64> {
        if self.unit == unit || (self.value == 0.0 && self.unit.is_empty()) {
            return Some(self.value);
        }
        let converted = self.value * factor(&self.unit, unit)?;
        converted
            .is_finite()
            .then(|| without_float_error(converted))
    }
}

/// Drops the last digits, so that 5 µs is 5e-6 s and not 4.9999999999999996e-6.
pub fn without_float_error(value: f64) -> f64 {
    format!("{value:.14e}").parse().unwrap_or(value)
}

/// How many of the unit `to` one `from` is.
fn factor(from: &str, to: &str) -> Option<f64> {
    let from = parts(from);
    let to = parts(to);
    if from.len() != to.len() {
        return None;
    }
    let mut factors = from.iter().zip(&to).map(|(from, to)| part_factor(from, to));
    let head = factors.next()??;
    factors.try_fold(head, |quotient, divisor| Some(quotient / divisor?))
}

/// Splits a unit at each `/`, and spells out the rates that are written without one.
fn parts(unit: &str) -> Vec<String> {
    let unit: String = unit.replace(" per ", "/").split_whitespace().collect();
    let mut parts: Vec<String> = unit.split('/').map(String::from).collect();
    if let [only] = &parts[..] {
        let amount = match only.strip_suffix("ps") {
            Some(amount) if amount.ends_with(['b', 'B']) => Some(amount),
            _ if only.to_ascii_lowercase().ends_with("flops") => Some(only.as_str()),
            _ => None,
        };
        if let Some(amount) = amount {
            parts = vec![amount.into(), "s".into()];
        }
    }
    if parts[0] == "1" {
        parts[0].clear();
    }
    parts
}

fn part_factor(from: &str, to: &str) -> Option<f64> {
    if from == to {
        return Some(1.0);
    }
    match (known(from), known(to)) {
        (Some(from), Some(to)) => (from.kind == to.kind).then(|| from.scale / to.scale),
        (None, None) => prefix_factor(from, to),
        _ => None,
    }
}

/// What a unit measures.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    Time,
    Data,
    Arithmetic,
}

struct KnownUnit {
    kind: Kind,
    /// In pure numbers, seconds, bytes or flop.
    scale: f64,
}

const TIMES: [(&[&str], f64); 8] = [
    (&["ps", "psec"], 1e-12),
    (&["ns", "nsec", "nanosecond"], 1e-9),
    // The micro sign and the Greek letter look alike, and people type both.
    (
        &[
            "us",
            "\u{b5}s",
            "\u{3bc}s",
            "usec",
            "\u{b5}sec",
            "microsecond",
        ],
        1e-6,
    ),
    (&["ms", "msec", "millisecond"], 1e-3),
    (&["s", "sec", "second"], 1.0),
    (&["min", "minute"], 60.0),
    (&["h", "hour"], 3600.0),
    (&["d", "day"], 86_400.0),
];

/// The words that take a prefix of a thousand or more, in either case.
const AMOUNTS: [(&str, Kind, f64); 6] = [
    ("bytes", Kind::Data, 1.0),
    ("byte", Kind::Data, 1.0),
    ("bits", Kind::Data, 0.125),
    ("bit", Kind::Data, 0.125),
    ("flops", Kind::Arithmetic, 1.0),
    ("flop", Kind::Arithmetic, 1.0),
];

fn known(part: &str) -> Option<KnownUnit> {
    let unit = |kind, scale| Some(KnownUnit { kind, scale });
    let is_named = |names: &[&str]| {
        let singular = part.strip_suffix('s').filter(|word| word.len() > 2);
        names.contains(&part) || singular.is_some_and(|word| names.contains(&word))
    };
    if let Some((_, seconds)) = TIMES.iter().find(|(names, _)| is_named(names)) {
        return unit(Kind::Time, *seconds);
    }
    let lower_case = part.to_ascii_lowercase();
    for (word, kind, scale) in AMOUNTS {
        if let Some(prefix) = lower_case.strip_suffix(word) {
            return unit(kind, scale * large_prefix(prefix)?);
        }
    }
    if let Some(prefix) = part.strip_suffix('B') {
        return unit(Kind::Data, large_prefix(prefix)?);
    }
    // `Gb` is gigabits, but `gb` may well be meant as gigabytes, and so is not understood.
    if let Some(prefix) = part.strip_suffix('b').filter(|_| part != lower_case) {
        return unit(Kind::Data, 0.125 * large_prefix(prefix)?);
    }
    match part {
        "%" => unit(Kind::Number, 0.01),
        "" | "k" | "K" | "M" | "G" | "T" => unit(Kind::Number, large_prefix(part)?),
        _ => None,
    }
}

/// The value of a prefix such as `G` or `Gi`, or of none.
fn large_prefix(prefix: &str) -> Option<f64> {
    let prefix = prefix.to_ascii_lowercase();
    let (letter, base) = match prefix.strip_suffix('i') {
        Some(letter) if !letter.is_empty() => (letter, 1024f64),
        _ => (prefix.as_str(), 1000f64),
    };
    let letters = ["", "k", "m", "g", "t", "p", "e"];
    let power = letters.iter().position(|known| *known == letter)?;
    Some(base.powi(power as i32))
}

const SI_PREFIXES: [(&str, f64); 10] = [
    ("", 1.0),
    ("n", 1e-9),
    ("u", 1e-6),
    ("\u{b5}", 1e-6),
    ("m", 1e-3),
    ("k", 1e3),
    ("K", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
];

/// Converts between two units that differ in their SI prefixes alone, such as `GLUPS` and `MLUPS`.
fn prefix_factor(from: &str, to: &str) -> Option<f64> {
    let readings = |unit| {
        SI_PREFIXES.into_iter().filter_map(move |(prefix, scale)| {
            let stem = str::strip_prefix(unit, prefix)?;
            // In `mb` and `mib`, the `m` is no thousandth.
            (!["", "b", "ib"].contains(&stem)).then_some((stem, scale))
        })
    };
    readings(from).find_map(|(stem, from_scale)| {
        let (_, to_scale) = readings(to).find(|(other, _)| *other == stem)?;
        Some(from_scale / to_scale)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert(text: &str, unit: &str) -> Option<f64> {
        text.parse::<Quantity>().unwrap().value_in(unit)
    }

    #[test]
    fn units_of_one_kind_convert() {
        for (text, unit, value) in [
            ("10 GB/s", "B/s", 1e10),
            ("1GiB/s", "MiB/sec", 1024.0),
            ("1 MiB/s", "MB/s", 1.048_576),
            ("2 GB/s", "Mbytes/sec", 2000.0),
            ("200 Gb/s", "GB/s", 25.0),
            ("100 Gbps", "B/s", 1.25e10),
            ("5 us", "s", 5e-6),
            ("5\u{a0}\u{3bc}s", "usecs", 5.0),
            ("1.5 min", "ms", 90_000.0),
            ("2 Tflop/s", "flop/s", 2e12),
            ("2 TFLOPS", "Gflops", 2000.0),
            ("1e3 GFlops/s", "Tflop/s", 1.0),
            ("250M updates/s", "updates/s", 2.5e8),
            ("1.2 GLUPS", "MLUPS", 1200.0),
            ("3 M/s", "1/s", 3e6),
            ("60 steps/min", "steps/s", 1.0),
            ("4 ns/day", "ns/day", 4.0),
            ("90%", "", 0.9),
            ("0", "B/s", 0.0),
        ] {
            assert_eq!(convert(text, unit), Some(value), "{text} in {unit}");
        }
    }

    #[test]
    fn units_of_different_kinds_do_not() {
        for (text, unit) in [
            ("10 GB", "B/s"),
            ("10 GB/s", "s"),
            ("10 gb/s", "B/s"),
            ("10 Gb/s", "mb/s"),
            ("1 kb", "mb"),
            ("1 Gflop/s", "B/s"),
            ("1 Gflop", "flop/s"),
            ("5 ms", ""),
            ("5 m", "s"),
            ("5", "s"),
            ("5%", "s"),
            ("5 cells/s", "updates/s"),
        ] {
            assert_eq!(convert(text, unit), None, "{text} in {unit}");
        }
    }

    #[test]
    fn numbers_that_could_be_misread_are_refused() {
        for text in ["1,5 GB/s", "10 000 MB/s", "1.000.000", "fast", "1e999 s"] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
    }
}
