//! Runs a program's `verify` command on the whole of its output.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use ranksweep_protocol::Check;
use tokio::process::Command;

use crate::base::files::is_disk_full;
use crate::base::text::{clip, plain};
use crate::base::{limits, units};
use crate::experiment::settings::fill;
use crate::launch::job::Job;
use crate::launch::outcome::{Exit, Tap, plain_check, shows_full_disk};
use crate::launch::process::supervise;
use crate::launch::signal::{Signal, Signals, signalled};

/// The name under which `verify` finds the output.
pub const OUTPUT_NAME: &str = "ranksweep.log";

/// Writes a launch's whole output to a file.
pub struct OutputCopy {
    path: PathBuf,
    file: io::Result<BufWriter<File>>,
    pub written_bytes: u64,
}

impl OutputCopy {
    pub fn create(path: PathBuf) -> Self {
        Self {
            file: File::create(&path).map(BufWriter::new),
            path,
            written_bytes: 0,
        }
    }

    /// Completes the file, and moves it to where `verify` looks for it.
    fn deliver(self, folder: &Path) -> io::Result<()> {
        self.file?.flush()?;
        fs::rename(&self.path, folder.join(OUTPUT_NAME))
    }
}

impl Tap for OutputCopy {
    fn take(&mut self, bytes: &[u8]) {
        let Ok(file) = &mut self.file else {
            return;
        };
        self.written_bytes += bytes.len() as u64;
        let written = if self.written_bytes > limits::VERIFIED_BYTES {
            let limit = units::size(limits::VERIFIED_BYTES);
            Err(io::Error::other(format!("it is longer than {limit}")))
        } else {
            file.write_all(bytes)
        };
        // A part of the output is of no use to `verify`, and takes room that the launch may need.
        if let Err(error) = written {
            self.file = Err(error);
            _ = fs::remove_file(&self.path);
        }
    }
}

/// Why `verify` gave no verdict.
pub enum VerifyError {
    Stopped,
    DiskFull,
}

/// Runs `words`, which must not be empty, in the launch's `folder`, and gives their verdict.
pub async fn verify(
    words: &[String],
    job: &Job,
    tag: &str,
    folder: &Path,
    output: OutputCopy,
    signals: &Signals,
) -> Result<Check, VerifyError> {
    let name = &words[0];
    let failed = |detail| Ok(plain_check("verify", false, detail));
    match output.deliver(folder) {
        Ok(()) => {}
        Err(error) if is_disk_full(&error) => return Err(VerifyError::DiskFull),
        Err(error) => return failed(format!("the output cannot be given to {name}: {error}")),
    }

    let mut command = Command::new(name);
    command.args(words[1..].iter().map(|word| fill(word, &job.order.point)));
    command.current_dir(folder);
    job.set_environment(&mut command);
    let stop = signalled(signals, Signal::Detach);
    let ended = match supervise(command, tag, job.order.timeout, stop, ()).await {
        Ok(ended) => ended.ok_or(VerifyError::Stopped)?,
        Err(error) => return failed(format!("{name} cannot be started: {error}")),
    };
    match ended.exit {
        Exit::Status(0) => {
            let detail = format!("{name} accepted the result");
            Ok(plain_check("verify", true, detail))
        }
        Exit::TimedOut(seconds) => failed(format!(
            "{name} timed out after {}",
            units::duration(seconds)
        )),
        _ if shows_full_disk(&ended.log) => Err(VerifyError::DiskFull),
        _ => {
            let complaint = clip(&plain(ended.log.trim()), 300);
            failed(format!("{name} rejected the result: {complaint}"))
        }
    }
}
