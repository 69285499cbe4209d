//! Who is launched in a final: those who may win, and all that something else needs.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::base::state::State;
use crate::experiment::plan::{Outline, Point, Search};
use crate::report::MeasuredPoint;

/// Gives the keys of the planned points that a final with these `survivors` would launch.
///
/// They all share its rounds, so whatever is set side by side has been interleaved.
pub fn entrants<'a>(
    outline: &Outline,
    search: &Search,
    points: &'a [MeasuredPoint],
    survivors: &[&'a MeasuredPoint],
) -> BTreeSet<&'a str> {
    let sound = points.iter().filter(|it| it.state != State::Failed);
    let sound = sound.map(|measured| &*measured.point);
    let by_key: HashMap<&String, &Point> = sound.clone().map(|it| (&it.key, it)).collect();
    let baselines_of = |point: &'a Point| point.baselines().filter_map(|key| by_key.get(key));
    let survivor_keys: HashSet<&String> = survivors.iter().map(|it| &it.point.key).collect();

    let is_never_dropped = |point: &Point| {
        let key = point.planned_key();
        let is_needed = outline.is_in_plain_sweep(point) || search.gated.contains(key);
        is_needed && !search.progress.finalists.contains_key(key)
    };
    // A setting that is good in the baseline and far behind here is what a comparison is to find.
    let may_have_regressed = |point: &'a Point| {
        baselines_of(point).any(|baseline| {
            survivor_keys.contains(&baseline.key) && has_same_setting(outline, point, baseline)
        })
    };
    let mut keys = BTreeSet::new();
    for point in sound.clone() {
        let is_survivor = survivor_keys.contains(&point.key);
        if is_survivor || is_never_dropped(point) || may_have_regressed(point) {
            keys.insert(point.planned_key());
            keys.extend(baselines_of(point).map(|baseline| baseline.planned_key()));
        }
    }
    let defaults = survivors
        .iter()
        .filter_map(|it| it.point.defaults.as_deref());
    let defaults: HashSet<&str> = defaults.collect();
    let planned_keys = sound.map(Point::planned_key);
    keys.extend(planned_keys.filter(|key| defaults.contains(key)));
    keys
}

fn has_same_setting(outline: &Outline, point: &Point, other: &Point) -> bool {
    let sweep = outline.sweeps.get(point.sweep);
    let mut searched = sweep.into_iter().flat_map(|sweep| &sweep.searched);
    searched.all(|axis| point.coordinate(axis) == other.coordinate(axis))
}
