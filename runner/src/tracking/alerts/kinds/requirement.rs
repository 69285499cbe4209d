//! A requirement that has begun to be missed.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::case::{Case, Kind, Remark, Symptom};
use crate::report::{RequirementVerdict, Results, judge_requirements};
use crate::tracking::alerts::types::AlertKind;
use crate::tracking::changes::BareObservation;

pub const KIND: Kind = Kind {
    name: AlertKind::Requirement,
    remarks,
    examine,
};

/// Words the worst miss of each metric of each point.
fn remarks(results: &Results) -> Vec<Remark> {
    let points = results.points.iter().enumerate();
    let place_by_key: HashMap<&String, usize> = points
        .map(|(place, measured)| (&measured.point.key, place))
        .collect();
    let reports = judge_requirements(results);
    reports
        .iter()
        .filter(|report| report.verdict == RequirementVerdict::Missed)
        .unique_by(|report| (&report.point, &report.metric))
        .filter_map(|report| {
            Some(Remark {
                point: *place_by_key.get(report.point.as_ref()?)?,
                metric: report.metric.clone(),
                text: report.miss(),
            })
        })
        .collect()
}

/// A miss is certain at once, since its whole interval lies beyond the limit.
fn examine(case: &Case) -> Vec<Symptom> {
    let name = KIND.name.to_string();
    let symptom = |spell: RangeInclusive<usize>| {
        let remark = case.history[*spell.start()].remarks.get(&name);
        let detail = remark.map_or("missed its requirement", String::as_str);
        Symptom::certain(spell, detail.into())
    };
    case.spells(has_missed).into_iter().map(symptom).collect()
}

/// Only a run that meets the limits ends a spell. Otherwise a figure that wavers around its limit,
/// or a run from a file without requirements, would have the same miss announced again.
fn has_missed(observation: &BareObservation) -> Option<bool> {
    match observation.required?.verdict {
        RequirementVerdict::Missed => Some(true),
        RequirementVerdict::Met => Some(false),
        RequirementVerdict::Undecided => None,
    }
}
