//! Carries out an import.

use std::fs::File;
use std::io::Read;

use itertools::Itertools;

use super::convert::convert;
use super::defaults::{no_effect, unused};
use super::types::{ImportFormat, ImportOptions, Imported};
use crate::base::background::compute;
use crate::base::changed::Changed;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::moment::Moment;
use crate::base::text::check_name;
use crate::tracking::Tracking;
use crate::tracking::archive::{Counts, Destination, Reader, Record, Source};

impl Tracking {
    /// Imports all of a file, or nothing. Experiments that are here already are not added again.
    pub async fn import(
        &self,
        format: ImportFormat,
        file: File,
        options: ImportOptions,
    ) -> Result<Imported> {
        check_names(&options)?;
        self.queue.folder.check_room()?;
        let imported = match format {
            ImportFormat::Archive => self.import_archive(file, options).await?,
            _ => self.import_from_other_tool(format, file, options).await?,
        };
        tracing::info!(
            "import ({format}): {} experiments added, {} were here already",
            imported.experiments,
            imported.skipped
        );
        self.queue.announce(Changed::Tracking);
        Ok(imported)
    }

    async fn import_archive(&self, file: File, options: ImportOptions) -> Result<Imported> {
        let mut notes = review_archive_options(&options)?;
        let source = Source::Archive {
            names_machine: options.machine.is_some(),
            names_track: options.track.is_some(),
        };
        let mut destination = Destination::new(options.machine, options.track);
        let records = Reader::new(file)?.map(|record| Ok(destination.apply(record?)?));
        let mut counts = self.store.import(records, source).await?;
        notes.append(&mut counts.notes);
        for option in destination.unused_options() {
            notes.push(unused(option, "no experiment in this archive has one"));
        }
        Ok(Imported {
            notes,
            ..imported(counts)
        })
    }

    async fn import_from_other_tool(
        &self,
        format: ImportFormat,
        mut file: File,
        options: ImportOptions,
    ) -> Result<Imported> {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let converted = compute(move || convert(format, &bytes, &options, Moment::now())).await??;
        let parameters = parameter_names(&converted.records);
        let records = converted.records.into_iter().map(Ok);
        let mut counts = self.store.import(records, Source::OtherTool).await?;
        let mut notes = converted.notes;
        notes.append(&mut counts.notes);
        Ok(Imported {
            parameters,
            notes,
            ..imported(counts)
        })
    }
}

fn imported(counts: Counts) -> Imported {
    Imported {
        experiments: counts.added,
        skipped: counts.already_here,
        ..Imported::default()
    }
}

fn check_names(options: &ImportOptions) -> Result<(), Diagnostic> {
    let names = [
        ("`machine`", &options.machine),
        ("`track`", &options.track),
        ("`commit`", &options.commit),
    ];
    for (option, name) in names {
        if let Some(name) = name {
            check_name(option, name)?;
        }
    }
    Ok(())
}

/// Refuses the options that supply what an archive always holds.
///
/// Those that only say how to read a date could not have changed anything, and get a note.
fn review_archive_options(options: &ImportOptions) -> Result<Vec<String>, Diagnostic> {
    // Every field is named, so that a new option cannot be overlooked here.
    let ImportOptions {
        machine: _,
        track: _,
        date,
        commit,
        unit,
        better,
        zone,
        date_order,
    } = options;
    let about_values = [
        ("date", date),
        ("commit", commit),
        ("unit", unit),
        ("better", better),
    ];
    if let Some((option, _)) = about_values.iter().find(|(_, value)| value.is_some()) {
        let reason = "an archive holds its own dates, labels, units and directions";
        return Err(no_effect(option, reason));
    }
    let about_reading_dates = [("zone", zone), ("date_order", date_order)];
    let notes = about_reading_dates
        .iter()
        .filter(|(_, value)| value.is_some())
        .map(|(option, _)| unused(option, "the dates of an archive are complete"));
    Ok(notes.collect())
}

/// Gives the names of all parameters of these experiments.
fn parameter_names(records: &[Record]) -> Vec<String> {
    let kernels = records.iter().flat_map(|record| match record {
        Record::Experiment(experiment) => &experiment.outline.kernels[..],
        _ => &[],
    });
    let params = kernels.flat_map(|kernel| &kernel.params);
    params.map(|param| &param.name).unique().cloned().collect()
}
