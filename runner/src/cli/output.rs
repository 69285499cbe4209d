//! Results go to standard output, or to a file.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use serde::Serialize;

use super::connection::Connection;
use super::{Done, Failure};
use crate::report::formats;

pub fn is_terminal() -> bool {
    io::stdout().is_terminal()
}

pub fn print(bytes: impl AsRef<[u8]>) -> Done {
    copy(bytes.as_ref(), None)
}

pub fn pretty(value: &serde_json::Value) -> Done {
    print(format!("{value:#}\n"))
}

/// A file appears whole or not at all.
pub fn copy(mut from: impl Read, file: Option<&Path>) -> Done {
    let Some(path) = file else {
        // It drops colours for pipes and NO_COLOR. A reader that has seen enough, such as `head`, is no error.
        let copied = if is_terminal() {
            io::copy(&mut from, &mut anstream::stdout())
        } else {
            io::copy(&mut from, &mut io::stdout())
        };
        return copied
            .and_then(|_| io::stdout().flush())
            .or_else(|error| {
                if error.kind() == io::ErrorKind::BrokenPipe {
                    Ok(())
                } else {
                    Err(error.into())
                }
            })
            .map(|()| 0);
    };
    let mut write = || {
        if path.exists() && !path.is_file() {
            return io::copy(&mut from, &mut File::create(path)?).map(drop);
        }
        let mut part = tempfile::Builder::new().make_in(
            std::path::absolute(path)?.parent().unwrap_or(path),
            |name| File::create_new(name),
        )?;
        io::copy(&mut from, &mut part)?;
        part.as_file().sync_all()?;
        Ok(part.persist(path).map(drop)?)
    };
    write().map(|()| 0).map_err(|error: io::Error| {
        Failure::new(format!("{} cannot be written: {error}", path.display()))
    })
}

/// Reads at most one byte past `limit`, which is enough to refuse it.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    open(path)?
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(path, &error))?;
    if bytes.len() > limit {
        return Err(Failure::new(format!(
            "{} is larger than the limit of {}",
            path.display(),
            crate::base::units::size(limit as u64)
        )));
    }
    Ok(bytes)
}

/// `-` is standard input.
pub fn open(path: &Path) -> Result<Box<dyn Read>, Failure> {
    if path == Path::new("-") {
        Ok(Box::new(io::stdin()))
    } else {
        Ok(Box::new(
            File::open(path).map_err(|error| unreadable(path, &error))?,
        ))
    }
}

pub fn unreadable(path: &Path, error: &io::Error) -> Failure {
    Failure::new(format!("{} cannot be read: {error}", path.display()))
}

pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    formats::table(header, rows, is_terminal())
}

impl Connection {
    /// Prints a value as JSON under `--json`, and else as `text` puts it.
    pub fn show<T: Serialize>(&self, value: &T, text: impl FnOnce(&T) -> String) -> Done {
        print(if self.global.json {
            formats::json(value)
        } else {
            text(value)
        })
    }
}
