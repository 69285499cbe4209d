//! What is handed on to others: reports of several experiments, figures, and the published site.

use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::IntoResponse;
use serde::Deserialize;
use tokio::task::block_in_place;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::shared::{App, Routes};
use super::snapshot::{self, ApiReader};
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::report::figure::{Figure, FigureFormat, FigureQuery};
use crate::report::metrics_in;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_joint_report))
        .routes(routes!(get_figure))
        .routes(routes!(get_site))
}

#[derive(Deserialize, IntoParams)]
struct JointReportQuery {
    /// The experiments' ids, with commas between.
    ids: String,
    /// The metric that its views open with.
    metric: Option<String>,
}

/// Gives one HTML report of several experiments, as `ranksweep show ID… -o report.html` writes it.
#[utoipa::path(
    get,
    path = "/report",
    params(JointReportQuery),
    responses((
        status = 200,
        description = "The dashboard's views of the experiments, with the data inside",
        content((String = "text/html")),
    ))
)]
async fn get_joint_report(
    Extension(api): Extension<ApiReader>,
    Query(query): Query<JointReportQuery>,
) -> Result<impl IntoResponse> {
    let ids = query.ids.split(',').map(|id| id.trim().parse());
    let ids: Vec<ExperimentId> = ids
        .collect::<Result<_, _>>()
        .map_err(|_| Error::invalid("`ids` must be experiments' ids, with commas between"))?;
    let metrics = metrics_in(query.metric.as_deref());
    snapshot::experiment_report(api, &ids, &metrics).await
}

#[derive(Deserialize, IntoParams)]
struct FigureFormatQuery {
    /// The format of the figure. The default is `svg`.
    #[param(inline)]
    format: Option<FigureFormat>,
}

/// Draws a figure of an experiment, as `ranksweep plot` does.
#[utoipa::path(
    get,
    path = "/experiments/{id}/figure",
    params(FigureQuery, FigureFormatQuery),
    responses((
        status = 200,
        description = "The figure, in the format that was asked for",
        content((String = "image/svg+xml"), (String = "application/x-tex")),
    ))
)]
async fn get_figure(
    State(service): App,
    Path(id): Path<ExperimentId>,
    Query(query): Query<FigureQuery>,
    Query(FigureFormatQuery { format }): Query<FigureFormatQuery>,
) -> Result<impl IntoResponse> {
    let report = service.queue.reports.report(id).await?;
    let format = format.unwrap_or_default();
    let text = block_in_place(|| Figure::of(&report, &query).map(|figure| format.write(&figure)))?;
    Ok(([(header::CONTENT_TYPE, format.content_type())], text))
}

/// Gives the files of the static site that `ranksweep publish` writes.
#[utoipa::path(
    get,
    path = "/site",
    responses((
        status = 200,
        description = "A line of JSON for each file, with its `path` and its `content`",
        content((String = "application/x-ndjson")),
    ))
)]
async fn get_site(Extension(api): Extension<ApiReader>) -> Result<impl IntoResponse> {
    let files = snapshot::site(api).await?;
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], files))
}
