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

use super::{App, Routes};
use crate::base::error::Result;
use crate::base::limits;
use crate::tracking::census::Count;
use crate::tracking::series::SeriesFilter;

type Gauges = Family<Vec<(&'static str, String)>, Gauge<f64, AtomicU64>>;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(metrics))
}

/// Counts by state, and the latest value of each primary series.
#[utoipa::path(get, path = "/metrics", responses((status = 200, description = "OpenMetrics", body = String, content_type = "application/openmetrics-text")))]
async fn metrics(State(service): App) -> Result<impl IntoResponse> {
    let (mut registry, mut counts, latest) = (
        Registry::with_prefix("ranksweep"),
        BTreeMap::<String, Gauges>::new(),
        Gauges::default(),
    );
    for Count {
        subject,
        state,
        count,
    } in service.tracking.census().await?
    {
        counts
            .entry(subject)
            .or_default()
            .get_or_create(&vec![("state", state)])
            .set(count as f64);
    }
    counts
        .into_iter()
        .for_each(|(what, gauges)| registry.register(what, "How many are in each state", gauges));

    let mut filter = SeriesFilter {
        limit: Some(limits::PAGE_ROWS),
        ..SeriesFilter::default()
    };
    loop {
        let page = service.tracking.list_series(&filter).await?;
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
            latest.get_or_create(&labels).set(value);
        }
        filter.after = page.next;
        if page.next.is_none() {
            break;
        }
    }
    registry.register(
        "series_latest",
        "The latest median of a series, unless that run failed",
        latest,
    );
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).map_err(anyhow::Error::new)?;
    Ok((
        [(
            header::CONTENT_TYPE,
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
        )],
        text,
    ))
}
