//! What it takes to write an experiment: what it can name, templates, checking and editing.

use axum::Json;
use axum::extract::{Path, Query, State};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::embedded::{self, Template};
use super::shared::{App, Routes};
use super::source::Source;
use crate::base::error::{Error, Result};
use crate::experiment::document::{self, Edit};
use crate::queue::{Checked, KernelList};
use crate::service::{LauncherInfo, WrapperInfo};

/// The most edits in one request, which is more than a form changes at once.
const MOST_EDITS: usize = 100;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(check))
        .routes(routes!(edit))
        .routes(routes!(list_kernels))
        .routes(routes!(get_starter))
        .routes(routes!(list_launchers))
        .routes(routes!(list_wrappers))
        .routes(routes!(list_templates))
        .routes(routes!(get_schema))
}

#[derive(Deserialize, IntoParams)]
struct CheckQuery {
    /// Whether the answer lists the points, as it does by default, or only counts them.
    points: Option<bool>,
}

/// Validates an experiment and says what it would run, without queueing it.
#[utoipa::path(
    post,
    path = "/check",
    params(CheckQuery),
    request_body(
        description = "The experiment",
        content((String = "application/toml"), (Object = "application/json")),
    ),
    responses((
        status = 200,
        description = "The experiment's points, and what they would cost",
        body = Checked,
    ))
)]
async fn check(
    State(service): App,
    Query(query): Query<CheckQuery>,
    Source(source): Source,
) -> Result<Json<Checked>> {
    let with_points = query.points.unwrap_or(true);
    service.queue.check(source, with_points).await.map(Json)
}

/// An experiment's text, and the changes to make in it.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Editing {
    /// The experiment in TOML.
    source: String,
    /// The changes, which are made in this order.
    edits: Vec<Edit>,
}

/// An experiment after its changes.
#[derive(Serialize, ToSchema)]
struct Edited {
    /// The experiment in TOML.
    source: String,
    /// The same experiment as JSON.
    #[schema(value_type = Object)]
    document: Value,
}

/// Changes values in an experiment's text, and keeps its comments. Nothing is stored.
#[utoipa::path(
    post,
    path = "/edit",
    responses((
        status = 200,
        description = "The changed experiment, as text and as JSON",
        body = Edited,
    ))
)]
async fn edit(Json(editing): Json<Editing>) -> Result<Json<Edited>> {
    let source = match editing.edits.len() {
        0 => editing.source,
        1..=MOST_EDITS => document::edit(&editing.source, &editing.edits)?,
        _ => {
            let message = format!("`edits` may have at most {MOST_EDITS} entries");
            return Err(Error::invalid(message));
        }
    };
    let document = document::to_json(&source)?;
    Ok(Json(Edited { source, document }))
}

#[derive(Deserialize, IntoParams)]
struct LauncherQuery {
    /// The launcher whose worker is asked for its kernels. The default is `local`.
    launcher: Option<String>,
}

/// Lists the worker's kernels and the operator's programs.
#[utoipa::path(
    get,
    path = "/kernels",
    params(LauncherQuery),
    responses((
        status = 200,
        description = "Each kernel and program, with its parameters and metrics",
        body = KernelList,
    ))
)]
async fn list_kernels(
    State(service): App,
    Query(query): Query<LauncherQuery>,
) -> Result<Json<KernelList>> {
    let launcher = query.launcher.as_deref();
    service.queue.kernels(launcher).await.map(Json)
}

/// Gives a commented experiment to start from, for a kernel, a program or the reader of a benchmark.
#[utoipa::path(
    get,
    path = "/kernels/{name}/starter",
    params(LauncherQuery),
    responses((status = 200, description = "The experiment in TOML", body = String))
)]
async fn get_starter(
    State(service): App,
    Path(name): Path<String>,
    Query(query): Query<LauncherQuery>,
) -> Result<String> {
    service.starter(&name, query.launcher.as_deref()).await
}

/// Lists the launchers in the operator's settings.
#[utoipa::path(
    get,
    path = "/launchers",
    responses((
        status = 200,
        description = "The launchers, in the order of their names",
        body = [LauncherInfo],
    ))
)]
async fn list_launchers(State(service): App) -> Result<Json<Vec<LauncherInfo>>> {
    service.launchers().map(Json)
}

/// Lists the wrappers in the operator's settings.
#[utoipa::path(
    get,
    path = "/wrappers",
    responses((
        status = 200,
        description = "The wrappers, in the order of their names",
        body = [WrapperInfo],
    ))
)]
async fn list_wrappers(State(service): App) -> Result<Json<Vec<WrapperInfo>>> {
    service.wrappers().map(Json)
}

/// Lists the ready-made experiments that come with ranksweep.
#[utoipa::path(
    get,
    path = "/templates",
    responses((
        status = 200,
        description = "The templates, with the quick start first",
        body = [Template],
    ))
)]
async fn list_templates() -> Json<Vec<Template>> {
    Json(embedded::templates())
}

/// Gives the JSON Schema of experiments, with which editors complete and check them.
#[utoipa::path(
    get,
    path = "/schema",
    params(LauncherQuery),
    responses((status = 200, description = "A JSON Schema of draft 7", body = Object))
)]
async fn get_schema(
    State(service): App,
    Query(query): Query<LauncherQuery>,
) -> Result<Json<Value>> {
    let launcher = query.launcher.as_deref();
    service.experiment_schema(launcher).await.map(Json)
}
