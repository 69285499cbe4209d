//! `/backfills`, and the backfill that an experiment belongs to.

use axum::Json;
use axum::extract::{Path, Query, State};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::shared::{App, Routes};
use super::source::Source;
use crate::base::background::to_completion;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::queue::backfill::{Backfill, CommitRange};
use crate::queue::{Experiment, Origin, Submitter};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(backfill))
        .routes(routes!(pause_backfill))
        .routes(routes!(cancel_backfill))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct BackfillQuery {
    /// `A..B`: the commits after A up to B, along first parents.
    commits: String,
}

/// Queues an experiment for each commit of a range that is not measured yet, coarse first.
///
/// Repeating the request queues nothing twice, and resumes what was paused.
#[utoipa::path(
    post,
    path = "/backfills",
    params(BackfillQuery),
    request_body(
        description = "The experiment",
        content((String = "application/toml"), (Object = "application/json")),
    ),
    responses((status = 200, description = "The experiment of each commit", body = Backfill))
)]
async fn backfill(
    State(service): App,
    Query(query): Query<BackfillQuery>,
    Source(source): Source,
) -> Result<Json<Backfill>> {
    let range = CommitRange::parse(&query.commits)?;
    let submitter = Submitter::owner_if(source.file.is_some());
    let queue = service.queue.clone();
    let work = async move {
        queue
            .backfill(submitter, source, &range, Origin::User)
            .await
    };
    to_completion(work).await.map(Json)
}

/// Pauses all experiments of the backfill that this one belongs to.
#[utoipa::path(
    post,
    path = "/experiments/{id}/backfill/pause",
    responses((status = 200, description = "This experiment as it stands", body = Experiment))
)]
async fn pause_backfill(
    State(service): App,
    Path(id): Path<ExperimentId>,
) -> Result<Json<Experiment>> {
    let queue = service.queue.clone();
    let work = async move { queue.pause_backfill(id).await };
    to_completion(work).await.map(Json)
}

/// Cancels what is left of the backfill that this experiment belongs to.
#[utoipa::path(
    post,
    path = "/experiments/{id}/backfill/cancel",
    responses((status = 200, description = "This experiment as it stands", body = Experiment))
)]
async fn cancel_backfill(
    State(service): App,
    Path(id): Path<ExperimentId>,
) -> Result<Json<Experiment>> {
    let queue = service.queue.clone();
    let work = async move { queue.cancel_backfill(id).await };
    to_completion(work).await.map(Json)
}
