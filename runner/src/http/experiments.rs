//! `/experiments`.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::problem;
use super::shared::{App, PREFIX, Routes};
use super::source::Source;
use crate::base::background::to_completion;
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::limits;
use crate::base::text::check_name;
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

pub(super) fn created(experiment: Experiment) -> impl IntoResponse {
    let location = format!("{PREFIX}/experiments/{}", experiment.id);
    (
        StatusCode::CREATED,
        [(header::LOCATION, location)],
        Json(experiment),
    )
}

pub(super) fn idempotency_key(headers: &HeaderMap) -> Result<Option<String>> {
    let Some(value) = headers.get("idempotency-key") else {
        return Ok(None);
    };
    let key = String::from_utf8_lossy(value.as_bytes());
    check_name("Idempotency-Key", &key)?;
    Ok(Some(key.into()))
}

/// Validates an experiment, and queues it.
#[utoipa::path(
    post,
    path = "/experiments",
    params((
        "Idempotency-Key" = Option<String>,
        Header,
        description = "A text of your choice. A request that repeats it, with the same body, \
            gives the first request's experiment and queues nothing.",
    )),
    request_body(
        description = "The experiment",
        content((String = "application/toml"), (Object = "application/json")),
    ),
    responses((status = 201, description = "The queued experiment", body = Experiment))
)]
async fn submit(
    State(service): App,
    headers: HeaderMap,
    Source(source): Source,
) -> Result<impl IntoResponse> {
    let key = idempotency_key(&headers)?;
    let queue = service.queue.clone();
    let id = to_completion(async move { queue.submit(source, key, Origin::User).await }).await?;
    service.queue.experiment(id).await.map(created)
}

/// Lists experiments, the newest first.
#[utoipa::path(
    get,
    path = "/experiments",
    params(ExperimentFilter),
    responses((status = 200, description = "One page of the experiments", body = ExperimentPage))
)]
async fn list_experiments(
    State(service): App,
    Query(filter): Query<ExperimentFilter>,
) -> Result<Json<ExperimentPage>> {
    service.queue.experiments(&filter).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
struct WaitQuery {
    /// Holds the answer back until the experiment's next `change` or its `end`, for at most
    /// 25 seconds.
    wait: Option<Until>,
}

/// Gives an experiment's state and progress.
#[utoipa::path(
    get,
    path = "/experiments/{id}",
    params(WaitQuery),
    responses((status = 200, description = "The experiment as it stands", body = Experiment))
)]
async fn get_experiment(
    State(service): App,
    Path(id): Path<ExperimentId>,
    Query(query): Query<WaitQuery>,
) -> Result<Json<Experiment>> {
    match query.wait {
        Some(until) => service.queue.wait(id, until).await.map(Json),
        None => service.queue.experiment(id).await.map(Json),
    }
}

/// What can be changed of an experiment after it was submitted.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ExperimentChange {
    /// Experiments with a higher priority run first.
    #[schema(value_type = i32, minimum = -1000, maximum = 1000)]
    priority: f64,
}

impl ExperimentChange {
    /// Reads the priority as its schema defines it, to which `1.0` is an integer too.
    fn whole_priority(&self) -> Result<i32> {
        let most = limits::PRIORITY;
        if self.priority.fract() != 0.0 || self.priority.abs() > most as f64 {
            return Err(Error::invalid(format!(
                "`priority` must be a whole number from -{most} to {most}"
            )));
        }
        Ok(self.priority as i32)
    }
}

/// Sets an experiment's priority, which moves it in the queue.
#[utoipa::path(
    patch,
    path = "/experiments/{id}",
    responses((
        status = 200,
        description = "The experiment with its new priority",
        body = Experiment,
    ))
)]
async fn change_experiment(
    State(service): App,
    Path(id): Path<ExperimentId>,
    Json(change): Json<ExperimentChange>,
) -> Result<Json<Experiment>> {
    let priority = change.whole_priority()?;
    let work = async move { service.queue.set_priority(id, priority).await };
    to_completion(work).await.map(Json)
}

/// Deletes an experiment that has ended, with its launches and its observations in histories.
#[utoipa::path(
    delete,
    path = "/experiments/{id}",
    responses((status = 204, description = "The experiment is deleted"))
)]
async fn delete_experiment(
    State(service): App,
    Path(id): Path<ExperimentId>,
) -> Result<StatusCode> {
    service.queue.delete(id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Gives an experiment's text, as it was submitted.
#[utoipa::path(
    get,
    path = "/experiments/{id}/source",
    responses((status = 200, description = "The experiment in TOML", body = String))
)]
async fn get_source(State(service): App, Path(id): Path<ExperimentId>) -> Result<String> {
    service.queue.source(id).await
}

/// Ends an experiment early, and keeps the launches that have finished.
#[utoipa::path(
    post,
    path = "/experiments/{id}/cancel",
    responses((
        status = 200,
        description = "The experiment, once its processes have gone or after 25 seconds",
        body = Experiment,
    ))
)]
async fn cancel(State(service): App, Path(id): Path<ExperimentId>) -> Result<Response> {
    let queue = service.queue.clone();
    let experiment = to_completion(async move { queue.cancel(id).await }).await?;
    if !experiment.state.is_final() && service.queue.stopping.is_cancelled() {
        return Ok(problem::stopping());
    }
    Ok(Json(experiment).into_response())
}

/// Pauses an experiment: the launch under way finishes, and no other starts.
#[utoipa::path(
    post,
    path = "/experiments/{id}/pause",
    responses((
        status = 200,
        description = "The experiment, paused unless it had ended",
        body = Experiment,
    ))
)]
async fn pause(State(service): App, Path(id): Path<ExperimentId>) -> Result<Json<Experiment>> {
    let work = async move { service.queue.set_paused(id, true).await };
    to_completion(work).await.map(Json)
}

/// Lets a paused or interrupted experiment go on.
#[utoipa::path(
    post,
    path = "/experiments/{id}/resume",
    responses((
        status = 200,
        description = "The experiment, back in the queue unless it had ended",
        body = Experiment,
    ))
)]
async fn resume(State(service): App, Path(id): Path<ExperimentId>) -> Result<Json<Experiment>> {
    let work = async move { service.queue.set_paused(id, false).await };
    to_completion(work).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
struct RerunQuery {
    /// Whether to run only the points that failed, with their baselines.
    failed: Option<bool>,
}

/// Queues an experiment's points again, as a new experiment.
#[utoipa::path(
    post,
    path = "/experiments/{id}/rerun",
    params(
        RerunQuery,
        (
            "Idempotency-Key" = Option<String>,
            Header,
            description = "A text of your choice. The same request with the same text \
                gives the first request's experiment and queues nothing.",
        ),
    ),
    responses((status = 201, description = "The new experiment", body = Experiment))
)]
async fn rerun(
    State(service): App,
    Path(id): Path<ExperimentId>,
    Query(query): Query<RerunQuery>,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    let only_failed = query.failed.unwrap_or(false);
    let key = idempotency_key(&headers)?;
    let queue = service.queue.clone();
    let new_id = to_completion(async move { queue.rerun(id, only_failed, key).await }).await?;
    service.queue.experiment(new_id).await.map(created)
}

/// Reads the stored logs of an experiment's programs again, with the patterns now in the settings.
#[utoipa::path(
    post,
    path = "/experiments/{id}/reread",
    responses((
        status = 200,
        description = "The experiment after the new reading",
        body = Experiment,
    ))
)]
async fn reread(State(service): App, Path(id): Path<ExperimentId>) -> Result<Json<Experiment>> {
    to_completion(async move { service.reread(id).await })
        .await
        .map(Json)
}
