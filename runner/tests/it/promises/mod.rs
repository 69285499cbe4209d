//! What releases promise: interfaces and data last. `tests/releases` holds what each one shipped.

pub mod command_line;
mod data;
mod format_18;
mod interface;
mod routes;

use std::path::PathBuf;

use crate::support::repository;

fn released(name: &str) -> PathBuf {
    repository().join("runner/tests/releases").join(name)
}
