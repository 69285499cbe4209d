//! The grids that split a difference into computing and each MPI call.

use itertools::Itertools;

use super::grid::{Grid, GridRow, with_interval};
use super::kind::TableKind;
use crate::base::units::{figure, quantity};
use crate::report::explanation_types::{CulpritExplanation, Explanation, Part};
use crate::report::types::{Comparison, PointReport};

/// The most comparisons whose parts get a grid.
const MOST_SPLITS: usize = 3;

/// Splits the largest differences, and gives the sentence of each if there are several.
pub fn explanation_grids(comparisons: &[Comparison]) -> Vec<Grid> {
    let explained = comparisons
        .iter()
        .sorted_by(|a, b| b.badness().total_cmp(&a.badness()))
        .filter_map(|comparison| Some((comparison, comparison.explanation.as_deref()?)))
        .collect_vec();
    let mut grids = Vec::new();
    if explained.len() > 1 {
        let rows = explained.iter().map(|(comparison, explanation)| {
            let Comparison { label, metric, .. } = comparison;
            GridRow::plain(
                [label, metric, &explanation.sentence]
                    .map(String::clone)
                    .into(),
            )
        });
        let header = ["point", "metric", "explanation"];
        grids.push(Grid::new(
            TableKind::Explanations,
            "Why".into(),
            &header,
            rows.collect(),
        ));
    }
    let splits = explained.iter().filter_map(|(comparison, explanation)| {
        let subject = format!("{}, {}", comparison.label, comparison.metric);
        parts_grid(&subject, explanation)
    });
    grids.extend(splits.take(MOST_SPLITS));
    grids
}

pub fn culprit_grids(explanations: &[CulpritExplanation]) -> impl Iterator<Item = Grid> {
    explanations.iter().filter_map(|explained| {
        let subject = format!("culprit {}", explained.culprit + 1);
        parts_grid(&subject, &explained.explanation)
    })
}

/// Says of each point of a scaling study where its time goes, unless none was profiled.
pub fn scaling_limits_grid(points: &[PointReport]) -> Option<Grid> {
    let figures = points.iter().flat_map(|point| &point.by_sweep);
    let rows = figures.filter_map(|figures| {
        let cells = vec![figures.label.clone(), figures.explanation.clone()?];
        Some(GridRow::plain(cells))
    });
    let rows = rows.collect_vec();
    let header = ["point", "explanation"];
    (!rows.is_empty()).then(|| {
        Grid::new(
            TableKind::Explanations,
            "What limits the scaling".into(),
            &header,
            rows,
        )
    })
}

fn parts_grid(subject: &str, explanation: &Explanation) -> Option<Grid> {
    let rows = explanation.parts.iter().map(part_row).collect_vec();
    let header = [
        "part",
        "baseline",
        "candidate",
        "points (95% interval)",
        "calls",
        "bytes",
    ];
    let title = format!("Where the time went: {subject}");
    (!rows.is_empty()).then(|| Grid::new(TableKind::Explanations, title, &header, rows))
}

/// Writes points to a tenth. What rounds to zero has no sign.
fn signed_points(points: f64) -> String {
    if points.abs() < 0.05 {
        "0.0".into()
    } else {
        format!("{points:+.1}")
    }
}

fn part_row(part: &Part) -> GridRow {
    let times = |ratio: Option<f64>| ratio.map(|ratio| format!("{}×", figure(ratio)));
    GridRow::plain(vec![
        part.name.clone(),
        quantity(part.baseline, "s"),
        quantity(part.candidate, "s"),
        with_interval(part.points, signed_points),
        times(part.count_ratio).unwrap_or_default(),
        times(part.bytes_ratio).unwrap_or_default(),
    ])
}
