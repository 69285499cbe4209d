//! `/launches`.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use utoipa_axum::routes;

use super::problem;
use super::shared::{App, Routes};
use super::source::is_from_owner;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, LaunchId};
use crate::queue::{LaunchDetail, LaunchFilter, LaunchPage};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_launches))
        .routes(routes!(get_launch))
        .routes(routes!(get_log))
        .route("/launches/{id}/script", get(get_script))
}

/// Lists an experiment's launches, in the order in which they run.
#[utoipa::path(
    get,
    path = "/experiments/{id}/launches",
    params(LaunchFilter),
    responses((status = 200, description = "One page of the launches", body = LaunchPage))
)]
async fn list_launches(
    State(service): App,
    Path(id): Path<ExperimentId>,
    Query(filter): Query<LaunchFilter>,
) -> Result<Json<LaunchPage>> {
    service.queue.launches(id, &filter).await.map(Json)
}

/// Gives a launch, with its command, samples, checks and provenance.
#[utoipa::path(
    get,
    path = "/launches/{id}",
    responses((status = 200, description = "The launch", body = LaunchDetail))
)]
async fn get_launch(State(service): App, Path(id): Path<LaunchId>) -> Result<Json<LaunchDetail>> {
    service.queue.launch(id).await.map(Json)
}

/// Gives what a launch printed. Of long output, only the start and the end are kept.
#[utoipa::path(
    get,
    path = "/launches/{id}/log",
    responses((
        status = 200,
        description = "The log, which is empty before the launch has ended and after pruning",
        body = String,
    ))
)]
async fn get_log(State(service): App, Path(id): Path<LaunchId>) -> Result<String> {
    service.queue.log(id).await
}

/// Gives the script that repeats a launch. That holds the operator's secrets, so no token is enough
/// for it: it is for the command line, and no part of the API.
async fn get_script(State(service): App, Path(id): Path<LaunchId>, headers: HeaderMap) -> Response {
    if !is_from_owner(&headers, &service.queue.folder.owner_key) {
        let diagnostic = Diagnostic::new("only the data folder's owner can repeat a launch")
            .help("run this on the service's host, with --data in place of --server");
        return problem::response(StatusCode::FORBIDDEN, diagnostic);
    }
    service.queue.reproducing_script(id).await.into_response()
}
