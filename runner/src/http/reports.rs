//! Reports and comparisons, in each format.

use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::IntoResponse;
use serde::Deserialize;
use tokio::task::block_in_place;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{App, Routes};
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::report::formats::{self, Format};
use crate::report::{CompareQuery, CompareReport, Report};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_report))
        .routes(routes!(compare))
}

#[derive(Deserialize, IntoParams)]
struct Wanted {
    /// JSON by default.
    format: Option<Format>,
}

/// An experiment's results so far: what `run --json` prints.
#[utoipa::path(get, path = "/experiments/{id}/report", params(Wanted), responses((status = 200, description = "The report",
    content((Report = "application/json"), (String = "text/plain"), (String = "text/csv"), (String = "text/markdown"), (String = "text/html"), (String = "application/xml")))))]
async fn get_report(
    State(service): App,
    Path(id): Path<ExperimentId>,
    Query(wanted): Query<Wanted>,
) -> Result<impl IntoResponse> {
    let (report, format) = (
        service.queue.reports.report(id).await?,
        wanted.format.unwrap_or_default(),
    );
    Ok((
        [(header::CONTENT_TYPE, format.content_type())],
        block_in_place(|| formats::report(&report, format, false)),
    ))
}

#[derive(Deserialize, IntoParams)]
struct Sides {
    baseline: ExperimentId,
    candidate: ExperimentId,
}

/// Compares two experiments, or two variants.
#[utoipa::path(get, path = "/compare", params(Sides, CompareQuery, Wanted), responses((status = 200, description = "The comparison",
    content((CompareReport = "application/json"), (String = "text/plain"), (String = "text/csv"), (String = "text/markdown"), (String = "text/html"), (String = "application/xml")))))]
async fn compare(
    State(service): App,
    Query(sides): Query<Sides>,
    Query(query): Query<CompareQuery>,
    Query(wanted): Query<Wanted>,
) -> Result<impl IntoResponse> {
    let (report, format) = (
        service
            .queue
            .reports
            .compare(sides.baseline, sides.candidate, query)
            .await?,
        wanted.format.unwrap_or_default(),
    );
    Ok((
        [(header::CONTENT_TYPE, format.content_type())],
        block_in_place(|| formats::comparison(&report, format, false)),
    ))
}
