//! The grids of an experiment's points.

use std::collections::HashSet;

use itertools::{Itertools, chain};
use ranksweep_protocol::{Ceiling, KernelInfo};

use super::grid::{Grid, GridRow, Tone, interval, with_interval};
use super::kind::TableKind;
use crate::base::state::State;
use crate::base::units::{figure, percent, quantity};
use crate::experiment::plan::series_label;
use crate::experiment::settings::WALL_TIME;
use crate::report::change::change;
use crate::report::types::{MetricReport, PointReport, Report, SweepFigures};
use crate::stats::Estimate;

/// A point as a member of one sweep.
struct Member<'a> {
    point: &'a PointReport,
    figures: &'a SweepFigures,
    order: usize,
}

/// A metric that a grid shows.
struct MetricColumn<'a> {
    name: &'a str,
    has_interval: bool,
}

/// Makes a grid for each stretch of sweeps that have the same kernel, or of `only_sweeps` alone.
///
/// A point that several sweeps share has a row in each of them. If metrics are `asked` for, only
/// those are shown, and only the kernels that have one.
pub fn points_grids(report: &Report, asked: &[String], only_sweeps: Option<&[usize]>) -> Vec<Grid> {
    let compared = report
        .comparisons
        .iter()
        .map(|comparison| &comparison.metric);
    let judged: HashSet<&String> = report.outline.judged_metrics().chain(compared).collect();
    members_of(report, only_sweeps)
        .chunk_by(|a, b| a.point.point.kernel == b.point.point.kernel)
        .filter_map(|stretch| {
            let kernel = report.outline.kernel(&stretch[0].point.point.kernel);
            let points = stretch.iter().map(|member| member.point).collect_vec();
            let columns = match asked {
                [] => usual_columns(kernel, &points, &judged),
                asked => asked_columns(kernel, asked),
            };
            let title = shared_description(kernel, &points);
            (!columns.is_empty()).then(|| points_grid(title, stretch, &columns))
        })
        .collect()
}

/// Makes a grid for each scaling study as a paper has it: a column for each axis, and no metric but
/// the one that the speed-up is of, unless others are `asked` for.
pub fn scaling_grids(
    report: &Report,
    asked: &[String],
    only_sweeps: Option<&[usize]>,
) -> Vec<Grid> {
    let members = members_of(report, only_sweeps);
    let studies = members.chunk_by(|a, b| a.figures.sweep == b.figures.sweep);
    let grid = |study: &[Member]| {
        let sweep = report.outline.sweeps.get(study[0].figures.sweep);
        let sweep = sweep.filter(|sweep| sweep.scaling.is_some())?;
        let kernel = report.outline.kernel(&sweep.kernel);
        let points = study.iter().map(|member| member.point).collect_vec();
        let primaries = points.iter().map(|point| point.primary_metric.clone());
        let primaries = primaries.unique().collect_vec();
        let columns = asked_columns(kernel, if asked.is_empty() { &primaries } else { asked });
        if columns.is_empty() {
            return None;
        }
        let axes = chain(&sweep.axes, &sweep.followers).map(String::as_str);
        let rows = study.iter().map(|member| {
            let point = &member.point.point;
            let value = |axis| point.shown(kernel, axis).unwrap_or_default();
            let figures = figure_cells(member, &columns);
            let notes = [point_notes(member.point, &columns)];
            GridRow {
                cells: chain!(axes.clone().map(value), figures, notes).collect(),
                tone: tone_of(member.point),
            }
        });
        let header = chain!(axes.clone(), figure_headings(&columns), ["notes"]).collect_vec();
        let title = shared_description(kernel, &points);
        Some(Grid::new(
            TableKind::Scaling,
            title,
            &header,
            rows.collect(),
        ))
    };
    studies.filter_map(grid).collect()
}

/// Lists the members of all sweeps, or of `only_sweeps`, in the order written.
fn members_of<'a>(report: &'a Report, only_sweeps: Option<&[usize]>) -> Vec<Member<'a>> {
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
    members.retain(|member| only_sweeps.is_none_or(|only| only.contains(&member.figures.sweep)));
    members.sort_by_key(|member| member.order);
    members
}

/// The primary metric, a second one, and then each that is `judged`: compared or required.
fn usual_columns<'a>(
    kernel: Option<&'a KernelInfo>,
    points: &[&'a PointReport],
    judged: &HashSet<&String>,
) -> Vec<MetricColumn<'a>> {
    let primaries = points.iter().map(|point| point.primary_metric.as_str());
    let primaries = primaries.unique().collect_vec();
    let second = kernel.and_then(|kernel| second_metric(kernel, points, &primaries));
    let declared = kernel.into_iter().flat_map(|kernel| &kernel.metrics);
    let judged = declared.filter(|metric| judged.contains(&metric.name));
    let judged = judged.map(|metric| metric.name.as_str()).collect_vec();
    chain!(primaries.clone(), second, judged.clone())
        .unique()
        .map(|name| MetricColumn {
            name,
            has_interval: primaries.contains(&name) || judged.contains(&name),
        })
        .collect()
}

fn asked_columns<'a>(kernel: Option<&KernelInfo>, asked: &'a [String]) -> Vec<MetricColumn<'a>> {
    let is_declared = |name: &&String| kernel.is_some_and(|kernel| kernel.metric(name).is_some());
    let column = |name: &'a String| MetricColumn {
        name,
        has_interval: true,
    };
    asked.iter().filter(is_declared).map(column).collect()
}

fn points_grid(title: String, members: &[Member], columns: &[MetricColumn]) -> Grid {
    let header = chain!(["point"], figure_headings(columns), ["launches", "notes"]);
    let rows = members.iter().map(|member| {
        let point = member.point;
        let label = [member.figures.label.clone()];
        let last_cells = [point.launches.to_string(), point_notes(point, columns)];
        GridRow {
            cells: chain!(label, figure_cells(member, columns), last_cells).collect(),
            tone: tone_of(point),
        }
    });
    Grid::new(
        TableKind::Points,
        title,
        &header.collect_vec(),
        rows.collect(),
    )
}

/// Chooses the metric to show beside the primary one: one that measures a ceiling, or else the next.
///
/// All rows of a table have their launch's `wall_time`, which would read as the time of each.
fn second_metric<'a>(
    kernel: &'a KernelInfo,
    points: &[&PointReport],
    primaries: &[&str],
) -> Option<&'a str> {
    let is_measured = |name| points.iter().any(|point| point.metrics.contains_key(name));
    let has_rows = points.iter().any(|point| point.point.row_of.is_some());
    let metric = kernel
        .metrics
        .iter()
        .filter(|metric| !primaries.contains(&metric.name.as_str()))
        .filter(|metric| !(has_rows && metric.name == WALL_TIME))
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

fn estimate_of(metric: &MetricReport) -> Option<Estimate> {
    Some(Estimate {
        value: metric.median?,
        low: metric.low,
        high: metric.high,
    })
}

/// A metric's median and its interval, or empty cells.
fn metric_cells(point: &PointReport, column: &MetricColumn) -> [String; 2] {
    let cells = point.metrics.get(column.name).and_then(|metric| {
        let estimate = estimate_of(metric)?;
        let shown = |value| quantity(value, &metric.unit);
        let interval = interval(estimate, shown).filter(|_| column.has_interval);
        Some([shown(estimate.value), interval.unwrap_or_default()])
    });
    cells.unwrap_or_default()
}

fn figure_headings<'a>(columns: &[MetricColumn<'a>]) -> Vec<&'a str> {
    let metrics = columns.iter();
    let metrics = metrics.flat_map(|column| [column.name, "95% interval"]);
    chain(metrics, ["speed-up", "efficiency"]).collect()
}

/// Gives a point's metrics, speed-up and efficiency. There must be at least one column.
fn figure_cells(member: &Member, columns: &[MetricColumn]) -> Vec<String> {
    let point = member.point;
    let figures = columns
        .iter()
        .flat_map(|column| metric_cells(point, column));
    let mut figures = figures.collect_vec();
    if figures.iter().all(String::is_empty) {
        figures[0] = match point.state {
            State::Failed => "FAILED".into(),
            State::Passed => "not measured".into(),
            state => state.to_string(),
        };
    }
    let scaling = member.figures.scaling;
    let speedup = scaling.map(|scaling| with_interval(scaling.speedup, figure));
    let efficiency = scaling.map(|scaling| with_interval(scaling.efficiency, percent));
    figures.extend([speedup, efficiency].map(Option::unwrap_or_default));
    figures
}

fn tone_of(point: &PointReport) -> Tone {
    let is_bad = point.state == State::Failed || point.outlier.is_some();
    if is_bad { Tone::Bad } else { Tone::Plain }
}

/// Says how few launches a median rests on, if some of them passed without its optional metric.
fn patchy_note(point: &PointReport, column: &MetricColumn) -> Option<String> {
    let metric = point.metrics.get(column.name)?;
    let given = metric.values.len();
    let launches = point.launches - point.search_launches.unwrap_or(0);
    let is_patchy = metric.median.is_some() && given < launches as usize;
    is_patchy.then(|| format!("{} in {given} of {launches} launches", column.name))
}

fn point_notes(point: &PointReport, columns: &[MetricColumn]) -> String {
    let mut notes = Vec::new();
    // Without figures, its first cell says so already.
    if point.state == State::Dropped && point.launches > 0 {
        notes.push("dropped".into());
    }
    if point.point.is_added_for_defaults {
        notes.push("the defaults".into());
    }
    if let Some(earlier) = point.search_launches {
        notes.push(format!("finalist: {} fresh", point.launches - earlier));
    }
    notes.extend(columns.iter().filter_map(|it| patchy_note(point, it)));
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
