//! `reproduce`: one launch again, by hand, with nothing stored.

use std::io::Write;
use std::process::{Command, ExitCode};

use serde_json::json;

use crate::base::ids::LaunchId;
use crate::cli::client::{Connection, Request};
use crate::cli::failure::{FAILED, Failure, Result};
use crate::cli::output::Style;

/// Runs the script that repeats a launch and ends with its status, or only prints the script.
pub fn run(api: &Connection, style: Style, id: LaunchId, prints_script: bool) -> Result<ExitCode> {
    if style == Style::Json && !prints_script {
        let failure = Failure::new("what a launch prints has no JSON form");
        return Err(failure.help("leave out --json, or add --script"));
    }
    let script = api.text(Request::get(format!("launches/{id}/script")).with_owner_key())?;
    if prints_script {
        style.show(&json!({"script": script}), |_| script.clone())?;
        return Ok(ExitCode::SUCCESS);
    }
    // Other commands need not wait for the data folder while the launch runs.
    api.close();
    // As an argument, the script would show the operator's secrets to everybody on this host.
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(script.as_bytes())?;
    let status = Command::new("bash").arg(file.path()).status()?;
    let code = status.code().and_then(|code| u8::try_from(code).ok());
    Ok(code.unwrap_or(FAILED).into())
}
