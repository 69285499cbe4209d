//! Parameter values, and the sizes and durations that people type.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A parameter's value in base units: bytes for sizes, seconds for durations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Flag(bool),
    Integer(i64),
    Number(f64),
    Text(String),
}

/// Up to here, a float holds every whole number.
pub(crate) const LARGEST_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Values by parameter name.
pub type Params = BTreeMap<String, Value>;

impl Value {
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Integer(whole) => Some(whole as f64),
            Self::Number(number) => Some(number),
            Self::Flag(_) | Self::Text(_) => None,
        }
    }

    /// The value as a whole number, which `2.0` and `1e3` are.
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Self::Integer(whole) => Some(whole),
            Self::Number(number) if number.fract() == 0.0 && number.abs() <= LARGEST_EXACT => {
                Some(number as i64)
            }
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => flag.fmt(out),
            Self::Integer(whole) => whole.fmt(out),
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => text.fmt(out),
        }
    }
}

/// Reads `1MiB`, `1 mib` or `1.5 MB` as bytes. `MB` is 10⁶ and `MiB` 2²⁰.
pub fn parse_size(text: &str) -> Option<i64> {
    let text = text.trim().replace('_', "");
    let unit_start = text.find(|c: char| !c.is_ascii_digit() && c != '.');
    let (digits, unit) = text.split_at(unit_start.unwrap_or(text.len()));
    // The library reads only the unit, since it truncates and would read 4134.4 kB a byte short.
    let unit: bytesize::ByteSize = format!("1{unit}").parse().ok()?;
    Value::Number((digits.parse::<f64>().ok()? * unit.as_u64() as f64).round()).as_i64()
}

/// Reads `5s`, `1.5 h` or `1h 30m` as seconds.
pub fn parse_duration(text: &str) -> Option<f64> {
    humantime::parse_duration(&text.trim().to_lowercase())
        .ok()
        .map(|time| time.as_secs_f64())
}
