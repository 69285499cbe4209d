//! `/alerts`.

use axum::Json;
use axum::extract::{Path, Query, State};
use utoipa_axum::routes;

use super::shared::{App, Routes};
use crate::base::error::Result;
use crate::base::ids::AlertId;
use crate::tracking::alerts::{Alert, AlertFilter, AlertPage};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_alerts))
        .routes(routes!(get_alert))
        .routes(routes!(acknowledge))
        .routes(routes!(accept))
}

/// Lists alerts, the newest first.
#[utoipa::path(
    get,
    path = "/alerts",
    params(AlertFilter),
    responses((status = 200, description = "One page of the alerts", body = AlertPage))
)]
async fn list_alerts(
    State(service): App,
    Query(filter): Query<AlertFilter>,
) -> Result<Json<AlertPage>> {
    service.tracking.alerts(&filter).await.map(Json)
}

/// Gives an alert, with its series and the likely causes of the change.
#[utoipa::path(
    get,
    path = "/alerts/{id}",
    responses((status = 200, description = "The alert", body = Alert))
)]
async fn get_alert(State(service): App, Path(id): Path<AlertId>) -> Result<Json<Alert>> {
    service.tracking.alert(id).await.map(Json)
}

/// Acknowledges an alert, which tells others that someone is looking into it.
#[utoipa::path(
    post,
    path = "/alerts/{id}/acknowledge",
    responses((status = 200, description = "The acknowledged alert", body = Alert))
)]
async fn acknowledge(State(service): App, Path(id): Path<AlertId>) -> Result<Json<Alert>> {
    service.tracking.acknowledge_alert(id).await.map(Json)
}

/// Accepts an alert, which makes the new level of its series the expected one.
#[utoipa::path(
    post,
    path = "/alerts/{id}/accept",
    responses((status = 200, description = "The accepted alert", body = Alert))
)]
async fn accept(State(service): App, Path(id): Path<AlertId>) -> Result<Json<Alert>> {
    service.tracking.accept_alert(id).await.map(Json)
}
