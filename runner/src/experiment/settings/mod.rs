//! The operator's settings: the place for executables, raw flags, hosts, paths and addresses. Only
//! programs may also stand in an experiment's file, if the data folder's owner gives that.
//!
//! Whoever holds the read-only token can see their errors and warnings, so none of those repeats
//! a value that may be a secret.

mod allow;
mod beside;
mod command_path;
mod definitions;
mod file_text;
mod frozen_files;
mod include;
mod inline_files;
mod keep;
mod launcher;
mod layers;
mod metric;
mod parameter;
mod placeholders;
mod program;
mod root;
mod rows;
mod sbatch;
mod scale;
mod self_report;
mod service;
mod source;
mod statement;
#[cfg(test)]
mod tests;
mod wrapper;

pub use allow::Allow;
pub use beside::{
    BesideProgram, ProgramTable, SourceFile, StoredProgram, Submitted, TableContent,
    program_tables, read_again, with_references,
};
pub use definitions::{Definitions, PinnedWorker};
pub use include::{ReadFile, read_with_includes};
pub use launcher::{Kind, LOCAL, LauncherSettings, StartWith};
pub use metric::{MetricSource, Take, WALL_TIME};
pub use placeholders::{PlaceholderValues, fill};
pub use program::Program;
pub use root::{Settings, Subject, Warning};
pub use rows::{Layout, RowSource, key_value};
pub use sbatch::{THREAD_OPTIONS, option_value};
pub use scale::Scale;
pub use self_report::NamedPattern;
pub use service::{Server, TrackingSettings, Webhook};
pub use source::{GitPlace, Source};
pub use statement::Statement;
pub use wrapper::Wrapper;
