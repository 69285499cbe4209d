//! Imports: takes in an archive, or history that another tool has kept.
//!
//! A file in `formats` reads another tool's history as rows. Those become the records of finished
//! experiments, and are stored as those of an archive are.

mod convert;
mod defaults;
mod experiment;
mod formats;
mod row;
mod run;
mod types;

pub use convert::convert;
pub use types::{ImportFormat, ImportOptions, Imported};
