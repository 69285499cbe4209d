//! Rows of text under a header.

use std::mem;

use super::kind::TableKind;
use crate::stats::Estimate;

pub struct Grid {
    pub kind: TableKind,
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<GridRow>,
}

#[derive(Default)]
pub struct GridRow {
    pub cells: Vec<String>,
    pub tone: Tone,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
}

impl Grid {
    /// Makes a grid without the columns that are empty. Each row needs a cell for each heading.
    pub fn new(kind: TableKind, title: String, header: &[&str], mut rows: Vec<GridRow>) -> Self {
        let filled: Vec<usize> = (0..header.len())
            .filter(|&column| rows.iter().any(|row| !row.cells[column].is_empty()))
            .collect();
        for row in &mut rows {
            row.cells = filled
                .iter()
                .map(|&column| mem::take(&mut row.cells[column]))
                .collect();
        }
        Self {
            kind,
            title,
            header: filled.iter().map(|&column| header[column].into()).collect(),
            rows,
        }
    }
}

impl GridRow {
    pub fn plain(cells: Vec<String>) -> Self {
        Self {
            cells,
            ..Self::default()
        }
    }
}

/// Writes an estimate's interval, such as `1.10 to 1.30`, if it has one.
pub fn interval(estimate: Estimate, show: impl Fn(f64) -> String) -> Option<String> {
    Some(format!(
        "{} to {}",
        show(estimate.low?),
        show(estimate.high?)
    ))
}

/// Writes an estimate, followed by its interval unless that is missing or has no width.
pub fn with_interval(estimate: Estimate, show: impl Fn(f64) -> String) -> String {
    let value = show(estimate.value);
    match interval(estimate, show) {
        Some(interval) if estimate.low != estimate.high => format!("{value} ({interval})"),
        _ => value,
    }
}
