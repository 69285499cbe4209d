//! Reads how old something must be, as in `prune --older-than 90d`.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::diagnostic::Diagnostic;
use crate::base::moment::Moment;

static CAPITAL_M: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\d\s*)M($|[^A-Za-z])").expect("a valid pattern"));

/// Gives the moment that lies an age before `now`.
///
/// Other durations ignore case. In an age, `6M` is six months, unless hours stand beside it.
pub fn cut_off(age: &str, now: Moment) -> Result<Moment, Diagnostic> {
    let spelt_out = if age.contains(['h', 'H']) {
        age.into()
    } else {
        CAPITAL_M.replace_all(age, "${1}months${2}")
    };
    let seconds = ranksweep_protocol::parse_duration(&spelt_out).ok_or_else(|| {
        Diagnostic::new("`older_than` must be a duration such as 90d")
            .help("the units are y, months, w, d, h, min and s")
    })?;
    Ok(now.plus(-seconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capital_m_is_months_unless_it_follows_hours() {
        let now = Moment::default();
        for (age, minutes) in [
            ("6M", 6.0 * 30.44 * 1440.0),
            (" 6 M ", 6.0 * 30.44 * 1440.0),
            ("6 Months", 6.0 * 30.44 * 1440.0),
            ("1M1d", 31.44 * 1440.0),
            ("6m", 6.0),
            ("6MIN", 6.0),
            ("1H30M", 90.0),
            ("90D", 90.0 * 1440.0),
        ] {
            let seconds = now.seconds_since(cut_off(age, now).unwrap());
            assert!((seconds / 60.0 - minutes).abs() < 0.01, "{age}: {seconds}");
        }
    }
}
