//! What an import is asked, and what it answers.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// The kind of file that is imported.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    clap::ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ImportFormat {
    Archive,
    Csv,
    Hyperfine,
    Bencher,
}

/// What a file does not say of itself. An option that it does not need gets a note, or is refused.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct ImportOptions {
    /// The machine that it was measured on [default: local, or that of an archive]
    #[arg(long)]
    pub machine: Option<String>,
    /// The history that it joins [default: main, or that of an archive]
    #[arg(long)]
    pub track: Option<String>,
    /// When it was measured, for files that hold no dates [default: now]
    #[arg(long)]
    pub date: Option<String>,
    /// The commit that was measured, kept as a label
    #[arg(long)]
    pub commit: Option<String>,
    /// The unit of values that have none
    #[arg(long)]
    pub unit: Option<String>,
    /// `lower` or `higher`, for values that do not say which is better
    #[arg(long)]
    pub better: Option<String>,
    /// The time zone of dates that have none [default: UTC]
    #[arg(long)]
    pub zone: Option<String>,
    /// `dmy` or `mdy`, for dates such as 03/04/2026
    #[arg(long)]
    pub date_order: Option<String>,
}

/// What an import has added.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    /// How many experiments it added.
    pub experiments: u64,
    /// How many of the file's experiments were here already.
    pub skipped: u64,
    /// The columns of a CSV file that were taken as parameters, and so tell series apart.
    pub parameters: Vec<String>,
    /// A sentence on each option that the file did not need. It is left out if there is none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}
