//! Runs a short command for its output.

use std::collections::BTreeMap;
use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::clock::sleep_awake;
use crate::base::text::{clip, plain};

/// Longer than a scheduler's commands block when its controller is down.
const TIMEOUT: Duration = Duration::from_secs(60);

/// Environment variables, by name.
pub type Environment = BTreeMap<String, String>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum AskError {
    #[error("{program} cannot be started: {cause}")]
    NotStarted { program: String, cause: String },
    #[error("{program} timed out")]
    TimedOut { program: String },
    #[error("{program} failed ({status}): {complaint}")]
    Failed {
        program: String,
        status: ExitStatus,
        /// What it printed, on one line.
        complaint: String,
    },
}

/// Runs a command with `input`, and gives its standard output. It must succeed within a minute.
pub async fn ask(command: &mut Command, input: &[u8]) -> Result<String, AskError> {
    let program: String = command.as_std().get_program().to_string_lossy().into();
    let output = tokio::select! {
        output = output_of(command, input) => output,
        () = sleep_awake(TIMEOUT) => return Err(AskError::TimedOut { program }),
    };
    let output = output.map_err(|error| AskError::NotStarted {
        program: program.clone(),
        cause: error.to_string(),
    })?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    let complaint = if output.stderr.is_empty() {
        output.stdout
    } else {
        output.stderr
    };
    Err(AskError::Failed {
        program,
        status: output.status,
        complaint: clip(&plain(String::from_utf8_lossy(&complaint).trim()), 500),
    })
}

async fn output_of(command: &mut Command, input: &[u8]) -> io::Result<std::process::Output> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .process_group(0)
        .spawn()?;
    let mut stdin = child.stdin.take().expect("it is piped");
    // A command that ends without reading its input is judged by its status.
    let write_input = async move { stdin.write_all(input).await.ok() };
    let (_, output) = tokio::join!(write_input, child.wait_with_output());
    output
}
