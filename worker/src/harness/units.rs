//! Writes figures with their units, for people.

/// Writes four digits, with an SI prefix on the unit. Seconds get no prefix above 1.
pub fn format_quantity(value: f64, unit: &str) -> String {
    const PREFIXES: [&str; 9] = ["n", "µ", "m", "", "k", "M", "G", "T", "P"];
    let takes_no_prefix = unit.is_empty() || value == 0.0;
    let power_of_1000 = if takes_no_prefix {
        0.0
    } else {
        let highest = if unit == "s" { 0.0 } else { 5.0 };
        (value.abs().log10() / 3.0).floor().clamp(-3.0, highest)
    };
    let scaled = value / 1000f64.powf(power_of_1000);
    let decimals = (3.0 - scaled.abs().max(1.0).log10().floor()) as usize;
    let prefix = PREFIXES[(power_of_1000 + 3.0) as usize];
    format!("{scaled:.decimals$} {prefix}{unit}")
        .trim_end()
        .into()
}

/// Writes a number of bytes with one decimal and a binary prefix.
pub fn format_bytes(count: u64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = count.max(1).ilog(1024);
    let scaled = count as f64 / 1024f64.powi(power as i32);
    format!("{scaled:.1} {}", UNITS[power as usize])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_have_four_digits_and_a_prefix() {
        assert_eq!(format_quantity(0.000_123_456, "s"), "123.5 µs");
        assert_eq!(format_quantity(4000.0, "s"), "4000 s");
        assert_eq!(format_quantity(3.2e10, "B/s"), "32.00 GB/s");
        assert_eq!(format_quantity(1.0071, ""), "1.007");
        assert_eq!(format_quantity(0.0, "s"), "0.000 s");
        assert_eq!(format_bytes(3 << 29), "1.5 GiB");
    }
}
