//! `/schedules`.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::shared::{App, Routes};
use super::source::Source;
use crate::base::error::Result;
use crate::tracking::schedules::{Replacing, Scheduled};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(add_schedule, list_schedules))
        .routes(routes!(edit_schedule, remove_schedule))
        .routes(routes!(pause_schedule))
        .routes(routes!(resume_schedule))
}

#[derive(Deserialize, IntoParams)]
struct AddingQuery {
    /// Whether a schedule of the same name is replaced, as it is by default, or is a conflict.
    replace: Option<bool>,
}

/// Makes an experiment recur, as its `schedule` key says.
///
/// A schedule of the same name is replaced, and stays paused if it was.
#[utoipa::path(
    post,
    path = "/schedules",
    params(AddingQuery),
    request_body(
        description = "The experiment",
        content((String = "application/toml"), (Object = "application/json")),
    ),
    responses((status = 201, description = "The stored schedule", body = Scheduled))
)]
async fn add_schedule(
    State(service): App,
    Query(query): Query<AddingQuery>,
    Source(source): Source,
) -> Result<(StatusCode, Json<Scheduled>)> {
    let replacing = match query.replace {
        Some(false) => Replacing::Nothing,
        Some(true) | None => Replacing::Namesake,
    };
    let schedule = service.tracking.put_schedule(source, replacing).await?;
    Ok((StatusCode::CREATED, Json(schedule)))
}

/// Gives a schedule another experiment, whose name it takes. One that is paused stays so.
#[utoipa::path(
    put,
    path = "/schedules/{name}",
    request_body(
        description = "The experiment",
        content((String = "application/toml"), (Object = "application/json")),
    ),
    responses((status = 200, description = "The stored schedule", body = Scheduled))
)]
async fn edit_schedule(
    State(service): App,
    Path(name): Path<String>,
    Source(source): Source,
) -> Result<Json<Scheduled>> {
    let replacing = Replacing::Named(&name);
    service
        .tracking
        .put_schedule(source, replacing)
        .await
        .map(Json)
}

/// Lists the schedules of recurring experiments.
#[utoipa::path(
    get,
    path = "/schedules",
    responses((
        status = 200,
        description = "The schedules, in the order of their names",
        body = [Scheduled],
    ))
)]
async fn list_schedules(State(service): App) -> Result<Json<Vec<Scheduled>>> {
    service.tracking.schedules().await.map(Json)
}

/// Removes a schedule. The experiments that it submitted stay.
#[utoipa::path(
    delete,
    path = "/schedules/{name}",
    responses((status = 204, description = "The schedule is removed"))
)]
async fn remove_schedule(State(service): App, Path(name): Path<String>) -> Result<StatusCode> {
    service.tracking.remove_schedule(&name).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Pauses a schedule, which then submits nothing until it is resumed.
#[utoipa::path(
    post,
    path = "/schedules/{name}/pause",
    responses((status = 200, description = "The paused schedule", body = Scheduled))
)]
async fn pause_schedule(State(service): App, Path(name): Path<String>) -> Result<Json<Scheduled>> {
    service.tracking.pause_schedule(&name).await.map(Json)
}

/// Resumes a schedule. The times that passed while it was paused are not made up for.
#[utoipa::path(
    post,
    path = "/schedules/{name}/resume",
    responses((status = 200, description = "The schedule, with its next time", body = Scheduled))
)]
async fn resume_schedule(State(service): App, Path(name): Path<String>) -> Result<Json<Scheduled>> {
    service.tracking.resume_schedule(&name).await.map(Json)
}
