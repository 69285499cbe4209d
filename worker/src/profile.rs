//! Runs a rank under the profiler, whose source is in `profiler/`.
//!
//! The profiler travels inside the worker, since `cargo install` installs only binaries. It is
//! loaded from memory, so hosts need share no folder, and it never enters `mpirun` itself.
#![allow(unsafe_code)]

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use ranksweep_protocol::profile::OUTPUT_VARIABLE;

/// Empty if it could not be compiled for this MPI.
const PROFILER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/profiler.so"));

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("name the program to profile after --profile")]
    NoProgram,
    #[error("this worker has no profiler, which its build could not compile and warned about")]
    NoProfiler,
    #[error("the profiler cannot be loaded: {0}")]
    Unloadable(#[from] io::Error),
    #[error("{} cannot be started: {cause}", program.display())]
    NotStarted { program: OsString, cause: io::Error },
}

/// Replaces this process with the program that `words` name, with the profiler preloaded.
pub fn start(mut words: impl Iterator<Item = OsString>) -> Result<Infallible, StartError> {
    let program = words.next().ok_or(StartError::NoProgram)?;
    if PROFILER.is_empty() {
        return Err(StartError::NoProfiler);
    }
    // Both files stay open in the program.
    let mut library = file_in_memory()?;
    library.write_all(PROFILER)?;
    let output = rustix::io::dup(io::stdout()).map_err(io::Error::from)?;

    // It comes last, so that a tool which the user preloads still gets each call first.
    let mut preloaded = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    if !preloaded.is_empty() {
        preloaded.push(":");
    }
    preloaded.push(path_of(&library));
    let cause = Command::new(&program)
        .args(words)
        .env("LD_PRELOAD", preloaded)
        .env(OUTPUT_VARIABLE, path_of(&output))
        .exec();
    Err(StartError::NotStarted { program, cause })
}

fn file_in_memory() -> io::Result<File> {
    let name = c"ranksweep-profiler";
    // SAFETY: The call only reads the name, which ends with a zero.
    let descriptor = unsafe { libc::syscall(libc::SYS_memfd_create, name.as_ptr(), 0) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: The descriptor is open, and nothing else owns it.
    Ok(unsafe { File::from_raw_fd(descriptor as RawFd) })
}

/// A path that also serves the program's children, even if they do not inherit the file.
fn path_of(file: &impl AsRawFd) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())
}
