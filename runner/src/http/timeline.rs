//! `/timeline`.

use axum::Json;
use axum::extract::{Query, State};
use utoipa_axum::routes;

use super::shared::{App, Routes};
use crate::base::error::Result;
use crate::tracking::series::SeriesFilter;
use crate::tracking::timeline::{Choices, LevelMap, Timeline, TimelineFilter};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_timeline))
        .routes(routes!(get_levels))
        .routes(routes!(get_choices))
}

/// Lists the changes of all series, grouped by when they began and ranked by breadth and size.
#[utoipa::path(
    get,
    path = "/timeline",
    params(SeriesFilter, TimelineFilter),
    responses((status = 200, description = "The entries that match", body = Timeline))
)]
async fn get_timeline(
    State(service): App,
    Query(series): Query<SeriesFilter>,
    Query(filter): Query<TimelineFilter>,
) -> Result<Json<Timeline>> {
    service.tracking.timeline(&series, filter).await.map(Json)
}

/// Gives the levels of series over time, each against its first.
#[utoipa::path(
    get,
    path = "/timeline/levels",
    params(SeriesFilter),
    responses((status = 200, description = "The series that changed most", body = LevelMap))
)]
async fn get_levels(
    State(service): App,
    Query(filter): Query<SeriesFilter>,
) -> Result<Json<LevelMap>> {
    service.tracking.level_map(&filter).await.map(Json)
}

/// Gives the names by which the timeline and the list of series can be filtered.
#[utoipa::path(
    get,
    path = "/timeline/choices",
    responses((status = 200, description = "The tracks and the metrics", body = Choices))
)]
async fn get_choices(State(service): App) -> Result<Json<Choices>> {
    service.tracking.timeline_choices().await.map(Json)
}
