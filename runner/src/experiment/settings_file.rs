//! The operator's settings, read again whenever their file or one that it includes changes.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::settings::{ReadFile, Settings, read_with_includes};
use crate::base::error::{Error, Result};
use crate::base::files::stamp;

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

/// A state of the files that looks as if one were being saved, and when that was first noticed.
struct PossibleSave {
    files: Vec<ReadFile>,
    since: Instant,
}

/// What the files held at one moment.
struct Version {
    files: Vec<ReadFile>,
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
        let reading = read_with_includes(&path);
        let state = FileState {
            accepted: Version {
                settings: Arc::new(reading.settings?),
                files: reading.files,
            },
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
        if state.accepted.is_outdated() {
            let reading = read_with_includes(&self.path);
            let may_be_unfinished =
                reading.settings.is_err() || state.accepted.has_lost_content(&reading.files);
            if may_be_unfinished && state.suspected_for(&reading.files) < SAVING_TIME {
                return None;
            }
            state.accepted = match reading.settings {
                Ok(settings) => Version {
                    files: reading.files,
                    settings: Arc::new(settings),
                },
                Err(error) => return Some(Err(error.into())),
            };
        }
        state.suspicion = None;
        Some(Ok(state.accepted.settings.clone()))
    }
}

impl FileState {
    /// How long the files have been under suspicion as they are. Any change starts the clock.
    fn suspected_for(&mut self, files: &[ReadFile]) -> Duration {
        self.suspicion.take_if(|suspicion| suspicion.files != files);
        let suspicion = self.suspicion.get_or_insert_with(|| PossibleSave {
            files: files.into(),
            since: Instant::now(),
        });
        suspicion.since.elapsed()
    }
}

impl Version {
    fn is_outdated(&self) -> bool {
        self.files
            .iter()
            .any(|file| file.stamp != stamp(&file.path))
    }

    /// Whether a file that had content in this version is blank among the `current` ones.
    fn has_lost_content(&self, current: &[ReadFile]) -> bool {
        let had_content = |path: &Path| {
            let mut earlier = self.files.iter();
            earlier.any(|file| file.path == path && !file.is_blank)
        };
        current
            .iter()
            .any(|file| file.is_blank && had_content(&file.path))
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
