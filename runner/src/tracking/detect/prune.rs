//! Drops changes that are real enough to the model, but not worth anyone's attention.

use super::{jumps, quantile};

/// The values on each side of a change that it is judged by.
const SIDE: usize = 125;

/// The smallest step between two long levels, on the log scale.
const SMALLEST_STEP: f64 = 0.0072;

/// Fewer values that have been left behind are strays, however far out.
const SHORTEST_LEVEL: usize = 3;

/// A short level needs a larger step: larger by one of these over its length.
/// The newest needs least, since it may last, and a slow spell that passed needs most.
const IF_NEWEST: f64 = 0.062;
const IF_PAST: f64 = 0.15;
const IF_SLOW_SPELL: f64 = 0.3;
/// A fast spell leaves nothing to repair, so a very short one needs this over its length squared.
const IF_FAST_SPELL: f64 = 2.6;

/// The model knows one spread, so it cuts a restless stretch into many levels. A side is restless
/// by as much as this quantile of its departures exceeds so many of the history's typical jumps.
const RESTLESS_SHARE: f64 = 0.75;
const CALM_JUMPS: f64 = 4.4;
/// A step between two restless sides needs to be larger by so many times the lesser restlessness.
const IF_RESTLESS: f64 = 3.9;

/// `values` are logs, slower upwards, and `places` are in order.
///
/// Dropping a change joins two levels and may strengthen its neighbours, so these wait a round.
pub fn prune(values: &[f64], mut places: Vec<usize>) -> Vec<usize> {
    let calm = CALM_JUMPS * quantile(&jumps(values), 0.5);
    loop {
        let strengths = strengths(values, &places, calm);
        let is_weakest = |i: usize| {
            strengths[i] < 1.0
                && (i == 0 || strengths[i] < strengths[i - 1])
                && strengths
                    .get(i + 1)
                    .is_none_or(|&next| strengths[i] <= next)
        };
        places = (0..places.len())
            .filter(|&i| !is_weakest(i))
            .map(|i| places[i])
            .collect();
        if places.len() == strengths.len() {
            return places;
        }
    }
}

/// Each change's step over the step that it needs.
fn strengths(values: &[f64], places: &[usize], calm: f64) -> Vec<f64> {
    let bounds = [&[0], places, &[values.len()]].concat();
    let measure = |at: &[usize]| {
        let before = Side::of(&values[at[0].max(at[1].saturating_sub(SIDE))..at[1]]);
        let after = Side::of(&values[at[1]..at[2].min(at[1] + SIDE)]);
        (
            after.level - before.level,
            (before.spread.min(after.spread) - calm).max(0.0),
        )
    };
    let (steps, restlessness): (Vec<f64>, Vec<f64>) = bounds.windows(3).map(measure).unzip();
    let for_level = |i: usize| {
        let into = i.checked_sub(1).map(|before| steps[before]);
        for_brevity(bounds[i + 1] - bounds[i], into, steps.get(i).copied())
    };
    let needed = |i: usize| {
        SMALLEST_STEP + for_level(i).max(for_level(i + 1)) + IF_RESTLESS * restlessness[i]
    };
    (0..steps.len())
        .map(|i| steps[i].abs() / needed(i))
        .collect()
}

/// How much larger the steps `into` and `out` of a level of this length must be.
fn for_brevity(length: usize, into: Option<f64>, out: Option<f64>) -> f64 {
    let is_slower = |step: f64| step > 0.0;
    let per_value = match (into.map(is_slower), out.map(is_slower)) {
        (_, Some(_)) if length < SHORTEST_LEVEL => f64::INFINITY,
        (Some(false), Some(true) | None) => IF_FAST_SPELL / length as f64,
        (Some(true), Some(false)) => IF_SLOW_SPELL,
        (_, Some(_)) => IF_PAST,
        (_, None) => IF_NEWEST,
    };
    per_value / length as f64
}

struct Side {
    level: f64,
    spread: f64,
}

impl Side {
    fn of(values: &[f64]) -> Self {
        let level = quantile(values, 0.5);
        let departures: Vec<f64> = values.iter().map(|value| (value - level).abs()).collect();
        Self {
            level,
            spread: quantile(&departures, RESTLESS_SHARE),
        }
    }
}
