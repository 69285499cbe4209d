//! Puts a report's title, answer, grids and notes in their order.

use itertools::Itertools;

use super::best::{Snippet, best_grid, best_notes, best_snippets};
use super::bisection::{bisection_grids, passed_over_notes};
use super::comparisons::{comparisons_grid, contrast_notes, differences_grid};
use super::explanations::{culprit_grids, explanation_grids, scaling_limits_grid};
use super::grid::Grid;
use super::points::points_grids;
use super::profiles::profiles_grid;
use super::requirements::requirements_grid;
use crate::base::ids::ExperimentId;
use crate::base::units::count;
use crate::report::gate::gate_in_place_of;
use crate::report::types::{CompareReport, Report};

pub struct Page {
    pub title: String,
    pub answer: String,
    pub grids: Vec<Grid>,
    pub snippets: Vec<Snippet>,
    pub notes: Vec<String>,
}

/// Lays out a report. Its points show `metrics`, or with none those that the experiment is about.
pub fn of_report(report: &Report, metrics: &[String]) -> Page {
    let mut grids = Vec::from_iter(requirements_grid(&report.requirements));
    grids.extend(points_grids(report, metrics, None));
    grids.extend(profiles_grid(&report.points));
    grids.extend(scaling_limits_grid(&report.points));
    grids.extend(comparisons_grid(&report.comparisons));
    grids.extend(explanation_grids(&report.comparisons));
    grids.extend(report.contrast.as_ref().and_then(differences_grid));
    grids.extend(best_grid(report));

    let mut notes = failure_notes(report);
    if let Some(bisection) = &report.outline.bisection {
        // Its points are shown only to one who asks for their metrics.
        if metrics.is_empty() {
            grids.clear();
        }
        grids.extend(bisection_grids(bisection));
        grids.extend(culprit_grids(&report.explanations));
        notes = passed_over_notes(bisection).collect();
    }
    notes.extend(best_notes(&report.best));
    notes.extend(report.outline.notes.iter().cloned());
    if report.points.iter().any(|point| point.point.oversubscribed) {
        let note = "Oversubscribed points have more ranks than cores, so their timings say little.";
        notes.push(note.into());
    }
    notes.extend(report.contrast.iter().flat_map(contrast_notes));

    let outcome = match gate_in_place_of(report.state, report.gate) {
        Some(gate) => format!("gate {gate}"),
        None => report.state.to_string(),
    };
    Page {
        title: format!("{}: {outcome}", side_name(&report.name, report.id, None)),
        answer: report.answer.clone(),
        grids,
        snippets: best_snippets(&report.best),
        notes,
    }
}

pub fn of_comparison(report: &CompareReport) -> Page {
    let contrast = &report.contrast;
    let candidate_variant = contrast.candidate_variant.as_deref();
    let baseline_variant = contrast.baseline_variant.as_deref();
    let candidate = side_name(&report.name, report.id, candidate_variant);
    let baseline = side_name(&contrast.name, contrast.experiment, baseline_variant);
    let mut grids = Vec::from_iter(comparisons_grid(&report.comparisons));
    grids.extend(explanation_grids(&report.comparisons));
    grids.extend(differences_grid(contrast));
    let failures = report
        .failures
        .iter()
        .map(|failure| failure_note(&failure.label, &failure.error));
    Page {
        title: format!("{candidate} against {baseline}"),
        answer: report.answer.clone(),
        grids,
        snippets: Vec::new(),
        notes: failures.chain(contrast_notes(contrast)).collect(),
    }
}

fn side_name(name: &str, id: ExperimentId, variant: Option<&str>) -> String {
    match variant {
        Some(variant) => format!("{name} (experiment {id}, variant {variant})"),
        None => format!("{name} (experiment {id})"),
    }
}

/// Says why points failed. The rows of one table that failed alike share a note.
fn failure_notes(report: &Report) -> Vec<String> {
    let failures = report.points.iter().filter_map(|point| {
        let cause = (point.point.planned_key(), point.error.as_deref()?);
        Some((cause, &point.label))
    });
    let count_by_cause = failures.clone().counts_by(|(cause, _)| cause);
    let note = |(cause @ (_, error), label): ((&str, &str), &String)| match count_by_cause[&cause] {
        1 => failure_note(label, error),
        rows => {
            let others = count(rows - 1, "more row", "more rows");
            failure_note(&format!("{label} and {others} of its table"), error)
        }
    };
    failures.unique_by(|(cause, _)| *cause).map(note).collect()
}

fn failure_note(label: &str, error: &str) -> String {
    format!("{label} failed: {error}")
}
