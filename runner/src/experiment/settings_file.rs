//! The operator's settings, read again whenever their file changes.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::settings::Settings;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::files::{Stamp, stamp};
use crate::base::limits;

/// How long the file may be missing, empty or cut short while it is being saved.
const SAVING_TIME: Duration = Duration::from_secs(2);
/// How often the file is looked at meanwhile.
const LOOK_EVERY: Duration = Duration::from_millis(20);

pub struct SettingsFile {
    path: PathBuf,
    state: Mutex<FileState>,
}

struct FileState {
    /// The last version of the file that took effect.
    accepted: Version,
    suspicion: Option<PossibleSave>,
}

/// A state of the file that looks as if it were being saved, and when that was first noticed.
struct PossibleSave {
    stamp: Stamp,
    since: Instant,
}

/// What the file held at one moment.
struct Version {
    stamp: Stamp,
    /// Whether the file was missing or empty.
    is_blank: bool,
    settings: Arc<Settings>,
}

impl SettingsFile {
    /// Reads the file that was given, which must exist, or else the one in the data `folder`.
    pub fn open(given: Option<&Path>, folder: &Path) -> Result<Self> {
        let path = match given {
            Some(path) => std::path::absolute(path)?,
            None => folder.join("ranksweep.toml"),
        };
        let started = Instant::now();
        while is_freshly_emptied(&path) && started.elapsed() < SAVING_TIME {
            pause();
        }
        if let Some(path) = given.filter(|path| !path.exists()) {
            let message = format!("the settings file {} does not exist", path.display());
            return Err(Error::invalid(message));
        }
        let state = FileState {
            accepted: Version::read(&path)?,
            suspicion: None,
        };
        Ok(Self {
            path,
            state: Mutex::new(state),
        })
    }

    /// Gives what the file holds now, or an error if it is invalid.
    ///
    /// A file that has just become missing, empty or invalid may be in the middle of a save. This
    /// then waits for the save to end, and believes the file only once [`SAVING_TIME`] has passed.
    pub fn current(&self) -> Result<Arc<Settings>> {
        loop {
            match self.look() {
                Some(result) => return result,
                None => pause(),
            }
        }
    }

    /// As [`Self::current`], but an invalid file leaves the last valid settings in force.
    pub fn last_valid(&self) -> Arc<Settings> {
        self.current()
            .unwrap_or_else(|_| self.state().accepted.settings.clone())
    }

    fn state(&self) -> MutexGuard<'_, FileState> {
        self.state.lock().expect("nothing panics under this lock")
    }

    /// Gives what the file holds, or `None` while it may be in the middle of a save.
    fn look(&self) -> Option<Result<Arc<Settings>>> {
        let mut state = self.state();
        let current_stamp = stamp(&self.path);
        if state.accepted.stamp != current_stamp {
            let reading = Version::read(&self.path);
            let may_be_unfinished = match &reading {
                Ok(version) => version.is_blank && !state.accepted.is_blank,
                Err(_) => true,
            };
            if may_be_unfinished && state.suspected_for(current_stamp) < SAVING_TIME {
                return None;
            }
            match reading {
                Ok(version) => state.accepted = version,
                Err(error) => return Some(Err(error)),
            }
        }
        state.suspicion = None;
        Some(Ok(state.accepted.settings.clone()))
    }
}

impl FileState {
    /// How long the file has been under suspicion with this stamp. A new stamp starts the clock.
    fn suspected_for(&mut self, stamp: Stamp) -> Duration {
        self.suspicion.take_if(|suspicion| suspicion.stamp != stamp);
        let since = Instant::now();
        let suspicion = self.suspicion.get_or_insert(PossibleSave { stamp, since });
        suspicion.since.elapsed()
    }
}

impl Version {
    /// Reads the file. One that is missing counts as empty.
    fn read(path: &Path) -> Result<Self> {
        // The stamp comes first, so that a change during the reading is noticed next time.
        let stamp = stamp(path);
        let mut bytes = Vec::new();
        let most = limits::SOURCE_BYTES as u64 + 1;
        let outcome = File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
        if let Err(error) = outcome
            && error.kind() != io::ErrorKind::NotFound
        {
            let message = format!("{} cannot be read: {error}", path.display());
            return Err(Error::invalid(message));
        }
        let folder = path.parent().unwrap_or(path);
        let settings = Settings::parse(&bytes, folder).map_err(|error| in_file(path, error))?;
        Ok(Self {
            stamp,
            is_blank: bytes.trim_ascii().is_empty(),
            settings: Arc::new(settings),
        })
    }
}

/// Moves an error's place into its message, since a client would look for it in the experiment.
fn in_file(path: &Path, error: Diagnostic) -> Diagnostic {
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

/// Whether the file is empty, and became so too recently for a save to have ended.
fn is_freshly_emptied(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else {
        return false;
    };
    let age = metadata
        .modified()
        .ok()
        .and_then(|time| time.elapsed().ok());
    metadata.is_file() && metadata.len() == 0 && age.is_some_and(|age| age < SAVING_TIME)
}

/// Waits for the next look at the file, and lets the runtime's other tasks go on meanwhile.
fn pause() {
    tokio::task::block_in_place(|| std::thread::sleep(LOOK_EVERY));
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const WEBHOOK: &str = "webhooks.chat.url = 'https://chat.example.org'";

    fn opened() -> (tempfile::TempDir, SettingsFile) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("ranksweep.toml"), WEBHOOK).unwrap();
        let file = SettingsFile::open(None, folder.path()).unwrap();
        (folder, file)
    }

    #[test]
    fn a_reader_in_the_middle_of_a_save_gets_what_is_saved() {
        for half_saved in [None, Some(""), Some("webhooks.chat.url = 'htt")] {
            let (_folder, file) = opened();
            match half_saved {
                None => fs::remove_file(&file.path).unwrap(),
                Some(text) => fs::write(&file.path, text).unwrap(),
            }
            assert!(file.look().is_none());
            fs::write(&file.path, WEBHOOK.replace("chat.url", "mail.url")).unwrap();
            assert!(file.current().unwrap().webhooks.contains_key("mail"));
        }
    }

    #[test]
    fn a_file_that_stays_away_takes_effect_for_the_first_reader() {
        let (_folder, file) = opened();
        fs::remove_file(&file.path).unwrap();
        assert!(file.last_valid().webhooks.is_empty());
        assert!(file.look().is_some(), "later readers do not wait");
    }
}
