//! The service itself, and what it offers.

use ranksweep_protocol::KernelInfo;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::base::diagnostic::{Diagnostic, Place};
use crate::pure::settings::Kind;

/// An RFC 9457 problem document.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    #[serde(rename = "type")]
    pub kind: String,
    pub title: String,
    pub status: u16,
    pub detail: String,
    /// What to do about it.
    pub help: Option<String>,
    /// From 1.
    pub line: Option<usize>,
    /// From 1, in characters.
    pub column: Option<usize>,
    /// The characters at fault.
    pub length: Option<usize>,
}

impl Problem {
    pub fn new(status: u16, title: &str, found: Diagnostic) -> Self {
        let place = found.place.as_ref();
        let (line, column, length) = (
            place.map(|at| at.line),
            place.map(|at| at.column),
            place.map(|at| at.length),
        );
        Self {
            kind: "about:blank".into(),
            title: title.into(),
            status,
            detail: found.message,
            help: found.help,
            line,
            column,
            length,
        }
    }

    pub fn diagnostic(self) -> Diagnostic {
        let place = self.line.map(|line| Place {
            line,
            column: self.column.unwrap_or(1),
            length: self.length.unwrap_or(0),
        });
        Diagnostic {
            message: self.detail,
            help: self.help,
            place,
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ServerInfo {
    pub version: String,
    /// Whether the token that asked may only read.
    pub read_only: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct KernelList {
    /// The worker's kernels, then the operator's programs.
    pub kernels: Vec<KernelInfo>,
    /// Why the worker's are missing.
    pub error: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LauncherInfo {
    pub name: String,
    pub kind: Kind,
    pub machine: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Template {
    pub name: String,
    pub title: String,
    pub source: String,
}

/// One thing that `doctor` looked at.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    /// A launcher, a program, or the service.
    pub subject: String,
    pub severity: Severity,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Ok,
    Warning,
    Error,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Pruning {
    /// Such as `90d`.
    pub older_than: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Pruned {
    /// The launches that lost their log and their samples.
    pub launches: u64,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    pub experiments: u64,
    /// Those that were here already.
    pub skipped: u64,
    /// The columns of a CSV file that were taken as parameters, and so tell series apart.
    pub parameters: Vec<String>,
}
