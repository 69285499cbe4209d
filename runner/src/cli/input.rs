//! Reads the files that a command line names. The name `-` stands for standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::failure::{Failure, Result};
use crate::base::units;

pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    let file = File::open(path).map_err(|error| unreadable(path, &error))?;
    Ok(Box::new(file))
}

/// Reads a whole file. One that has more than `limit` bytes is refused without reading the rest.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(path, &error))?;
    if bytes.len() > limit {
        return Err(Failure::new(format!(
            "{} is larger than the limit of {}",
            path.display(),
            units::size(limit as u64)
        )));
    }
    Ok(bytes)
}

pub fn unreadable(path: &Path, error: &io::Error) -> Failure {
    Failure::new(format!("{} cannot be read: {error}", path.display()))
}
