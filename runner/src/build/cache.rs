//! The builds in a spool, which all its hosts can see.
//!
//! `builds/ID/` has a build's checkout, its log, and its record, which is written last: without
//! that, a build counts as never made. `builds/held/EXPERIMENT/RECIPE` says what an experiment got
//! for a recipe. That keeps the build from being removed, and the experiment from changing to
//! another one when a compiler is upgraded.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::recipe::Recipe;
use super::record::{Build, BuildFailure};
use crate::base::files::write_atomically;
use crate::base::limits;

const BUILDS: &str = "builds";
const HOLDS: &str = "held";
const CHECKOUT: &str = "checkout";

/// An experiment whose data folder was deleted never lets go. One that does go on after this long
/// only has to build again.
const LONGEST_HOLD: Duration = Duration::from_secs(90 * 86_400);

/// What an experiment got for a recipe.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Held {
    /// The build with this id.
    Build(String),
    /// A failure is not cached for others, since its cause may lie outside the commit.
    Failure(Box<BuildFailure>),
}

#[derive(Clone)]
pub struct BuildCache {
    root: PathBuf,
}

impl BuildCache {
    pub fn in_spool(spool: &Path) -> Self {
        let root = spool.join(BUILDS);
        Self {
            root: std::path::absolute(&root).unwrap_or(root),
        }
    }

    pub fn folder(&self, id: &str) -> BuildFolder {
        BuildFolder {
            path: self.root.join(id),
        }
    }

    /// Reads a build's id from the path of a file in its checkout.
    pub fn id_in(path: &str) -> Option<&str> {
        let is_id = |id: &str| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        let mut names = path.split('/').tuple_windows();
        names.find_map(|(above, id, below)| {
            (above == BUILDS && is_id(id) && below == CHECKOUT).then_some(id)
        })
    }

    /// Follows the build with this id to its successor, for as long as a library that it loads has
    /// been upgraded. Which those are is known only once it is built, so they are no part of its id.
    pub fn current_id(&self, mut id: String) -> String {
        loop {
            let folder = self.folder(&id);
            let Some(upgraded) = folder.build().and_then(|build| build.libraries.upgraded()) else {
                return id;
            };
            // It leads to its successor, and a trial may want to run it.
            folder.mark_used();
            id = Recipe::successor_id(&id, &upgraded);
        }
    }

    /// `experiment` is a uid, here and below.
    pub fn held(&self, experiment: &str, recipe: &Recipe) -> Option<Held> {
        read(&self.holds_of(experiment).join(recipe.key()))
    }

    pub fn hold(&self, experiment: &str, recipe: &Recipe, held: &Held) -> io::Result<()> {
        let folder = self.holds_of(experiment);
        fs::create_dir_all(&folder)?;
        write_atomically(&folder.join(recipe.key()), &serde_json::to_vec(held)?)
    }

    /// Lets go of all that an experiment holds.
    pub fn release(&self, experiment: &str) {
        _ = fs::remove_dir_all(self.holds_of(experiment));
    }

    fn holds_of(&self, experiment: &str) -> PathBuf {
        self.root.join(HOLDS).join(experiment)
    }

    /// Removes what was left unfinished, and the builds used longest ago that pass the limits.
    /// Those that are held or under way stay.
    pub fn trim(&self) {
        let folders = children(&self.root).filter(|path| path.is_dir() && !path.ends_with(HOLDS));
        let mut folders: Vec<_> = folders.map(|path| BuildFolder { path }).collect();
        folders.sort_by_cached_key(|folder| Reverse(modified_at(&folder.record_path())));
        let mut kept_builds = 0;
        let mut kept_bytes = 0;
        for folder in folders {
            let bytes = folder.record().map(|record| record.bytes);
            let fits = |bytes| {
                kept_builds < limits::KEPT_BUILDS && kept_bytes + bytes <= limits::KEPT_BUILD_BYTES
            };
            if !bytes.is_some_and(fits) && self.remove_unless_held(&folder) {
                continue;
            }
            kept_builds += 1;
            kept_bytes += bytes.unwrap_or(0);
        }
    }

    /// Whoever takes a build into use has its lock too, so no hold can slip in between.
    fn remove_unless_held(&self, folder: &BuildFolder) -> bool {
        let Ok(Some(_lock)) = folder.try_lock() else {
            return false;
        };
        let is_held = folder
            .record()
            .is_some_and(|record| self.held_ids().contains(&record.build.id));
        if !is_held {
            _ = folder.clear();
            _ = fs::remove_dir_all(&folder.path);
        }
        !is_held
    }

    fn held_ids(&self) -> HashSet<String> {
        let mut ids = HashSet::new();
        for holds in children(&self.root.join(HOLDS)) {
            let age = modified_at(&holds).and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > LONGEST_HOLD) {
                _ = fs::remove_dir_all(&holds);
            }
            for hold in children(&holds) {
                if let Some(Held::Build(id)) = read(&hold) {
                    ids.insert(id);
                }
            }
        }
        ids
    }
}

/// A finished build, with the extent that its checkout then had.
#[derive(Serialize, Deserialize)]
struct Record {
    build: Build,
    bytes: u64,
    files: usize,
}

/// The place of one build, which need not exist. It is built where it stays, since programs
/// remember the paths of their libraries.
#[derive(Clone)]
pub struct BuildFolder {
    path: PathBuf,
}

impl BuildFolder {
    pub fn checkout(&self) -> PathBuf {
        self.path.join(CHECKOUT)
    }

    pub fn log_path(&self) -> PathBuf {
        self.path.join("build.log")
    }

    fn record_path(&self) -> PathBuf {
        self.path.join("build.json")
    }

    fn record(&self) -> Option<Record> {
        read(&self.record_path())
    }

    /// The build, if it was finished.
    pub fn build(&self) -> Option<Build> {
        self.record().map(|record| record.build)
    }

    /// Whether files have gone since it was built, as they do where scratch space is purged.
    pub fn has_lost_files(&self) -> bool {
        self.record()
            .is_none_or(|record| self.files().count() < record.files)
    }

    /// Keeps other processes that share the spool from changing it, until the file is dropped.
    /// Gives `None` while one of them does.
    pub fn try_lock(&self) -> io::Result<Option<File>> {
        fs::create_dir_all(&self.path)?;
        let path = self.path.join("lock");
        let file = File::options().create(true).append(true).open(&path)?;
        // Some parallel file systems have no locks. The machine's lock must do there.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Ok(None);
        }
        let inode = file.metadata()?.ino();
        let was_removed = !path.metadata().is_ok_and(|current| current.ino() == inode);
        Ok((!was_removed).then_some(file))
    }

    /// Removes the record, and then the checkout.
    pub fn clear(&self) -> io::Result<()> {
        let unless_missing = |result: io::Result<()>| match result {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            other => other,
        };
        unless_missing(fs::remove_file(self.record_path()))?;
        unless_missing(fs::remove_dir_all(self.checkout()))
    }

    /// Marks the build as whole.
    pub fn finish(&self, build: Build, log: &str) -> io::Result<()> {
        fs::write(self.log_path(), log)?;
        let sizes = self.files().filter_map(|entry| entry.metadata().ok());
        let record = Record {
            build,
            bytes: sizes.map(|file| file.blocks() * 512).sum(),
            files: self.files().count(),
        };
        write_atomically(&self.record_path(), &serde_json::to_vec(&record)?)
    }

    /// Puts it last in line to be removed.
    pub fn mark_used(&self) {
        let record = File::options().append(true).open(self.record_path());
        _ = record.and_then(|file| file.set_modified(SystemTime::now()));
    }

    fn files(&self) -> impl Iterator<Item = walkdir::DirEntry> {
        WalkDir::new(self.checkout()).into_iter().flatten()
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

fn modified_at(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}
