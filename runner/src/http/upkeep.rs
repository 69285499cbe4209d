//! The service itself: its version and health, `doctor`, backups and pruning.

use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use tokio_util::io::ReaderStream;
use utoipa_axum::routes;

use super::guard::Rights;
use super::problem;
use super::shared::{App, Routes};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::queue::{Pruned, Pruning};
use crate::service::{Finding, ServerInfo};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_server))
        .routes(routes!(get_health))
        .routes(routes!(doctor))
        .routes(routes!(backup))
        .routes(routes!(prune))
}

/// Gives the service's version, and says whether the request's token may only read.
#[utoipa::path(
    get,
    path = "/server",
    responses((status = 200, description = "The version and the token's rights", body = ServerInfo))
)]
async fn get_server(Extension(rights): Extension<Rights>) -> Json<ServerInfo> {
    Json(ServerInfo {
        version: env!("CARGO_PKG_VERSION").into(),
        read_only: rights == Rights::ReadOnly,
    })
}

/// Checks that the database answers and that the disk has room.
///
/// The status is 503 if not. `/healthz`, outside the API's prefix, does the same without a token.
#[utoipa::path(
    get,
    path = "/health",
    responses((status = 200, description = "The word `ok`", body = String))
)]
pub async fn get_health(State(service): App) -> Response {
    // Anyone may ask, so the error's own words stay out of the answer.
    let trouble = match service.check_health().await {
        Ok(()) => return "ok\n".into_response(),
        Err(Error::DiskFull) => "the disk is full",
        Err(_) => "the database does not answer",
    };
    problem::response(StatusCode::SERVICE_UNAVAILABLE, Diagnostic::new(trouble))
}

/// Tries each launcher with a small launch, and looks for what would make timings noisy.
#[utoipa::path(
    post,
    path = "/doctor",
    responses((
        status = 200,
        description = "A finding for each thing that was looked at",
        body = [Finding],
    ))
)]
async fn doctor(State(service): App) -> Result<Json<Vec<Finding>>> {
    // In a task of its own, so that a client that hangs up leaves no trial behind.
    let trials = tokio::spawn(async move { service.doctor().await });
    trials.await.map_err(anyhow::Error::new)?.map(Json)
}

/// Gives a consistent copy of the database, also while experiments run.
///
/// The copy holds the secrets in launchers' and programs' settings, so it needs the full token.
#[utoipa::path(
    post,
    path = "/backup",
    responses((
        status = 200,
        description = "The copy, as an SQLite file",
        content_type = "application/vnd.sqlite3",
    ))
)]
async fn backup(State(service): App) -> Result<impl IntoResponse> {
    let copy = service.database.backup().await?;
    let file = tokio::fs::File::open(copy.path()).await?;
    Ok((
        [(header::CONTENT_TYPE, "application/vnd.sqlite3")],
        Body::from_stream(ReaderStream::with_capacity(file, 1 << 16)),
    ))
}

/// Drops the logs, kept files and raw samples of old launches. Reports and histories stay whole.
#[utoipa::path(
    post,
    path = "/prune",
    responses((status = 200, description = "How much was dropped", body = Pruned))
)]
async fn prune(State(service): App, Json(pruning): Json<Pruning>) -> Result<Json<Pruned>> {
    service.queue.prune(&pruning.older_than).await.map(Json)
}
