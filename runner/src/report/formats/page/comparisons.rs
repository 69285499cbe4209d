//! The grids and notes that set a candidate beside its baseline.

use itertools::Itertools;

use super::grid::{Grid, GridRow, Tone, with_interval};
use super::kind::TableKind;
use crate::base::text::clip;
use crate::base::units::{figure, quantity};
use crate::report::types::{Comparison, Contrast};
use crate::stats::{Estimate, Verdict};

/// The most points that a note names as being on one side only.
const MOST_UNMATCHED: usize = 20;

/// The most characters of a value under "What differed".
const VALUE_CHARS: usize = 60;

/// Makes the grid of comparisons, the worst first, unless there are none.
pub fn comparisons_grid(comparisons: &[Comparison]) -> Option<Grid> {
    if comparisons.is_empty() {
        return None;
    }
    let header = [
        "point",
        "metric",
        "baseline",
        "median",
        "ratio (95% interval)",
        "verdict",
        "notes",
    ];
    let rows = comparisons
        .iter()
        .sorted_by(|a, b| b.badness().total_cmp(&a.badness()))
        .map(comparison_row)
        .collect();
    Some(Grid::new(
        TableKind::Comparisons,
        "Against the baseline".into(),
        &header,
        rows,
    ))
}

fn comparison_row(comparison: &Comparison) -> GridRow {
    let shown = |median: Option<f64>, unit: &str| {
        median.map_or_else(String::new, |median| quantity(median, unit))
    };
    let ratio = comparison.ratio.map(|value| Estimate {
        value,
        low: comparison.low,
        high: comparison.high,
    });
    let note = if comparison.trips_gate {
        "trips the gate".into()
    } else if let Some(launches) = comparison.launches_needed {
        format!("about {launches} launches would decide")
    } else {
        comparison.reason.clone().unwrap_or_default()
    };
    GridRow {
        cells: vec![
            comparison.label.clone(),
            comparison.metric.clone(),
            shown(comparison.baseline_median, &comparison.baseline_unit),
            shown(comparison.median, &comparison.unit),
            ratio.map_or_else(String::new, |ratio| with_interval(ratio, figure)),
            comparison.verdict.to_string(),
            note,
        ],
        tone: match comparison.verdict {
            Verdict::Slower => Tone::Bad,
            Verdict::Faster => Tone::Good,
            Verdict::Equivalent | Verdict::Inconclusive => Tone::Plain,
        },
    }
}

/// Makes the grid of what differed between the two set-ups, unless nothing did.
pub fn differences_grid(contrast: &Contrast) -> Option<Grid> {
    if contrast.differences.is_empty() {
        return None;
    }
    let shown = |value: &Option<String>| clip(value.as_deref().unwrap_or("(none)"), VALUE_CHARS);
    let rows = contrast.differences.iter().map(|difference| {
        GridRow::plain(vec![
            difference.name.clone(),
            shown(&difference.baseline),
            shown(&difference.candidate),
        ])
    });
    let header = ["set-up", "baseline", "candidate"];
    Some(Grid::new(
        TableKind::Differences,
        "What differed".into(),
        &header,
        rows.collect(),
    ))
}

/// Says whether the sides ran at different times, and which points only one of them has.
pub fn contrast_notes(contrast: &Contrast) -> Vec<String> {
    let mut notes = Vec::new();
    if !contrast.interleaved {
        let baseline = if contrast.missing {
            contrast.name.clone()
        } else {
            format!("experiment {}", contrast.experiment)
        };
        let consequence = if contrast.used_history {
            "The run-to-run scatter of their history is allowed for."
        } else {
            "Drift between them looks like a difference."
        };
        notes.push(format!(
            "The baseline, {baseline}, ran at another time: \
             the two were not interleaved. {consequence}"
        ));
    }
    notes.extend(unmatched_note("baseline", &contrast.only_in_baseline));
    notes.extend(unmatched_note("candidate", &contrast.only_in_candidate));
    notes
}

fn unmatched_note(side: &str, labels: &[String]) -> Option<String> {
    let named = labels.iter().take(MOST_UNMATCHED).join("; ");
    match labels.len().saturating_sub(MOST_UNMATCHED) {
        _ if labels.is_empty() => None,
        0 => Some(format!("Only in the {side}: {named}")),
        rest => Some(format!("Only in the {side}: {named}; and {rest} more")),
    }
}
