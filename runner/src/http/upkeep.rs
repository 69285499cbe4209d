//! The service itself: health, doctor, backups, pruning, archives.

use std::io::{Seek, Write};

use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use tokio_util::io::ReaderStream;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::guard::ReadOnly;
use super::problem::problem;
use super::{App, Routes};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, text, units};
use crate::queue::{Pruned, Pruning};
use crate::service::{Finding, ServerInfo};
use crate::tracking::archive::{ARCHIVE_START_BYTES, check_archive_start};
use crate::tracking::imports::{ImportFormat, ImportOptions, Imported};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_server))
        .routes(routes!(get_health))
        .routes(routes!(doctor))
        .routes(routes!(backup))
        .routes(routes!(prune))
        .routes(routes!(export))
        .routes(routes!(import))
}

/// The version, and what this token may do.
#[utoipa::path(get, path = "/server", responses((status = 200, description = "It", body = ServerInfo)))]
async fn get_server(Extension(ReadOnly(read_only)): Extension<ReadOnly>) -> Json<ServerInfo> {
    Json(ServerInfo {
        version: env!("CARGO_PKG_VERSION").into(),
        read_only,
    })
}

/// Whether the database answers and the disk has room. `/healthz` says the same without a token.
#[utoipa::path(get, path = "/health", responses((status = 200, description = "All is well", body = String)))]
pub async fn get_health(State(service): App) -> Response {
    match service
        .queue
        .store
        .work()
        .await
        .and_then(|_| service.queue.folder.check_room())
    {
        Ok(()) => "ok\n".into_response(),
        Err(Error::DiskFull) => problem(
            StatusCode::SERVICE_UNAVAILABLE,
            Diagnostic::new("the disk is full"),
        ),
        Err(_) => problem(
            StatusCode::SERVICE_UNAVAILABLE,
            Diagnostic::new("the database does not answer"),
        ),
    }
}

/// Tries each launcher with a small launch.
#[utoipa::path(post, path = "/doctor", responses((status = 200, description = "What it found", body = [Finding])))]
async fn doctor(State(service): App) -> Result<Json<Vec<Finding>>> {
    // In a task of its own, so that a client that hangs up leaves no trial behind.
    Ok(Json(
        tokio::spawn(async move { service.doctor().await })
            .await
            .map_err(anyhow::Error::new)??,
    ))
}

/// A consistent copy of the database.
#[utoipa::path(post, path = "/backup", responses((status = 200, description = "An SQLite file", content_type = "application/vnd.sqlite3")))]
async fn backup(State(service): App) -> Result<impl IntoResponse> {
    let copy = service.database.backup().await?;
    let file = tokio::fs::File::open(copy.path()).await?;
    Ok((
        [(header::CONTENT_TYPE, "application/vnd.sqlite3")],
        Body::from_stream(ReaderStream::with_capacity(file, 1 << 16)),
    ))
}

/// Drops old logs and samples. Reports and histories stay whole.
#[utoipa::path(post, path = "/prune", responses((status = 200, description = "What went", body = Pruned)))]
async fn prune(State(service): App, Json(pruning): Json<Pruning>) -> Result<Json<Pruned>> {
    service.queue.prune(&pruning.older_than).await.map(Json)
}

/// Every experiment that has ended, as an archive that another data folder can import.
#[utoipa::path(get, path = "/export", responses((status = 200, description = "JSON lines", content_type = "application/x-ndjson")))]
async fn export(State(service): App) -> impl IntoResponse {
    let (sender, mut pieces) = tokio::sync::mpsc::channel(4);
    tokio::spawn(async move {
        if let Err(error) = service.tracking.export(&sender).await {
            _ = sender.send(Err(error)).await;
        }
    });
    (
        [(header::CONTENT_TYPE, "application/x-ndjson")],
        Body::from_stream(stream::poll_fn(move |context| pieces.poll_recv(context))),
    )
}

#[derive(Deserialize, IntoParams)]
struct Importing {
    format: ImportFormat,
}

/// Imports an archive or outside history: all of it, or nothing.
#[utoipa::path(post, path = "/import", params(Importing, ImportOptions), request_body(content = String, content_type = "text/plain"),
    responses((status = 200, description = "What came in", body = Imported)))]
async fn import(
    State(service): App,
    Query(Importing { format }): Query<Importing>,
    Query(options): Query<ImportOptions>,
    body: Body,
) -> Result<Response> {
    // It is received whole first, so that a slow client never holds the database.
    let (mut file, mut pieces, mut bytes) = (
        tempfile::tempfile_in(&service.queue.folder.path)?,
        body.into_data_stream(),
        0,
    );
    // An archive may have any size, so a line past the limit ends it. Reading it then says so.
    let (mut line, mut start) = (0, Vec::new());
    while line <= limits::ARCHIVE_LINE_BYTES
        && let Some(piece) = pieces.next().await
    {
        let piece =
            piece.map_err(|error| Error::invalid(format!("the body broke off: {error}")))?;
        bytes += piece.len();
        line = text::open_line(line, &piece);
        if bytes > limits::IMPORT_BYTES && format != ImportFormat::Archive {
            let found = Diagnostic::new(format!(
                "this file is larger than the limit of {}",
                units::size(limits::IMPORT_BYTES as u64)
            ))
            .help("split it");
            return Ok(problem(StatusCode::PAYLOAD_TOO_LARGE, found));
        }
        service.queue.folder.check_room()?;
        file.write_all(&piece)?;
        if format == ImportFormat::Archive && start.len() < ARCHIVE_START_BYTES {
            start.extend_from_slice(&piece);
            start
                .get(..ARCHIVE_START_BYTES)
                .map(check_archive_start)
                .transpose()?;
        }
    }
    file.rewind()?;
    Ok(Json(service.tracking.import(format, file, options).await?).into_response())
}
