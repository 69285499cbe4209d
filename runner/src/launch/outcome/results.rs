//! Decides where a program's results are, if its `results` name files that may hold them.

use std::borrow::Cow;

use super::findings::{FileFault, Findings};
use crate::experiment::settings::Program;

/// The program as it reads the first of its `results` that the launch wrote, or else its output.
pub fn as_it_reads<'a>(program: &'a Program, findings: &Findings) -> Cow<'a, Program> {
    // A file that is there but cannot be read is chosen too, so that its fault is reported.
    let was_written = |name: &&String| {
        !matches!(
            findings.of(Some(name)),
            Err(FileFault::Missing
                | FileFault::Untouched
                | FileFault::Stale
                | FileFault::NotStored)
        )
    };
    let file = program.results.iter().find(was_written);
    program.with_results_in(file.map(String::as_str))
}
