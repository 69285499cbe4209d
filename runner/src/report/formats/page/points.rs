//! The grids of an experiment's points.

use itertools::Itertools;
use ranksweep_protocol::{Ceiling, KernelInfo};

use super::grid::{Grid, Row, Tone, interval, with_interval};
use crate::base::state::State;
use crate::base::units::{figure, percent, quantity};
use crate::experiment::plan::series_label;
use crate::report::answer::change;
use crate::report::types::{PointReport, Report};
use crate::stats::Estimate;

/// Makes a grid for each stretch of points that have the same kernel.
pub fn points_grids(report: &Report) -> Vec<Grid> {
    let stretches = report.points.iter().chunk_by(|point| &point.point.kernel);
    stretches
        .into_iter()
        .map(|(kernel, points)| points_grid(report.outline.kernel(kernel), &points.collect_vec()))
        .collect()
}

/// Makes the grid of some points of one kernel. There must be at least one.
fn points_grid(kernel: Option<&KernelInfo>, points: &[&PointReport]) -> Grid {
    let second_metric = kernel.and_then(|kernel| second_metric(kernel, points));
    let header = [
        "point",
        &points[0].primary_metric,
        "95% interval",
        second_metric.unwrap_or_default(),
        "speed-up",
        "efficiency",
        "launches",
        "notes",
    ];
    let rows = points.iter().map(|point| point_row(point, second_metric));
    Grid::new(shared_description(kernel, points), &header, rows.collect())
}

/// Chooses the metric to show beside the primary one: one that measures a ceiling, or else the next.
fn second_metric<'a>(kernel: &'a KernelInfo, points: &[&PointReport]) -> Option<&'a str> {
    let is_measured = |name| points.iter().any(|point| point.metrics.contains_key(name));
    let metric = kernel
        .metrics
        .iter()
        .skip(1)
        .filter(|metric| is_measured(&metric.name))
        .find_or_first(|metric| matches!(metric.ceiling, Some(Ceiling::Measures(_))))?;
    Some(&metric.name)
}

/// Says what all the points share. That shows how the file was read: 1MB is not 1MiB.
fn shared_description(kernel: Option<&KernelInfo>, points: &[&PointReport]) -> String {
    let first_description = series_label(kernel, &points[0].point);
    let mut shared_words = first_description.split(' ').collect_vec();
    for point in &points[1..] {
        let description = series_label(kernel, &point.point);
        shared_words.retain(|shared| description.split(' ').any(|word| word == *shared));
    }
    shared_words.join(" ")
}

fn point_row(point: &PointReport, second_metric: Option<&str>) -> Row {
    let primary = point.primary();
    let estimate = primary.and_then(|metric| {
        Some(Estimate {
            value: metric.median?,
            low: metric.low,
            high: metric.high,
        })
    });
    let unit = primary.map_or("", |metric| &metric.unit);
    let median = match estimate {
        Some(estimate) => quantity(estimate.value, unit),
        None if point.state == State::Failed => "FAILED".into(),
        None => point.state.to_string(),
    };
    let interval = estimate.and_then(|estimate| interval(estimate, |end| quantity(end, unit)));
    let second_median = second_metric
        .and_then(|name| point.metrics.get(name))
        .and_then(|metric| Some(quantity(metric.median?, &metric.unit)));
    let scaling = point.scaling;
    let speedup = scaling.map(|scaling| with_interval(scaling.speedup, figure));
    let efficiency = scaling.map(|scaling| with_interval(scaling.efficiency, percent));
    let is_bad = point.state == State::Failed || point.outlier.is_some();
    Row {
        cells: vec![
            point.label.clone(),
            median,
            interval.unwrap_or_default(),
            second_median.unwrap_or_default(),
            speedup.unwrap_or_default(),
            efficiency.unwrap_or_default(),
            point.launches.to_string(),
            point_notes(point),
        ],
        tone: if is_bad { Tone::Bad } else { Tone::Plain },
        estimate,
    }
}

fn point_notes(point: &PointReport) -> String {
    let mut notes = Vec::new();
    if point.point.oversubscribed {
        notes.push("oversubscribed".into());
    }
    if point.noisy {
        notes.push("noisy".into());
    }
    if let Some(slowdown) = point.outlier {
        notes.push(format!("{} than its peers", change(slowdown.value)));
    }
    if let Some(ceiling) = &point.ceiling {
        notes.push(format!("{} of {}", percent(ceiling.share), ceiling.name));
    }
    notes.join(", ")
}
