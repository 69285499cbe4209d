//! Writes results, to standard output or to a file.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use serde::Serialize;

use super::failure::{Failure, Result};
use crate::report::formats;

/// How a command prints its result.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// For people.
    Text,
    /// For programs, under `--json`.
    Json,
}

impl Style {
    /// Prints a value as JSON, or as `describe` puts it.
    pub fn show<T: Serialize>(self, value: &T, describe: impl FnOnce(&T) -> String) -> Result {
        match self {
            Self::Text => print(describe(value)),
            Self::Json => print(formats::json(value)),
        }
    }

    /// Prints what a command did as JSON. For people, its success says enough.
    pub fn confirm(self, value: &impl Serialize) -> Result {
        self.show(value, |_| String::new())
    }
}

pub fn is_terminal() -> bool {
    io::stdout().is_terminal()
}

pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    formats::table(header, rows, is_terminal())
}

pub fn print(content: impl AsRef<[u8]>) -> Result {
    write_to_stdout(|out| out.write_all(content.as_ref()))
}

pub fn print_indented(value: &serde_json::Value) -> Result {
    print(format!("{value:#}\n"))
}

/// Copies to a file, or without one to standard output.
pub fn copy(mut content: impl Read, path: Option<&Path>) -> Result {
    write_with(path, |out| io::copy(&mut content, out).map(drop))
}

/// Has `write` fill a file, or without one standard output.
pub fn write_with(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result {
    let Some(path) = path else {
        return write_to_stdout(write);
    };
    let fill = |file: &mut File| write(file).map_err(|error| unwritable(path, &error));
    if is_replaceable(path) {
        write_whole(path, fill)
    } else {
        fill(&mut File::create(path).map_err(|error| unwritable(path, &error))?)
    }
}

fn write_to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result {
    let written = if is_terminal() {
        // This stream drops colours under NO_COLOR.
        write(&mut anstream::stdout())
    } else {
        write(&mut io::stdout())
    };
    match written.and_then(|()| io::stdout().flush()) {
        // A reader that has seen enough, such as `head`, is no error.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Tells whether a new file may take this name. Links, pipes and devices are written through.
pub fn is_replaceable(path: &Path) -> bool {
    path.symlink_metadata()
        .map_or(true, |entry| entry.is_file())
}

/// Writes a file that appears whole or not at all.
pub fn write_whole(path: &Path, fill: impl FnOnce(&mut File) -> Result) -> Result {
    let failed = |error: io::Error| unwritable(path, &error);
    let absolute = std::path::absolute(path).map_err(failed)?;
    let folder = absolute.parent().unwrap_or(path);
    // Made like any other file, since a temporary file's own permissions are for its owner alone.
    let mut part = tempfile::Builder::new()
        .make_in(folder, |name| File::create_new(name))
        .map_err(failed)?;
    fill(part.as_file_mut())?;
    part.as_file().sync_all().map_err(failed)?;
    part.persist(path).map_err(|error| failed(error.into()))?;
    Ok(())
}

pub fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::new(format!("{} cannot be written: {error}", path.display()))
}
