//! A report as headed grids of text, which the terminal, Markdown and HTML all show.

use itertools::Itertools;
use ranksweep_protocol::{Ceiling, MetricInfo};

use crate::base::state::State;
use crate::base::units::{figure, percent, quantity};
use crate::experiment::plan::series_label;
use crate::report::{CompareReport, Comparison, Contrast, Gate, PointReport, Report, change};
use crate::stats::{Estimate, Verdict};

pub struct Page {
    pub title: String,
    pub answer: String,
    pub grids: Vec<Grid>,
    pub notes: Vec<String>,
}

pub struct Grid {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Default)]
pub struct Row {
    pub cells: Vec<String>,
    pub tone: Tone,
    /// What a chart shows of it.
    pub estimate: Option<Estimate>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
}

impl Grid {
    /// Leaves out the columns that are empty.
    fn new(title: String, header: &[&str], mut rows: Vec<Row>) -> Self {
        let filled: Vec<usize> = (0..header.len())
            .filter(|&column| rows.iter().any(|row| !row.cells[column].is_empty()))
            .collect();
        for row in &mut rows {
            row.cells = filled
                .iter()
                .map(|&column| std::mem::take(&mut row.cells[column]))
                .collect();
        }
        Self {
            title,
            header: filled.iter().map(|&column| header[column].into()).collect(),
            rows,
        }
    }
}

impl Page {
    pub fn of_report(report: &Report) -> Self {
        let sweeps = report.points.iter().chunk_by(|point| &point.point.kernel);
        let mut grids: Vec<Grid> = sweeps
            .into_iter()
            .map(|(_, points)| points_grid(report, &points.collect_vec()))
            .collect();
        grids.extend(comparisons_grid(&report.comparisons));
        let failures = report
            .points
            .iter()
            .filter_map(|point| Some(format!("{} failed: {}", point.label, point.error.as_ref()?)));
        let mut notes: Vec<String> = failures
            .chain(report.outline.notes.iter().cloned())
            .collect();
        if report.points.iter().any(|point| point.point.oversubscribed) {
            notes.push(
                "Oversubscribed points have more ranks than cores, so their timings say little."
                    .into(),
            );
        }
        report
            .contrast
            .iter()
            .for_each(|contrast| add_contrast(contrast, &mut grids, &mut notes));
        // Launches that all passed must not head a pull request's report as if the gate had.
        let outcome = match (report.state, report.gate) {
            (State::Passed, Some(Gate::Failed)) => "gate failed".into(),
            (State::Passed, Some(Gate::Undecided)) => "gate undecided".into(),
            (state, _) => state.to_string(),
        };
        Self {
            title: format!("{} (experiment {}): {outcome}", report.name, report.id),
            answer: report.answer.clone(),
            grids,
            notes,
        }
    }

    pub fn of_comparison(report: &CompareReport) -> Self {
        let (mut grids, mut notes) = (
            Vec::from_iter(comparisons_grid(&report.comparisons)),
            Vec::new(),
        );
        add_contrast(&report.contrast, &mut grids, &mut notes);
        let title = format!(
            "{} (experiment {}) against {} (experiment {})",
            report.name, report.id, report.contrast.name, report.contrast.experiment
        );
        Self {
            title,
            answer: report.answer.clone(),
            grids,
            notes,
        }
    }
}

fn range(low: Option<f64>, high: Option<f64>, show: impl Fn(f64) -> String) -> String {
    low.zip(high)
        .map(|(low, high)| format!("{} to {}", show(low), show(high)))
        .unwrap_or_default()
}

fn with_range(estimate: Estimate, show: impl Fn(f64) -> String) -> String {
    match range(estimate.low, estimate.high, &show) {
        interval if interval.is_empty() || estimate.low == estimate.high => show(estimate.value),
        interval => format!("{} ({interval})", show(estimate.value)),
    }
}

/// The points of one kernel.
fn points_grid(report: &Report, points: &[&PointReport]) -> Grid {
    let kernel = report.outline.kernel(&points[0].point.kernel);
    let others = kernel
        .map_or(&[][..], |kernel| &kernel.metrics)
        .iter()
        .skip(1);
    let is_ceiling = |metric: &MetricInfo| matches!(metric.ceiling, Some(Ceiling::Measures(_)));
    let shown = |metric: &&MetricInfo| {
        points
            .iter()
            .any(|point| point.metrics.contains_key(&metric.name))
    };
    let second = others
        .filter(shown)
        .find_or_first(|metric| is_ceiling(metric));
    let second = second.map_or("", |metric| &metric.name);
    let row = |point: &&PointReport| {
        let median = |name: &str| {
            point
                .metrics
                .get(name)
                .and_then(|metric| Some(quantity(metric.median?, &metric.unit)))
        };
        let marks = [
            (point.point.oversubscribed, "oversubscribed".into()),
            (point.noisy, "noisy".into()),
        ]
        .into_iter()
        .filter(|mark| mark.0)
        .map(|mark| mark.1);
        let outlier = point
            .outlier
            .map(|worse| format!("{} than its peers", change(worse.value)));
        let ceiling = point
            .ceiling
            .as_ref()
            .map(|ceiling| format!("{} of {}", percent(ceiling.share), ceiling.name));
        let cells = vec![
            point.label.clone(),
            median(&point.primary_metric).unwrap_or_else(|| {
                if point.state == State::Failed {
                    "FAILED".into()
                } else {
                    point.state.to_string()
                }
            }),
            point
                .primary()
                .map(|metric| range(metric.low, metric.high, |end| quantity(end, &metric.unit)))
                .unwrap_or_default(),
            median(second).unwrap_or_default(),
            point
                .scaling
                .map(|scaling| with_range(scaling.speedup, figure))
                .unwrap_or_default(),
            point
                .scaling
                .map(|scaling| with_range(scaling.efficiency, percent))
                .unwrap_or_default(),
            point.launches.to_string(),
            marks.chain(outlier).chain(ceiling).join(", "),
        ];
        let estimate = point.primary().and_then(|metric| {
            Some(Estimate {
                value: metric.median?,
                low: metric.low,
                high: metric.high,
            })
        });
        Row {
            cells,
            tone: if point.state == State::Failed || point.outlier.is_some() {
                Tone::Bad
            } else {
                Tone::Plain
            },
            estimate,
        }
    };
    // What all the points share shows how the file was read: 1MB is not 1MiB.
    let words = |point: &&PointReport| {
        series_label(kernel, &point.point)
            .split(' ')
            .map(String::from)
            .collect_vec()
    };
    let title = points
        .iter()
        .map(words)
        .reduce(|shared, own| {
            shared
                .into_iter()
                .filter(|word| own.contains(word))
                .collect()
        })
        .unwrap_or_default()
        .join(" ");
    let header = [
        "point",
        &points[0].primary_metric,
        "95% interval",
        second,
        "speed-up",
        "efficiency",
        "launches",
        "notes",
    ];
    Grid::new(title, &header, points.iter().map(row).collect())
}

fn comparisons_grid(comparisons: &[Comparison]) -> Option<Grid> {
    let has_several = !comparisons
        .iter()
        .map(|comparison| &comparison.metric)
        .all_equal();
    let row = |found: &Comparison| {
        let shown = |value: Option<f64>| {
            value
                .map(|value| quantity(value, &found.unit))
                .unwrap_or_default()
        };
        let needed = found
            .launches_needed
            .map(|launches| format!("about {launches} launches would decide"));
        let estimate = found.ratio.map(|value| Estimate {
            value,
            low: found.low,
            high: found.high,
        });
        let cells = vec![
            found.label.clone(),
            if has_several {
                found.metric.clone()
            } else {
                String::new()
            },
            shown(found.baseline_median),
            shown(found.median),
            estimate
                .map(|ratio| with_range(ratio, figure))
                .unwrap_or_default(),
            found.verdict.to_string(),
            found
                .trips_gate
                .then(|| "trips the gate".into())
                .or(needed)
                .or(found.reason.clone())
                .unwrap_or_default(),
        ];
        let tone = match found.verdict {
            Verdict::Slower => Tone::Bad,
            Verdict::Faster => Tone::Good,
            _ => Tone::Plain,
        };
        Row {
            cells,
            tone,
            estimate,
        }
    };
    let rows = comparisons
        .iter()
        .sorted_by(|a, b| b.badness().total_cmp(&a.badness()))
        .map(row)
        .collect();
    let header = [
        "point",
        "metric",
        "baseline",
        "median",
        "ratio (95% interval)",
        "verdict",
        "notes",
    ];
    (!comparisons.is_empty()).then(|| Grid::new("Against the baseline".into(), &header, rows))
}

fn add_contrast(contrast: &Contrast, grids: &mut Vec<Grid>, notes: &mut Vec<String>) {
    if !contrast.interleaved {
        let noise = if contrast.used_history {
            "The run-to-run scatter of their history is allowed for."
        } else {
            "Drift between them looks like a difference."
        };
        notes.push(format!("The baseline, experiment {}, ran at another time: the two were not interleaved. {noise}", contrast.experiment));
    }
    for (side, labels) in [
        ("baseline", &contrast.only_in_baseline),
        ("candidate", &contrast.only_in_candidate),
    ] {
        let more = labels
            .len()
            .checked_sub(21)
            .map(|_| format!("and {} more", labels.len() - 20));
        notes.extend((!labels.is_empty()).then(|| {
            format!(
                "Only in the {side}: {}",
                labels.iter().take(20).chain(&more).join("; ")
            )
        }));
    }
    let shown =
        |value: &Option<String>| crate::base::text::clip(value.as_deref().unwrap_or("(none)"), 60);
    let rows = contrast.differences.iter().map(|found| Row {
        cells: vec![
            found.name.clone(),
            shown(&found.baseline),
            shown(&found.candidate),
        ],
        ..Row::default()
    });
    grids.extend((!contrast.differences.is_empty()).then(|| {
        Grid::new(
            "What differed".into(),
            &["set-up", "baseline", "candidate"],
            rows.collect(),
        )
    }));
}
