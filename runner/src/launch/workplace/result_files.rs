//! Finds the files that a program wrote, and searches the whole of each.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustix::fs::{OFlags, SeekFrom};
use rustix::io::Errno;

use crate::launch::hashes::sha256;
use crate::launch::outcome::{Excerpt, FileFault, Scanner, TextFindings};
use crate::launch::process::IsAwaited;

const READ_BYTES: usize = 1 << 16;

/// How many of several files that fit a wildcard are named.
const NAMED_FILES: usize = 5;

/// The time given to an input that could be taken for a result. Any write replaces it, however
/// coarse the file system's clock is, and however far it is from ours.
fn untouched_mark() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)
}

/// The inputs and templates that have the name of a result file.
#[derive(Default)]
pub struct CopiedIn(HashMap<PathBuf, Content>);

/// What a file held before the launch.
struct Content {
    bytes: u64,
    hash: String,
    ends_with_line_break: bool,
}

impl CopiedIn {
    /// Marks what is in `folder` under any of these names, before the launch starts.
    pub fn mark(folder: &Path, names: impl Iterator<Item = String>) -> io::Result<Self> {
        let mut contents = HashMap::new();
        let paths = names.flat_map(|name| fitting(folder, &name));
        // A name may lead out of the folder, and what is there is not ours to mark.
        let folder = folder.canonicalize()?;
        let is_ours = |path: &Path| {
            path.canonicalize()
                .is_ok_and(|real| real.starts_with(&folder))
        };
        for path in paths.filter(|path| path.is_file() && is_ours(path)) {
            let file = File::open(&path)?;
            file.set_modified(untouched_mark())?;
            let bytes = file.metadata()?.len();
            let mut last_byte = [0];
            file.read_at(&mut last_byte, bytes.saturating_sub(1))?;
            let content = Content {
                bytes,
                hash: sha256(&file)?,
                ends_with_line_break: last_byte == *b"\n",
            };
            contents.insert(path, content);
        }
        Ok(Self(contents))
    }

    /// Where the launch's own text starts: after the input's lines, if it only added to them.
    fn start_of_own_text(&self, path: &Path, file: &File) -> io::Result<u64> {
        let Some(before) = self.0.get(path) else {
            return Ok(0);
        };
        let was_appended_to = before.ends_with_line_break
            && file.metadata()?.len() > before.bytes
            && sha256(file.take(before.bytes))? == before.hash;
        Ok(if was_appended_to { before.bytes } else { 0 })
    }
}

/// A file that a program is meant to have written.
pub struct ResultFile {
    pub folder: PathBuf,
    /// With its placeholders filled in. It may hold wildcards.
    pub name: String,
    pub copied_in: Arc<CopiedIn>,
    pub scanner: Scanner,
}

pub struct FileReading {
    pub excerpt: String,
    pub findings: TextFindings,
}

impl ResultFile {
    /// Finds the file and searches all that the launch wrote to it. This blocks.
    pub fn read(self, is_awaited: IsAwaited) -> Result<FileReading, FileFault> {
        let path = self.find()?;
        if !path.is_file() {
            return Err(FileFault::NotAFile);
        }
        self.search(&path, is_awaited)
            .map_err(|error| FileFault::Unreadable(error.to_string()))
    }

    /// Finds the one file that fits the name and that the launch wrote.
    fn find(&self) -> Result<PathBuf, FileFault> {
        let is_untouched = |path: &PathBuf| {
            let modified = path.metadata().and_then(|file| file.modified());
            modified.is_ok_and(|time| time == untouched_mark())
        };
        let (untouched, mut written): (Vec<_>, Vec<_>) = fitting(&self.folder, &self.name)
            .into_iter()
            .partition(is_untouched);
        if written.iter().any(|path| !path.is_dir()) {
            written.retain(|path| !path.is_dir());
        }
        match written.len() {
            0 if untouched.is_empty() => Err(FileFault::Missing),
            0 => Err(FileFault::Untouched),
            1 => Ok(written.remove(0)),
            _ => {
                let relative = |path: &PathBuf| {
                    let path = path.strip_prefix(&self.folder).unwrap_or(path);
                    path.to_string_lossy().into_owned()
                };
                let names = written.iter().take(NAMED_FILES).map(relative);
                Err(FileFault::Several(names.collect()))
            }
        }
    }

    fn search(mut self, path: &Path, is_awaited: IsAwaited) -> io::Result<FileReading> {
        // Should it have become a named pipe meanwhile, opening it must not wait for a writer.
        let mut file = File::options()
            .read(true)
            .custom_flags(OFlags::NONBLOCK.bits() as i32)
            .open(path)?;
        let start = self.copied_in.start_of_own_text(path, &file)?;
        file.seek(io::SeekFrom::Start(start))?;

        let mut excerpt = Excerpt::default();
        let mut buffer = vec![0; READ_BYTES];
        while let count @ 1.. = file.read(&mut buffer)? {
            if !is_awaited() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let bytes = &buffer[..count];
            excerpt.push(bytes);
            self.scanner.push(bytes);
            if bytes.ends_with(&[0]) {
                skip_hole(&mut file)?;
            }
        }
        Ok(FileReading {
            excerpt: excerpt.finish(),
            findings: self.scanner.finish(),
        })
    }
}

/// Moves past the hole of a sparse file that the file's position is in, if it is in one.
fn skip_hole(file: &mut File) -> io::Result<()> {
    let position = file.stream_position()?;
    // A file system that knows no holes fails in other ways, and is read through.
    if rustix::fs::seek(&*file, SeekFrom::Data(position)) == Err(Errno::NXIO) {
        file.seek(io::SeekFrom::End(0))?;
    }
    Ok(())
}

/// Lists what in `folder` has this very name, or else what fits it as a wildcard.
fn fitting(folder: &Path, name: &str) -> Vec<PathBuf> {
    let exact = folder.join(name);
    if exact.exists() {
        return vec![exact];
    }
    let escaped_folder = glob::Pattern::escape(&folder.to_string_lossy());
    let wildcard = Path::new(&escaped_folder).join(name);
    let options = glob::MatchOptions {
        require_literal_leading_dot: true,
        ..glob::MatchOptions::new()
    };
    match glob::glob_with(&wildcard.to_string_lossy(), options) {
        Ok(paths) => paths.flatten().collect(),
        Err(_) => Vec::new(),
    }
}
