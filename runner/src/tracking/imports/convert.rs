//! Turns a file of another tool into the records of finished experiments.

use std::collections::BTreeMap;

use super::defaults::Defaults;
use super::experiment::{Occasion, records_of};
use super::formats;
use super::row::Row;
use super::types::{ImportFormat, ImportOptions};
use crate::base::diagnostic::Diagnostic;
use crate::base::moment::Moment;
use crate::base::text::{check_name, decode};
use crate::experiment::spec::DEFAULT_TRACK;
use crate::tracking::archive::Record;

/// What a file of another tool has become.
#[derive(Debug)]
pub struct Converted {
    pub records: Vec<Record>,
    /// A sentence on each option that the file did not need.
    pub notes: Vec<String>,
}

/// Makes one experiment for each date, set of labels and machine in a file, the oldest first.
/// Measurements without a date are dated `now`.
pub fn convert(
    format: ImportFormat,
    bytes: &[u8],
    options: &ImportOptions,
    now: Moment,
) -> Result<Converted, Diagnostic> {
    let text = decode(bytes)?;
    let mut defaults = Defaults::new(options)?;
    let mut occasions = BTreeMap::<Occasion, Vec<Row>>::new();
    for row in read_rows(format, text, options, &mut defaults)? {
        occasions.entry(Occasion::of(&row)).or_default().push(row);
    }
    let notes = defaults.notes_on_unused()?;
    let track = options.track.as_deref().unwrap_or(DEFAULT_TRACK);
    let mut records = Vec::new();
    for (occasion, rows) in occasions {
        records.extend(records_of(occasion, &rows, track, now)?);
    }
    Ok(Converted { records, notes })
}

/// Reads a file's rows, and fills in what the options say of them.
fn read_rows(
    format: ImportFormat,
    text: &str,
    options: &ImportOptions,
    defaults: &mut Defaults,
) -> Result<Vec<Row>, Diagnostic> {
    let mut rows = match format {
        ImportFormat::Csv => formats::csv::rows(text, defaults)?,
        ImportFormat::Hyperfine => formats::hyperfine::rows(text, defaults)?,
        ImportFormat::Bencher => formats::bencher::rows(text, defaults)?,
        ImportFormat::Archive => return Err(Diagnostic::new("an archive needs no converting")),
    };
    if rows.is_empty() {
        return Err(Diagnostic::new("this file holds no measurement"));
    }
    for row in &mut rows {
        row.at = defaults.date.fill(row.at);
        row.machine = defaults.machine.fill(row.machine.take());
        if let Some(commit) = &options.commit {
            row.labels.insert("commit".into(), commit.clone());
        }
        for name in [&row.benchmark, &row.metric]
            .into_iter()
            .chain(&row.machine)
        {
            check_name("a name", name)?;
        }
    }
    Ok(rows)
}
