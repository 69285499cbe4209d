//! The service itself, and what it offers.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::experiment::settings::Kind;

/// The service that answers, and what the caller may do there.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ServerInfo {
    /// The release of ranksweep.
    pub version: String,
    /// Whether the token that asked may only read.
    pub read_only: bool,
}

/// A way to start launches, which an experiment can name as its `launcher`.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LauncherInfo {
    pub name: String,
    pub kind: Kind,
    /// The label of the machine that it launches on.
    pub machine: String,
}

/// A tool that starts each rank, which an experiment can name as its `wrapper`.
///
/// Its path and arguments are the operator's, and may hold secrets, so they are left out.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct WrapperInfo {
    pub name: String,
}

/// One thing that `doctor` looked at.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    /// A launcher, a program, or the service.
    pub subject: String,
    pub severity: Severity,
    pub message: String,
}

/// Whether a finding is fine, may disturb results, or keeps launches from working.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Ok,
    Warning,
    Error,
}

/// Collects the findings about one subject.
pub(super) struct FindingCollector {
    subject: String,
    list: Vec<Finding>,
}

impl FindingCollector {
    pub fn about(subject: String) -> Self {
        Self {
            subject,
            list: Vec::new(),
        }
    }

    pub fn ok(&mut self, message: impl ToString) {
        self.add(Severity::Ok, message);
    }

    pub fn warning(&mut self, message: impl ToString) {
        self.add(Severity::Warning, message);
    }

    pub fn error(&mut self, message: impl ToString) {
        self.add(Severity::Error, message);
    }

    fn add(&mut self, severity: Severity, message: impl ToString) {
        self.list.push(Finding {
            subject: self.subject.clone(),
            severity,
            message: message.to_string(),
        });
    }
}

impl From<FindingCollector> for Vec<Finding> {
    fn from(findings: FindingCollector) -> Self {
        findings.list
    }
}
