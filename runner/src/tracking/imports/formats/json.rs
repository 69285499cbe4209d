//! What the formats in JSON share.

use serde::de::DeserializeOwned;

use crate::base::diagnostic::Diagnostic;

/// Parses JSON, or says on which line it is not the `format` that it should be.
pub fn parse<T: DeserializeOwned>(text: &str, format: &str) -> Result<T, Diagnostic> {
    serde_json::from_str(text).map_err(|error| {
        Diagnostic::new(format!("this is not {format}: {error}")).on_line(error.line().max(1))
    })
}
