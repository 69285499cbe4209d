//! Runs one command to its end, its timeout or a stop.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::clock::sleep_awake;
use super::marked::{Bystanders, GRACE, MARK, clear_sparing};
use super::thread::on_thread;
use crate::launch::outcome::{Capture, Exit, Stream, Tap};

const READ_BYTES: usize = 1 << 16;

/// How many reads may wait to be searched before the command has to wait.
const WAITING_READS: usize = 256;

/// Something that shed its mark could hold a pipe open for ever. After the end, a pipe is given up
/// once it is silent for this long, or has given more than a pipe can hold.
const LAST_SILENCE: Duration = Duration::from_secs(1);
const LAST_BYTES: usize = 2 << 20;

pub struct Supervised<T> {
    pub exit: Exit,
    /// The seconds from its start to `ended_at`.
    pub wall: f64,
    pub ended_at: Instant,
    pub records: Vec<String>,
    pub profile_lines: Vec<String>,
    /// An excerpt of its output, without the records.
    pub log: String,
    /// It has seen the whole of that output.
    pub tap: T,
}

/// How and when a command ended.
pub struct Ended {
    pub exit: Exit,
    /// The seconds from its start to `at`.
    pub wall: f64,
    pub at: Instant,
}

/// What one read of a command's output gave.
pub type Read = (Stream, Vec<u8>);

/// The channel through which [`watch_over`] passes on a command's output.
pub fn output_channel() -> (mpsc::Sender<Read>, mpsc::Receiver<Read>) {
    mpsc::channel(WAITING_READS)
}

/// Runs a command, marked with `tag`, for at most `seconds`. Gives `None` if `stop` comes first.
///
/// Either way, no process with the tag is left that can be killed.
pub async fn supervise<T: Tap>(
    command: Command,
    tag: &str,
    seconds: f64,
    stop: impl Future<Output = ()>,
    tap: T,
) -> io::Result<Option<Supervised<T>>> {
    let (reads, mut waiting_reads) = output_channel();
    let captured = on_thread(move |is_awaited| {
        let mut capture = Capture::new(tap);
        while let Some((stream, bytes)) = waiting_reads.blocking_recv()
            && is_awaited()
        {
            capture.push(stream, &bytes);
        }
        capture.finish()
    });
    let timeout = async {
        sleep_awake(Duration::from_secs_f64(seconds)).await;
        seconds
    };
    let Some(ended) = watch_over(command, tag, timeout, stop, reads).await? else {
        return Ok(None);
    };
    let captured = captured.await;
    Ok(Some(Supervised {
        exit: ended.exit,
        wall: ended.wall,
        ended_at: ended.at,
        records: captured.records,
        profile_lines: captured.profile_lines,
        log: captured.log,
        tap: captured.tap,
    }))
}

/// As [`supervise`], for a caller that reads the output itself, and decides when time is up.
///
/// `timeout` gives the seconds that were allowed.
pub async fn watch_over(
    mut command: Command,
    tag: &str,
    timeout: impl Future<Output = f64>,
    stop: impl Future<Output = ()>,
    reads: mpsc::Sender<Read>,
) -> io::Result<Option<Ended>> {
    // In a group of its own, so that Ctrl-C reaches it once, through this process.
    command
        .env(MARK, tag)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0);
    let bystanders = Bystanders::known();
    let started_at = Instant::now();
    let mut child = command.spawn()?;
    let stdout = child.stdout.take().expect("it is piped");
    let stderr = child.stderr.take().expect("it is piped");

    let all_gone = CancellationToken::new();
    let wait = async {
        let exit = tokio::select! {
            biased;
            () = stop => None,
            status = child.wait() => Some(status.map(exit_of)),
            seconds = timeout => Some(Ok(Exit::TimedOut(seconds))),
        };
        let ended_at = Instant::now();
        terminate(&mut child).await;
        clear_sparing(tag, &bystanders).await;
        all_gone.cancel();
        (exit, ended_at)
    };
    let read_stdout = forward(stdout, Stream::Stdout, reads.clone(), &all_gone);
    let read_stderr = forward(stderr, Stream::Stderr, reads, &all_gone);
    let ((exit, ended_at), (), ()) = tokio::join!(wait, read_stdout, read_stderr);
    Ok(exit.transpose()?.map(|exit| Ended {
        exit,
        wall: (ended_at - started_at).as_secs_f64(),
        at: ended_at,
    }))
}

fn exit_of(status: ExitStatus) -> Exit {
    match status.code() {
        Some(code) => Exit::Status(code),
        None => Exit::Signal(status.signal().unwrap_or(0)),
    }
}

/// Passes on all that a pipe gives, until it closes or is given up.
async fn forward(
    mut pipe: impl AsyncRead + Unpin,
    stream: Stream,
    reads: mpsc::Sender<Read>,
    all_gone: &CancellationToken,
) {
    let mut buffer = vec![0; READ_BYTES];
    let mut bytes_after_end = 0;
    while bytes_after_end <= LAST_BYTES {
        let silence = async {
            all_gone.cancelled().await;
            sleep_awake(LAST_SILENCE).await;
        };
        let count = tokio::select! {
            biased;
            count = pipe.read(&mut buffer) => count.unwrap_or(0),
            () = silence => 0,
        };
        if count == 0 || reads.send((stream, buffer[..count].into())).await.is_err() {
            return;
        }
        if all_gone.is_cancelled() {
            bytes_after_end += count;
        }
    }
}

/// Asks a starter to end, and kills it if it does not.
///
/// One SIGTERM lets mpirun clean up, and a second would make it leak.
async fn terminate(child: &mut Child) {
    // A child has an id only until it is reaped, and no other process can have it until then.
    let Some(pid) = child.id().and_then(|id| Pid::from_raw(id as i32)) else {
        return;
    };
    _ = kill_process(pid, Signal::TERM);
    tokio::select! {
        _ = child.wait() => {}
        // It is not waited for, since a process that hangs in the kernel outlives SIGKILL.
        () = sleep_awake(GRACE) => {
            _ = child.start_kill();
        }
    }
}
