//! The grids of an experiment's points.

use itertools::Itertools;
use ranksweep_protocol::{Ceiling, KernelInfo};

use super::grid::{Grid, GridRow, Tone, interval, with_interval};
use crate::base::state::State;
use crate::base::units::{figure, percent, quantity};
use crate::experiment::plan::series_label;
use crate::report::answer::change;
use crate::report::types::{PointReport, Report, SweepFigures};
use crate::stats::Estimate;

/// A point as a member of one sweep.
struct Member<'a> {
    point: &'a PointReport,
    figures: &'a SweepFigures,
    order: usize,
}

/// Makes a grid for each stretch of sweeps that have the same kernel.
///
/// A point that several sweeps share has a row in each of them.
pub fn points_grids(report: &Report) -> Vec<Grid> {
    let mut members = Vec::new();
    for point in &report.points {
        for (membership, figures) in point.point.memberships.iter().zip(&point.by_sweep) {
            let order = membership.order;
            members.push(Member {
                point,
                figures,
                order,
            });
        }
    }
    members.sort_by_key(|member| member.order);
    members
        .chunk_by(|a, b| a.point.point.kernel == b.point.point.kernel)
        .map(|stretch| {
            points_grid(
                report.outline.kernel(&stretch[0].point.point.kernel),
                stretch,
            )
        })
        .collect()
}

/// Makes the grid of some points of one kernel. There must be at least one.
fn points_grid(kernel: Option<&KernelInfo>, members: &[Member]) -> Grid {
    let points = &members.iter().map(|member| member.point).collect_vec();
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
    let rows = members
        .iter()
        .map(|member| point_row(member, second_metric));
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

fn point_row(member: &Member, second_metric: Option<&str>) -> GridRow {
    let point = member.point;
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
    let scaling = member.figures.scaling;
    let speedup = scaling.map(|scaling| with_interval(scaling.speedup, figure));
    let efficiency = scaling.map(|scaling| with_interval(scaling.efficiency, percent));
    let is_bad = point.state == State::Failed || point.outlier.is_some();
    GridRow {
        cells: vec![
            member.figures.label.clone(),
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
    if point.by_sweep.len() > 1 {
        notes.push(format!("shared by {} sweeps", point.by_sweep.len()));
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
