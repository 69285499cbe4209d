//! A series that has moved to a new level, or may have.

use super::case::{Case, Certainty, Kind, Symptom};
use crate::stats::SMALLEST_EFFECT;
use crate::tracking::alerts::types::AlertKind;
use crate::tracking::changes::Counted;
use crate::tracking::detect::{Change, MOST_RERUNS};

pub const KIND: Kind = Kind {
    name: AlertKind::Change,
    remarks: |_| Vec::new(),
    examine,
};

fn examine(case: &Case) -> Vec<Symptom> {
    if !case.is_level_watched {
        return Vec::new();
    }
    let counted = Counted::of(&case.history, case.better);
    let Counted { indices, runs } = &counted;
    let (places, changes): (Vec<usize>, Vec<&Change>) = (case.changes.iter())
        .filter_map(|placed| Some((indices.binary_search(&placed.change.index).ok()?, placed)))
        .filter(|&(start, _)| start > 0)
        .map(|(start, placed)| (start, &placed.change))
        .unzip();

    let mut symptoms = Vec::new();
    for (&start, change) in places.iter().zip(changes) {
        if is_too_small(change) || (runs.has_lasted(start) && may_be_no_change(change)) {
            continue;
        }
        let certainty = if runs.is_proven(&places, start) {
            Certainty::Proven
        } else {
            Certainty::Shown
        };
        let level = &indices[runs.level_from(&places, start)];
        symptoms.push(symptom(case, &counted, level, change.clone(), certainty));
    }
    if let Some(start) = runs.suspect(&places) {
        let change = Change {
            index: indices[start],
            ..runs.change_at(&places, start)
        };
        let level = &indices[start..];
        symptoms.push(symptom(case, &counted, level, change, Certainty::Suspected));
    }
    symptoms
}

fn is_too_small(change: &Change) -> bool {
    let is_small = |ratio: f64| ratio.ln().abs() < SMALLEST_EFFECT.ln_1p();
    change.ratio.is_some_and(is_small)
}

fn may_be_no_change(change: &Change) -> bool {
    let interval = change.low.zip(change.high);
    interval.is_some_and(|(low, high)| (low..=high).contains(&1.0))
}

/// `level` holds the places in the history of the new level's runs.
fn symptom(
    case: &Case,
    counted: &Counted,
    level: &[usize],
    change: Change,
    certainty: Certainty,
) -> Symptom {
    let first = level[0];
    let last = level[level.len() - 1];
    let observations = level.iter().map(|&place| &case.history[place]);
    let reruns: usize = observations.map(|run| run.reruns.len()).sum();
    // A re-run measures how things are now, which says nothing about a level that has ended.
    let can_be_repeated = counted.indices.last() == Some(&last) && !case.history[last].is_imported;
    let start = counted.indices.partition_point(|&index| index < first);
    Symptom {
        span: first..=last,
        certainty,
        is_news: true,
        change: Some(change),
        detail: None,
        evidence: counted.runs.values_since(start),
        to_repeat: (can_be_repeated && reruns < MOST_RERUNS).then_some(last),
    }
}
