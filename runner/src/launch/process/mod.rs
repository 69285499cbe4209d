//! Starts processes, and makes sure that they end.

mod lock;
mod marked;
mod supervise;

use std::process::Stdio;
use std::time::Duration;

pub use lock::MachineLock;
pub use marked::{MARK, clear, is_tag, scratch_folder};
pub use supervise::{Supervised, supervise};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::base::text::{clip, plain};

/// Longer than Slurm's commands block when its controller is down.
const QUESTION_TIMEOUT: Duration = Duration::from_secs(60);

/// Runs a short command for its output. The error says what went wrong, in a line.
pub async fn ask(command: &mut Command, input: &[u8]) -> Result<String, String> {
    let program = command
        .as_std()
        .get_program()
        .to_string_lossy()
        .into_owned();
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .process_group(0);
    let mut child = command
        .spawn()
        .map_err(|error| format!("{program} cannot be started: {error}"))?;
    let mut stdin = child.stdin.take().expect("it is piped");
    let write = async move { _ = stdin.write_all(input).await };
    let both = tokio::time::timeout(QUESTION_TIMEOUT, async {
        tokio::join!(write, child.wait_with_output()).1
    })
    .await;
    let output = both
        .map_err(|_| format!("{program} timed out"))?
        .map_err(|error| format!("{program}: {error}"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(if output.stderr.is_empty() {
            &output.stdout
        } else {
            &output.stderr
        });
        return Err(format!(
            "{program} failed ({}): {}",
            output.status,
            clip(&plain(said.trim()), 500)
        ));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
