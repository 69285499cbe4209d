//! The formats that there are, and which file writes each.
//!
//! An HTML report is the dashboard with data inside, which `http::snapshot` makes. What it has from
//! here is the plain table that it shows where scripts are off.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use serde::{Deserialize, Serialize};

use super::json::{json, write_json};
use super::{csv, junit, latex, markdown, page, table};
use crate::base::diagnostic::Diagnostic;
use crate::report::types::{CompareReport, Report};

const BUFFER_BYTES: usize = 64 << 10;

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
    #[value(alias = "tex")]
    #[serde(alias = "tex")]
    Latex,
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
            Self::Latex => "application/x-tex; charset=utf-8",
        }
    }
}

/// Writes an experiment's report. With `styled`, a table has colours and fits the terminal.
pub fn report(report: &Report, format: Format, styled: bool) -> String {
    in_memory(|out| write_report(Cow::Borrowed(report), &[], format, styled, out))
}

/// As [`report`], but streams it, and gives the points with these metrics alone, if any are named.
///
/// A report that is only borrowed may have to be copied for that.
pub fn write_report(
    mut report: Cow<Report>,
    metrics: &[String],
    format: Format,
    styled: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    if matches!(format, Format::Json | Format::Csv) && !metrics.is_empty() {
        report.to_mut().narrow_to(metrics);
    }
    let report = &*report;
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    let mut put = |text: String| out.write_all(text.as_bytes());
    match format {
        Format::Junit => put(junit::of_report(report)),
        Format::Table | Format::Html => {
            put(table::write(&page::of_report(report, metrics), styled))
        }
        Format::Markdown => put(markdown::write(&page::of_report(report, metrics))),
        Format::Latex => put(latex::write(&page::of_report(report, metrics))),
        // These two give every launch's values, and so are many times larger than the others.
        Format::Json => write_json(report, &mut out),
        Format::Csv => csv::launches(report, &mut out),
    }?;
    out.flush()
}

/// Writes a comparison. With `styled`, a table has colours and fits the terminal.
pub fn comparison(report: &CompareReport, format: Format, styled: bool) -> String {
    match format {
        Format::Json => json(report),
        Format::Csv => in_memory(|out| csv::comparisons(&report.comparisons, out)),
        Format::Junit => junit::of_comparison(report),
        Format::Table | Format::Html => table::write(&page::of_comparison(report), styled),
        Format::Markdown => markdown::write(&page::of_comparison(report)),
        Format::Latex => latex::write(&page::of_comparison(report)),
    }
}

fn in_memory(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).expect("it is written to memory");
    String::from_utf8(bytes).expect("every format is text")
}
