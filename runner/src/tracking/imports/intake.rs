//! Where the formats hand in their rows.

use std::collections::BTreeSet;

use ranksweep_protocol::Better;

use super::defaults::Defaults;
use super::measurements::Measurements;
use super::merge::EarlierReadings;
use super::row::Row;
use super::types::{ColumnPreview, ImportOptions};
use super::units::is_rate;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::text::digest;
use crate::experiment::settings::LOCAL;

/// What has been read of a file.
pub struct Intake {
    pub defaults: Defaults,
    commit: Option<String>,
    pub measurements: Measurements,
    /// A digest of each row that has no date.
    undated_rows: Vec<String>,
    /// The same, were the rows without their parameters.
    undated_bare_rows: Vec<String>,
    /// The direction of the last time, and that of the last rate.
    time_direction: Option<Better>,
    rate_direction: Option<Better>,
    /// The names of the parameters that the rows have.
    pub parameters: BTreeSet<String>,
    /// The columns of a table.
    pub columns: Vec<ColumnPreview>,
    pub earlier_readings: EarlierReadings,
    /// A sentence on each thing that the user may not expect.
    pub notes: Vec<String>,
}

impl Intake {
    pub fn new(options: &ImportOptions) -> Result<Self, Diagnostic> {
        Ok(Self {
            defaults: Defaults::new(options)?,
            commit: options.commit.clone(),
            measurements: Measurements::default(),
            undated_rows: Vec::new(),
            undated_bare_rows: Vec::new(),
            time_direction: None,
            rate_direction: None,
            parameters: BTreeSet::new(),
            columns: Vec::new(),
            earlier_readings: EarlierReadings::default(),
            notes: Vec::new(),
        })
    }

    /// Takes a row, and fills in what the options say of it.
    pub fn add(&mut self, mut row: Row) -> Result<(), Diagnostic> {
        row.at = self.defaults.date.fill(row.at);
        row.machine = self.defaults.machine.fill(row.machine.take());
        if let Some(commit) = &self.commit {
            row.labels.insert("commit".into(), commit.clone());
        }
        if row.value.is_some_and(|value| !value.is_finite()) {
            return Err(Diagnostic::new(
                "a value is too large to be kept in seconds",
            ));
        }
        for name in row.subject.params.keys() {
            if !self.parameters.contains(name) {
                self.parameters.insert(name.clone());
            }
        }
        if row.unit == "s" {
            self.time_direction = Some(row.better);
        } else if is_rate(&row.unit) {
            self.rate_direction = Some(row.better);
        }
        if row.at.is_none() {
            self.note_undated(&row)?;
        }
        let machine = row.machine.as_deref().unwrap_or(LOCAL);
        let at = row.at.unwrap_or_default();
        self.measurements.add(&row, at, machine)
    }

    fn note_undated(&mut self, row: &Row) -> Result<(), Diagnostic> {
        self.undated_rows.push(digest(row, 32));
        let mut bare_row = row.clone();
        bare_row.subject.params.clear();
        self.undated_bare_rows.push(digest(&bare_row, 32));
        if self.undated_rows.len() as u64 > limits::LAUNCHES_PER_EXPERIMENT {
            return Err(Diagnostic::new(format!(
                "this file is past the limit of {} values without a date",
                limits::LAUNCHES_PER_EXPERIMENT
            )));
        }
        Ok(())
    }

    /// Checks the whole, once all rows are in.
    pub fn finish(&mut self) -> Result<(), Diagnostic> {
        self.notes.extend(self.measurements.finish()?);
        self.notes.extend(self.defaults.notes_on_unused()?);
        if self.time_direction.is_some() && self.time_direction == self.rate_direction {
            self.notes.push(
                "times and rates are taken as better in the same direction; \
                 import it again with --better lower,METRIC=higher if they differ"
                    .into(),
            );
        }
        self.undated_rows.sort();
        self.undated_bare_rows.sort();
        Ok(())
    }

    /// Gives the uid of the experiment of a file that has no dates. The same rows, in any order,
    /// give the same uid, so importing them again adds nothing.
    pub fn undated_uid(&self, track: &str) -> Option<String> {
        let is_undated = !self.undated_rows.is_empty();
        is_undated.then(|| digest(&(track, &self.undated_rows), 32))
    }

    /// Gives the uid that release 0.1.0, which dropped hyperfine's parameters, gave the same file.
    pub fn uid_without_parameters(&self, track: &str) -> String {
        digest(&(track, &self.undated_bare_rows), 32)
    }
}
