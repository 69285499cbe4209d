//! `/export` and `/import`.

use std::fs::File;
use std::io::{Seek, Write};

use axum::Json;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::problem;
use super::shared::{App, Routes};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, text, units};
use crate::database::folder::Folder;
use crate::tracking::archive::{ARCHIVE_START_BYTES, check_archive_start};
use crate::tracking::imports::{ImportFormat, ImportOptions, Imported};

/// How many pieces of an archive may wait for a slow client.
const WAITING_PIECES: usize = 4;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(export))
        .routes(routes!(import))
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
async fn export(State(service): App) -> impl IntoResponse {
    let (sender, mut pieces) = tokio::sync::mpsc::channel(WAITING_PIECES);
    tokio::spawn(async move {
        if let Err(error) = service.tracking.export(&sender).await {
            // This breaks the response off, so that no client takes a part for the whole.
            _ = sender.send(Err(error)).await;
        }
    });
    let body = Body::from_stream(stream::poll_fn(move |context| pieces.poll_recv(context)));
    ([(header::CONTENT_TYPE, "application/x-ndjson")], body)
}

#[derive(Deserialize, IntoParams)]
struct ImportQuery {
    /// What kind of file the body is.
    format: ImportFormat,
}

/// Imports an archive, or history from another tool. An error leaves nothing of it behind.
#[utoipa::path(
    post,
    path = "/import",
    params(ImportQuery, ImportOptions),
    request_body(description = "The file", content = String, content_type = "text/plain"),
    responses((
        status = 200,
        description = "What was imported, and what was here already",
        body = Imported,
    ))
)]
async fn import(
    State(service): App,
    Query(ImportQuery { format }): Query<ImportQuery>,
    Query(options): Query<ImportOptions>,
    body: Body,
) -> Result<Response> {
    let Some(file) = receive(body, format, &service.queue.folder).await? else {
        let limit = units::size(limits::IMPORT_BYTES as u64);
        let diagnostic = Diagnostic::new(format!("this file is larger than the limit of {limit}"))
            .help("split it into several files");
        return Ok(problem::response(StatusCode::PAYLOAD_TOO_LARGE, diagnostic));
    };
    let imported = service.tracking.import(format, file, options).await?;
    Ok(Json(imported).into_response())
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
