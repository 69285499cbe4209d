//! Makes the whole report of an experiment from its results.

use std::collections::HashMap;

use itertools::{Itertools, izip};

use super::ceilings::{MeasuredCeiling, share_of_ceiling};
use super::explanation::explain_culprits;
use super::judgement::{Judgement, baseline_id};
use super::outliers::outliers;
use super::results::{MeasuredPoint, Results};
use super::scaling::figures_by_sweep;
use super::types::{CeilingReport, Comparison, PointReport, Report, SCHEMA, SweepFigures};
use super::{answer, best, bisection, profile};
use crate::experiment::open_mpi::note_on_ignored_choice;
use crate::experiment::plan::{label_in_sweep, series_label};
use crate::stats::Estimate;

/// Sets each point beside its relatives and its machine's `ceilings`, and words the answer.
pub fn assemble(
    mut results: Results,
    mut judgement: Judgement,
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
    let idle_requirements = results.outline.note_on_idle_requirements();
    results.outline.notes.extend(idle_requirements);
    let recorded_mca = results
        .provenances
        .iter()
        .filter_map(|entries| entries.get("mca"));
    let ignored_choices = recorded_mca.filter_map(|mca| note_on_ignored_choice(mca));
    results.outline.notes.extend(ignored_choices.unique());
    if !results.is_against_earlier() {
        label_by_sweep(&results, &mut judgement.comparisons);
    }
    let best = best::winners(&results);
    let explanations = explain_culprits(&results);
    let figures = figures_by_sweep(&results);
    let outliers = outliers(&results);
    let shares = results
        .points
        .iter()
        .map(|measured| share_of_ceiling(&results, measured, ceilings).map(Box::new))
        .collect_vec();
    let points = izip!(results.points, figures, shares, outliers)
        .map(|(measured, by_sweep, share, outlier)| {
            point_report(measured, by_sweep, share, outlier)
        })
        .collect_vec();
    let answer = match &results.outline.bisection {
        Some(bisection) => bisection::answer(bisection, &explanations, results.state),
        None => answer::of_experiment(results.state, &results.outline, &points, &best, &judgement),
    };
    Report {
        schema: SCHEMA,
        id: results.id,
        name: results.name,
        labels: results.labels,
        state: results.state,
        gate: judgement.gate,
        answer,
        requirements: judgement.requirements,
        best,
        submitted_at: results.submitted_at,
        outline: results.outline,
        provenances: results.provenances,
        points,
        comparisons: judgement.comparisons,
        contrast: judgement.contrast,
        explanations,
    }
}

/// Labels each comparison of a shared point as the sweep that asked for it would.
///
/// Where its sweeps give a point different baselines, each label also names its baseline.
fn label_by_sweep(results: &Results, comparisons: &mut [Comparison]) {
    let outline = &results.outline;
    let points = results.points.iter().map(|measured| &measured.point);
    let by_key: HashMap<_, _> = points.map(|point| (&point.key, point)).collect();
    for comparison in comparisons {
        let baseline_key = &comparison.baseline.key;
        let (Some(point), Some(baseline)) =
            (by_key.get(&comparison.point), by_key.get(baseline_key))
        else {
            continue;
        };
        let mut memberships = point.memberships.iter();
        let Some(membership) =
            memberships.find(|member| member.baseline.as_ref() == Some(baseline_key))
        else {
            continue;
        };
        comparison.label = label_in_sweep(outline, point, membership.sweep);
        if point.baselines().count() > 1 {
            let baseline_label = series_label(outline.kernel(&baseline.kernel), baseline);
            comparison.label += &format!(" (against {baseline_label})");
        }
    }
}

fn point_report(
    measured: MeasuredPoint,
    by_sweep: Vec<SweepFigures>,
    ceiling: Option<Box<CeilingReport>>,
    outlier: Option<Estimate>,
) -> PointReport {
    PointReport {
        point: measured.point,
        label: measured.label,
        machine: measured.machine,
        hosts: measured.hosts,
        state: measured.state,
        launches: measured.launches,
        search_launches: Some(measured.search_launches).filter(|&count| count > 0),
        failed_launches: measured.failed_launches,
        error: measured.error,
        provenance: measured.provenance,
        primary_metric: measured.primary_metric,
        noisy: measured.noisy,
        metrics: measured.metrics,
        checks: measured.checks,
        facts: measured.facts,
        scaling: by_sweep.first().and_then(|figures| figures.scaling),
        by_sweep,
        ceiling,
        outlier,
        profile: profile::sum_up(&measured.profiles).map(Box::new),
        profile_reason: measured.profiles.reason.clone(),
    }
}
