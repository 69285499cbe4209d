//! Reads a file of definitions, and names it in errors.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::base::diagnostic::Diagnostic;
use crate::base::limits;

/// Reads enough of a file for the parser to tell if it is too large. A missing one is empty.
pub fn read_limited(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    let most = limits::SOURCE_BYTES as u64 + 1;
    match File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Diagnostic::new(format!(
            "{} cannot be read: {error}",
            path.display()
        ))),
        _ => Ok(bytes),
    }
}

/// Moves an error's place into its message, since a client would look for it in the experiment.
pub fn in_file(path: &Path, error: Diagnostic) -> Diagnostic {
    let place = match error.place {
        Some(place) => format!(", line {}, column {}", place.line, place.column),
        None => String::new(),
    };
    Diagnostic {
        message: format!("{}{place}: {}", path.display(), error.message),
        help: error.help,
        place: None,
    }
}
