//! A host that stands out from its peers.

use super::case::{Case, Symptom};
use crate::report::change;
use crate::tracking::alerts::types::AlertKind;

/// A host that stays slow is reported again after this many seconds.
const REMINDER: f64 = 30.0 * 86_400.0;

pub fn examine(case: &Case) -> Option<Symptom> {
    let times_worse = case.outlier?.value;
    let start = case.added_place()?;
    let added = &case.history[start];
    let was_reported_lately = case
        .suspicions_of(AlertKind::Outlier)
        .any(|suspicion| added.at.seconds_since(suspicion.since) < REMINDER);
    if !case.is_primary || added.failed_check || was_reported_lately {
        return None;
    }
    Some(Symptom {
        kind: AlertKind::Outlier,
        start,
        // Its peers, measured at the same time, are the evidence.
        needs_confirming: false,
        change: None,
        detail: Some(format!("{} than its peers", change(times_worse))),
    })
}
