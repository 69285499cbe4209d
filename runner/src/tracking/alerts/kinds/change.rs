//! A series that may have moved to a new level.

use super::case::{Case, Symptom};
use crate::base::moment::Moment;
use crate::tracking::alerts::types::{AlertKind, AlertState};
use crate::tracking::detect::{Change, OBSERVATIONS_AFTER_DISMISSAL, suspect};

pub fn examine(case: &Case) -> Option<Symptom> {
    let is_being_confirmed = case
        .suspicions
        .iter()
        .any(|suspicion| suspicion.state == AlertState::Provisional);
    let has_new_value = case.history.last()?.counted().is_some();
    if is_being_confirmed || !has_new_value {
        return None;
    }
    let (places, values): (Vec<usize>, Vec<f64>) = case
        .history
        .iter()
        .enumerate()
        .filter_map(|(place, observation)| Some((place, observation.counted()?)))
        .unzip();
    let first_new_value = suspect(&values, case.metric.better)?;
    let start = places[first_new_value];
    if was_raised_lately(case, case.history[start].at) {
        return None;
    }
    let (before, after) = values.split_at(first_new_value);
    Some(Symptom {
        kind: AlertKind::Change,
        start,
        needs_confirming: true,
        change: Some(Change::between(0, before, after, case.metric.better)),
        detail: None,
    })
}

/// Tells whether a change at this time was suspected before, and too little has come in since.
fn was_raised_lately(case: &Case, since: Moment) -> bool {
    case.suspicions_of(AlertKind::Change).any(|suspicion| {
        let later = case
            .history
            .iter()
            .filter(|observation| observation.experiment > suspicion.raised_by);
        suspicion.since == since && later.count() < OBSERVATIONS_AFTER_DISMISSAL
    })
}
