//! What it takes to write an experiment: kernels, launchers, templates, checking and editing.

use axum::Json;
use axum::extract::{Path, Query, State};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::embedded::Template;
use super::experiments::Source;
use super::{App, Routes, embedded};
use crate::base::error::{Error, Result};
use crate::base::text::suggest;
use crate::experiment::document::Edit;
use crate::experiment::{document, spec};
use crate::queue::{Checked, KernelList};
use crate::service::LauncherInfo;

/// More than a form changes at once.
const EDITS: usize = 100;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(check))
        .routes(routes!(edit))
        .routes(routes!(list_kernels))
        .routes(routes!(get_starter))
        .routes(routes!(list_launchers))
        .routes(routes!(list_templates))
        .routes(routes!(get_schema))
}

#[derive(Deserialize, IntoParams)]
struct Checking {
    /// False leaves the points out.
    points: Option<bool>,
}

/// Validates an experiment, and runs nothing.
#[utoipa::path(post, path = "/check", params(Checking), request_body(content((String = "application/toml"), (Object = "application/json"))),
    responses((status = 200, description = "What it would do", body = Checked)))]
async fn check(
    State(service): App,
    Query(query): Query<Checking>,
    Source(source): Source,
) -> Result<Json<Checked>> {
    service
        .queue
        .check(source, query.points != Some(false))
        .await
        .map(Json)
}

#[derive(Deserialize, ToSchema)]
struct Editing {
    source: String,
    edits: Vec<Edit>,
}

#[derive(Serialize, ToSchema)]
struct Edited {
    source: String,
    /// The same as JSON.
    #[schema(value_type = Object)]
    document: Value,
}

/// Changes values in an experiment's text, and keeps its comments. It stores nothing.
#[utoipa::path(post, path = "/edit", responses((status = 200, description = "The new text", body = Edited)))]
async fn edit(Json(Editing { source, edits }): Json<Editing>) -> Result<Json<Edited>> {
    if edits.len() > EDITS {
        return Err(Error::invalid(format!(
            "`edits` may have at most {EDITS} entries"
        )));
    }
    let source = if edits.is_empty() {
        source
    } else {
        document::edit(&source, &edits)?
    };
    Ok(Json(Edited {
        document: document::to_json(&source)?,
        source,
    }))
}

#[derive(Deserialize, IntoParams)]
struct Whose {
    /// The launcher whose worker is asked; `local` by default.
    launcher: Option<String>,
}

/// The kernels and programs, with their parameters and metrics.
#[utoipa::path(get, path = "/kernels", params(Whose), responses((status = 200, description = "The catalog", body = KernelList)))]
async fn list_kernels(State(service): App, Query(whose): Query<Whose>) -> Result<Json<KernelList>> {
    service
        .queue
        .kernels(whose.launcher.as_deref())
        .await
        .map(Json)
}

/// A commented experiment to start from.
#[utoipa::path(get, path = "/kernels/{name}/starter", params(Whose), responses((status = 200, description = "TOML", body = String)))]
async fn get_starter(
    State(service): App,
    Path(name): Path<String>,
    Query(whose): Query<Whose>,
) -> Result<String> {
    let KernelList { kernels, error } = service.queue.kernels(whose.launcher.as_deref()).await?;
    let help = || {
        error
            .clone()
            .unwrap_or_else(|| suggest(&name, kernels.iter().map(|kernel| kernel.name.as_str())))
    };
    kernels
        .iter()
        .find(|kernel| kernel.name == name)
        .map(spec::starter)
        .ok_or_else(|| Error::missing("kernel", format!("`{name}`; {}", help())))
}

/// The launchers in the operator's settings.
#[utoipa::path(get, path = "/launchers", responses((status = 200, description = "By name", body = [LauncherInfo])))]
async fn list_launchers(State(service): App) -> Result<Json<Vec<LauncherInfo>>> {
    let settings = service.queue.settings.current()?;
    Ok(Json(
        settings
            .launchers
            .iter()
            .map(|(name, own)| LauncherInfo {
                name: name.clone(),
                kind: own.kind,
                machine: own.machine.clone(),
            })
            .collect(),
    ))
}

/// Ready-made experiments.
#[utoipa::path(get, path = "/templates", responses((status = 200, description = "The quick start first", body = [Template])))]
async fn list_templates() -> Json<Vec<Template>> {
    Json(embedded::templates())
}

/// The JSON Schema of experiments, for editors.
#[utoipa::path(get, path = "/schema", params(Whose), responses((status = 200, description = "Draft 7", body = Object)))]
async fn get_schema(State(service): App, Query(whose): Query<Whose>) -> Result<Json<Value>> {
    Ok(Json(spec::schema(
        &service
            .queue
            .kernels(whose.launcher.as_deref())
            .await?
            .kernels,
    )))
}
