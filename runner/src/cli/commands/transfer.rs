//! Moving whole files: `export` of an archive, `backup`, and sending an archive.

use std::fs::{File, Permissions};
use std::io::{self, Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;

use crate::base::ids::ExperimentId;
use crate::base::limits;
use crate::base::text::open_line;
use crate::cli::arguments::ReportOptions;
use crate::cli::client::{Connection, Request};
use crate::cli::failure::{Failure, Result};
use crate::cli::output::{self, Style};
use crate::cli::{destination, input};
use crate::tracking::archive::{ARCHIVE_START_BYTES, check_archive_start};

pub fn export_all(api: &Connection, options: &ReportOptions) -> Result {
    export(api, Request::get("export"), options)
}

pub fn export_one(api: &Connection, id: ExperimentId, options: &ReportOptions) -> Result {
    export(api, archive_of(id), options)
}

pub(super) fn archive_of(id: ExperimentId) -> Request {
    Request::get(format!("experiments/{id}/archive"))
}

fn export(api: &Connection, request: Request, options: &ReportOptions) -> Result {
    relay(api, request, destination::archive_file(options)?)
}

/// Passes an answer of any size on to a file, or without one to standard output.
pub(super) fn relay(api: &Connection, request: Request, path: Option<&Path>) -> Result {
    match path {
        Some(path) if output::is_replaceable(path) => output::write_whole(path, |file| {
            api.download(request, file, |error| output::unwritable(path, &error))
        }),
        path if api.is_owner()? => output::copy(api.stream(request)?, path),
        // A pipe cannot start again if the other process goes, so the answer is collected first.
        path => output::copy(download_archive(api, request)?, path),
    }
}

/// Fetches an archive into a temporary file, and gives that at its start.
pub(super) fn download_archive(api: &Connection, request: Request) -> Result<File> {
    let mut file = temporary_file()?;
    api.download(request, &file, no_temporary_file)?;
    file.rewind()?;
    Ok(file)
}

pub(super) fn temporary_file() -> Result<File> {
    tempfile::tempfile().map_err(no_temporary_file)
}

pub fn backup(api: &Connection, style: Style, path: &Path) -> Result {
    if path.exists() {
        let message = format!("{} exists already: name a new file", path.display());
        return Err(Failure::new(message));
    }
    output::write_whole(path, |file| {
        // It holds the secrets of the settings. Some file systems have no permissions to set.
        _ = file.set_permissions(Permissions::from_mode(0o600));
        api.download(Request::post("backup"), file, |error| {
            output::unwritable(path, &error)
        })
    })?;
    style.confirm(&json!({"backup": path.to_string_lossy()}))
}

/// Opens an archive as a file that can be sent more than once.
///
/// What comes from a pipe is saved first.
pub(super) fn rewindable_archive(path: &Path) -> Result<File> {
    let unreadable = |error: io::Error| input::unreadable(path, &error);
    let mut reader = input::open(path)?;
    let mut start = Vec::new();
    reader
        .by_ref()
        .take(ARCHIVE_START_BYTES as u64)
        .read_to_end(&mut start)
        .map_err(unreadable)?;
    // The server checks this too, but its answer to an unfinished request would be lost.
    check_archive_start(&start).map_err(|error| Failure::from(error).in_file(path, ""))?;
    if path != "-" && path.is_file() {
        return File::open(path).map_err(unreadable);
    }
    let mut file = temporary_file()?;
    io::copy(&mut UpToLongLine::new(start.chain(reader)), &mut file).map_err(no_temporary_file)?;
    Ok(file)
}

pub(super) fn read_from_start(archive: &File) -> io::Result<Box<dyn Read>> {
    let mut file = archive.try_clone()?;
    file.rewind()?;
    Ok(Box::new(UpToLongLine::new(file)))
}

fn no_temporary_file(error: io::Error) -> Failure {
    Failure::new(format!(
        "the data cannot be kept in a temporary file: {error}"
    ))
    .help("name a file in place of the pipe, or set TMPDIR to a folder with room")
    .not_the_input()
}

/// Ends where a line reaches the limit, so that the server says so and need not hang up.
struct UpToLongLine<R> {
    reader: R,
    line_bytes: usize,
}

impl<R> UpToLongLine<R> {
    fn new(reader: R) -> Self {
        Self {
            reader,
            line_bytes: 0,
        }
    }
}

impl<R: Read> Read for UpToLongLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let room = limits::ARCHIVE_LINE_BYTES - self.line_bytes;
        let length = self.reader.by_ref().take(room as u64).read(buffer)?;
        self.line_bytes = open_line(self.line_bytes, &buffer[..length]);
        Ok(length)
    }
}
