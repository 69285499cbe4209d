//! `/schedules`.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use utoipa_axum::routes;

use super::experiments::Source;
use super::{App, Routes};
use crate::base::error::Result;
use crate::tracking::schedules::Scheduled;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(add_schedule, list_schedules))
        .routes(routes!(remove_schedule))
        .routes(routes!(pause_schedule))
        .routes(routes!(resume_schedule))
}

/// Makes an experiment recur. It replaces the schedule of the same name.
#[utoipa::path(post, path = "/schedules", request_body(content((String = "application/toml"), (Object = "application/json"))),
    responses((status = 201, description = "It", body = Scheduled)))]
async fn add_schedule(
    State(service): App,
    Source(source): Source,
) -> Result<(StatusCode, Json<Scheduled>)> {
    Ok((
        StatusCode::CREATED,
        Json(service.tracking.add_schedule(source).await?),
    ))
}

/// Lists schedules.
#[utoipa::path(get, path = "/schedules", responses((status = 200, description = "By name", body = [Scheduled])))]
async fn list_schedules(State(service): App) -> Result<Json<Vec<Scheduled>>> {
    service.tracking.schedules().await.map(Json)
}

/// Removes a schedule. Its experiments stay.
#[utoipa::path(delete, path = "/schedules/{name}", responses((status = 204, description = "It is gone")))]
async fn remove_schedule(State(service): App, Path(name): Path<String>) -> Result<StatusCode> {
    service
        .tracking
        .remove_schedule(&name)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Pauses a schedule.
#[utoipa::path(post, path = "/schedules/{name}/pause", responses((status = 200, description = "It", body = Scheduled)))]
async fn pause_schedule(State(service): App, Path(name): Path<String>) -> Result<Json<Scheduled>> {
    service.tracking.pause_schedule(&name).await.map(Json)
}

/// Resumes a schedule from now on.
#[utoipa::path(post, path = "/schedules/{name}/resume", responses((status = 200, description = "It", body = Scheduled)))]
async fn resume_schedule(State(service): App, Path(name): Path<String>) -> Result<Json<Scheduled>> {
    service.tracking.resume_schedule(&name).await.map(Json)
}
