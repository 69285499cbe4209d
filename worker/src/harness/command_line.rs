//! Reads the points that a rank's command line describes.

use std::fs::File;
use std::io::Read;

use ranksweep_protocol::arguments::{self, ArgumentError};
use ranksweep_protocol::{ParamKind, Params, Refusal, Sharing, Value};

use super::hosts;
use super::kernel::Entry;
use super::point::{Point, find_kernel};
use super::units::format_bytes;

const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum CommandLineError {
    #[error("name a kernel; --help lists them")]
    NoKernel,
    #[error("there is no option `{0}`; --help lists them")]
    UnknownOption(String),
    #[error(transparent)]
    Argument(#[from] ArgumentError),
    #[error("`{param}`: cannot read {path} on {}: {cause}", hosts::name())]
    File {
        param: String,
        path: String,
        cause: FileError,
    },
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("these points cannot share a launch, since {0}: launch them one by one")]
    CannotShare(String),
}

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error(transparent)]
    Unreadable(#[from] std::io::Error),
    #[error("it is larger than {}", format_bytes(MAX_FILE_BYTES))]
    TooLarge,
    #[error("it is empty")]
    Empty,
}

/// Reads `KERNEL NAME=VALUE... [--then NAME=VALUE...]...`, which gives at least one point.
///
/// Only in a launch `by_hand` does `NAME=@FILE` read a file: a submitted experiment must never make
/// the worker read one.
pub(super) fn read_points<'a>(
    kernels: &'a [Entry],
    words: &[String],
    by_hand: bool,
) -> Result<Vec<Point<'a>>, CommandLineError> {
    let (kernel, rest) = words.split_first().ok_or(CommandLineError::NoKernel)?;
    if kernel.starts_with('-') {
        return Err(CommandLineError::UnknownOption(kernel.clone()));
    }
    let entry = find_kernel(kernels, kernel)?;
    let mut given = Params::new();
    let mut points = Vec::new();
    for assignments in rest.split(|word| word == arguments::THEN_FLAG) {
        given.extend(read_values(entry, assignments, by_hand)?);
        points.push(Point::new(entry, &given)?);
    }
    for pair in points.windows(2) {
        check_sharing(&pair[0], &pair[1])?;
    }
    Ok(points)
}

fn read_values(
    entry: &Entry,
    assignments: &[String],
    by_hand: bool,
) -> Result<Params, CommandLineError> {
    let mut values = Params::new();
    for (name, typed) in arguments::parse(assignments)? {
        let kind = entry.info.param(&name).map(|param| &param.kind);
        let is_text = matches!(kind, Some(ParamKind::Text { .. }));
        let text = match typed.strip_prefix('@') {
            Some(path) if by_hand && is_text => {
                read_file(path).map_err(|cause| CommandLineError::File {
                    param: name.clone(),
                    path: path.into(),
                    cause,
                })?
            }
            _ => typed,
        };
        values.insert(name, Value::Text(text));
    }
    Ok(values)
}

fn check_sharing(point: &Point, next: &Point) -> Result<(), CommandLineError> {
    let reason = match (point.sharing(), next.sharing()) {
        (Sharing::Never(reason), _) | (_, Sharing::Never(reason)) => reason,
        (one, other) if one == other && point.kernel.mca() == next.kernel.mca() => return Ok(()),
        _ => "they start MPI with different settings".into(),
    };
    Err(CommandLineError::CannotShare(reason))
}

fn read_file(path: &str) -> Result<String, FileError> {
    let mut text = String::new();
    File::open(path)?
        .take(MAX_FILE_BYTES + 1)
        .read_to_string(&mut text)?;
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(FileError::TooLarge);
    }
    if text.trim().is_empty() {
        return Err(FileError::Empty);
    }
    Ok(text)
}
