//! Figures in base units, written for people.

const PREFIXES: [&str; 11] = ["p", "n", "µ", "m", "", "k", "M", "G", "T", "P", "E"];
/// The power of 1,000 that the first prefix stands for.
const FIRST_PREFIX: i32 = -4;

/// Units that take an SI prefix, alone or ahead of a `/`. A program's own, such as `MB/s`, do not.
const BASE_UNITS: [&str; 9] = ["s", "B", "bit", "flop", "op", "Hz", "J", "W", "m"];

/// A value to three significant figures, with an SI prefix where the unit takes one: `1.50 GB/s`.
pub fn quantity(value: f64, unit: &str) -> String {
    if !value.is_finite() {
        return "n/a".into();
    }
    let (factor, scaled) = scaled_unit(value, unit);
    // The prefix of a plain rate goes with its figure, as in `250M updates/s`.
    let has_own_prefix = scaled.ends_with(&format!(" {unit}"));
    let gap = if has_own_prefix { "" } else { " " };
    let text = format!("{}{gap}{scaled}", figure(value / factor));
    text.trim_end().into()
}

/// Chooses the prefix that suits a typical value. Gives its factor, and the unit with it.
pub fn scaled_unit(typical: f64, unit: &str) -> (f64, String) {
    let head = unit.split('/').next().unwrap_or_default();
    let thousands = exponent(typical).div_euclid(3);
    let prefix = usize::try_from(thousands - FIRST_PREFIX)
        .ok()
        .and_then(|index| PREFIXES.get(index));
    let factor = 1000f64.powi(thousands);
    match prefix {
        // Nobody reads kiloseconds.
        Some(_) if head == "s" && thousands > 0 => (1.0, unit.into()),
        Some(prefix) if BASE_UNITS.contains(&head) => (factor, format!("{prefix}{unit}")),
        Some(prefix) if thousands > 1 && is_plain_rate(unit) => {
            (factor, format!("{prefix} {unit}"))
        }
        _ => (1.0, unit.into()),
    }
}

/// Whether [`quantity`] writes this unit with a prefix that changes with the value.
pub fn takes_prefixes(unit: &str) -> bool {
    let head = unit.split('/').next().unwrap_or_default();
    BASE_UNITS.contains(&head) || is_plain_rate(unit)
}

/// Whether it counts things per second, as `updates/s` does.
fn is_plain_rate(unit: &str) -> bool {
    unit.strip_suffix("/s")
        .is_some_and(|things| things.chars().all(char::is_lowercase))
}

/// A number to three significant figures: `0.0123`, `4.50`, `12300`, `1.23e9`.
pub fn figure(value: f64) -> String {
    match exponent(value) {
        _ if value == 0.0 => "0".into(),
        power @ -4..=2 => format!("{value:.*}", (2 - power) as usize),
        power @ 3..=5 => {
            let step = 10f64.powi(power - 2);
            format!("{:.0}", (value / step).round() * step)
        }
        _ => format!("{value:.2e}"),
    }
}

/// The power of ten of a value's first digit, once it is rounded to three.
fn exponent(value: f64) -> i32 {
    let text = format!("{value:.2e}");
    text.split_once('e')
        .and_then(|(_, power)| power.parse().ok())
        .unwrap_or(0)
}

/// A fraction as a percentage, with a decimal only below 10%: `4.2%`, `5%`, `31%`.
pub fn percent(fraction: f64) -> String {
    let decimals = usize::from(fraction.abs() < 0.0995);
    let digits = format!("{:.decimals$}", fraction * 100.0);
    format!("{}%", digits.strip_suffix(".0").unwrap_or(&digits))
}

const SIZE_UNITS: [(&str, u128); 11] = [
    ("B", 1),
    ("kB", 1000),
    ("MB", 1000u128.pow(2)),
    ("GB", 1000u128.pow(3)),
    ("TB", 1000u128.pow(4)),
    ("PB", 1000u128.pow(5)),
    ("KiB", 1 << 10),
    ("MiB", 1 << 20),
    ("GiB", 1 << 30),
    ("TiB", 1 << 40),
    ("PiB", 1 << 50),
];

/// A size in its shortest exact form, so that `1 MiB` and `1 MB` show which was read.
///
/// For an estimate, which is rarely round, use [`quantity`] with `B`.
pub fn size(bytes: u64) -> String {
    let bytes = u128::from(bytes);
    let mut exact_forms = Vec::new();
    for (name, unit) in SIZE_UNITS {
        if bytes >= unit && (bytes * 100).is_multiple_of(unit) {
            let hundredths = bytes * 100 / unit;
            let digits = format!("{}.{:02}", hundredths / 100, hundredths % 100);
            exact_forms.push((without_trailing_zeros(&digits).to_owned(), name));
        }
    }
    // Of two forms that are equally long, the rounder one wins.
    let shortest = exact_forms
        .into_iter()
        .min_by_key(|(digits, _)| (digits.len(), digits.trim_end_matches('0').len()));
    match shortest {
        Some((digits, name)) => format!("{digits} {name}"),
        None => "0 B".into(),
    }
}

/// Drops the zeros that end a decimal fraction, and its point if nothing follows that.
fn without_trailing_zeros(digits: &str) -> &str {
    if digits.contains('.') && !digits.contains('e') {
        digits.trim_end_matches('0').trim_end_matches('.')
    } else {
        digits
    }
}

/// Each unit of time with its seconds.
const TIME_UNITS: [(&str, u64); 4] = [("s", 1), ("min", 60), ("h", 3600), ("d", 86_400)];

/// A length of time in at most two units: `250 ms`, `4.5 s`, `3 min 20 s`, `2 h`, `1 d 4 h`.
pub fn duration(seconds: f64) -> String {
    if !seconds.is_finite() || seconds < 59.95 {
        let text = quantity(seconds, "s");
        return match text.split_once(' ') {
            Some((digits, unit)) => format!("{} {unit}", without_trailing_zeros(digits)),
            None => text,
        };
    }
    let rounded_to = |step: u64| ((seconds / step as f64).round() as u64).saturating_mul(step);
    // Two neighbouring units suffice as long as the rounded time stays below the next one.
    let suffices = |&index: &usize| rounded_to(TIME_UNITS[index].1) < TIME_UNITS[index + 2].1;
    let index = (0..2).find(suffices).unwrap_or(2);
    let (small_name, small_unit) = TIME_UNITS[index];
    let (large_name, large_unit) = TIME_UNITS[index + 1];
    let rounded = rounded_to(small_unit);
    let whole = rounded / large_unit;
    match rounded % large_unit / small_unit {
        0 => format!("{whole} {large_name}"),
        rest => format!("{whole} {large_name} {rest} {small_name}"),
    }
}

/// A count with its noun: `1 launch`, `2 launches`.
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_keep_three_figures() {
        for (value, unit, text) in [
            (0.000_152_4, "s", "152 µs"),
            (0.999_6, "s", "1.00 s"),
            (4321.0, "s", "4320 s"),
            (1.5e9, "B/s", "1.50 GB/s"),
            (999_700.0, "flop/s", "1.00 Mflop/s"),
            (-0.0123, "s", "-12.3 ms"),
            (0.0, "s", "0 s"),
            (2.5e8, "updates/s", "250M updates/s"),
            (12_345.0, "MB/s", "12300 MB/s"),
            (0.5, "ms", "0.500 ms"),
            (1.049, "", "1.05"),
            (3e-20, "s", "3.00e-20 s"),
            (f64::NAN, "s", "n/a"),
        ] {
            assert_eq!(quantity(value, unit), text);
        }
    }

    #[test]
    fn sizes_show_which_unit_was_read() {
        for (bytes, text) in [
            (0, "0 B"),
            (8, "8 B"),
            (1 << 20, "1 MiB"),
            (1_000_000, "1 MB"),
            (1536, "1.5 KiB"),
            (512_000_000, "512 MB"),
            (1_024_000, "1000 KiB"),
            (1_234_567, "1234567 B"),
            (u64::MAX, "18446744073709551615 B"),
        ] {
            assert_eq!(size(bytes), text);
        }
    }

    #[test]
    fn a_written_size_reads_back_the_same() {
        for bytes in (0..3000)
            .chain((0..3000).map(|k| k * 2560))
            .chain((0..3000).map(|k| k << 18))
        {
            assert_eq!(
                ranksweep_protocol::parse_size(&size(bytes)),
                Some(bytes as i64)
            );
        }
    }

    #[test]
    fn durations_carry_when_rounded() {
        for (seconds, text) in [
            (0.25, "250 ms"),
            (4.5, "4.5 s"),
            (10.0, "10 s"),
            (59.97, "1 min"),
            (200.0, "3 min 20 s"),
            (3599.7, "1 h"),
            (5400.0, "1 h 30 min"),
            (100_800.0, "1 d 4 h"),
        ] {
            assert_eq!(duration(seconds), text);
        }
    }

    #[test]
    fn small_percentages_keep_a_decimal() {
        assert_eq!(
            [0.042, 0.05, 0.0999, 0.314].map(percent),
            ["4.2%", "5%", "10%", "31%"]
        );
    }
}
