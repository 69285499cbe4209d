//! `/export`, `/import` and `/imports`.

use std::fs::File;
use std::io::{Seek, Write};

use axum::Json;
use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{FromRequestParts, Path, Query, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::problem;
use super::shared::{App, Routes};
use super::streaming::stream_pieces;
use crate::base::background::to_completion;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, ImportId};
use crate::base::{limits, text, units};
use crate::database::folder::Folder;
use crate::queue::Experiment;
use crate::tracking::archive::{ARCHIVE_START_BYTES, check_archive_start};
use crate::tracking::imports::{ImportFormat, ImportOptions, Imported, PastImport, Undone, Upload};

const ARCHIVE_TYPE: &str = "application/x-ndjson";

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(export))
        .routes(routes!(export_experiment))
        .routes(routes!(get_experiment_by_uid))
        .routes(routes!(import))
        .routes(routes!(dry_run_import))
        .routes(routes!(list_imports))
        .routes(routes!(undo_import))
}

/// Gives every experiment that has ended, as an archive that another data folder can import.
#[utoipa::path(
    get,
    path = "/export",
    responses((
        status = 200,
        description = "The archive, as JSON lines",
        content_type = "application/x-ndjson",
    ))
)]
async fn export(State(service): App) -> Response {
    stream_pieces(ARCHIVE_TYPE, |sender| async move {
        service.tracking.export(&sender).await
    })
}

/// Gives an experiment that has ended, as an archive that another data folder can import.
#[utoipa::path(
    get,
    path = "/experiments/{id}/archive",
    responses((
        status = 200,
        description = "The archive, as JSON lines",
        content_type = "application/x-ndjson"
    ))
)]
async fn export_experiment(State(service): App, Path(id): Path<ExperimentId>) -> Result<Response> {
    service.queue.ensure_ended(id).await?;
    Ok(stream_pieces(ARCHIVE_TYPE, move |sender| async move {
        service.tracking.export_one(id, &sender).await
    }))
}

/// Finds an experiment by its `uid` in an archive, which is the same in every data folder.
#[utoipa::path(
    get,
    path = "/uids/{uid}",
    responses((status = 200, description = "The experiment", body = Experiment))
)]
async fn get_experiment_by_uid(
    State(service): App,
    Path(uid): Path<String>,
) -> Result<Json<Experiment>> {
    let id = service.tracking.id_of_uid(&uid).await?;
    service.queue.experiment(id).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ImportQuery {
    /// What kind of file the body is.
    format: ImportFormat,
}

#[derive(Deserialize, IntoParams)]
struct FileName {
    /// The file's name, by which the list of imports shows it.
    file_name: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
struct ColumnsQuery {
    /// Gives a column of a table its role, as `ROLE=NAME`. It may be repeated.
    #[param(required = false)]
    column: Vec<String>,
}

impl ColumnsQuery {
    /// Picks its parameter from a whole query, since serde reads none that is repeated.
    fn from_pairs(pairs: Vec<(String, String)>) -> Self {
        let columns = pairs.into_iter().filter(|(name, _)| name == "column");
        Self {
            column: columns.map(|(_, assignment)| assignment).collect(),
        }
    }
}

/// What a query says about how to read a file.
struct Reading {
    format: ImportFormat,
    options: ImportOptions,
}

impl<S: Sync> FromRequestParts<S> for Reading {
    type Rejection = QueryRejection;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, QueryRejection> {
        let Query(ImportQuery { format }) = Query::try_from_uri(&parts.uri)?;
        let Query(mut options) = Query::<ImportOptions>::try_from_uri(&parts.uri)?;
        let Query(pairs) = Query::try_from_uri(&parts.uri)?;
        options.columns = ColumnsQuery::from_pairs(pairs).column;
        Ok(Self { format, options })
    }
}

/// Imports an archive, or history from another tool. An error leaves nothing of it behind.
#[utoipa::path(
    post,
    path = "/import",
    params(ImportQuery, FileName, ImportOptions, ColumnsQuery),
    request_body(description = "The file", content = String, content_type = "text/plain"),
    responses((
        status = 200,
        description = "What was imported, and what was here already",
        body = Imported,
    ))
)]
async fn import(
    State(service): App,
    Reading { format, options }: Reading,
    Query(FileName { file_name }): Query<FileName>,
    body: Body,
) -> Result<Response> {
    let Some(file) = receive(body, format, &service.queue.folder).await? else {
        return Ok(too_large());
    };
    let upload = Upload {
        file,
        format,
        file_name,
        is_dry_run: false,
    };
    let imported = to_completion(async move { service.tracking.import(upload, options).await });
    Ok(Json(imported.await?).into_response())
}

/// Says how a file is read, and what importing it would change.
///
/// A file of another tool that would be refused gets an answer too, with `preview.problem`.
#[utoipa::path(
    post,
    path = "/dry-run/import",
    params(ImportQuery, ImportOptions, ColumnsQuery),
    request_body(description = "The file", content = String, content_type = "text/plain"),
    responses((status = 200, description = "What would be imported", body = Imported))
)]
async fn dry_run_import(
    State(service): App,
    Reading { format, options }: Reading,
    body: Body,
) -> Result<Response> {
    let Some(file) = receive(body, format, &service.queue.folder).await? else {
        return Ok(too_large());
    };
    let upload = Upload {
        file,
        format,
        file_name: None,
        is_dry_run: true,
    };
    Ok(Json(service.tracking.import(upload, options).await?).into_response())
}

fn too_large() -> Response {
    let limit = units::size(limits::IMPORT_BYTES as u64);
    let diagnostic = Diagnostic::new(format!("this file is larger than the limit of {limit}"))
        .help("split it into several files");
    problem::response(StatusCode::PAYLOAD_TOO_LARGE, diagnostic)
}

/// Lists the imports that have changed something, the newest first.
#[utoipa::path(
    get,
    path = "/imports",
    responses((status = 200, description = "The latest 1,000 imports", body = Vec<PastImport>))
)]
async fn list_imports(State(service): App) -> Result<Json<Vec<PastImport>>> {
    service.tracking.imports().await.map(Json)
}

/// Undoes an import: removes what it added, and restores what it corrected.
#[utoipa::path(
    delete,
    path = "/imports/{id}",
    responses((status = 200, description = "What went, and what was restored", body = Undone))
)]
async fn undo_import(State(service): App, Path(id): Path<ImportId>) -> Result<Json<Undone>> {
    let undone = to_completion(async move { service.tracking.undo_import(id).await });
    undone.await.map(Json)
}

/// Saves a whole body to a temporary file, so that a slow client never holds the database.
///
/// Gives `None` for a body that is past the limit of its format. An archive may have any size,
/// but is cut off in a line that is too long, which reading the file then reports.
async fn receive(body: Body, format: ImportFormat, folder: &Folder) -> Result<Option<File>> {
    let is_archive = format == ImportFormat::Archive;
    let mut file = tempfile::tempfile_in(&folder.path)?;
    let mut pieces = body.into_data_stream();
    let mut total_bytes = 0;
    let mut line_bytes = 0;
    let mut archive_start = Vec::new();
    while line_bytes <= limits::ARCHIVE_LINE_BYTES
        && let Some(piece) = pieces.next().await
    {
        let piece =
            piece.map_err(|error| Error::invalid(format!("the body broke off: {error}")))?;
        total_bytes += piece.len();
        line_bytes = text::open_line(line_bytes, &piece);
        if !is_archive && total_bytes > limits::IMPORT_BYTES {
            return Ok(None);
        }
        if is_archive && archive_start.len() < ARCHIVE_START_BYTES {
            archive_start.extend_from_slice(&piece);
            if let Some(start) = archive_start.get(..ARCHIVE_START_BYTES) {
                check_archive_start(start)?;
            }
        }
        folder.check_room()?;
        file.write_all(&piece)?;
    }
    file.rewind()?;
    Ok(Some(file))
}
