//! `/bisections`. A bisection is an experiment, so `/experiments` lists, pauses and deletes it.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use utoipa_axum::routes;

use super::experiments::{created, idempotency_key};
use super::shared::{App, Routes};
use super::source::Source;
use crate::base::background::to_completion;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::queue::{BisectionQuery, Experiment};
use crate::report::BisectionReport;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(submit_bisection))
        .routes(routes!(get_bisection))
}

/// Queues a search for the commits between two revisions at which an experiment's result stepped.
#[utoipa::path(
    post,
    path = "/bisections",
    params(BisectionQuery, (
        "Idempotency-Key" = Option<String>,
        Header,
        description = "A text of your choice. A request that repeats it, with the same query and \
            body, gives the first request's experiment and queues nothing.",
    )),
    request_body(
        description = "The experiment",
        content((String = "application/toml"), (Object = "application/json")),
    ),
    responses((status = 201, description = "The bisection's experiment", body = Experiment))
)]
async fn submit_bisection(
    State(service): App,
    Query(query): Query<BisectionQuery>,
    headers: HeaderMap,
    Source(source): Source,
) -> Result<impl IntoResponse> {
    let key = idempotency_key(&headers)?;
    let queue = service.queue.clone();
    let id = to_completion(async move { queue.submit_bisection(source, query, key).await }).await?;
    service.queue.experiment(id).await.map(created)
}

/// Gives a bisection's probes and culprits so far. Its id is that of its experiment.
#[utoipa::path(
    get,
    path = "/bisections/{id}",
    responses((status = 200, description = "The bisection as it stands", body = BisectionReport))
)]
async fn get_bisection(
    State(service): App,
    Path(id): Path<ExperimentId>,
) -> Result<Json<BisectionReport>> {
    service.queue.reports.bisection(id).await.map(Json)
}
