//! Reads a file of another tool.

use super::defaults::no_effect;
use super::formats;
use super::intake::Intake;
use super::types::{ImportFormat, ImportOptions};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::decode;

/// Reads all of a file into `intake`. If it is refused, that still knows the columns of a table.
pub fn read(
    format: ImportFormat,
    bytes: &[u8],
    options: &ImportOptions,
    intake: &mut Intake,
) -> Result<(), Diagnostic> {
    let text = decode(bytes)?;
    if format != ImportFormat::Csv {
        refuse_table_options(options, &format!("the format {format} has no columns"))?;
    }
    match format {
        ImportFormat::Csv if formats::reframe::is_log_without_header(text) => {
            refuse_table_options(options, "this log of ReFrame has no header, and needs none")?;
            formats::reframe::read(text, intake)
        }
        ImportFormat::Csv => formats::csv::read(text, options, intake),
        ImportFormat::Hyperfine => formats::hyperfine::read(text, intake),
        ImportFormat::Bencher => formats::bencher::read(text, intake),
        ImportFormat::GithubActionBenchmark => formats::github_action::read(text, intake),
        ImportFormat::GoogleBenchmark => formats::google_benchmark::read(text, intake),
        ImportFormat::Archive => Err(Diagnostic::new("an archive needs no converting")),
    }?;
    intake.finish()
}

/// Refuses the options that only a table can take.
pub fn refuse_table_options(options: &ImportOptions, reason: &str) -> Result<(), Diagnostic> {
    let table_options = [
        ("column", !options.columns.is_empty()),
        ("decimal", options.decimal.is_some()),
        ("benchmark", options.benchmark.is_some()),
    ];
    match table_options.iter().find(|(_, is_given)| *is_given) {
        Some((option, _)) => Err(no_effect(option, reason)),
        None => Ok(()),
    }
}
