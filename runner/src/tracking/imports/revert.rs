//! Takes one import's changes out of an experiment that later imports may have changed too.

use std::collections::HashSet;

use itertools::Itertools;

use super::content::{Content, Run, SeriesKey};

/// What became of the runs that the import had changed.
#[derive(Default)]
pub struct Reverted {
    pub removed: Vec<Run>,
    pub restored: u64,
    /// Those that a later import has corrected.
    pub kept: u64,
}

/// `before` is what the experiment held before the import. `later` is what it held before each
/// later import that changed it, and last what it holds now.
///
/// Each change of the import is taken out of `later`, up to where another import overwrote it.
pub fn revert(before: &Content, later: &mut [Content]) -> Reverted {
    let after = later[0].clone();
    let runs_before = before.runs_by_series();
    let runs_after = after.runs_by_series();
    let all_series = before.runs.iter().chain(&after.runs).map(Run::series_key);
    let mut changed: Vec<SeriesKey> = all_series
        .unique()
        .filter(|series| !is_same(runs_before.get(series), runs_after.get(series)))
        .collect();
    let change_count = changed.len();
    // An experiment that the import added had no labels to go back to.
    let mut has_own_labels = !before.runs.is_empty();

    for content in later {
        let runs = content.runs_by_series();
        changed.retain(|series| is_same(runs.get(series), runs_after.get(series)));
        let still_changed: HashSet<&SeriesKey> = changed.iter().collect();
        content
            .runs
            .retain(|run| !still_changed.contains(&run.series_key()));
        let earlier_runs = changed.iter().filter_map(|series| runs_before.get(series));
        content.runs.extend(earlier_runs.map(|&run| run.clone()));
        content.order_like(before);

        has_own_labels &= content.labels == after.labels;
        if has_own_labels {
            content.labels.clone_from(&before.labels);
        }
    }
    let added = changed
        .iter()
        .filter(|series| !runs_before.contains_key(series));
    let removed = added.map(|series| runs_after[series].clone()).collect_vec();
    Reverted {
        restored: (changed.len() - removed.len()) as u64,
        kept: (change_count - changed.len()) as u64,
        removed,
    }
}

fn is_same(one: Option<&&Run>, other: Option<&&Run>) -> bool {
    match (one, other) {
        (Some(one), Some(other)) => one.says_the_same(other),
        (None, None) => true,
        _ => false,
    }
}
