//! Runs one starter to its end, its timeout or a stop.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

use super::marked::{GRACE, MARK, clear};
use crate::launch::outcome::{Capture, Exit};

pub struct Supervised {
    pub exit: Exit,
    pub wall: f64,
    pub records: Vec<String>,
    pub log: String,
}

/// `None` if `stop` came first. Either way, no process with the tag is left.
pub async fn supervise(
    mut command: Command,
    tag: &str,
    seconds: f64,
    stop: impl Future<Output = ()>,
) -> std::io::Result<Option<Supervised>> {
    // In a group of its own, so that Ctrl-C reaches it once, through this process.
    command
        .env(MARK, tag)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0);
    let start = Instant::now();
    let mut child = command.spawn()?;
    let (mut stdout, mut stderr) = (
        child.stdout.take().expect("it is piped"),
        child.stderr.take().expect("it is piped"),
    );
    let mut capture = Capture::default();
    let read = async {
        let (mut out, mut err, mut open) = (vec![0; 1 << 16], vec![0; 1 << 16], [true; 2]);
        while open != [false; 2] {
            let (stream, bytes) = tokio::select! {
                count = stdout.read(&mut out), if open[0] => (0, &out[..count.unwrap_or(0)]),
                count = stderr.read(&mut err), if open[1] => (1, &err[..count.unwrap_or(0)]),
            };
            open[stream] = !bytes.is_empty();
            capture.push(stream, bytes);
        }
    };
    let (ended, has_ended) = tokio::sync::oneshot::channel();
    let wait = async {
        let exit = tokio::select! {
            status = child.wait() => Some(status.map(|status| status.code().map_or_else(|| Exit::Signal(status.signal().unwrap_or(0)), Exit::Status))),
            () = sleep(Duration::from_secs_f64(seconds)) => Some(Ok(Exit::TimedOut(seconds))),
            () = stop => None,
        };
        let wall = start.elapsed().as_secs_f64();
        terminate(&mut child).await;
        clear(tag, false).await;
        _ = ended.send(());
        (exit, wall)
    };
    // Something that shed its mark could hold the pipes open for ever.
    let give_up = async {
        _ = has_ended.await;
        sleep(Duration::from_secs(1)).await;
    };
    let ((exit, wall), ()) = tokio::join!(wait, async {
        tokio::select! { () = read => (), () = give_up => () }
    });
    let (records, log) = capture.finish();
    Ok(exit.transpose()?.map(|exit| Supervised {
        exit,
        wall,
        records,
        log,
    }))
}

/// One SIGTERM lets mpirun clean up; a second would make it leak.
async fn terminate(child: &mut Child) {
    // A child has an id only until it is reaped, and no other process can have it until then.
    let Some(pid) = child.id().and_then(|id| Pid::from_raw(id as i32)) else {
        return;
    };
    _ = kill_process(pid, Signal::TERM);
    if timeout(GRACE, child.wait()).await.is_err() {
        _ = child.kill().await;
    }
}
