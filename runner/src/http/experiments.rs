//! `/experiments`.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, Path, Query, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{App, Routes};
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::limits;
use crate::base::text::{check_name, decode};
use crate::experiment::document::from_json;
use crate::queue::{Experiment, ExperimentFilter, ExperimentPage, Origin, Until};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(submit, list_experiments))
        .routes(routes!(
            get_experiment,
            change_experiment,
            delete_experiment
        ))
        .routes(routes!(get_source))
        .routes(routes!(cancel))
        .routes(routes!(pause))
        .routes(routes!(resume))
        .routes(routes!(rerun))
        .routes(routes!(reread))
}

/// A body that is an experiment: TOML, unless the content type says JSON.
pub struct Source(pub String);

impl<S: Send + Sync> FromRequest<S> for Source {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let is_json = request
            .headers()
            .get(header::CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok())
            .is_some_and(|kind| kind.to_lowercase().contains("json"));
        let bytes = Bytes::from_request(request, state)
            .await
            .map_err(IntoResponse::into_response)?;
        let text = decode(&bytes).and_then(|text| {
            if is_json {
                from_json(text)
            } else {
                Ok(text.into())
            }
        });
        text.map(Self)
            .map_err(|found| Error::from(found).into_response())
    }
}

fn created(experiment: Experiment) -> impl IntoResponse {
    (
        StatusCode::CREATED,
        [(
            header::LOCATION,
            format!("{}/experiments/{}", super::PREFIX, experiment.id),
        )],
        Json(experiment),
    )
}

/// Validates an experiment, and queues it.
#[utoipa::path(post, path = "/experiments", request_body(content((String = "application/toml"), (Object = "application/json"))),
    params(("Idempotency-Key" = Option<String>, Header, description = "The same key and body again give the same experiment")),
    responses((status = 201, description = "It is queued", body = Experiment)))]
async fn submit(
    State(service): App,
    headers: HeaderMap,
    Source(source): Source,
) -> Result<impl IntoResponse> {
    let key = headers
        .get("idempotency-key")
        .map(|key| String::from_utf8_lossy(key.as_bytes()).into_owned());
    key.iter()
        .try_for_each(|key| check_name("Idempotency-Key", key))
        .map_err(Error::invalid)?;
    Ok(created(
        service
            .queue
            .experiment(service.queue.submit(source, key, Origin::User).await?)
            .await?,
    ))
}

/// Lists experiments.
#[utoipa::path(get, path = "/experiments", params(ExperimentFilter), responses((status = 200, description = "A page", body = ExperimentPage)))]
async fn list_experiments(
    State(service): App,
    Query(filter): Query<ExperimentFilter>,
) -> Result<Json<ExperimentPage>> {
    service.queue.experiments(&filter).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
struct Waiting {
    /// Answer only once it has changed or ended, or after 25 seconds.
    wait: Option<Until>,
}

/// An experiment's state and progress.
#[utoipa::path(get, path = "/experiments/{id}", params(Waiting), responses((status = 200, description = "It", body = Experiment)))]
async fn get_experiment(
    State(service): App,
    Path(id): Path<ExperimentId>,
    Query(query): Query<Waiting>,
) -> Result<Json<Experiment>> {
    match query.wait {
        Some(until) => service.queue.wait(id, until).await.map(Json),
        None => service.queue.experiment(id).await.map(Json),
    }
}

#[derive(Deserialize, ToSchema)]
struct ExperimentChange {
    /// Higher goes first.
    #[schema(value_type = i32, minimum = -1000, maximum = 1000)]
    priority: f64,
}

/// Moves an experiment in the queue.
#[utoipa::path(patch, path = "/experiments/{id}", responses((status = 200, description = "It", body = Experiment)))]
async fn change_experiment(
    State(service): App,
    Path(id): Path<ExperimentId>,
    Json(ExperimentChange { priority }): Json<ExperimentChange>,
) -> Result<Json<Experiment>> {
    let most = limits::PRIORITY;
    if priority.fract() != 0.0 || priority.abs() > most as f64 {
        return Err(Error::invalid(format!(
            "`priority` must be a whole number from -{most} to {most}"
        )));
    }
    service
        .queue
        .set_priority(id, priority as i32)
        .await
        .map(Json)
}

/// Deletes an experiment that has ended, and its part in histories.
#[utoipa::path(delete, path = "/experiments/{id}", responses((status = 204, description = "It is gone")))]
async fn delete_experiment(
    State(service): App,
    Path(id): Path<ExperimentId>,
) -> Result<StatusCode> {
    service
        .queue
        .delete(id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// An experiment's text, as it was submitted.
#[utoipa::path(get, path = "/experiments/{id}/source", responses((status = 200, description = "TOML", body = String)))]
async fn get_source(State(service): App, Path(id): Path<ExperimentId>) -> Result<String> {
    service.queue.store.source(id).await
}

/// Stops an experiment. Finished launches stay.
#[utoipa::path(post, path = "/experiments/{id}/cancel", responses((status = 200, description = "It", body = Experiment)))]
async fn cancel(State(service): App, Path(id): Path<ExperimentId>) -> Result<Json<Experiment>> {
    service.queue.cancel(id).await.map(Json)
}

/// Lets the launch under way finish, and starts no other.
#[utoipa::path(post, path = "/experiments/{id}/pause", responses((status = 200, description = "It", body = Experiment)))]
async fn pause(State(service): App, Path(id): Path<ExperimentId>) -> Result<Json<Experiment>> {
    service.queue.set_paused(id, true).await.map(Json)
}

/// Goes on with a paused experiment.
#[utoipa::path(post, path = "/experiments/{id}/resume", responses((status = 200, description = "It", body = Experiment)))]
async fn resume(State(service): App, Path(id): Path<ExperimentId>) -> Result<Json<Experiment>> {
    service.queue.set_paused(id, false).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
struct Rerun {
    /// Only the points that failed, with their baselines.
    failed: Option<bool>,
}

/// Queues an experiment's points again, as a new experiment.
#[utoipa::path(post, path = "/experiments/{id}/rerun", params(Rerun), responses((status = 201, description = "The new one", body = Experiment)))]
async fn rerun(
    State(service): App,
    Path(id): Path<ExperimentId>,
    Query(query): Query<Rerun>,
) -> Result<impl IntoResponse> {
    Ok(created(
        service
            .queue
            .experiment(service.queue.rerun(id, query.failed == Some(true)).await?)
            .await?,
    ))
}

/// Reads a program's stored logs again with today's patterns.
#[utoipa::path(post, path = "/experiments/{id}/reread", responses((status = 200, description = "It", body = Experiment)))]
async fn reread(State(service): App, Path(id): Path<ExperimentId>) -> Result<Json<Experiment>> {
    service.reread(id).await.map(Json)
}
