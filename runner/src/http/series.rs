//! `/series`, and exclusions from them.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::shared::{App, Routes};
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, SeriesId};
use crate::tracking::series::{
    Exclusion, Exclusions, History, HistoryQuery, SeriesFilter, SeriesPage, SeriesPaging, Siblings,
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_series))
        .routes(routes!(get_history))
        .routes(routes!(list_siblings))
        .routes(routes!(get_exclusions, exclude, restore))
}

/// Lists series, each with its latest values.
#[utoipa::path(
    get,
    path = "/series",
    params(SeriesFilter, SeriesPaging),
    responses((status = 200, description = "One page of the series", body = SeriesPage))
)]
async fn list_series(
    State(service): App,
    Query(filter): Query<SeriesFilter>,
    Query(paging): Query<SeriesPaging>,
) -> Result<Json<SeriesPage>> {
    service
        .tracking
        .list_series(&filter, &paging)
        .await
        .map(Json)
}

/// Gives the history of a series.
#[utoipa::path(
    get,
    path = "/series/{id}",
    params(HistoryQuery),
    responses((
        status = 200,
        description = "The series with its observations, changes and notes",
        body = History,
    ))
)]
async fn get_history(
    State(service): App,
    Path(id): Path<SeriesId>,
    Query(query): Query<HistoryQuery>,
) -> Result<Json<History>> {
    service.tracking.history(id, &query).await.map(Json)
}

/// Lists the series that differ from this one in one respect, such as their machine.
#[utoipa::path(
    get,
    path = "/series/{id}/siblings",
    responses((status = 200, description = "The siblings along each axis", body = Vec<Siblings>))
)]
async fn list_siblings(
    State(service): App,
    Path(id): Path<SeriesId>,
) -> Result<Json<Vec<Siblings>>> {
    service.tracking.siblings(id).await.map(Json)
}

/// Lists the series in which an experiment's results do not count, each with the reason.
#[utoipa::path(
    get,
    path = "/experiments/{id}/exclusion",
    responses((status = 200, description = "Where it is excluded", body = Exclusions))
)]
async fn get_exclusions(
    State(service): App,
    Path(id): Path<ExperimentId>,
) -> Result<Json<Exclusions>> {
    service.tracking.exclusions(id).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
pub struct ExclusionScope {
    /// Only in the series with this id. The default is every series of the experiment.
    pub series: Option<SeriesId>,
}

/// Keeps an experiment's results from counting in histories.
#[utoipa::path(
    put,
    path = "/experiments/{id}/exclusion",
    params(ExclusionScope),
    responses((status = 204, description = "The results are excluded"))
)]
async fn exclude(
    State(service): App,
    Path(id): Path<ExperimentId>,
    Query(scope): Query<ExclusionScope>,
    Json(exclusion): Json<Exclusion>,
) -> Result<StatusCode> {
    service
        .tracking
        .exclude(id, scope.series, &exclusion.reason)
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lets an experiment's excluded results count in histories again.
#[utoipa::path(
    delete,
    path = "/experiments/{id}/exclusion",
    params(ExclusionScope),
    responses((status = 204, description = "The results count again"))
)]
async fn restore(
    State(service): App,
    Path(id): Path<ExperimentId>,
    Query(scope): Query<ExclusionScope>,
) -> Result<StatusCode> {
    service.tracking.restore(id, scope.series).await?;
    Ok(StatusCode::NO_CONTENT)
}
