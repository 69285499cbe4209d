//! Reads a number or a time as programs print them.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::findings::NumberFault;
use crate::base::text::{clip, plain};

/// `1:02.5`, `0:01:02` and `2-00:01:02`, as GNU time, Python and Slurm print them.
static CLOCK_TIME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)^
        (?: (?:(?<days>\d+)-)? (?<hours>\d+) : (?<minutes>[0-5]?\d) | (?<only_minutes>\d+) )
        : (?<seconds>[0-5]\d (?:\.\d+)?) $";
    Regex::new(pattern).expect("a valid pattern")
});

/// `1m2.500s` and `1h1m2s`, as shells and Go print them.
static LETTERED_TIME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(?:(?<hours>\d+)h)?(?<minutes>\d+)m(?<seconds>\d+(?:\.\d+)?)s$";
    Regex::new(pattern).expect("a valid pattern")
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Printed {
    /// A finite number, in whatever unit its metric has.
    Number(f64),
    /// A time, in seconds.
    Time(f64),
}

pub fn parse(word: &str) -> Option<Printed> {
    // Fortran writes 1.5D+03.
    if let Ok(number) = word.replace(['D', 'd'], "e").parse::<f64>() {
        return number.is_finite().then_some(Printed::Number(number));
    }
    let time = CLOCK_TIME.captures(word);
    let seconds = seconds_of(&time.or_else(|| LETTERED_TIME.captures(word))?)?;
    seconds.is_finite().then_some(Printed::Time(seconds))
}

/// Reads a metric's value. A time is converted to the metric's `unit`.
pub fn parse_in_unit(word: &str, unit: &str) -> Result<f64, NumberFault> {
    let shown = || plain(&clip(word, 40));
    match parse(word) {
        None => Err(NumberFault::NotANumber(shown())),
        Some(Printed::Number(value)) => Ok(value),
        Some(Printed::Time(seconds)) => {
            time_in_unit(seconds, unit).ok_or_else(|| NumberFault::NotATimeUnit {
                time: shown(),
                unit: unit.into(),
            })
        }
    }
}

fn seconds_of(time: &Captures) -> Option<f64> {
    let mut total = 0.0;
    for (name, seconds) in [
        ("days", 86_400.0),
        ("hours", 3600.0),
        ("minutes", 60.0),
        ("only_minutes", 60.0),
        ("seconds", 1.0),
    ] {
        if let Some(part) = time.name(name) {
            total += part.as_str().parse::<f64>().ok()? * seconds;
        }
    }
    Some(total)
}

/// Expresses a time in a metric's unit. No unit means seconds, and one that is no time gives `None`.
fn time_in_unit(seconds: f64, unit: &str) -> Option<f64> {
    match unit.trim().to_lowercase().as_str() {
        "ns" | "nsec" => Some(seconds * 1e9),
        // The micro sign and the Greek letter look alike.
        "us" | "usec" | "\u{b5}s" | "\u{3bc}s" => Some(seconds * 1e6),
        "ms" | "msec" => Some(seconds * 1e3),
        "" | "s" | "sec" | "secs" | "second" | "seconds" => Some(seconds),
        "min" | "minute" | "minutes" => Some(seconds / 60.0),
        "h" | "hr" | "hour" | "hours" => Some(seconds / 3600.0),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_times_are_read_as_programs_print_them() {
        assert_eq!(parse("1.5D+03"), Some(Printed::Number(1500.0)));
        for (word, seconds) in [
            ("0:01:02", 62.0),
            ("1:02.50", 62.5),
            ("75:00", 4500.0),
            ("26:00:00", 93_600.0),
            ("1-00:00:01", 86_401.0),
            ("1m2.500s", 62.5),
            ("1h0m1s", 3601.0),
        ] {
            assert_eq!(parse(word), Some(Printed::Time(seconds)), "{word}");
        }
        for word in [
            "",
            "nan",
            "inf",
            "1,5",
            "1:2",
            "1:75",
            "0:61:00",
            "-0:01",
            "1:00:00:00",
        ] {
            assert_eq!(parse(word), None, "{word}");
        }
    }
}
