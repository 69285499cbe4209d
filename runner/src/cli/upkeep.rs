//! `export`, `import`, `backup`, `prune` and `doctor`.

use std::io::{self, Read};
use std::path::Path;

use serde_json::json;
use ureq::SendBody;

use super::arguments::ReportOptions;
use super::connection::Connection;
use super::failure::FAILED;
use super::{Done, Failure, experiments, output};
use crate::base::ids::ExperimentId;
use crate::base::limits;
use crate::base::text::{open_line, plain};
use crate::base::units::count;
use crate::queue::Pruned;
use crate::report::formats::Format;
use crate::service::{Finding, Severity};
use crate::tracking::archive::{ARCHIVE_START_BYTES, check_archive_start};
use crate::tracking::imports::{ImportFormat, ImportOptions, Imported};

pub fn export(connection: &Connection, id: Option<ExperimentId>, options: &ReportOptions) -> Done {
    match id {
        Some(id) => {
            experiments::print_report(connection, id, options, Some(Format::Csv)).map(|_| 0)
        }
        None => output::copy(
            connection.api.get("export").answer()?.0,
            options.output.as_deref(),
        ),
    }
}

/// Ends where a line reaches the limit, so that the server says so and need not hang up.
struct UpToLongLine<R> {
    file: R,
    line: usize,
}

impl<R: Read> Read for UpToLongLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let room = limits::ARCHIVE_LINE_BYTES - self.line;
        let length = self.file.by_ref().take(room as u64).read(buffer)?;
        self.line = open_line(self.line, &buffer[..length]);
        Ok(length)
    }
}

pub fn import(
    connection: &Connection,
    path: &Path,
    format: Option<ImportFormat>,
    options: &ImportOptions,
) -> Done {
    let format = match (
        format,
        path.extension()
            .map(|extension| extension.to_string_lossy().to_lowercase())
            .as_deref(),
    ) {
        (Some(format), _) => format,
        (_, Some("csv" | "tsv" | "txt")) => ImportFormat::Csv,
        (_, Some("jsonl")) => ImportFormat::Archive,
        _ => {
            return Err(Failure::new(format!(
                "say what {} holds: --format archive, csv, hyperfine or bencher",
                path.display()
            )));
        }
    };
    let call = connection
        .api
        .post("import")
        .query(&json!({"format": format}))
        .query(options);
    let imported: Imported = if format == ImportFormat::Archive {
        // The server checks this too, but its answer to an unfinished request would be lost.
        let (mut file, mut start) = (output::open(path)?, Vec::new());
        let read = file
            .by_ref()
            .take(ARCHIVE_START_BYTES as u64)
            .read_to_end(&mut start);
        read.map_err(|error| output::unreadable(path, &error))?;
        check_archive_start(&start).map_err(|found| Failure::from(found).in_file(path, ""))?;
        call.send(SendBody::from_reader(&mut UpToLongLine {
            file: start.chain(file),
            line: 0,
        }))
        .map_err(|failure| failure.in_file(path, ""))?
        .json()?
    } else {
        let bytes = output::read(path, limits::IMPORT_BYTES)?;
        call.send(&bytes)
            .map_err(|failure| failure.in_file(path, &String::from_utf8_lossy(&bytes)))?
            .json()?
    };
    if !imported.parameters.is_empty() {
        eprintln!(
            "note: these columns are parameters, so each value has its own series: {}",
            plain(&imported.parameters.join(", "))
        );
    }
    connection.show(&imported, |found| {
        format!(
            "Imported {}; {} were here already.\n",
            count(found.experiments as usize, "experiment", "experiments"),
            found.skipped
        )
    })
}

pub fn backup(connection: &Connection, path: &Path) -> Done {
    if path.exists() {
        return Err(Failure::new(format!(
            "{} exists already: name a new file",
            path.display()
        )));
    }
    output::copy(connection.api.post("backup").answer()?.0, Some(path))
}

pub fn prune(connection: &Connection, older_than: &str) -> Done {
    let pruned: Pruned = connection
        .api
        .post("prune")
        .send_json(&json!({"older_than": older_than}))?
        .json()?;
    connection.show(&pruned, |found| {
        format!(
            "Dropped the logs and samples of {}.\n",
            count(found.launches as usize, "launch", "launches")
        )
    })
}

pub fn doctor(connection: &Connection) -> Done {
    let findings: Vec<Finding> = connection.api.post("doctor").json()?;
    let row = |found: &Finding| {
        vec![
            found.severity.to_string(),
            found.subject.clone(),
            found.message.clone(),
        ]
    };
    connection.show(&findings, |all| {
        output::table(&["", "subject", "finding"], all.iter().map(row))
    })?;
    Ok(
        if findings
            .iter()
            .any(|found| found.severity == Severity::Error)
        {
            FAILED
        } else {
            0
        },
    )
}
