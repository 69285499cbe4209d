//! `[wrappers.NAME]`: a tool that each rank is started through, such as `perf record`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::command_path::command_path;
use super::keep::read_keep;
use super::placeholders::placeholders_in;
use crate::base::diagnostic::Diagnostic;
use crate::experiment::document::Field;

/// `docs/wrappers.md` explains each key. It is stored, so fields may only be added, with defaults.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wrapper {
    pub path: PathBuf,
    /// The rank's executable and its arguments follow these.
    pub args: Vec<String>,
    pub keep: Vec<String>,
}

impl Wrapper {
    /// Stands for the rank's number in `args`, so that each rank can write a file of its own.
    pub const RANK: &str = "{rank}";

    pub(super) fn read(table: &Field, folder: &Path) -> Result<Self, Diagnostic> {
        table.allow(&["path", "args", "keep"])?;
        let Some(path) = table.read("path", Field::quoted_text)? else {
            return Err(table.must("needs a `path` to its executable"));
        };
        let args = table.items_of("args");
        let keep = read_keep(table)?.into_iter();
        Ok(Self {
            path: command_path(folder, &path),
            args: args.iter().map(read_argument).collect::<Result<_, _>>()?,
            keep: keep.map(|name| name.replace(Self::RANK, "*")).collect(),
        })
    }
}

fn read_argument(field: &Field) -> Result<String, Diagnostic> {
    let word = field.text()?;
    // Valgrind has its own `%q{VARIABLE}`, and placeholders are never in capitals.
    let is_foreign = |name: &&str| *name != "rank" && name.chars().any(char::is_lowercase);
    if let Some(name) = placeholders_in(&word).find(is_foreign) {
        let message = format!("{{{name}}} has no value in a wrapper, which serves any program");
        return Err(field.error(message).help("its only placeholder is {rank}"));
    }
    Ok(word)
}
