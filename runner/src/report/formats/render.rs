//! The formats that there are, and which file writes each.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::json::json;
use super::{csv, html, junit, markdown, page, table};
use crate::base::diagnostic::Diagnostic;
use crate::report::types::{CompareReport, Report};

/// The form in which a report is written.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    utoipa::ToSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Json,
    Table,
    Csv,
    #[value(alias = "md")]
    Markdown,
    Junit,
    Html,
}

impl Format {
    /// Refuses a choice of metrics for an experiment's report in a format that shows none.
    pub fn check_shows(self, metrics: &[String]) -> Result<(), Diagnostic> {
        if self == Self::Junit && !metrics.is_empty() {
            let error = Diagnostic::new("JUnit lists verdicts, and has no metrics to choose from");
            return Err(error.help("leave `metric` out"));
        }
        Ok(())
    }

    pub fn content_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Table => "text/plain; charset=utf-8",
            Self::Csv => "text/csv; charset=utf-8",
            Self::Markdown => "text/markdown; charset=utf-8",
            Self::Junit => "application/xml",
            Self::Html => "text/html; charset=utf-8",
        }
    }
}

/// Writes an experiment's report. With `styled`, a table has colours and fits the terminal.
pub fn report(report: &Report, format: Format, styled: bool) -> String {
    report_on_metrics(report, &[], format, styled)
}

/// As [`report`], but gives the points with these metrics alone, if any are named.
pub fn report_on_metrics(
    report: &Report,
    metrics: &[String],
    format: Format,
    styled: bool,
) -> String {
    let narrowed = || match metrics {
        [] => Cow::Borrowed(report),
        metrics => Cow::Owned(report.narrowed_to(metrics)),
    };
    match format {
        Format::Json => json(&narrowed()),
        Format::Csv => csv::launches(&narrowed()),
        Format::Junit => junit::of_report(report),
        Format::Table => table::write(&page::of_report(report, metrics), styled),
        Format::Markdown => markdown::write(&page::of_report(report, metrics)),
        Format::Html => html::write(&page::of_report(report, metrics)),
    }
}

/// Writes a comparison. With `styled`, a table has colours and fits the terminal.
pub fn comparison(report: &CompareReport, format: Format, styled: bool) -> String {
    match format {
        Format::Json => json(report),
        Format::Csv => csv::comparisons(&report.comparisons),
        Format::Junit => junit::of_comparison(report),
        Format::Table => table::write(&page::of_comparison(report), styled),
        Format::Markdown => markdown::write(&page::of_comparison(report)),
        Format::Html => html::write(&page::of_comparison(report)),
    }
}
