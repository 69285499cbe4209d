//! One kind of a report's tables without the others, for a paper or a pull request.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use super::page::{self, Page, TableKind};
use super::render::Format;
use super::{latex, markdown, table};
use crate::base::diagnostic::Diagnostic;
use crate::report::selection::sweeps_named;
use crate::report::types::{CompareReport, Report};

/// Which of an experiment's tables are asked for.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct TableQuery {
    /// Only this table, for the terminal, Markdown or LaTeX [default: all]
    #[arg(long)]
    #[param(inline)]
    pub table: Option<TableKind>,
    /// Of the table `points` or `scaling`, only this sweep, by its name or its number from 1
    #[arg(long)]
    pub sweep: Option<String>,
}

impl TableQuery {
    /// Refuses what would have no effect in this format.
    pub fn check(&self, format: Format) -> Result<(), Diagnostic> {
        if self.sweep.is_some() && !self.table.is_some_and(lists_points) {
            let error = Diagnostic::new("only the tables `points` and `scaling` go by sweeps");
            return Err(error.help("choose one of them with `table`, or leave `sweep` out"));
        }
        match self.table {
            Some(_) => check_has_tables(format),
            None => Ok(()),
        }
    }
}

/// Says whether a table has a row for each point of a sweep, and columns for metrics.
fn lists_points(kind: TableKind) -> bool {
    matches!(kind, TableKind::Points | TableKind::Scaling)
}

fn check_has_tables(format: Format) -> Result<(), Diagnostic> {
    if matches!(format, Format::Table | Format::Markdown | Format::Latex) {
        return Ok(());
    }
    let error = Diagnostic::new(
        "only the formats `table`, `markdown` and `latex` can hold one table alone",
    );
    Err(error.help("choose one of those, or leave `table` out"))
}

/// Writes one kind of an experiment's tables, with its answer and its notes.
pub fn report_table(
    report: &Report,
    metrics: &[String],
    kind: TableKind,
    sweep: Option<&str>,
    format: Format,
    styled: bool,
) -> Result<String, Diagnostic> {
    if !metrics.is_empty() && !lists_points(kind) {
        let error = Diagnostic::new("only the tables `points` and `scaling` go by metrics");
        return Err(error.help("verdicts are always given in full, so leave `metric` out"));
    }
    let sweeps = sweep.map(|name| sweeps_named(report, name)).transpose()?;
    let mut page = page::of_report(report, metrics);
    // The whole report has no scaling table, since that of the points holds its figures.
    page.grids.retain(|grid| grid.kind != TableKind::Points);
    page.grids
        .extend(page::points_grids(report, metrics, sweeps.as_deref()));
    page.grids
        .extend(page::scaling_grids(report, metrics, sweeps.as_deref()));
    let is_left_out_by_choice = page.grids.iter().all(|grid| grid.kind != kind)
        && match kind {
            TableKind::Points => !page::points_grids(report, &[], None).is_empty(),
            TableKind::Scaling => !page::scaling_grids(report, &[], None).is_empty(),
            _ => false,
        };
    if is_left_out_by_choice {
        let name = kind.name();
        let error = Diagnostic::new(format!("nothing of the table `{name}` fits this choice"));
        return Err(error.help("leave out `sweep` and `metric` to see what it holds"));
    }
    write(page, kind, format, styled)
}

/// Writes one kind of a comparison's tables, with its answer and its notes.
pub fn comparison_table(
    report: &CompareReport,
    kind: TableKind,
    format: Format,
    styled: bool,
) -> Result<String, Diagnostic> {
    write(page::of_comparison(report), kind, format, styled)
}

fn write(
    mut page: Page,
    kind: TableKind,
    format: Format,
    styled: bool,
) -> Result<String, Diagnostic> {
    check_has_tables(format)?;
    let kinds = page
        .grids
        .iter()
        .map(|grid| grid.kind)
        .unique()
        .collect_vec();
    if !kinds.contains(&kind) {
        return Err(missing(kind, &kinds));
    }
    page.grids.retain(|grid| grid.kind == kind);
    if kind != TableKind::Best {
        page.snippets.clear();
    }
    Ok(match format {
        Format::Latex => latex::write(&page),
        Format::Markdown => markdown::write(&page),
        _ => table::write(&page, styled),
    })
}

fn missing(kind: TableKind, present: &[TableKind]) -> Diagnostic {
    let error = Diagnostic::new(format!("these results have no table `{}`", kind.name()));
    if present.is_empty() {
        return error;
    }
    let mut names = present.iter().map(|kind| format!("`{}`", kind.name()));
    error.help(format!("they have {}", names.join(", ")))
}
