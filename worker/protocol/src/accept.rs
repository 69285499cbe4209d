//! Reads a value as it was typed, by the kind of its parameter.

use std::fmt::Display;

use crate::catalog::ParamKind;
use crate::suggest::closest;
use crate::value::{LARGEST_EXACT, Value, parse_duration, parse_size};

/// Why a value does not suit its parameter. The message completes a sentence that starts with the
/// parameter's name. Its fields hold values as the message shows them.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    #[error("must be {expected}, not {given}")]
    WrongKind {
        expected: &'static str,
        given: String,
    },
    #[error("must be one of {}, not {given}{}", choices.join(", "), hint(closest))]
    UnknownChoice {
        choices: Vec<String>,
        given: String,
        closest: Option<String>,
    },
    #[error("must be at least {min}, not {given}")]
    TooSmall { min: String, given: String },
    #[error("must be at most {max}, not {given}")]
    TooLarge { max: String, given: String },
    /// A float so large that it does not name one whole number.
    #[error("is past the limit of {LARGEST_EXACT}")]
    Inexact,
}

fn hint(closest: &Option<String>) -> String {
    match closest {
        Some(name) => format!("; did you mean {name:?}?"),
        None => String::new(),
    }
}

impl ParamKind {
    /// Turns a value as typed into its one canonical form.
    pub fn read(&self, given: &Value) -> Result<Value, ValueError> {
        let wrong_kind = |expected| ValueError::WrongKind {
            expected,
            given: quoted(given),
        };
        let is_huge = given
            .as_f64()
            .is_some_and(|number| number.abs() > LARGEST_EXACT);
        let whole = || numeric(given)?.as_i64();
        let finite = || numeric(given)?.as_f64().filter(|number| number.is_finite());
        match self {
            Self::Integer { .. } | Self::Size { .. } if is_huge && whole().is_none() => {
                Err(ValueError::Inexact)
            }
            Self::Integer { min, max } => {
                let value = whole().ok_or_else(|| wrong_kind("a whole number"))?;
                within(value, *min, *max, "").map(Value::Integer)
            }
            Self::Size { min, max } => {
                let value = whole().or_else(|| parse_size(given.as_str()?));
                let value = value.ok_or_else(|| wrong_kind("a size such as 4096 or \"1MiB\""))?;
                within(value, Some(min.unwrap_or(0)), *max, " bytes").map(Value::Integer)
            }
            Self::Number { min, max } => {
                let value = finite().ok_or_else(|| wrong_kind("a finite number"))?;
                within(value, *min, *max, "").map(Value::Number)
            }
            Self::Duration { min, max } => {
                let value = finite().or_else(|| parse_duration(given.as_str()?));
                let value =
                    value.ok_or_else(|| wrong_kind("a duration such as \"5s\" or \"10m\""))?;
                within(value, Some(min.unwrap_or(0.0)), *max, " s").map(Value::Number)
            }
            Self::Choice { values } => read_choice(values, given),
            Self::Flag => {
                let flag = given.to_string().trim().to_lowercase().parse();
                flag.map(Value::Flag)
                    .map_err(|_| wrong_kind("true or false"))
            }
            Self::Text { .. } => match given.to_string() {
                text if text.contains('\0') => Err(wrong_kind("text without a NUL character")),
                text => Ok(Value::Text(text)),
            },
        }
    }

    /// Like [`Self::read`], with the error as its message. Programs written against release 0.1
    /// call it.
    pub fn accept(&self, given: &Value) -> Result<Value, String> {
        self.read(given).map_err(|error| error.to_string())
    }
}

/// Takes the choice that is spelt exactly so or, failing that, one that differs only in case.
fn read_choice(choices: &[String], given: &Value) -> Result<Value, ValueError> {
    let typed = given.to_string();
    let names = || choices.iter().map(String::as_str);
    let choice = names()
        .find(|name| *name == typed)
        .or_else(|| names().find(|name| name.eq_ignore_ascii_case(typed.trim())));
    match choice {
        Some(name) => Ok(Value::Text(name.into())),
        None => Err(ValueError::UnknownChoice {
            choices: choices.to_vec(),
            given: quoted(given),
            closest: closest(&typed, names()).map(Into::into),
        }),
    }
}

/// Reads digits that arrived as text, as they do on a command line. Other values stay as they are.
fn numeric(value: &Value) -> Option<Value> {
    let Value::Text(text) = value else {
        return Some(value.clone());
    };
    let digits = text.trim().replace('_', "");
    digits
        .parse()
        .map(Value::Integer)
        .or_else(|_| digits.parse().map(Value::Number))
        .ok()
}

/// Writes a value for a message. Text is put in quotes, and cut short if it is long.
fn quoted(value: &Value) -> String {
    match value {
        Value::Text(text) => format!("{:?}", text.chars().take(60).collect::<String>()),
        other => other.to_string(),
    }
}

fn within<T>(value: T, min: Option<T>, max: Option<T>, unit: &str) -> Result<T, ValueError>
where
    T: PartialOrd + Display,
{
    match (min, max) {
        (Some(min), _) if value < min => Err(ValueError::TooSmall {
            min: format!("{min}{unit}"),
            given: value.to_string(),
        }),
        (_, Some(max)) if value > max => Err(ValueError::TooLarge {
            max: format!("{max}{unit}"),
            given: value.to_string(),
        }),
        _ => Ok(value),
    }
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
        let kinds = [
            ParamKind::Integer {
                min: None,
                max: None,
            },
            ParamKind::Size {
                min: None,
                max: None,
            },
            ParamKind::Number {
                min: None,
                max: None,
            },
            ParamKind::Duration {
                min: None,
                max: None,
            },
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
