//! The log, on standard error.
//!
//! A thread of its own writes it, so that a reader that has gone or stalled never holds up
//! the service.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use tracing::level_filters::LevelFilter;

use super::failure::Failure;

/// Further lines are dropped while this many wait to be written.
const WAITING_LINES: usize = 4096;

/// How long the process waits for its last lines to be written before it ends.
const LAST_WRITES: Duration = Duration::from_secs(1);

static BACKLOG: OnceLock<Backlog> = OnceLock::new();

enum Message {
    Line(Vec<u8>),
    /// Asks for an answer once all earlier lines are written.
    Flush(SyncSender<()>),
}

/// The way to the thread that writes.
struct Backlog(SyncSender<Message>);

impl Write for &Backlog {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        _ = self.0.try_send(Message::Line(line.to_vec()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Starts the log at the level in `RANKSWEEP_LOG`, or else at `usual_level`.
pub fn start(usual_level: LevelFilter) -> Result<(), Failure> {
    let level = level_from_environment()?.unwrap_or(usual_level);
    // A write through this copy does not hold the lock that other messages need.
    let stderr = File::from(io::stderr().as_fd().try_clone_to_owned()?);
    let (sender, receiver) = sync_channel(WAITING_LINES);
    std::thread::Builder::new().spawn(move || write_lines(receiver, stderr))?;

    let backlog = BACKLOG.get_or_init(|| Backlog(sender));
    tracing_subscriber::fmt()
        .with_writer(move || backlog)
        .with_target(false)
        .with_ansi(false)
        .with_max_level(level)
        .init();
    Ok(())
}

/// Waits a short while for the lines so far to be written.
pub fn flush() {
    let (sender, flushed) = sync_channel(1);
    if let Some(backlog) = BACKLOG.get()
        && backlog.0.try_send(Message::Flush(sender)).is_ok()
    {
        _ = flushed.recv_timeout(LAST_WRITES);
    }
}

fn level_from_environment() -> Result<Option<LevelFilter>, Failure> {
    let name = std::env::var_os("RANKSWEEP_LOG").unwrap_or_default();
    match name.to_string_lossy().to_lowercase().as_str() {
        "" => Ok(None),
        "off" => Ok(Some(LevelFilter::OFF)),
        "error" => Ok(Some(LevelFilter::ERROR)),
        "warn" => Ok(Some(LevelFilter::WARN)),
        "info" => Ok(Some(LevelFilter::INFO)),
        other => Err(Failure::new(format!(
            "RANKSWEEP_LOG must be info, warn, error or off, not `{other}`"
        ))),
    }
}

fn write_lines(messages: Receiver<Message>, mut stderr: File) {
    for message in messages {
        // Nobody is left to tell when either of these fails.
        match message {
            Message::Line(line) => {
                _ = stderr.write_all(&line);
            }
            Message::Flush(answer) => {
                _ = answer.send(());
            }
        }
    }
}
