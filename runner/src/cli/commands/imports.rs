//! `import` and `imports`.

use std::path::Path;

use itertools::Itertools;

use super::transfer::{read_from_start, rewindable_archive};
use crate::base::ids::ImportId;
use crate::base::limits;
use crate::base::text::{clip, plain};
use crate::base::units::{count, quantity};
use crate::cli::arguments::ImportAction;
use crate::cli::client::{Connection, Request};
use crate::cli::failure::{Failure, Result};
use crate::cli::output::{self, Style};
use crate::cli::{input, terminal};
use crate::tracking::imports::{
    ImportFormat, ImportOptions, ImportPreview, Imported, PastImport, Undone,
};

pub fn import(
    api: &Connection,
    style: Style,
    path: &Path,
    format: Option<ImportFormat>,
    options: &ImportOptions,
    is_dry_run: bool,
) -> Result {
    let request = request(path, options, is_dry_run);
    let imported: Imported = match format.or_else(|| format_by_extension(path)) {
        Some(ImportFormat::Archive) => {
            let archive = rewindable_archive(path)?;
            let request = request.parameter("format", ImportFormat::Archive);
            api.json(request.stream(move || read_from_start(&archive)))
                .map_err(|failure| failure.in_file(path, ""))?
        }
        format => send_other_tools_file(api, request, path, format)?,
    };
    if !imported.parameters.is_empty() {
        terminal::note(format!(
            "these columns are parameters, so each value has its own series: {}",
            imported.parameters.join(", ")
        ));
    }
    for note in &imported.notes {
        terminal::note(note);
    }
    style.show(&imported, |imported| describe_import(imported, is_dry_run))
}

fn send_other_tools_file(
    api: &Connection,
    request: Request,
    path: &Path,
    format: Option<ImportFormat>,
) -> Result<Imported> {
    let bytes = input::read(path, limits::IMPORT_BYTES)?;
    let format = format.or_else(|| format_by_start(&bytes)).ok_or_else(|| {
        Failure::new(format!(
            "say what {} holds: --format archive, csv, hyperfine, bencher, \
             github-action-benchmark or google-benchmark",
            path.display()
        ))
    })?;
    let in_file = |failure: Failure| failure.in_file(path, &String::from_utf8_lossy(&bytes));
    let request = request.parameter("format", format).bytes(bytes.clone());
    let imported: Imported = api.json(request).map_err(in_file)?;
    match imported
        .preview
        .as_ref()
        .and_then(|preview| preview.problem.clone())
    {
        Some(problem) => Err(in_file(problem.into())),
        None => Ok(imported),
    }
}

fn request(path: &Path, options: &ImportOptions, is_dry_run: bool) -> Request {
    let file_name = path.file_name().filter(|name| *name != "-");
    let mut request = if is_dry_run {
        Request::post("dry-run/import")
    } else {
        Request::post("import").parameter("file_name", file_name.map(|name| name.to_string_lossy()))
    };
    request = request.parameters(options);
    for assignment in &options.columns {
        request = request.parameter("column", assignment);
    }
    request
}

fn format_by_extension(path: &Path) -> Option<ImportFormat> {
    match path.extension()?.to_string_lossy().to_lowercase().as_str() {
        "csv" | "tsv" | "psv" | "txt" | "log" => Some(ImportFormat::Csv),
        "jsonl" => Some(ImportFormat::Archive),
        "js" => Some(ImportFormat::GithubActionBenchmark),
        _ => None,
    }
}

/// Knows the formats that always start with the same words.
fn format_by_start(bytes: &[u8]) -> Option<ImportFormat> {
    let visible = bytes
        .iter()
        .take(100)
        .filter(|byte| byte.is_ascii_graphic());
    let start: String = visible.map(|&byte| char::from(byte)).collect();
    if start.starts_with("window.BENCHMARK_DATA") || start.starts_with(r#"{"lastUpdate":"#) {
        Some(ImportFormat::GithubActionBenchmark)
    } else if start.starts_with(r#"{"context":{"date":"#) {
        Some(ImportFormat::GoogleBenchmark)
    } else {
        None
    }
}

fn describe_import(imported: &Imported, is_dry_run: bool) -> String {
    let mut text = imported
        .preview
        .as_ref()
        .map(describe_preview)
        .unwrap_or_default();
    let experiments = count(imported.experiments as usize, "experiment", "experiments");
    let updated = imported.updated;
    if is_dry_run {
        text += &format!("This would import {experiments}");
        text.extend(updated.map(|updated| format!(" and update {updated}")));
        return text + &format!("; {} are here already.\n", imported.skipped);
    }
    text += &format!("Imported {experiments}");
    text.extend(updated.map(|updated| format!(" and updated {updated}")));
    text += &format!("; {} were here already.\n", imported.skipped);
    text.extend(
        imported
            .id
            .map(|id| format!("`ranksweep imports undo {id}` takes it back.\n")),
    );
    text
}

fn describe_preview(preview: &ImportPreview) -> String {
    let mut text = String::new();
    if !preview.columns.is_empty() {
        let columns = preview.columns.iter().map(|column| {
            vec![
                column.name.clone(),
                column.role.clone(),
                clip(&column.cells.join(", "), 60),
            ]
        });
        text += &output::table(&["column", "role", "first cells"], columns);
        text += "\n";
    }
    let runs = preview.runs.iter().map(|run| {
        let value = run.value.map(|value| quantity(value, &run.unit));
        let value = value.unwrap_or_else(|| "FAILED".into());
        vec![run.at.local(), run.label.clone(), run.metric.clone(), value]
    });
    text += &output::table(&["date", "series", "metric", "value"], runs);
    text + &format!(
        "\nThese are the first runs, of {} series.\n",
        preview.series
    )
}

pub fn list_or_undo(api: &Connection, style: Style, action: Option<&ImportAction>) -> Result {
    match action {
        None => list(api, style),
        Some(&ImportAction::Undo { id, .. }) => undo(api, style, id),
    }
}

fn list(api: &Connection, style: Style) -> Result {
    let imports: Vec<PastImport> = api.json(Request::get("imports"))?;
    let row = |import: &PastImport| {
        vec![
            import.id.to_string(),
            import.at.local_time(),
            plain(import.file_name.as_deref().unwrap_or_default()),
            import.format.clone(),
            import.experiments.to_string(),
            import.updated.to_string(),
        ]
    };
    let header = [
        "id",
        "date",
        "file",
        "format",
        "experiments added",
        "updated",
    ];
    style.show(&imports, |imports| {
        output::table(&header, imports.iter().map(row))
    })
}

fn undo(api: &Connection, style: Style, id: ImportId) -> Result {
    let undone: Undone = api.json(Request::delete(format!("imports/{id}")))?;
    style.show(&undone, describe_undoing)
}

fn describe_undoing(undone: &Undone) -> String {
    let runs = |number: u64| count(number as usize, "run", "runs");
    let notes = (undone.notes > 0).then(|| count(undone.notes as usize, "note", "notes"));
    let removed = [
        count(undone.experiments as usize, "experiment", "experiments"),
        runs(undone.runs),
        format!("{} series", undone.series),
    ];
    let mut text = format!("Removed {}.\n", removed.into_iter().chain(notes).join(", "));
    if undone.restored_runs > 0 {
        let restored = runs(undone.restored_runs);
        text += &format!("Restored {restored} that the import had corrected.\n");
    }
    if undone.kept_runs > 0 {
        let kept = runs(undone.kept_runs);
        text += &format!("Kept {kept} that a later import has corrected.\n");
    }
    text
}
