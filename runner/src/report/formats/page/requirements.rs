//! The grid that sets points beside their required figures.

use super::grid::{Grid, GridRow, Tone, interval};
use super::kind::TableKind;
use crate::base::units::quantity;
use crate::report::types::{RequirementReport, RequirementVerdict};
use crate::stats::Estimate;

/// Makes the grid of requirements, which come with the worst miss first, unless there are none.
pub fn requirements_grid(requirements: &[RequirementReport]) -> Option<Grid> {
    if requirements.is_empty() {
        return None;
    }
    let header = [
        "point", "metric", "required", "median", "interval", "margin", "verdict", "notes",
    ];
    let rows = requirements.iter().map(requirement_row).collect();
    Some(Grid::new(
        TableKind::Requirements,
        "Requirements".into(),
        &header,
        rows,
    ))
}

fn requirement_row(report: &RequirementReport) -> GridRow {
    let shown = |value| quantity(value, &report.unit);
    let estimate = report.median.map(|value| Estimate {
        value,
        low: report.low,
        high: report.high,
    });
    let interval = estimate
        .filter(|estimate| estimate.low != estimate.high)
        .and_then(|estimate| interval(estimate, shown));
    GridRow {
        cells: vec![
            report.label.clone(),
            report.metric.clone(),
            report.limits(),
            report.median.map(shown).unwrap_or_default(),
            interval.unwrap_or_default(),
            report.margin_text().unwrap_or_default(),
            report.verdict.to_string(),
            report.reason.clone().unwrap_or_default(),
        ],
        tone: match report.verdict {
            RequirementVerdict::Missed => Tone::Bad,
            RequirementVerdict::Undecided => Tone::Plain,
            RequirementVerdict::Met => Tone::Good,
        },
    }
}
