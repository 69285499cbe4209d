//! Drops changes that are real enough to the model, but not worth anyone's attention.

use std::ops::Range;

use itertools::Itertools;

use super::change::Direction;
use super::values::{jumps, levels, quantile};

/// The values on each side of a change that it is judged by.
const SIDE: usize = 125;

/// The smallest step between two long levels, on the log scale.
const SMALLEST_STEP: f64 = 0.0072;

/// Fewer values that have been left behind are strays, however far out.
pub const SHORTEST_LEVEL: usize = 3;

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

/// Drops the changes at `places` whose steps are too small for the lengths of their levels.
/// `logs` have slower upwards, and `places` are in order.
///
/// Dropping a change joins two levels and may strengthen its neighbours, so these wait a round.
pub fn prune(logs: &[f64], mut places: Vec<usize>) -> Vec<usize> {
    let calm_spread = CALM_JUMPS * quantile(&jumps(logs), 0.5);
    loop {
        let strengths = strengths(logs, &places, calm_spread);
        let kept: Vec<usize> = (0..places.len())
            .filter(|&change| !is_weak_and_weaker_than_neighbours(&strengths, change))
            .map(|change| places[change])
            .collect();
        if kept.len() == places.len() {
            return kept;
        }
        places = kept;
    }
}

fn is_weak_and_weaker_than_neighbours(strengths: &[f64], change: usize) -> bool {
    let strength = strengths[change];
    let previous = strengths[..change].last();
    let next = strengths.get(change + 1);
    strength < 1.0
        && previous.is_none_or(|&previous| strength < previous)
        && next.is_none_or(|&next| strength <= next)
}

/// Gives each change's step over the step that it needs.
fn strengths(logs: &[f64], places: &[usize], calm_spread: f64) -> Vec<f64> {
    let levels: Vec<Range<usize>> = levels(places, logs.len()).collect();
    let steps: Vec<LevelStep> = levels
        .iter()
        .tuple_windows()
        .map(|(before, after)| {
            LevelStep::between(&logs[before.clone()], &logs[after.clone()], calm_spread)
        })
        .collect();
    let extra_for_level = |level: usize| {
        let step_in = steps[..level].last();
        extra_for_brevity(levels[level].len(), step_in, steps.get(level))
    };
    let strength = |(change, step): (usize, &LevelStep)| {
        let for_brevity = extra_for_level(change).max(extra_for_level(change + 1));
        let needed = SMALLEST_STEP + for_brevity + IF_RESTLESS * step.restlessness;
        step.size.abs() / needed
    };
    steps.iter().enumerate().map(strength).collect()
}

/// Gives how much larger the steps into and out of a level of this length must be.
fn extra_for_brevity(
    length: usize,
    step_in: Option<&LevelStep>,
    step_out: Option<&LevelStep>,
) -> f64 {
    use Direction::{Faster, Slower};
    let per_value = match (
        step_in.map(LevelStep::direction),
        step_out.map(LevelStep::direction),
    ) {
        (_, Some(_)) if length < SHORTEST_LEVEL => f64::INFINITY,
        (Some(Faster), Some(Slower) | None) => IF_FAST_SPELL / length as f64,
        (Some(Slower), Some(Faster)) => IF_SLOW_SPELL,
        (_, Some(_)) => IF_PAST,
        (_, None) => IF_NEWEST,
    };
    per_value / length as f64
}

/// The step between two neighbouring levels.
struct LevelStep {
    size: f64,
    /// By how much the spread of the calmer side exceeds that of a calm one.
    restlessness: f64,
}

impl LevelStep {
    fn between(before: &[f64], after: &[f64], calm_spread: f64) -> Self {
        let before = SideOfStep::of(&before[before.len().saturating_sub(SIDE)..]);
        let after = SideOfStep::of(&after[..after.len().min(SIDE)]);
        Self {
            size: after.level - before.level,
            restlessness: (before.spread.min(after.spread) - calm_spread).max(0.0),
        }
    }

    fn direction(&self) -> Direction {
        if self.size > 0.0 {
            Direction::Slower
        } else {
            Direction::Faster
        }
    }
}

/// The values on one side of a step.
struct SideOfStep {
    level: f64,
    spread: f64,
}

impl SideOfStep {
    fn of(values: &[f64]) -> Self {
        let level = quantile(values, 0.5);
        let departures: Vec<f64> = values.iter().map(|value| (value - level).abs()).collect();
        Self {
            level,
            spread: quantile(&departures, RESTLESS_SHARE),
        }
    }
}
