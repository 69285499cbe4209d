//! A point that has started to fail, whether by a check, a crash or a time-out.

use super::case::{Case, Kind, Symptom};
use crate::base::text::clip;
use crate::tracking::alerts::types::AlertKind;
use crate::tracking::changes::BareObservation;

const DETAIL_CHARS: usize = 300;

pub const KIND: Kind = Kind {
    name: AlertKind::Failure,
    remarks: |_| Vec::new(),
    examine,
};

/// A failure is certain at once, since a wrong answer is never retried away.
fn examine(case: &Case) -> Vec<Symptom> {
    if !case.is_primary {
        return Vec::new();
    }
    let mut symptoms = Vec::new();
    for spell in case.spells(has_failed) {
        let start = *spell.start();
        let failure = case.history[start].failure.as_deref().unwrap_or_default();
        symptoms.push(Symptom {
            // A point that never passed has not started to fail.
            is_news: case.counted_before(start).is_some(),
            ..Symptom::certain(spell, clip(failure, DETAIL_CHARS))
        });
    }
    symptoms
}

fn has_failed(observation: &BareObservation) -> Option<bool> {
    if observation.failure.is_some() {
        return Some(true);
    }
    observation.value.map(|_| false)
}
