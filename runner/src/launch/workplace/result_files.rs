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

/// A disk that fills cuts a file off at a multiple of this.
const DISK_BLOCK_BYTES: u64 = 512;

/// The files that have the name of a result file before the launch starts: inputs and templates,
/// and what is left from earlier where a name leads out of the launch's folder.
#[derive(Default)]
pub struct EarlierFiles(HashMap<PathBuf, Content>);

/// What a file held before the launch.
struct Content {
    bytes: u64,
    modified: SystemTime,
    hash: String,
    ends_with_line_break: bool,
}

impl EarlierFiles {
    /// Notes what has any of these names before the launch starts, and marks what is in `folder`.
    pub fn mark(folder: &Path, names: impl Iterator<Item = String>) -> io::Result<Self> {
        let mut contents = HashMap::new();
        let paths = names.flat_map(|name| fitting(folder, &name));
        // A name may lead out of the folder, and what is there is not ours to mark.
        let folder = folder.canonicalize()?;
        let is_ours = |path: &Path| {
            path.canonicalize()
                .is_ok_and(|real| real.starts_with(&folder))
        };
        for path in paths.filter(|path| path.is_file()) {
            let file = File::open(&path)?;
            if is_ours(&path) {
                file.set_modified(untouched_mark())?;
            } else if is_made_up_when_read(&path) {
                continue;
            }
            let metadata = file.metadata()?;
            let bytes = metadata.len();
            let mut last_byte = [0];
            file.read_at(&mut last_byte, bytes.saturating_sub(1))?;
            let content = Content {
                bytes,
                modified: metadata.modified()?,
                hash: sha256(&file)?,
                ends_with_line_break: last_byte == *b"\n",
            };
            contents.insert(path, content);
        }
        Ok(Self(contents))
    }

    /// Whether a file still has the time that it had before the launch.
    fn has_same_time(&self, path: &Path) -> bool {
        let modified = path.metadata().and_then(|file| file.modified());
        let before = self.0.get(path);
        before.is_some_and(|before| modified.is_ok_and(|time| time == before.modified))
    }

    /// Whether a file is as it was. The content counts too, since some clocks tick only in seconds.
    fn is_unchanged(&self, path: &Path) -> bool {
        let hash = || File::open(path).and_then(sha256);
        self.has_same_time(path) && hash().is_ok_and(|hash| hash == self.0[path].hash)
    }

    /// Where the launch's own text starts: after the earlier lines, if it only added to them.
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
    pub earlier_files: Arc<EarlierFiles>,
    pub scanner: Scanner,
}

pub struct FileReading {
    pub excerpt: String,
    pub findings: TextFindings,
    /// Whether it ends where a full disk could have cut it off.
    pub ends_with_a_block: bool,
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
        let fitting_count = written.len();
        written.retain(|path| !self.earlier_files.is_unchanged(path));
        let has_stale_file = written.len() < fitting_count;
        if written.iter().any(|path| !path.is_dir()) {
            written.retain(|path| !path.is_dir());
        }
        match written.len() {
            0 if has_stale_file => Err(FileFault::Stale),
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
        let start = self.earlier_files.start_of_own_text(path, &file)?;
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
            ends_with_a_block: file.metadata()?.len() % DISK_BLOCK_BYTES == 0,
        })
    }
}

/// Whether the system makes up a file's content at each reading, whatever its time says.
fn is_made_up_when_read(path: &Path) -> bool {
    path.starts_with("/proc") || path.starts_with("/sys")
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
