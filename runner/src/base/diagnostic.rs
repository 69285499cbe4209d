//! What is wrong with a user's input, where, and how to mend it.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A fault in something that a user gave.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Diagnostic {
    /// What is wrong. It names the key.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Where in the submitted text the fault is, if it is in that text.
    pub place: Option<Place>,
}

/// A stretch of one line of a text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Place {
    /// The line, counted from 1.
    pub line: usize,
    /// The first character, counted from 1.
    pub column: usize,
    /// The number of characters.
    pub length: usize,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: None,
            place: None,
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// Points at a range of bytes in `text`.
    pub fn at(self, text: &str, bytes: Range<usize>) -> Self {
        let (before, rest) = text.split_at(text.floor_char_boundary(bytes.start));
        let line_so_far = before.rsplit('\n').next().unwrap_or_default();
        let marked = &rest[..rest.floor_char_boundary(bytes.len())];
        let place = Place {
            line: before.matches('\n').count() + 1,
            column: line_so_far.trim_start_matches('\u{feff}').chars().count() + 1,
            length: marked.lines().next().unwrap_or_default().chars().count(),
        };
        Self {
            place: Some(place),
            ..self
        }
    }

    /// Points at a whole line, counted from 1.
    pub fn on_line(self, line: usize) -> Self {
        Self {
            place: Some(Place {
                line,
                column: 1,
                length: 0,
            }),
            ..self
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Place { line, column, .. }) = self.place {
            write!(out, "line {line}, column {column}: ")?;
        }
        out.write_str(&self.message)?;
        self.help
            .as_ref()
            .map_or(Ok(()), |help| write!(out, "; {help}"))
    }
}

impl std::error::Error for Diagnostic {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters() {
        let text = "a = 1\r\nné = [2,\r\n3]";
        let start = text.find('[').unwrap();
        let place = Diagnostic::new("").at(text, start..text.len()).place;
        assert_eq!(
            place,
            Some(Place {
                line: 2,
                column: 6,
                length: 3
            })
        );
    }
}
