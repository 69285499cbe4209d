//! Reports and comparisons, in each format.

use std::borrow::Cow;

use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Deserialize;
use tokio::task::block_in_place;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::shared::{App, Routes};
use super::snapshot::{self, ApiReader};
use super::streaming::stream_written;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::report::formats::{self, Format, TableKind, TableQuery};
use crate::report::{
    CompareQuery, CompareReport, Report, StartingSet, StartingSetQuery, choose_metrics, metrics_in,
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_report))
        .routes(routes!(starting_requirements))
        .routes(routes!(compare))
}

#[derive(Deserialize, IntoParams)]
struct FormatQuery {
    /// The format of the answer. The default is `json`.
    format: Option<Format>,
}

#[derive(Deserialize, IntoParams)]
struct MetricQuery {
    /// The metrics to give for each point, with commas between.
    metric: Option<String>,
}

/// Gives an experiment's results so far, as `ranksweep show` prints them.
#[utoipa::path(
    get,
    path = "/experiments/{id}/report",
    params(FormatQuery, MetricQuery, TableQuery),
    responses((
        status = 200,
        description = "The report, in the format that was asked for",
        content(
            (Report = "application/json"),
            (String = "text/plain"),
            (String = "text/csv"),
            (String = "text/markdown"),
            (String = "text/html"),
            (String = "application/xml"),
            (String = "application/x-tex"),
        ),
    ))
)]
async fn get_report(
    State(service): App,
    Path(id): Path<ExperimentId>,
    Query(query): Query<FormatQuery>,
    Query(MetricQuery { metric }): Query<MetricQuery>,
    Query(tables): Query<TableQuery>,
    Extension(api): Extension<ApiReader>,
) -> Result<Response> {
    let format = query.format.unwrap_or_default();
    let metrics = metrics_in(metric.as_deref());
    tables.check(format)?;
    if format == Format::Html {
        return snapshot::experiment_report(api, &[id], &metrics).await;
    }
    let report = service.queue.reports.report(id).await?;
    format.check_shows(&metrics)?;
    let metrics = choose_metrics(&report.outline, &metrics)?;
    if let Some(kind) = tables.table {
        let sweep = tables.sweep.as_deref();
        let write = || formats::report_table(&report, &metrics, kind, sweep, format, false);
        return Ok(text_in(format, block_in_place(write)?));
    }
    Ok(stream_written(format.content_type(), move |out| {
        formats::write_report(Cow::Owned(report), &metrics, format, false, out)
    }))
}

fn text_in(format: Format, text: String) -> Response {
    ([(header::CONTENT_TYPE, format.content_type())], text).into_response()
}

/// Writes a starting set of requirements from a good run, as `ranksweep require` prints it.
#[utoipa::path(
    get,
    path = "/experiments/{id}/requirements",
    params(StartingSetQuery),
    responses((
        status = 200,
        description = "Requirements that the experiment meets with some room",
        body = StartingSet,
    ))
)]
async fn starting_requirements(
    State(service): App,
    Path(id): Path<ExperimentId>,
    Query(query): Query<StartingSetQuery>,
) -> Result<Json<StartingSet>> {
    Ok(Json(service.queue.reports.starting_set(id, query).await?))
}

#[derive(Deserialize, IntoParams)]
struct SidesQuery {
    /// The experiment to compare against.
    baseline: ExperimentId,
    /// The experiment that is judged. To compare two variants, it may be the baseline itself.
    candidate: ExperimentId,
}

#[derive(Deserialize, IntoParams)]
struct ComparisonTableQuery {
    /// Only this table, in the format `table`, `markdown` or `latex`. The default is all.
    #[param(inline)]
    table: Option<TableKind>,
}

/// Compares the points that two experiments, or two variants, have in common.
#[utoipa::path(
    get,
    path = "/compare",
    params(SidesQuery, CompareQuery, FormatQuery, ComparisonTableQuery),
    responses((
        status = 200,
        description = "The comparison, in the format that was asked for",
        content(
            (CompareReport = "application/json"),
            (String = "text/plain"),
            (String = "text/csv"),
            (String = "text/markdown"),
            (String = "text/html"),
            (String = "application/xml"),
            (String = "application/x-tex"),
        ),
    ))
)]
async fn compare(
    State(service): App,
    Query(sides): Query<SidesQuery>,
    Query(query): Query<CompareQuery>,
    Query(FormatQuery { format }): Query<FormatQuery>,
    Query(ComparisonTableQuery { table }): Query<ComparisonTableQuery>,
    Extension(api): Extension<ApiReader>,
) -> Result<Response> {
    let format = format.unwrap_or_default();
    TableQuery { table, sweep: None }.check(format)?;
    if format == Format::Html {
        return snapshot::comparison_report(api, [sides.baseline, sides.candidate], &query).await;
    }
    let reports = &service.queue.reports;
    let comparison = reports
        .compare(sides.baseline, sides.candidate, query)
        .await?;
    let text = block_in_place(|| match table {
        Some(kind) => formats::comparison_table(&comparison, kind, format, false),
        None => Ok(formats::comparison(&comparison, format, false)),
    })?;
    Ok(text_in(format, text))
}
