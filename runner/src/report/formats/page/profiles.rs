//! The grid of the points' profiles.

use itertools::Itertools;

use super::grid::{Grid, GridRow};
use super::kind::TableKind;
use crate::base::units::{figure, percent, quantity};
use crate::report::profile::ProfileReport;
use crate::report::types::PointReport;

/// Sums up each profile, or says why there is none. The rows of a table share one.
pub fn profiles_grid(points: &[PointReport]) -> Option<Grid> {
    let launched = points.iter().unique_by(|point| point.point.planned_key());
    let rows = launched.filter_map(profile_row).collect_vec();
    let header = [
        "point",
        "in MPI",
        "longest call",
        "imbalance",
        "peak memory",
        "notes",
    ];
    (!rows.is_empty()).then(|| Grid::new(TableKind::Profiles, "Profiles".into(), &header, rows))
}

fn profile_row(point: &PointReport) -> Option<GridRow> {
    if point.profile.is_none() && point.profile_reason.is_none() {
        return None;
    }
    let mut cells = vec![match point.point.row_of {
        Some(_) => format!("{}, with its whole table", point.label),
        None => point.label.clone(),
    }];
    cells.extend(point.profile.as_deref().map(figures).unwrap_or_default());
    cells.push(point.profile_reason.clone().unwrap_or_default());
    Some(GridRow::plain(cells))
}

fn figures(profile: &ProfileReport) -> [String; 4] {
    let longest_call = profile.calls.first().map(|call| call.name.clone());
    [
        percent(profile.mpi_share),
        longest_call.unwrap_or_default(),
        figure(profile.imbalance),
        quantity(profile.resources.peak_memory as f64, "B"),
    ]
}
