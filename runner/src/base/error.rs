//! Why a request could not be carried out. Each kind has an HTTP status and an exit status.

use super::diagnostic::Diagnostic;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(#[from] Diagnostic),
    #[error("{0}")]
    NotFound(String),
    /// The request is valid, but cannot be carried out as things stand.
    #[error("{0}")]
    Conflict(String),
    #[error("the disk that holds the data folder is full: free some space, and work will resume")]
    DiskFull,
    #[error("{0:#}")]
    Internal(#[from] anyhow::Error),
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(Diagnostic::new(message))
    }

    /// Says that there is no such thing as experiment 7, for the `what` "experiment" and the `name` 7.
    pub fn missing(what: &str, name: impl std::fmt::Display) -> Self {
        Self::NotFound(format!("there is no {what} {name}"))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded => Self::DiskFull,
            _ => Self::Internal(error.into()),
        }
    }
}
