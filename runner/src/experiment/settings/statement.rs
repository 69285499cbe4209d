//! A pattern that is asked what a text says, rather than for a metric.

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Diagnostic;
use crate::experiment::document::Field;

/// Something that a text may say.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Statement {
    pub pattern: String,
    /// An expression of the pattern's named groups, if the statement is of a number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<String>,
}

impl Statement {
    /// Reads a pattern that is only asked whether it matches.
    pub(super) fn of_pattern(pattern: &str, field: &Field) -> Result<Self, Diagnostic> {
        match regex::Regex::new(pattern) {
            Err(_) => Err(field.key_error("this is no regular expression")),
            Ok(regex) if regex.is_match("") => Err(field.must("would match any output")),
            Ok(_) => Ok(Self {
                pattern: pattern.into(),
                count: None,
            }),
        }
    }
}
