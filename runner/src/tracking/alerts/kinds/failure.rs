//! A point that has started to fail one of its checks.

use super::case::{Case, Symptom};
use crate::base::text::clip;
use crate::tracking::alerts::types::AlertKind;

const DETAIL_CHARS: usize = 300;

pub fn examine(case: &Case) -> Option<Symptom> {
    let start = case.added_place()?;
    if !case.is_primary || !case.history[start].failed_check {
        return None;
    }
    // Other failures say nothing about the checks, so they are passed over.
    let last_checked = case.history[..start]
        .iter()
        .rfind(|observation| observation.value.is_some() || observation.failed_check)?;
    if last_checked.failed_check {
        return None;
    }
    Some(Symptom {
        kind: AlertKind::Failure,
        start,
        // A wrong answer is never retried away.
        needs_confirming: false,
        change: None,
        detail: case
            .point
            .error
            .as_ref()
            .map(|error| clip(error, DETAIL_CHARS)),
    })
}
