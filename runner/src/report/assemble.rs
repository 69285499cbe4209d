//! Makes the whole report of an experiment from its results.

use itertools::{Itertools, izip};

use super::answer::{self, Findings};
use super::ceilings::{MeasuredCeiling, share_of_ceiling};
use super::compare::Judgement;
use super::outliers::outliers;
use super::results::{MeasuredPoint, Results};
use super::scaling::scaling;
use super::types::{CeilingReport, PointReport, Report, SCHEMA, ScalingReport};
use crate::stats::Estimate;

/// Sets each point beside its relatives and its machine's `ceilings`, and words the answer.
pub fn assemble(results: Results, judgement: Judgement, ceilings: &[MeasuredCeiling]) -> Report {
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
    let answer = answer::of(&Findings {
        state: results.state,
        outline: &results.outline,
        points: &points,
        comparisons: &judgement.comparisons,
        gate: judgement.gate,
    });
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
