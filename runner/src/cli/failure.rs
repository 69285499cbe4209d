//! Errors as the terminal shows them.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use regex::{Captures, Regex};

use crate::base::diagnostic::{Diagnostic, Place};
use crate::base::error::Error;
use crate::base::text::plain;

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

/// The exit status when something failed through no fault of the input.
pub const FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;

/// The most of a line that is shown on each side of a mistake.
const CONTEXT_CHARS: usize = 200;

/// Why a command has no result.
pub struct Failure {
    diagnostic: Box<Diagnostic>,
    /// The name of the file that the diagnostic's place is in. Empty if that is unknown.
    file_name: String,
    /// That file's text. Empty if it is not at hand.
    file_text: String,
    exit_status: u8,
}

impl Failure {
    /// Makes a failure that the user's input caused.
    pub fn new(message: impl Into<String>) -> Self {
        Diagnostic::new(message).into()
    }

    /// Adds what the user can do about it.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.diagnostic.help = Some(help.into());
        self
    }

    /// Marks it as no fault of the input, which changes the exit status.
    pub fn not_the_input(mut self) -> Self {
        self.exit_status = FAILED;
        self
    }

    /// Names the file that its place refers to.
    pub fn in_file(mut self, path: &Path, text: &str) -> Self {
        self.file_name = path.display().to_string();
        self.file_text = text.into();
        self
    }

    pub fn into_diagnostic(self) -> Diagnostic {
        *self.diagnostic
    }

    /// Prints it, and gives the exit status.
    pub fn report(self) -> ExitCode {
        let place = self.diagnostic.place.as_ref();
        let snippet = place.and_then(|place| self.snippet(place));
        let title = match place {
            Some(place) if snippet.is_none() => self.message_with_place(place),
            _ => self.diagnostic.message.clone(),
        };
        let help = self.diagnostic.help.as_deref();
        let group = Group::with_title(Level::ERROR.primary_title(plain(&title)))
            .elements(snippet)
            .elements(help.map(|help| Level::HELP.message(plain(help))));
        _ = writeln!(
            anstream::stderr(),
            "{}",
            Renderer::styled().render(&[group])
        );
        self.exit_status.into()
    }

    /// Shows the line at fault with carets, unless it is not at hand or the fault lies far
    /// along it.
    fn snippet(&self, place: &Place) -> Option<Snippet<'static, Annotation<'static>>> {
        if place.column > CONTEXT_CHARS {
            return None;
        }
        let mut lines = self.file_text.trim_start_matches('\u{feff}').lines();
        let whole_line = without_credentials(lines.nth(place.line.saturating_sub(1))?);
        let line = plain(&String::from_iter(
            whole_line.chars().take(2 * CONTEXT_CHARS),
        ));
        let byte_offset =
            |chars: usize| line.chars().take(chars).map(char::len_utf8).sum::<usize>();
        let first_char = place.column.saturating_sub(1);
        let span = byte_offset(first_char)..byte_offset(first_char + place.length);
        let snippet = Snippet::source(line)
            .line_start(place.line)
            .path(plain(&self.file_name))
            .annotation(AnnotationKind::Primary.span(span));
        Some(snippet)
    }

    fn message_with_place(&self, place: &Place) -> String {
        let file = match self.file_name.as_str() {
            "" => String::new(),
            name => format!("{name}, "),
        };
        let Place { line, column, .. } = place;
        format!(
            "{file}line {line}, column {column}: {}",
            self.diagnostic.message
        )
    }
}

/// Puts a star for each character of a URL's credentials, so that the carets keep their place.
fn without_credentials(line: &str) -> String {
    let credentials = Regex::new(r#"://([^\s"']+)@"#).expect("the pattern is valid");
    let stars = |url: &Captures| format!("://{}@", "*".repeat(url[1].chars().count()));
    credentials.replace_all(line, stars).into_owned()
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            diagnostic: Box::new(diagnostic),
            file_name: String::new(),
            file_text: String::new(),
            exit_status: BAD_INPUT,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(diagnostic) => diagnostic.into(),
            Error::NotFound(_) | Error::Conflict(_) => Self::new(error.to_string()),
            Error::DiskFull | Error::Internal(_) => Self::new(error.to_string()).not_the_input(),
        }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::new(error.to_string()).not_the_input()
    }
}
