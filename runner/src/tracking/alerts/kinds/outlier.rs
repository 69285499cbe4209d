//! A host that stands out from its peers.

use super::case::{Case, Kind, Remark, Symptom};
use crate::report::{Results, change, outliers};
use crate::tracking::alerts::types::AlertKind;

/// A host that stays slow is reported again after this many seconds.
const REMINDER: f64 = 30.0 * 86_400.0;

pub const KIND: Kind = Kind {
    name: AlertKind::Outlier,
    remarks,
    examine,
};

fn remarks(results: &Results) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for (point, outlier) in outliers(results).into_iter().enumerate() {
        remarks.extend(outlier.map(|times_worse| Remark {
            point,
            metric: results.points[point].primary_metric.clone(),
            text: format!("{} than its peers", change(times_worse.value)),
        }));
    }
    remarks
}

/// An outlier is certain at once, since its peers, measured at the same time, are the evidence.
fn examine(case: &Case) -> Vec<Symptom> {
    let name = KIND.name.to_string();
    let mut symptoms: Vec<Symptom> = Vec::new();
    for (place, observation) in case.history.iter().enumerate() {
        let Some(remark) = observation.remarks.get(&name) else {
            continue;
        };
        let is_recent = |symptom: &&mut Symptom| {
            let reported_at = case.history[*symptom.span.start()].at;
            observation.at.seconds_since(reported_at) < REMINDER
        };
        match symptoms.last_mut().filter(is_recent) {
            Some(symptom) => symptom.span = *symptom.span.start()..=place,
            None => symptoms.push(Symptom::certain(place..=place, remark.clone())),
        }
    }
    symptoms
}
