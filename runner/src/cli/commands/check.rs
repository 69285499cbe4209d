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
    if checked.most_launches > checked.launches {
        parts.push(format!(
            "{} to {} launches",
            checked.launches, checked.most_launches
        ));
    } else {
        parts.push(units::count(
            checked.launches as usize,
            "launch",
            "launches",
        ));
    }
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

fn memory(bytes: u64) -> String {
    units::quantity(bytes as f64, "B")
}
