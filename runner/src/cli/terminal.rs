//! Standard error: remarks for people, and the progress bar.

use std::io::Write;
use std::sync::OnceLock;

use indicatif::{ProgressBar, ProgressStyle};

use crate::base::text::plain;

static PROGRESS_BAR: OnceLock<ProgressBar> = OnceLock::new();

/// Gives the process's one progress bar, which is hidden unless standard error is a terminal.
pub fn progress_bar() -> &'static ProgressBar {
    PROGRESS_BAR.get_or_init(|| {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} launches {msg}");
        ProgressBar::new(0).with_style(style.expect("the template is valid"))
    })
}

/// Prints a line of plain text, above the progress bar if there is one.
///
/// A failed write is ignored: a terminal that was closed must not keep a command from cleaning up.
pub fn tell(line: impl AsRef<str>) {
    let write = || writeln!(std::io::stderr(), "{}", plain(line.as_ref()));
    _ = match PROGRESS_BAR.get() {
        Some(bar) => bar.suspend(write),
        None => write(),
    };
}

/// Prints something that the user may not expect.
pub fn note(text: impl AsRef<str>) {
    tell(format!("note: {}", text.as_ref()));
}

/// Says how to get the next page of a list, if there is one.
pub fn point_to_next_page(flag: &str, next: Option<impl std::fmt::Display>) {
    if let Some(next) = next {
        tell(format!("There are more: add {flag} {next}"));
    }
}
