//! The libraries on this host that go into a build.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Where a linker looks without being told, beside Debian's folder for the architecture.
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/local/lib", "/usr/lib64", "/usr/lib"];

/// What tells an installed file from its upgrade. It is the same on every host that mounts it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InstalledFile {
    /// What its symbolic links lead to.
    file: PathBuf,
    bytes: u64,
    /// In seconds and nanoseconds.
    modified_at: (i64, i64),
}

impl InstalledFile {
    pub(super) fn at(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self {
            file: path.canonicalize().ok()?,
            bytes: metadata.size(),
            modified_at: (metadata.mtime(), metadata.mtime_nsec()),
        })
    }
}

/// The shared libraries that a finished build loads from outside its checkout, by their paths.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LoadedLibraries(BTreeMap<PathBuf, Option<InstalledFile>>);

impl LoadedLibraries {
    pub fn at(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let with_file = |path: PathBuf| {
            let file = InstalledFile::at(&path);
            (path, file)
        };
        Self(paths.into_iter().map(with_file).collect())
    }

    /// Gives them as they are now, if one has been upgraded or removed.
    pub fn upgraded(&self) -> Option<Self> {
        let current = Self::at(self.0.keys().cloned());
        (current != *self).then_some(current)
    }
}

/// Finds the libraries that a compiler's words name, static ones included, and MPI's header.
/// `search_path` is the value of `LIBRARY_PATH`.
pub(super) fn named_by(words: &[&str], search_path: &str) -> Vec<InstalledFile> {
    let values_of = |flag: &'static str| {
        let words = words.iter();
        words.filter_map(move |word| word.strip_prefix(flag))
    };
    let of_architecture = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let folders = values_of("-L")
        .chain(search_path.split(':'))
        .chain([of_architecture.as_str()])
        .chain(SYSTEM_FOLDERS)
        .filter(|folder| !folder.is_empty())
        .collect_vec();

    let mut paths = Vec::new();
    for (name, folder) in values_of("-l").cartesian_product(&folders) {
        paths.extend(["so", "a"].map(|kind| format!("{folder}/lib{name}.{kind}")));
    }
    let is_library = |word: &&&str| word.ends_with(".a") || word.ends_with(".so");
    paths.extend(words.iter().filter(is_library).map(|&word| word.into()));
    paths.extend(values_of("-I").map(|folder| format!("{folder}/mpi.h")));
    // A relative path leads into the checkout, which the commit already stands for.
    let installed = paths.iter().filter(|path| path.starts_with('/')).unique();
    installed
        .filter_map(|path| InstalledFile::at(path.as_ref()))
        .collect()
}
