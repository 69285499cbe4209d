//! `/launches`.

use axum::Json;
use axum::extract::{Path, Query, State};
use utoipa_axum::routes;

use super::{App, Routes};
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, LaunchId};
use crate::queue::{LaunchDetail, LaunchFilter, LaunchPage};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_launches))
        .routes(routes!(get_launch))
        .routes(routes!(get_log))
}

/// Lists an experiment's launches.
#[utoipa::path(get, path = "/experiments/{id}/launches", params(LaunchFilter), responses((status = 200, description = "A page", body = LaunchPage)))]
async fn list_launches(
    State(service): App,
    Path(id): Path<ExperimentId>,
    Query(filter): Query<LaunchFilter>,
) -> Result<Json<LaunchPage>> {
    service.queue.store.experiment(id).await?;
    service.queue.store.launches(id, &filter).await.map(Json)
}

/// A launch with its samples, checks and provenance.
#[utoipa::path(get, path = "/launches/{id}", responses((status = 200, description = "It", body = LaunchDetail)))]
async fn get_launch(State(service): App, Path(id): Path<LaunchId>) -> Result<Json<LaunchDetail>> {
    service.queue.launch(id).await.map(Json)
}

/// What a launch printed.
#[utoipa::path(get, path = "/launches/{id}/log", responses((status = 200, description = "Its bounded output", body = String)))]
async fn get_log(State(service): App, Path(id): Path<LaunchId>) -> Result<String> {
    service.queue.store.launch(id).await?;
    Ok(service
        .queue
        .store
        .outcome(id)
        .await?
        .unwrap_or_default()
        .log)
}
