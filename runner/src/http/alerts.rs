//! `/alerts`.

use axum::Json;
use axum::extract::{Path, Query, State};
use utoipa_axum::routes;

use super::{App, Routes};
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

/// Lists alerts.
#[utoipa::path(get, path = "/alerts", params(AlertFilter), responses((status = 200, description = "A page", body = AlertPage)))]
async fn list_alerts(
    State(service): App,
    Query(filter): Query<AlertFilter>,
) -> Result<Json<AlertPage>> {
    service.tracking.alerts(&filter).await.map(Json)
}

/// An alert with its series and likely causes.
#[utoipa::path(get, path = "/alerts/{id}", responses((status = 200, description = "It", body = Alert)))]
async fn get_alert(State(service): App, Path(id): Path<AlertId>) -> Result<Json<Alert>> {
    service.tracking.alert(id).await.map(Json)
}

/// Says that someone is on it.
#[utoipa::path(post, path = "/alerts/{id}/acknowledge", responses((status = 200, description = "It", body = Alert)))]
async fn acknowledge(State(service): App, Path(id): Path<AlertId>) -> Result<Json<Alert>> {
    service.tracking.acknowledge_alert(id).await.map(Json)
}

/// Says that the new level is the expected one.
#[utoipa::path(post, path = "/alerts/{id}/accept", responses((status = 200, description = "It", body = Alert)))]
async fn accept(State(service): App, Path(id): Path<AlertId>) -> Result<Json<Alert>> {
    service.tracking.accept_alert(id).await.map(Json)
}
