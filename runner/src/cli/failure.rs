//! Errors as the terminal shows them.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::base::diagnostic::Diagnostic;
use crate::base::error::Error;
use crate::base::text::plain;

pub const FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;

/// The most of a line that is shown on each side of a mistake.
const CONTEXT_CHARS: usize = 200;

pub struct Failure {
    found: Box<Diagnostic>,
    /// The name and the text of the file that its place is in.
    file: Option<(String, String)>,
    status: u8,
    /// Whether the server did not answer, so that trying again may help.
    pub unreachable: bool,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Diagnostic::new(message).into()
    }

    /// For what is no fault of the input.
    pub fn fault(self) -> Self {
        Self {
            status: FAILED,
            ..self
        }
    }

    pub fn unreachable(message: String) -> Self {
        Self {
            unreachable: true,
            ..Self::new(message)
        }
    }

    pub fn in_file(self, name: &std::path::Path, text: &str) -> Self {
        Self {
            file: Some((name.display().to_string(), text.into())),
            ..self
        }
    }

    pub fn message(self) -> String {
        self.found.message
    }

    /// Prints it, and gives the exit status.
    pub fn report(self) -> u8 {
        let (
            Diagnostic {
                message,
                help,
                place,
            },
            (name, text),
        ) = (*self.found, self.file.unwrap_or_default());
        let line = place.as_ref().and_then(|place| {
            text.trim_start_matches('\u{feff}')
                .lines()
                .nth(place.line.saturating_sub(1))
        });
        let snippet = place
            .as_ref()
            .zip(line)
            .filter(|(place, _)| place.column <= CONTEXT_CHARS)
            .map(|(place, line)| {
                let line = plain(&line.chars().take(2 * CONTEXT_CHARS).collect::<String>());
                let byte = |chars: usize| {
                    line.char_indices()
                        .nth(chars)
                        .map_or(line.len(), |(at, _)| at)
                };
                let span = byte(place.column.saturating_sub(1))
                    ..byte(place.column.saturating_sub(1) + place.length);
                Snippet::source(line.clone())
                    .line_start(place.line)
                    .path(plain(&name))
                    .annotation(AnnotationKind::Primary.span(span))
            });
        let title = match place.filter(|_| snippet.is_none()) {
            Some(place) => format!(
                "{name}, line {}, column {}: {message}",
                place.line, place.column
            )
            .trim_start_matches(", ")
            .into(),
            None => message,
        };
        let group = Group::with_title(Level::ERROR.primary_title(plain(&title)))
            .elements(snippet)
            .elements(help.map(|help| Level::HELP.message(plain(&help))));
        anstream::eprintln!("{}", Renderer::styled().render(&[group]));
        self.status
    }
}

impl From<Diagnostic> for Failure {
    fn from(found: Diagnostic) -> Self {
        Self {
            found: Box::new(found),
            file: None,
            status: BAD_INPUT,
            unreachable: false,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(found) => found.into(),
            Error::NotFound(_) | Error::Conflict(_) => Self::new(error.to_string()),
            Error::DiskFull | Error::Internal(_) => Self::new(error.to_string()).fault(),
        }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::new(error.to_string()).fault()
    }
}
