//! Where a report goes and in which format, as `--output`, `--format` and `--json` decide together.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::Serialize;

use super::arguments::ReportOptions;
use super::failure::{Failure, Result};
use super::output::{self, Style};
use super::terminal;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Error;
use crate::report::formats::{Format, TableQuery};
use crate::report::metrics_in;

/// Extensions that promise a format which ranksweep does not write.
///
/// Other unknown ones are let through, since people end names with anything: a date, a host, a job.
const FOREIGN_EXTENSIONS: &str = "\
    pdf ps eps dvi typ rst adoc asciidoc org rtf doc docx odt ppt pptx odp epub ipynb \
    png jpg jpeg gif svg bmp tif tiff webp avif heic pgf tikz emf mp4 \
    tsv xls xlsx xlsm xlsb ods numbers yaml yml toml ini sql sarif tap prom \
    parquet pq feather arrow avro orc h5 hdf hdf5 nc npy npz pkl pickle mat rds rdata dta sav \
    db sqlite sqlite3 duckdb msgpack cbor bson pb vtk \
    gz tgz bz2 xz zst lz4 zip 7z rar tar";

/// Extensions that say nothing of a text's format.
const NEUTRAL_EXTENSIONS: [&str; 5] = ["", "txt", "text", "log", "out"];

/// What a file's extension says of its content.
#[derive(Clone, Copy, PartialEq)]
enum Promise {
    Format(Format),
    JsonLines,
    Foreign,
    Nothing,
    Unknown,
}

impl Promise {
    fn of(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default();
        match extension.to_string_lossy().to_lowercase().as_str() {
            "xml" => Self::Format(Format::Junit),
            "htm" => Self::Format(Format::Html),
            "jsonl" | "ndjson" => Self::JsonLines,
            name if let Ok(format) = Format::from_str(name, true) => Self::Format(format),
            name if NEUTRAL_EXTENSIONS.contains(&name) => Self::Nothing,
            name if FOREIGN_EXTENSIONS.split(' ').any(|foreign| foreign == name) => Self::Foreign,
            _ => Self::Unknown,
        }
    }
}

pub struct Destination {
    /// `None` is standard output.
    pub file: Option<PathBuf>,
    pub format: Format,
    /// Whether `--json` is to be answered on standard output, since the file has another format.
    pub also_prints_json: bool,
    /// What `--metric` has named.
    pub metrics: Vec<String>,
    /// What `--table` and `--sweep` have chosen.
    pub tables: TableQuery,
}

impl Destination {
    /// Decides before any work is done, so that a refusal costs nothing.
    ///
    /// `--format` comes first, then the file's extension, then `--json`, and last `usual_format`.
    pub fn choose(options: &ReportOptions, style: Style, usual_format: Format) -> Result<Self> {
        let fallback = match style {
            Style::Text => usual_format,
            Style::Json => Format::Json,
        };
        let file = output_file(options)?;
        let format = match file {
            Some(path) => format_for_file(path, options.format, fallback)?,
            None => options.format.unwrap_or(fallback),
        };
        let also_prints_json = style == Style::Json && format != Format::Json;
        if also_prints_json && file.is_none() {
            let message = format!("--json and --format {} contradict each other", name(format));
            return Err(Failure::new(message).help("leave one out, or add -o FILE to get both"));
        }
        let metrics = metrics_in(options.metric_list().as_deref());
        format.check_shows(&metrics).map_err(Error::from)?;
        Ok(Self {
            file: file.map(PathBuf::from),
            format,
            also_prints_json,
            metrics,
            tables: TableQuery::default(),
        })
    }

    /// Narrows it to some tables, unless its format has none to choose from.
    pub fn with_tables(self, tables: &TableQuery) -> Result<Self> {
        tables.check(self.format).map_err(Error::from)?;
        Ok(Self {
            tables: tables.clone(),
            ..self
        })
    }

    pub fn is_file(&self) -> bool {
        self.file.is_some()
    }

    /// Writes a report.
    ///
    /// `render` gets the format, and whether to use the terminal's colours and width.
    pub fn write<T: Serialize>(
        &self,
        report: &T,
        render: impl FnOnce(&T, Format, bool) -> String,
    ) -> Result {
        self.stream(report, |format, is_styled, out| {
            out.write_all(render(report, format, is_styled).as_bytes())
        })
    }

    /// As [`Self::write`], but leaves the file as it is if `render` refuses.
    pub fn write_unless_refused(
        &self,
        report: &impl Serialize,
        render: impl FnOnce(Format, bool) -> std::result::Result<String, Diagnostic>,
    ) -> Result {
        let text = render(self.format, self.is_styled()).map_err(Error::from)?;
        self.write(report, |_, _, _| text)
    }

    fn is_styled(&self) -> bool {
        self.file.is_none() && output::is_terminal()
    }

    /// As [`Self::write`], for a report whose text may be too large to hold.
    pub fn stream(
        &self,
        report: &impl Serialize,
        render: impl FnOnce(Format, bool, &mut dyn Write) -> io::Result<()>,
    ) -> Result {
        output::write_with(self.file.as_deref(), |out| {
            render(self.format, self.is_styled(), out)
        })?;
        if self.also_prints_json {
            Style::Json.confirm(report)?;
        }
        Ok(())
    }
}

/// Tells whether the name of the file asks for an archive, and no `--format` says otherwise.
pub fn asks_for_archive(options: &ReportOptions) -> bool {
    let promise = options.output.as_deref().map(Promise::of);
    options.format.is_none() && promise == Some(Promise::JsonLines)
}

/// Gives the file for an archive, or `None` for standard output.
pub fn archive_file(options: &ReportOptions) -> Result<Option<&Path>> {
    if !options.metric.is_empty() {
        return Err(Failure::new("an archive holds every metric").help("leave out --metric"));
    }
    let Some(path) = output_file(options)? else {
        return Ok(None);
    };
    match Promise::of(path) {
        Promise::JsonLines
        | Promise::Format(Format::Json)
        | Promise::Nothing
        | Promise::Unknown => Ok(Some(path)),
        Promise::Format(_) | Promise::Foreign => {
            let message = format!("an archive is JSON lines, which {} is not", path.display());
            Err(Failure::new(message).help("end the name with .jsonl"))
        }
    }
}

fn output_file(options: &ReportOptions) -> Result<Option<&Path>> {
    writable_file(options.output.as_deref())
}

/// Gives the file that `--output` names, or `None` for standard output, if it can be written.
pub fn writable_file(output: Option<&Path>) -> Result<Option<&Path>> {
    let Some(path) = output.filter(|path| *path != "-") else {
        return Ok(None);
    };
    let folder = path.parent().filter(|folder| *folder != "");
    if path.is_dir() {
        Err(output::unwritable(
            path,
            &io::ErrorKind::IsADirectory.into(),
        ))
    } else if let Some(Err(error)) = folder.map(Path::metadata) {
        Err(output::unwritable(path, &error).help("make its folder first"))
    } else {
        Ok(Some(path))
    }
}

fn format_for_file(path: &Path, asked: Option<Format>, fallback: Format) -> Result<Format> {
    let promise = Promise::of(path);
    let format = match (asked, promise) {
        (Some(format), _) | (None, Promise::Format(format)) => format,
        (None, Promise::Nothing | Promise::Unknown) => fallback,
        (None, Promise::JsonLines) if fallback == Format::Json => fallback,
        (None, Promise::JsonLines | Promise::Foreign) => {
            let message = format!(
                "a report cannot be written in the format of {}",
                path.display()
            );
            return Err(Failure::new(message).help(
                "end the name with .html, .md, .csv, .json, .tex, .xml (JUnit) or .txt (a table), \
                 or choose with --format",
            ));
        }
    };
    let is_as_expected = match promise {
        Promise::Format(promised) => format == promised,
        Promise::JsonLines => format == Format::Json,
        Promise::Foreign => false,
        Promise::Nothing => true,
        Promise::Unknown => asked.is_some(),
    };
    if !is_as_expected {
        terminal::note(format!(
            "{} gets the format `{}`, which its name does not say; --format chooses the format",
            path.display(),
            name(format)
        ));
    }
    Ok(format)
}

/// Gives a format's name as `--format` takes it.
fn name(format: Format) -> String {
    let value = format.to_possible_value().expect("no format is hidden");
    value.get_name().into()
}
