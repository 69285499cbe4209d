//! The operator's settings, read again whenever their file changes.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::settings::Settings;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::files::{Stamp, stamp};
use crate::base::limits;

pub struct SettingsFile {
    path: PathBuf,
    /// The last that were valid.
    known: Mutex<(Stamp, Arc<Settings>)>,
}

impl SettingsFile {
    pub fn open(given: Option<&Path>, folder: &Path) -> Result<Self> {
        if let Some(path) = given.filter(|path| !path.exists()) {
            return Err(Error::invalid(format!(
                "the settings file {} does not exist",
                path.display()
            )));
        }
        let path = given.map_or_else(|| Ok(folder.join("ranksweep.toml")), std::path::absolute)?;
        Ok(Self {
            known: Mutex::new((stamp(&path), read(&path)?)),
            path,
        })
    }

    /// An error if the file has become invalid.
    pub fn current(&self) -> Result<Arc<Settings>> {
        let (mut known, now) = (
            self.known.lock().expect("nothing panics under this lock"),
            stamp(&self.path),
        );
        if known.0 != now {
            *known = (now, read(&self.path)?);
        }
        Ok(known.1.clone())
    }

    /// A half-made edit must not fail the launches of a running sweep.
    pub fn last_valid(&self) -> Arc<Settings> {
        self.current().unwrap_or_else(|_| {
            self.known
                .lock()
                .expect("nothing panics under this lock")
                .1
                .clone()
        })
    }
}

fn read(path: &Path) -> Result<Arc<Settings>> {
    let mut bytes = Vec::new();
    match std::fs::File::open(path).and_then(|file| {
        file.take(limits::SOURCE_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
    }) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(Error::invalid(format!(
            "{} cannot be read: {error}",
            path.display()
        ))),
        // Its place goes into the message, since it is not in the text that was submitted.
        _ => Settings::parse(&bytes, path.parent().unwrap_or(path))
            .map(Arc::new)
            .map_err(|found| {
                let place = found
                    .place
                    .map(|place| format!(", line {}, column {}", place.line, place.column))
                    .unwrap_or_default();
                Diagnostic {
                    message: format!("{}{place}: {}", path.display(), found.message),
                    help: found.help,
                    place: None,
                }
                .into()
            }),
    }
}
