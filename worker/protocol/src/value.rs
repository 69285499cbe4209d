//! Parameter values, and how they are read from what people type.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{ParamKind, closest};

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
const LARGEST_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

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

    /// Reads digits that arrived as text, as they do on a command line.
    fn numeric(&self) -> Option<Self> {
        let Self::Text(text) = self else {
            return Some(self.clone());
        };
        let digits = text.trim().replace('_', "");
        digits
            .parse()
            .map(Self::Integer)
            .or_else(|_| digits.parse().map(Self::Number))
            .ok()
    }

    fn quoted(&self) -> String {
        match self {
            Self::Text(text) => format!("{:?}", text.chars().take(60).collect::<String>()),
            other => other.to_string(),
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

impl ParamKind {
    /// Turns a value as typed into its one canonical form.
    ///
    /// The error completes a sentence that starts with the parameter's name.
    pub fn accept(&self, given: &Value) -> Result<Value, String> {
        let expected = |what: &str| format!("must be {what}, not {}", given.quoted());
        let is_huge = given
            .as_f64()
            .is_some_and(|number| number.abs() > LARGEST_EXACT);
        let whole = || given.numeric().and_then(|value| value.as_i64());
        let finite = || {
            given
                .numeric()
                .and_then(|value| value.as_f64())
                .filter(|n| n.is_finite())
        };
        match self {
            Self::Integer { .. } | Self::Size { .. } if is_huge && whole().is_none() => {
                Err(format!("is past the limit of {LARGEST_EXACT}"))
            }
            Self::Integer { min, max } => {
                let value = whole().ok_or_else(|| expected("a whole number"))?;
                within(value, *min, *max, "").map(Value::Integer)
            }
            Self::Size { min, max } => {
                let value = whole().or_else(|| parse_size(given.as_str()?));
                let value = value.ok_or_else(|| expected("a size such as 4096 or \"1MiB\""))?;
                within(value, Some(min.unwrap_or(0)), *max, " bytes").map(Value::Integer)
            }
            Self::Number { min, max } => {
                let value = finite().ok_or_else(|| expected("a finite number"))?;
                within(value, *min, *max, "").map(Value::Number)
            }
            Self::Duration { min, max } => {
                let value = finite().or_else(|| parse_duration(given.as_str()?));
                let value =
                    value.ok_or_else(|| expected("a duration such as \"5s\" or \"10m\""))?;
                within(value, Some(min.unwrap_or(0.0)), *max, " s").map(Value::Number)
            }
            Self::Choice { values } => {
                let typed = given.to_string();
                let names = || values.iter().map(String::as_str);
                let found = names()
                    .find(|name| *name == typed)
                    .or_else(|| names().find(|name| name.eq_ignore_ascii_case(typed.trim())));
                found.map(|name| Value::Text(name.into())).ok_or_else(|| {
                    let problem = expected(&format!("one of {}", values.join(", ")));
                    match closest(&typed, names()) {
                        Some(name) => format!("{problem}; did you mean {name:?}?"),
                        None => problem,
                    }
                })
            }
            Self::Flag => {
                let flag = given.to_string().trim().to_lowercase().parse();
                flag.map(Value::Flag).map_err(|_| expected("true or false"))
            }
            Self::Text { .. } => match given.to_string() {
                text if text.contains('\0') => Err(expected("text without a NUL character")),
                text => Ok(Value::Text(text)),
            },
        }
    }
}

fn within<T>(value: T, min: Option<T>, max: Option<T>, unit: &str) -> Result<T, String>
where
    T: PartialOrd + fmt::Display,
{
    match (min, max) {
        (Some(min), _) if value < min => Err(format!("must be at least {min}{unit}, not {value}")),
        (_, Some(max)) if value > max => Err(format!("must be at most {max}{unit}, not {value}")),
        _ => Ok(value),
    }
}

/// Reads `1MiB`, `1 mib` or `1.5 MB` as bytes. `MB` is 10⁶ and `MiB` 2²⁰.
pub fn parse_size(text: &str) -> Option<i64> {
    let text = text.trim().replace('_', "");
    let (digits, unit) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len()),
    );
    // The library would cut the product off, and so read 4134.4 kB a byte short.
    let unit: bytesize::ByteSize = format!("1{unit}").parse().ok()?;
    Value::Number((digits.parse::<f64>().ok()? * unit.as_u64() as f64).round()).as_i64()
}

/// Reads `5s`, `1.5 h` or `1h 30m` as seconds.
pub fn parse_duration(text: &str) -> Option<f64> {
    humantime::parse_duration(&text.trim().to_lowercase())
        .ok()
        .map(|time| time.as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(text: &str) -> Value {
        Value::Text(text.into())
    }

    #[test]
    fn sizes_are_read_however_they_are_typed() {
        let kind = ParamKind::Size {
            min: None,
            max: None,
        };
        for typed in ["1MiB", "1 MiB", "1mib", "1_048_576", "1024 KiB"] {
            assert_eq!(
                kind.accept(&text(typed)),
                Ok(Value::Integer(1 << 20)),
                "{typed}"
            );
        }
        assert_eq!(kind.accept(&text("1.5MB")), Ok(Value::Integer(1_500_000)));
        for typed in ["1,5MB", "MiB", "-1", "99999999 PiB", ""] {
            assert!(kind.accept(&text(typed)).is_err(), "{typed}");
        }
    }

    #[test]
    fn durations_become_seconds() {
        let kind = ParamKind::Duration {
            min: None,
            max: None,
        };
        for (typed, seconds) in [
            ("10m", 600.0),
            ("1.5 s", 1.5),
            ("1h 30m", 5400.0),
            ("2", 2.0),
        ] {
            assert_eq!(
                kind.accept(&text(typed)),
                Ok(Value::Number(seconds)),
                "{typed}"
            );
        }
        assert_eq!(kind.accept(&text("10M")), Ok(Value::Number(600.0)));
    }

    #[test]
    fn whole_numbers_may_look_like_floats_but_not_be_fractions() {
        let kind = ParamKind::Integer {
            min: Some(1),
            max: None,
        };
        assert_eq!(kind.accept(&Value::Number(1e3)), Ok(Value::Integer(1000)));
        assert_eq!(
            kind.accept(&Value::Number(2.5)).unwrap_err(),
            "must be a whole number, not 2.5"
        );
        assert_eq!(
            kind.accept(&Value::Integer(0)).unwrap_err(),
            "must be at least 1, not 0"
        );
        assert!(kind.accept(&Value::Number(f64::NAN)).is_err());
        assert!(kind.accept(&Value::Flag(true)).is_err());
    }

    #[test]
    fn any_text_is_refused_or_read_as_a_value_that_reads_back_the_same() {
        let (min, max) = (None, None);
        let kinds = [
            ParamKind::Integer {
                min: None,
                max: None,
            },
            ParamKind::Size {
                min: None,
                max: None,
            },
            ParamKind::Number { min, max },
            ParamKind::Duration { min, max },
            ParamKind::Flag,
        ];
        let pieces = "|0|18446744073709551615|.|,|_| |-|e|e308|nan|MiB|b|ns|y|µ|true";
        let pieces: Vec<_> = pieces.split('|').collect();
        let count = pieces.len();
        for index in 0..count.pow(4) {
            let typed: String = (0..4)
                .map(|at| pieces[index / count.pow(at) % count])
                .collect();
            for kind in &kinds {
                let Ok(value) = kind.accept(&text(&typed)) else {
                    continue;
                };
                assert!(
                    !typed.contains(','),
                    "{typed:?} is ambiguous, but read as {value}"
                );
                assert_eq!(
                    kind.accept(&text(&value.to_string())),
                    Ok(value),
                    "{typed:?}"
                );
            }
        }
    }

    #[test]
    fn choices_ignore_case_and_suggest() {
        let kind = ParamKind::Choice {
            values: vec!["ring".into(), "direct".into()],
        };
        assert_eq!(kind.accept(&text("Ring")), Ok(text("ring")));
        assert!(
            kind.accept(&text("rnig"))
                .unwrap_err()
                .ends_with("did you mean \"ring\"?")
        );
    }
}
