//! Carries out an import.

use std::fs::File;
use std::io::{Read, Seek};

use super::defaults::{no_effect, unused};
use super::experiment::ImportedExperiment;
use super::intake::Intake;
use super::measurements::Measurements;
use super::read::{read, refuse_table_options};
use super::sql::journal;
use super::sql::write::Writer;
use super::store::PlacedFile;
use super::types::{ImportFormat, ImportOptions, ImportPreview, Imported, RunPreview};
use crate::base::background::compute;
use crate::base::changed::Changed;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::ids::ImportId;
use crate::base::limits;
use crate::base::text::{check_name, clip};
use crate::database::Steps;
use crate::experiment::plan::series_label;
use crate::experiment::spec::DEFAULT_TRACK;
use crate::stats::median;
use crate::tracking::Tracking;
use crate::tracking::archive::{self, Destination, Reader, Source};

/// How many runs a preview shows.
const PREVIEWED_RUNS: usize = 8;

/// A file to import.
pub struct Upload {
    pub file: File,
    pub format: ImportFormat,
    pub file_name: Option<String>,
    /// Whether it is only to be read, and set against what is here.
    pub is_dry_run: bool,
}

impl Tracking {
    /// Imports all of a file, or nothing. What is here already is not added again.
    ///
    /// The future must be run to its end, since that is where a failed import is taken back.
    pub async fn import(&self, upload: Upload, options: ImportOptions) -> Result<Imported> {
        check_names(&options)?;
        self.queue.folder.check_room()?;
        // This also keeps the memory of several large files from adding up.
        let _importing = self.importing.lock().await;
        self.finish_undoing_imports().await?;
        let format = upload.format;
        let is_dry_run = upload.is_dry_run;
        let outcome = match format {
            ImportFormat::Archive => self.import_archive(upload, options).await,
            _ => self.import_from_other_tool(upload, options).await,
        };
        match &outcome {
            Ok(_) if is_dry_run => {}
            Ok(imported) => {
                tracing::info!(
                    "import ({format}): {} experiments added, {} updated, {} were here already",
                    imported.experiments,
                    imported.updated.unwrap_or(0),
                    imported.skipped
                );
                self.queue.announce(Changed::Tracking);
            }
            Err(_) => {
                if let Err(error) = self.finish_undoing_imports().await {
                    tracing::warn!("a part of a failed import stays until the next start: {error}");
                }
            }
        }
        outcome
    }

    async fn begin_import(&self, upload: &Upload) -> Result<(Steps, ImportId)> {
        let mut steps = Steps::begin(&self.store.database).await?;
        let file_name = upload
            .file_name
            .as_deref()
            .map(|name| clip(name, limits::NAME_CHARS));
        let id = journal::begin(steps.tx(), upload.format, file_name.as_deref()).await?;
        Ok((steps, id))
    }

    async fn import_archive(&self, mut upload: Upload, options: ImportOptions) -> Result<Imported> {
        let mut notes = review_archive_options(&options)?;
        let source = Source {
            names_machine: options.machine.is_some(),
            names_track: options.track.is_some(),
        };
        let mut destination = Destination::new(options.machine, options.track);
        upload.file = compute(move || check_archive(upload.file)).await??;
        let records = Reader::new(&upload.file)?.map(|record| Ok(destination.apply(record?)?));
        let counts = if upload.is_dry_run {
            self.store.count_archive(records).await?
        } else {
            let (mut steps, id) = self.begin_import(&upload).await?;
            let counts = archive::import(&mut steps, id, records, source).await?;
            journal::end(steps.tx(), id, counts.added, 0).await?;
            steps.commit().await?;
            counts
        };
        notes.extend(counts.notes);
        for option in destination.unused_options() {
            notes.push(unused(option, "no experiment in this archive has one"));
        }
        Ok(Imported {
            experiments: counts.added,
            skipped: counts.already_here,
            notes,
            ..Imported::default()
        })
    }

    async fn import_from_other_tool(
        &self,
        mut upload: Upload,
        options: ImportOptions,
    ) -> Result<Imported> {
        let is_dry_run = upload.is_dry_run;
        let track = options
            .track
            .clone()
            .unwrap_or_else(|| DEFAULT_TRACK.into());
        let format = upload.format;
        let mut intake = Intake::new(&options)?;
        let mut bytes = Vec::new();
        upload.file.read_to_end(&mut bytes)?;
        let (outcome, intake) =
            compute(move || (read(format, &bytes, &options, &mut intake), intake)).await?;
        match outcome {
            Err(problem) if is_dry_run => return Ok(refused_preview(intake, problem)),
            outcome => outcome?,
        }

        let mut reader = self.store.database.readers.acquire().await?;
        let (mut steps, id) = self.begin_import(&upload).await?;
        let file = PlacedFile::new(steps.tx(), intake, &track).await?;
        let mut imported = Imported::default();
        let counts = if is_dry_run {
            // Nothing has been committed, so this takes back the new machines.
            drop(steps);
            file.apply(&mut reader, None).await?
        } else {
            let mut writer = Writer::new(steps, Some(id));
            let counts = file.apply(&mut reader, Some(&mut writer)).await?;
            let has_changed =
                journal::end(writer.steps.tx(), id, counts.added, counts.updated).await?;
            writer.steps.commit().await?;
            imported.id = has_changed.then_some(id);
            counts
        };
        let intake = file.intake;
        Ok(Imported {
            experiments: counts.added,
            updated: Some(counts.updated).filter(|&updated| updated > 0),
            skipped: counts.unchanged,
            parameters: Vec::from_iter(intake.parameters),
            notes: intake.notes,
            preview: is_dry_run.then(|| ImportPreview {
                columns: intake.columns,
                problem: None,
                series: intake.measurements.series_count() as u64,
                runs: first_runs(&intake.measurements),
            }),
            ..imported
        })
    }
}

/// Reads an archive to its end, so that one that is damaged is refused before any of it is stored.
fn check_archive(mut file: File) -> Result<File> {
    Reader::new(&file)?.try_for_each(|record| record.map(drop))?;
    file.rewind()?;
    Ok(file)
}

fn refused_preview(intake: Intake, problem: Diagnostic) -> Imported {
    let preview = ImportPreview {
        columns: intake.columns,
        problem: Some(problem),
        ..ImportPreview::default()
    };
    Imported {
        preview: Some(preview),
        ..Imported::default()
    }
}

fn first_runs(measurements: &Measurements) -> Vec<RunPreview> {
    let mut previews = Vec::new();
    for occasion in measurements.occasions().take(PREVIEWED_RUNS) {
        for content in occasion.contents().iter().take(PREVIEWED_RUNS) {
            let experiment = ImportedExperiment::of(content);
            for point in experiment.points.iter().take(PREVIEWED_RUNS) {
                let kernel = experiment.outline.kernels.get(point.sweep);
                previews.extend(point.runs.iter().map(|run| RunPreview {
                    at: occasion.at(),
                    label: series_label(kernel, &point.definition()),
                    metric: run.metric.clone(),
                    unit: run.unit.clone(),
                    better: run.better,
                    value: median(&run.values),
                }));
            }
        }
    }
    previews.truncate(PREVIEWED_RUNS);
    previews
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
        decimal: _,
        benchmark: _,
        columns: _,
    } = options;
    refuse_table_options(options, "an archive has no columns")?;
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
