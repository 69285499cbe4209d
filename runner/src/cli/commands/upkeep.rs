//! `prune` and `doctor`.

use std::process::ExitCode;

use serde_json::json;

use crate::cli::client::{Connection, Request};
use crate::cli::failure::{FAILED, Result};
use crate::cli::output::{self, Style};
use crate::queue::Pruned;
use crate::service::{Finding, Severity};

pub fn prune(api: &Connection, style: Style, older_than: &str) -> Result {
    let pruned: Pruned =
        api.json(Request::post("prune").json(&json!({"older_than": older_than})))?;
    style.show(&pruned, |pruned| {
        format!("Dropped the logs and samples of {}.\n", pruned.describe())
    })
}

pub fn doctor(api: &Connection, style: Style) -> Result<ExitCode> {
    let findings: Vec<Finding> = api.json(Request::post("doctor"))?;
    style.show(&findings, |findings| {
        output::table(
            &["", "subject", "finding"],
            findings.iter().map(finding_row),
        )
    })?;
    if findings
        .iter()
        .any(|finding| finding.severity == Severity::Error)
    {
        Ok(FAILED.into())
    } else {
        Ok(ExitCode::SUCCESS)
    }
}

fn finding_row(finding: &Finding) -> Vec<String> {
    vec![
        finding.severity.to_string(),
        finding.subject.clone(),
        finding.message.clone(),
    ]
}
