//! The service itself, and what it offers.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::experiment::settings::Kind;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ServerInfo {
    pub version: String,
    /// Whether the token that asked may only read.
    pub read_only: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LauncherInfo {
    pub name: String,
    pub kind: Kind,
    pub machine: String,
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
