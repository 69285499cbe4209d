//! The ranges, ticks and units of a figure's axes.

use itertools::Itertools;
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use super::types::{Axis, Tick};
use crate::base::units::scaled_unit;

/// Values that span more than this factor get a logarithmic scale by default.
const WIDE_RANGE: f64 = 30.0;

/// The room beyond the outermost values, as a share of what they span.
const PADDING: f64 = 0.06;

/// The least share of the x axis between two labelled numbers, and the most labelled names.
const TICK_GAP: f64 = 0.075;
const MOST_NAMES: usize = 32;
const MOST_Y_TICKS: usize = 8;

pub fn is_wide(values: &[f64]) -> bool {
    let (least, most) = extent(values);
    least > 0.0 && most / least > WIDE_RANGE
}

fn extent(values: &[f64]) -> (f64, f64) {
    let ends = values.iter().copied().minmax().into_option();
    ends.unwrap_or((0.0, 1.0))
}

/// Makes an x axis with one step for each of these names, from 0.
pub fn named_axis(title: &str, names: Vec<String>) -> Axis {
    let count = names.len();
    let ticks = names.into_iter().enumerate().map(|(index, label)| Tick {
        value: index as f64,
        label,
    });
    Axis {
        title: title.into(),
        is_log: false,
        start: -0.5,
        end: count as f64 - 0.5,
        ticks: ticks.step_by(count.div_ceil(MOST_NAMES)).collect(),
    }
}

/// Makes an x axis through two or more rising numbers, and gives the position of each.
///
/// It is logarithmic if they grow by factors. The zero with which tables of sizes start then goes
/// a step before the next size.
pub fn numeric_axis(title: &str, mut ticks: Vec<Tick>) -> (Axis, Vec<f64>) {
    let numbers = ticks.iter().map(|tick| tick.value);
    let non_zero = numbers.filter(|&number| number != 0.0).collect_vec();
    let is_log = grow_by_factors(&non_zero);
    if is_log && ticks[0].value == 0.0 {
        ticks[0].value = non_zero[0] * non_zero[0] / non_zero[1];
    }
    let positions = ticks.iter().map(|tick| tick.value).collect_vec();
    let mut axis = padded_axis(title.into(), is_log, extent(&positions));
    for tick in ticks {
        let gap_after = |last: &Tick| axis.share_of(tick.value) - axis.share_of(last.value);
        if axis
            .ticks
            .last()
            .is_none_or(|last| gap_after(last) >= TICK_GAP)
        {
            axis.ticks.push(tick);
        }
    }
    (axis, positions)
}

/// Says whether rising numbers would crowd the low end of a linear scale, as 1, 2, 4 and 8 do.
fn grow_by_factors(numbers: &[f64]) -> bool {
    let [first, _, .., last] = *numbers else {
        return false;
    };
    let middle = numbers[(numbers.len() - 1) / 2];
    first > 0.0 && middle - first < 0.4 * (last - first)
}

fn padded_axis(title: String, is_log: bool, (start, end): (f64, f64)) -> Axis {
    let tight = Axis {
        title,
        is_log,
        start,
        end,
        ticks: Vec::new(),
    };
    Axis {
        start: tight.shifted(start, -PADDING),
        end: tight.shifted(end, PADDING),
        ..tight
    }
}

/// Makes the y axis for values in `unit`. Gives it with the amount that counts as 1 along it.
///
/// A linear axis always includes zero, so that no difference looks larger than it is.
pub fn value_axis(name: &str, unit: &str, values: &[f64], is_log: bool) -> (Axis, f64) {
    let (least, most) = extent(values);
    let typical = if is_log {
        (least * most).sqrt()
    } else {
        most.max(-least)
    };
    let (divisor, unit) = scaled_unit(typical, unit);
    let title = match unit.as_str() {
        "" => name.into(),
        unit => format!("{name} ({unit})"),
    };
    let (least, most) = (least / divisor, most / divisor);
    let (mut axis, tick_values) = if is_log {
        // Over a factor of at least five, there are always two round values to label.
        let widening = (5.0 * least / most).sqrt().max(1.0);
        let mut axis = padded_axis(title, true, (least / widening, most * widening));
        // Crosses for failures lie at the foot, where no value must be.
        axis.start = axis.shifted(axis.start, -PADDING / 2.0);
        let ticks = log_ticks(axis.start, axis.end);
        (axis, ticks)
    } else {
        let end = if least == 0.0 && most == 0.0 {
            1.0
        } else {
            most.max(0.0)
        };
        let mut axis = padded_axis(title, false, (least.min(0.0), end));
        if least >= 0.0 {
            axis.start = 0.0;
        }
        let ticks = RangedCoordf64::from(axis.start..axis.end).key_points(MOST_Y_TICKS);
        (axis, ticks)
    };
    let tick = |value| Tick {
        value,
        label: tick_label(value),
    };
    axis.ticks = tick_values.into_iter().map(tick).collect();
    (axis, divisor)
}

/// Puts ticks at 1, 2 and 5 times the powers of ten or, if those are too many, at some powers.
fn log_ticks(start: f64, end: f64) -> Vec<f64> {
    let exponents = start.log10().floor() as i32..=end.log10().ceil() as i32;
    let multiples_of_powers = |multiples: &[f64]| {
        let powers = exponents.clone().map(|exponent| 10f64.powi(exponent));
        let values = powers.flat_map(|power| multiples.iter().map(move |times| times * power));
        values
            .filter(|value| (start..=end).contains(value))
            .collect_vec()
    };
    let fine = multiples_of_powers(&[1.0, 2.0, 5.0]);
    if fine.len() <= MOST_Y_TICKS {
        return fine;
    }
    let powers = multiples_of_powers(&[1.0]);
    let stride = powers.len().div_ceil(MOST_Y_TICKS);
    powers.into_iter().step_by(stride).collect()
}

fn tick_label(value: f64) -> String {
    let value = rounded(value);
    if value == 0.0 {
        "0".into()
    } else if (1e-4..1e7).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// Rounds to nine digits, which drops what arithmetic has added to a round number.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.8e}").parse().unwrap_or(value)
}
