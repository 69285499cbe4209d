//! Reports in the forms that people and their tools read: a file per format.

mod csv;
mod grid;
mod html;
mod junit;
mod markdown;
mod table;

use grid::Page;
use serde::{Deserialize, Serialize};
pub use table::table;

use super::{CompareReport, Report};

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

/// With `styled`, a table has colours, and fits the terminal.
pub fn report(report: &Report, format: Format, styled: bool) -> String {
    match format {
        Format::Json => json(report),
        Format::Csv => csv::launches(report),
        Format::Junit => junit::write(
            &report.name,
            &report.points,
            &report.comparisons,
            report.gate,
        ),
        Format::Table => table::write(&Page::of_report(report), styled),
        Format::Markdown => markdown::write(&Page::of_report(report)),
        Format::Html => html::write(&Page::of_report(report)),
    }
}

pub fn comparison(report: &CompareReport, format: Format, styled: bool) -> String {
    match format {
        Format::Json => json(report),
        Format::Csv => csv::comparisons(&report.comparisons),
        Format::Junit => junit::write(&report.name, &[], &report.comparisons, report.gate),
        Format::Table => table::write(&Page::of_comparison(report), styled),
        Format::Markdown => markdown::write(&Page::of_comparison(report)),
        Format::Html => html::write(&Page::of_comparison(report)),
    }
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("views have only string keys") + "\n"
}
