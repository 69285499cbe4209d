//! Reads the settings file together with the files that it includes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::file_text::{in_file, read_limited};
use super::root::{SECTIONS, Settings};
use crate::base::diagnostic::Diagnostic;
use crate::base::files::{Stamp, stamp};
use crate::base::{limits, text};
use crate::experiment::document::{Document, Field};

/// The sections that hold tables by name. Each name may stand in one file only.
const NAMED_SECTIONS: [&str; 4] = ["launchers", "programs", "wrappers", "webhooks"];
/// The sections of which there is one.
const SINGLE_SECTIONS: [&str; 2] = ["server", "tracking"];

/// A file that the settings were read from, as it was at that moment.
#[derive(Clone, Debug, PartialEq)]
pub struct ReadFile {
    pub path: PathBuf,
    pub stamp: Stamp,
    /// Whether it was missing or empty.
    pub is_blank: bool,
}

/// What came of reading the settings.
pub struct Reading {
    /// The files that were looked at, up to the first fault.
    pub files: Vec<ReadFile>,
    /// An error's message names its file and line.
    pub settings: Result<Settings, Diagnostic>,
}

/// Reads the settings. If their own file is missing it counts as empty, but an included one must
/// be there.
pub fn read_with_includes(path: &Path) -> Reading {
    let mut reader = Reader {
        settings: Settings::built_in(),
        files: Vec::new(),
        open: Vec::new(),
        finished: Vec::new(),
        homes: HashMap::new(),
    };
    let outcome = reader.read_file(path);
    Reading {
        files: reader.files,
        settings: outcome.map(|()| reader.settings),
    }
}

struct Reader {
    settings: Settings,
    files: Vec<ReadFile>,
    /// The real paths of the files whose includes are being read, the outermost first.
    open: Vec<PathBuf>,
    /// The real paths of the files that have been read to their end.
    finished: Vec<PathBuf>,
    /// The file in which each table stands, by the table's dotted name.
    homes: HashMap<String, PathBuf>,
}

impl Reader {
    fn read_file(&mut self, path: &Path) -> Result<(), Diagnostic> {
        // The stamp comes first, so that a change during the reading is noticed next time.
        let stamp = stamp(path);
        let bytes = read_limited(path);
        self.files.push(ReadFile {
            path: path.into(),
            stamp,
            is_blank: matches!(&bytes, Ok(bytes) if bytes.trim_ascii().is_empty()),
        });
        let bytes = bytes?;
        let in_this_file = |error| in_file(path, error);
        let document = text::decode(&bytes)
            .and_then(Document::parse)
            .map_err(in_this_file)?;
        let root = document.root();
        let folder = path.parent().unwrap_or(path);
        self.add_sections(&root, path, folder)
            .map_err(in_this_file)?;

        self.open.push(real_path(path));
        for item in root.items_of("include") {
            if let Some(included) = self.next_file(&item, folder).map_err(in_this_file)? {
                self.read_file(&included)?;
            }
        }
        self.finished.extend(self.open.pop());
        Ok(())
    }

    fn add_sections(&mut self, root: &Field, path: &Path, folder: &Path) -> Result<(), Diagnostic> {
        root.allow(&[&SECTIONS[..], &["include"]].concat())?;
        self.settings.add(root, folder)?;
        for section in NAMED_SECTIONS {
            for table in root.entries_of(section)? {
                self.claim(format!("{section}.{}", table.key()), &table, path)?;
            }
        }
        for table in SINGLE_SECTIONS.iter().filter_map(|name| root.get(name)) {
            self.claim(table.key().into(), &table, path)?;
        }
        Ok(())
    }

    /// Refuses a table that another file has too, since one of them would have no effect.
    fn claim(&mut self, name: String, table: &Field, path: &Path) -> Result<(), Diagnostic> {
        let Some(other) = self.homes.insert(name.clone(), path.into()) else {
            return Ok(());
        };
        let name = text::clip(&name, 80);
        let message = format!("[{name}] is in {} too", other.display());
        Err(table.key_error(message).help("keep one of the two"))
    }

    /// Gives the path of an included file, or `None` if another file has included it already.
    fn next_file(&mut self, item: &Field, folder: &Path) -> Result<Option<PathBuf>, Diagnostic> {
        let path = folder.join(item.quoted_text()?);
        let real = real_path(&path);
        if let Some(start) = self.open.iter().position(|open| *open == real) {
            let circle = self.open[start..].iter().chain([&real]);
            let circle = circle.map(|path| path.display()).join(" includes ");
            return Err(item.must(format!("goes in a circle: {circle}")));
        }
        if self.finished.contains(&real) {
            return Ok(None);
        }
        if self.files.len() > limits::INCLUDED_FILES {
            let limit = limits::INCLUDED_FILES;
            return Err(item.must(format!("passes the limit of {limit} included files")));
        }
        if !path.is_file() {
            self.files.push(ReadFile {
                stamp: stamp(&path),
                path: path.clone(),
                is_blank: true,
            });
            let error = item.must(format!(
                "names {}, which does not exist or is not a file",
                path.display()
            ));
            return Err(
                error.help("a path starts at the file that has it, and has no wildcards or ~")
            );
        }
        Ok(Some(path))
    }
}

fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}
