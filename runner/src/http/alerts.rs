//! `/alerts`.

use axum::Json;
use axum::extract::{Path, Query, State};
use utoipa_axum::routes;

use super::{App, Routes};
use crate::base::error::{Error, Result};
use crate::base::ids::AlertId;
use crate::tracking::alerts::{Alert, AlertFilter, AlertPage, AlertState};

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
    if filter.state.as_deref().is_some_and(|state| {
        state != "open" && serde_json::from_value::<AlertState>(state.into()).is_err()
    }) {
        return Err(Error::invalid(
            "`state` must be open, provisional, confirmed, dismissed, acknowledged or accepted",
        ));
    }
    service.tracking.store.alerts(&filter).await.map(Json)
}

/// An alert with its series and likely causes.
#[utoipa::path(get, path = "/alerts/{id}", responses((status = 200, description = "It", body = Alert)))]
async fn get_alert(State(service): App, Path(id): Path<AlertId>) -> Result<Json<Alert>> {
    service.tracking.store.alert(id).await.map(Json)
}

/// Says that someone is on it.
#[utoipa::path(post, path = "/alerts/{id}/acknowledge", responses((status = 200, description = "It", body = Alert)))]
async fn acknowledge(State(service): App, Path(id): Path<AlertId>) -> Result<Json<Alert>> {
    service
        .tracking
        .answer_alert(id, AlertState::Acknowledged)
        .await
        .map(Json)
}

/// Says that the new level is the expected one.
#[utoipa::path(post, path = "/alerts/{id}/accept", responses((status = 200, description = "It", body = Alert)))]
async fn accept(State(service): App, Path(id): Path<AlertId>) -> Result<Json<Alert>> {
    service
        .tracking
        .answer_alert(id, AlertState::Accepted)
        .await
        .map(Json)
}
