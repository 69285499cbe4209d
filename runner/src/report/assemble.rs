//! Makes the whole report of an experiment from its results.

use itertools::{Itertools, izip};

use super::answer;
use super::ceilings::{MeasuredCeiling, share_of_ceiling};
use super::judgement::{Judgement, baseline_id};
use super::outliers::outliers;
use super::results::{MeasuredPoint, Results};
use super::scaling::scaling;
use super::types::{CeilingReport, PointReport, Report, SCHEMA, ScalingReport};
use crate::stats::Estimate;

/// Sets each point beside its relatives and its machine's `ceilings`, and words the answer.
pub fn assemble(
    mut results: Results,
    judgement: Judgement,
    baseline_is_missing: bool,
    ceilings: &[MeasuredCeiling],
) -> Report {
    if baseline_is_missing {
        let note = match baseline_id(&results) {
            Some(id) => format!("Its baseline, experiment {id}, has been deleted."),
            None => "Its baseline was not imported with it.".into(),
        };
        results.outline.notes.push(note);
    }
    let scalings = scaling(&results);
    let outliers = outliers(&results);
    let shares = results
        .points
        .iter()
        .map(|measured| share_of_ceiling(&results, measured, ceilings))
        .collect_vec();
    let points = izip!(results.points, scalings, shares, outliers)
        .map(|(measured, scaling, share, outlier)| point_report(measured, scaling, share, outlier))
        .collect_vec();
    let answer = answer::of_experiment(results.state, &results.outline, &points, &judgement);
    Report {
        schema: SCHEMA,
        id: results.id,
        name: results.name,
        labels: results.labels,
        state: results.state,
        gate: judgement.gate,
        answer,
        submitted_at: results.submitted_at,
        outline: results.outline,
        provenances: results.provenances,
        points,
        comparisons: judgement.comparisons,
        contrast: judgement.contrast,
    }
}

fn point_report(
    measured: MeasuredPoint,
    scaling: Option<ScalingReport>,
    ceiling: Option<CeilingReport>,
    outlier: Option<Estimate>,
) -> PointReport {
    PointReport {
        point: measured.point,
        label: measured.label,
        machine: measured.machine,
        hosts: measured.hosts,
        state: measured.state,
        launches: measured.launches,
        failed_launches: measured.failed_launches,
        error: measured.error,
        provenance: measured.provenance,
        primary_metric: measured.primary_metric,
        noisy: measured.noisy,
        metrics: measured.metrics,
        checks: measured.checks,
        facts: measured.facts,
        scaling,
        ceiling,
        outlier,
    }
}
