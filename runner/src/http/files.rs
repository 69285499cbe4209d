//! `/files`: what launches kept of their folders.

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use utoipa_axum::routes;

use super::guard::Rights;
use super::problem;
use super::shared::{App, Routes};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, FileId};
use crate::queue::LaunchFileList;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_files))
        .routes(routes!(get_file))
}

/// Lists the files that an experiment's launches kept, and those that they could not keep.
#[utoipa::path(
    get,
    path = "/experiments/{id}/files",
    responses((status = 200, description = "The files", body = LaunchFileList))
)]
async fn list_files(
    State(service): App,
    Path(id): Path<ExperimentId>,
) -> Result<Json<LaunchFileList>> {
    service.queue.files(id).await.map(Json)
}

/// Gives a kept file as the launch wrote it.
///
/// A trace can hold the launch's environment with its secrets, so this needs the full token.
#[utoipa::path(
    get,
    path = "/files/{id}",
    responses((
        status = 200,
        description = "The file's bytes",
        content_type = "application/octet-stream",
    ))
)]
async fn get_file(
    State(service): App,
    Extension(rights): Extension<Rights>,
    Path(id): Path<FileId>,
) -> Result<Response> {
    if rights == Rights::ReadOnly {
        let diagnostic =
            Diagnostic::new("this token may not read kept files, which can hold secrets")
                .help("this request needs the `token` from server.json, not its `read_token`");
        return Ok(problem::response(StatusCode::FORBIDDEN, diagnostic));
    }
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::CONTENT_DISPOSITION, "attachment"),
    ];
    Ok((headers, service.queue.file_content(id).await?).into_response())
}
