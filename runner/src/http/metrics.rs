//! `/metrics`, for Prometheus.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use utoipa_axum::routes;

use super::shared::{App, Routes};
use crate::base::error::Result;
use crate::base::limits;
use crate::tracking::Tracking;
use crate::tracking::series::{SeriesFilter, SeriesPaging};

const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// One gauge for each set of labels.
type Gauges = Family<Vec<(&'static str, String)>, Gauge<f64, AtomicU64>>;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(metrics))
}

/// Gives gauges for Prometheus.
///
/// They count experiments, launches, alerts and webhook calls by state, and hold the latest value
/// of each series of a kernel's primary metric.
#[utoipa::path(
    get,
    path = "/metrics",
    responses((
        status = 200,
        description = "The gauges, in the OpenMetrics text format",
        body = String,
        content_type = "application/openmetrics-text",
    ))
)]
async fn metrics(State(service): App) -> Result<impl IntoResponse> {
    let mut registry = Registry::with_prefix("ranksweep");
    for (subject, gauges) in counts_by_subject(&service.tracking).await? {
        registry.register(subject, "How many are in each state", gauges);
    }
    registry.register(
        "series_latest",
        "The median of a series' latest observation, unless that one failed",
        latest_values(&service.tracking).await?,
    );
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).map_err(anyhow::Error::new)?;
    Ok(([(header::CONTENT_TYPE, CONTENT_TYPE)], text))
}

async fn counts_by_subject(tracking: &Tracking) -> Result<BTreeMap<String, Gauges>> {
    let mut by_subject = BTreeMap::<String, Gauges>::new();
    for count in tracking.census().await? {
        let gauges = by_subject.entry(count.subject).or_default();
        let labels = vec![("state", count.state)];
        gauges.get_or_create(&labels).set(count.count as f64);
    }
    Ok(by_subject)
}

async fn latest_values(tracking: &Tracking) -> Result<Gauges> {
    let gauges = Gauges::default();
    let filter = SeriesFilter::default();
    let mut paging = SeriesPaging {
        after: None,
        limit: Some(limits::PAGE_ROWS),
    };
    loop {
        let page = tracking.list_series(&filter, &paging).await?;
        for series in page.series {
            let Some(&Some(value)) = series.recent.first() else {
                continue;
            };
            let labels = vec![
                ("series", series.id.to_string()),
                ("machine", series.machine),
                ("track", series.track),
                ("point", series.label),
                ("metric", series.metric),
                ("unit", series.unit),
            ];
            gauges.get_or_create(&labels).set(value);
        }
        if page.next.is_none() {
            return Ok(gauges);
        }
        paging.after = page.next;
    }
}
