//! Imports: takes in an archive, or history that another tool has kept, and undoes that.
//!
//! A file in `formats` reads another tool's history as rows, which are packed as `measurements`.
//! Date by date, those are unpacked as the `content` of experiments, which `merge` sets against
//! what is stored, and `store` writes.
//!
//! Writing takes many short commits, so that other work goes on. With each goes a journal of what
//! was there before. `undo` works from that journal: when a user asks, when an import fails, and
//! when the service starts after it was killed in one.

mod batches;
mod content;
mod defaults;
mod exclusions;
mod experiment;
mod formats;
mod intake;
mod measurements;
mod merge;
mod read;
mod revert;
mod row;
mod run;
mod sql;
mod store;
mod types;
mod undo;
mod units;

pub use run::Upload;
pub use types::{ImportFormat, ImportOptions, ImportPreview, Imported, PastImport, Undone};
#[cfg(test)]
pub use {intake::Intake, read::read};
