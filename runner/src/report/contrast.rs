//! How the two sides of a comparison differ, apart from their measurements.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;

use super::matching::{Pair, Side};
use super::results::MeasuredPoint;
use super::types::{Contrast, Difference};
use crate::base::state::State;
use crate::experiment::plan::series_label;

/// The provenance entries that a point lacks when nothing was set.
const TUNING_ENTRIES: [&str; 2] = ["env", "mca"];

pub fn contrast(baseline: &Side, candidate: &Side, pairs: &[Pair], used_history: bool) -> Contrast {
    Contrast {
        experiment: baseline.results.id,
        name: baseline.results.name.clone(),
        missing: false,
        baseline_variant: baseline.variant.map(String::from),
        candidate_variant: candidate.variant.map(String::from),
        interleaved: baseline.results.id == candidate.results.id,
        used_history,
        only_in_baseline: unmatched(baseline, pairs.iter().map(|pair| pair.baseline)),
        only_in_candidate: unmatched(candidate, pairs.iter().map(|pair| pair.candidate)),
        differences: Difference::between(&set_up(baseline), &set_up(candidate)),
    }
}

/// The labels of a side's points that are not among those `matched`, nor dropped.
fn unmatched<'a>(side: &Side, matched: impl Iterator<Item = &'a MeasuredPoint>) -> Vec<String> {
    let matched_keys: HashSet<&String> = matched.map(|measured| &measured.point.key).collect();
    side.points
        .iter()
        .filter(|measured| measured.state != State::Dropped)
        .map(|measured| &measured.point)
        .filter(|point| !matched_keys.contains(&point.key))
        .map(|point| series_label(side.results.outline.kernel(&point.kernel), point))
        .collect()
}

/// Every value that each provenance entry, each label and the machine take on a side.
fn set_up(side: &Side) -> BTreeMap<String, String> {
    let mut values = BTreeMap::<String, BTreeSet<&str>>::new();
    let indices = side.points.iter().filter_map(|point| point.provenance);
    let provenances = indices
        .unique()
        .map(|index| &side.results.provenances[index])
        .collect_vec();
    for (name, value) in provenances.iter().copied().flatten() {
        values.entry(name.clone()).or_default().insert(value);
    }
    // A side on which only some points have a setting must not look as if all had it.
    for name in TUNING_ENTRIES {
        if let Some(of_entry) = values.get_mut(name)
            && provenances
                .iter()
                .any(|entries| !entries.contains_key(name))
        {
            of_entry.insert("(none)");
        }
    }
    for (key, value) in &side.results.labels {
        let name = format!("label {key}");
        values.entry(name).or_default().insert(value);
    }
    let machines = side.points.iter().map(|point| point.machine.as_str());
    values.entry("machine".into()).or_default().extend(machines);
    values
        .into_iter()
        .map(|(name, values)| (name, values.iter().join(" | ")))
        .collect()
}
