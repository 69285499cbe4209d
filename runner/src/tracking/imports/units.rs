//! The spellings of units of time. Any other unit stays as it is written.

/// How a time becomes seconds.
#[derive(Clone, Copy)]
pub enum Conversion {
    /// Dividing by a thousand is exact more often than multiplying by a thousandth.
    DivideBy(f64),
    MultiplyBy(f64),
}

impl Conversion {
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::DivideBy(divisor) => value / divisor,
            Self::MultiplyBy(factor) => value * factor,
        }
    }
}

/// Gives the unit in which values of this one are kept, and how they get there.
pub fn to_base_unit(unit: &str) -> (&str, Conversion) {
    match to_seconds(unit) {
        Some(conversion) => ("s", conversion),
        None => (unit, Conversion::MultiplyBy(1.0)),
    }
}

fn to_seconds(unit: &str) -> Option<Conversion> {
    use Conversion::{DivideBy, MultiplyBy};
    // The micro sign and the Greek letter look the same.
    let spelling = unit.to_lowercase().replace(['\u{b5}', '\u{3bc}'], "u");
    Some(match spelling.trim_end_matches('.') {
        "h" | "hr" | "hrs" | "hour" | "hours" => MultiplyBy(3600.0),
        "min" | "mins" | "minute" | "minutes" => MultiplyBy(60.0),
        "s" | "sec" | "secs" | "second" | "seconds" => MultiplyBy(1.0),
        "ms" | "msec" | "msecs" | "millis" | "millisecond" | "milliseconds" => DivideBy(1e3),
        "us" | "usec" | "usecs" | "micros" | "microsecond" | "microseconds" => DivideBy(1e6),
        "ns" | "nsec" | "nsecs" | "nanos" | "nanosecond" | "nanoseconds" => DivideBy(1e9),
        "ps" | "psec" | "picosecond" | "picoseconds" => DivideBy(1e12),
        _ => return None,
    })
}

/// Tells whether a unit counts something for each second.
pub fn is_rate(unit: &str) -> bool {
    let divisor = unit.rsplit_once('/').map(|(_, divisor)| divisor);
    matches!(divisor, Some("s" | "sec" | "second" | "seconds"))
}
