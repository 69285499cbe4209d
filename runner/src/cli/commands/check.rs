//! `check`.

use std::iter::once;

use itertools::Itertools;

use super::experiment_text::ExperimentText;
use crate::base::text::plain;
use crate::base::units;
use crate::cli::arguments::ExperimentFile;
use crate::cli::client::{Connection, Request};
use crate::cli::failure::Result;
use crate::cli::output::{self, Style};
use crate::queue::{Checked, CheckedPoint};

pub fn run(api: &Connection, style: Style, file: &ExperimentFile) -> Result {
    let checked = ExperimentText::read(file)?.send(api, Request::post("check"))?;
    style.show(&checked, describe)
}

fn describe(checked: &Checked) -> String {
    let header = ["key", "point", "ranks", "memory", "last launch"];
    let table = output::table(&header, checked.points.iter().map(point_row));
    let notes: String = checked
        .notes
        .iter()
        .map(|note| plain(note) + "\n")
        .collect();
    format!(
        "{table}\n{notes}{}: {}\n",
        plain(&checked.name),
        totals(checked)
    )
}

fn point_row(checked: &CheckedPoint) -> Vec<String> {
    // A service of an older release sends only `label`.
    let mut labels = once(&checked.label)
        .chain(&checked.labels_by_sweep)
        .unique();
    vec![
        checked.point.key.clone(),
        labels.join(", "),
        checked.point.placement.ranks.to_string(),
        checked.memory_per_host.map(memory).unwrap_or_default(),
        checked
            .expected_seconds
            .map(units::duration)
            .unwrap_or_default(),
    ]
}

/// Sums up what the experiment would cost, as far as that is known.
fn totals(checked: &Checked) -> String {
    let mut parts = vec![units::count(checked.point_count, "point", "points")];
    parts.push(launch_count(checked));
    if let Some(bytes) = checked.memory_per_host {
        parts.push(format!("up to {} of memory per host", memory(bytes)));
    }
    if let Some(seconds) = checked.expected_seconds {
        parts.push(format!("about {}", units::duration(seconds)));
    }
    if let Some(hours) = checked.node_hours {
        parts.push(format!("up to {} node-hours", units::figure(hours)));
    }
    parts.join(", ")
}

/// Words the launches, as a range if they depend on the results, and the starts of MPI that they share.
fn launch_count(checked: &Checked) -> String {
    let fewest = checked.launches;
    let most = units::count(checked.most_launches as usize, "launch", "launches");
    let starts = (checked.starts).map(|starts| units::count(starts as usize, "start", "starts"));
    match (checked.most_launches > fewest, starts) {
        (true, None) => format!("{fewest} to {most}"),
        (true, Some(starts)) => {
            format!("{fewest} to {most} (the first {fewest} in {starts} of MPI)")
        }
        (false, None) => most,
        (false, Some(starts)) => format!("{most} in {starts} of MPI"),
    }
}

fn memory(bytes: u64) -> String {
    units::quantity(bytes as f64, "B")
}
