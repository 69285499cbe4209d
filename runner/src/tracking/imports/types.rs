//! What an import is asked, and what it answers.

use ranksweep_protocol::Better;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::base::diagnostic::Diagnostic;
use crate::base::ids::{ExperimentId, ImportId};
use crate::base::moment::Moment;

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
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ImportFormat {
    Archive,
    Csv,
    Hyperfine,
    Bencher,
    GithubActionBenchmark,
    GoogleBenchmark,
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
    /// The unit of values that have none, or one for each metric: time=ms,rate=GB/s
    #[arg(long)]
    pub unit: Option<String>,
    /// Whether `lower` or `higher` is better, where the file does not say. Metrics may differ:
    /// time=lower,rate=higher
    #[arg(long)]
    pub better: Option<String>,
    /// The time zone of dates that have none [default: UTC]
    #[arg(long)]
    pub zone: Option<String>,
    /// `dmy` or `mdy`, for dates such as 03/04/2026
    #[arg(long)]
    pub date_order: Option<String>,
    /// The decimal mark, `point` or `comma`, for ambiguous numbers such as 1.204
    #[arg(long)]
    pub decimal: Option<String>,
    /// What was measured, for a table that has no column for that
    #[arg(long)]
    pub benchmark: Option<String>,
    /// Give a column of a table its role, as in date=timestamp, value=mlups or ignore=host
    // A query repeats this parameter, which serde cannot read. The route does that itself.
    #[arg(long = "column", value_name = "ROLE=NAME")]
    #[serde(skip)]
    pub columns: Vec<String>,
}

/// What an import has changed, or what it would change.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    /// Its id, by which it can be undone. It is left out if nothing changed, and for an archive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<ImportId>,
    /// How many experiments it added.
    pub experiments: u64,
    /// How many experiments it corrected, or added runs to. It is left out if there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated: Option<u64>,
    /// How many of the file's experiments were here already.
    pub skipped: u64,
    /// The columns of a CSV file that were taken as parameters, and so tell series apart.
    pub parameters: Vec<String>,
    /// A sentence on each thing that the user may not expect. It is left out if there is none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// How the file is read. Only a dry run has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview: Option<ImportPreview>,
}

/// How a file is read.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ImportPreview {
    /// The columns of a table. Other formats have none.
    pub columns: Vec<ColumnPreview>,
    /// Why the file would be refused. The columns are listed all the same, to be assigned.
    pub problem: Option<Diagnostic>,
    /// How many series the file has runs of.
    pub series: u64,
    /// Its first runs.
    pub runs: Vec<RunPreview>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ColumnPreview {
    pub name: String,
    /// Its role, as the parameter `column` takes it.
    pub role: String,
    /// The metric that it gives, if it has values and no other column names their metrics.
    pub metric: Option<String>,
    /// Its first cells.
    pub cells: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RunPreview {
    pub at: Moment,
    /// The label of its series.
    pub label: String,
    pub metric: String,
    pub unit: String,
    pub better: Better,
    /// The median. Null if it failed.
    pub value: Option<f64>,
}

/// An import that has changed something, and can be undone.
#[derive(Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct PastImport {
    pub id: ImportId,
    pub at: Moment,
    /// The kind of file, such as `csv`.
    pub format: String,
    /// The name of the file, if it was given.
    pub file_name: Option<String>,
    /// How many experiments it added.
    pub experiments: u32,
    /// How many experiments it corrected, or added runs to.
    pub updated: u32,
}

/// What undoing an import has changed.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Undone {
    /// The experiments that go.
    pub experiments: u64,
    /// The runs that go.
    pub runs: u64,
    /// The series that go, since they have no other run.
    pub series: u64,
    /// The notes that go.
    pub notes: u64,
    /// The runs that get back what they were before the import.
    pub restored_runs: u64,
    /// The runs that stay as they are, since a later import has corrected them.
    pub kept_runs: u64,
}

/// What undoing an import would do.
#[derive(Default)]
pub struct UndoForecast {
    pub undone: Undone,
    pub removed_experiments: Vec<ExperimentId>,
    /// How many series lose runs, but have others.
    pub shortened_series: u64,
}
