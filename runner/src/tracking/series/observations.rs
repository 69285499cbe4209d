//! Adds an experiment's results to the series that they belong to.

use std::collections::BTreeMap;

use ranksweep_protocol::{KernelInfo, MetricInfo};
use sqlx::types::Json;
use sqlx::{SqliteConnection, query, query_scalar};

use crate::base::error::Result;
use crate::base::ids::SeriesId;
use crate::base::state::State;
use crate::base::text::digest;
use crate::experiment::plan::{Point, series_label};
use crate::report;
use crate::report::{MeasuredPoint, Results};
use crate::tracking::store::TrackingStore;

/// A series that an experiment added to, with the places of its point and its metric.
pub struct Seen {
    pub series: SeriesId,
    pub point: usize,
    pub metric: usize,
}

impl TrackingStore {
    pub async fn record_series(&self, report: &Results, track: Option<&str>) -> Result<Vec<Seen>> {
        let mut tx = self.database.write().await?;
        let seen = record(&mut tx, report, track).await?;
        tx.commit().await?;
        Ok(seen)
    }
}

/// For an experiment that has ended. Doing so again changes nothing but corrected values.
pub async fn record(
    tx: &mut SqliteConnection,
    report: &Results,
    track: Option<&str>,
) -> Result<Vec<Seen>> {
    report::keep_ceilings(tx, report).await?;
    let Some(track) = track else {
        return Ok(Vec::new());
    };
    let mut seen = Vec::new();
    let has_ended = |point: &MeasuredPoint| matches!(point.state, State::Passed | State::Failed);
    for (at, point) in report
        .points
        .iter()
        .enumerate()
        .filter(|(_, point)| has_ended(point))
    {
        let Some(kernel) = report.outline.kernel(&point.point.kernel) else {
            continue;
        };
        for (index, info) in kernel.metrics.iter().enumerate() {
            let Some(metric) = point.metrics.get(&info.name) else {
                continue;
            };
            let series = series_of(tx, point, kernel, info, track).await?;
            let sql = "INSERT INTO observations
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, NULL, (SELECT provenance FROM points WHERE key = ?8 AND experiment = ?3))
                ON CONFLICT DO UPDATE SET value = ?4, low = ?5, high = ?6, failure = ?7";
            let row = query(sql)
                .bind(series)
                .bind(report.submitted_at)
                .bind(report.id);
            let row = row.bind(metric.median).bind(metric.low).bind(metric.high);
            row.bind(&point.error)
                .bind(&point.point.key)
                .execute(&mut *tx)
                .await?;
            seen.push(Seen {
                series,
                point: at,
                metric: index,
            });
        }
    }
    let kept: Vec<SeriesId> = seen.iter().map(|seen| seen.series).collect();
    let sql = "DELETE FROM observations WHERE experiment = ? AND series NOT IN (SELECT value FROM json_each(?))";
    query(sql)
        .bind(report.id)
        .bind(Json(kept))
        .execute(tx)
        .await?;
    Ok(seen)
}

/// All that two measurements must share to be one history, but the parameters. It is stored.
fn identity(point: &Point, kernel: &KernelInfo, metric: &MetricInfo) -> String {
    let placed = Point::key_of(
        &point.kernel,
        &(),
        &point.placement,
        point.variant.as_deref(),
    );
    let setup = (
        &point.setup.launcher,
        &point.setup.mca,
        &point.setup.env,
        point.setup.bind,
    );
    digest(
        &(placed, setup, kernel.version, &metric.name, &metric.unit),
        24,
    )
}

/// The series with the same values, whatever the defaults are now. Or else the one with the same
/// key and no value that differs: a parameter has been added or removed. Or else a new one.
async fn series_of(
    tx: &mut SqliteConnection,
    found: &MeasuredPoint,
    kernel: &KernelInfo,
    metric: &MetricInfo,
    track: &str,
) -> Result<SeriesId> {
    let sql = "WITH m AS (SELECT id FROM machines WHERE name = ?3)
        INSERT INTO series (id, identity, params, machine, track, point, label, metric, unit, better, is_primary)
        SELECT coalesce(
            (SELECT id FROM series WHERE identity = ?1 AND params = ?2 AND machine = m.id AND track = ?4),
            (SELECT max(id) FROM series WHERE point = ?5 AND identity = ?1 AND machine = m.id AND track = ?4 AND NOT EXISTS
                (SELECT 1 FROM json_each(params) old JOIN json_each(?2) new USING (key) WHERE old.value <> new.value))
        ), ?1, ?2, m.id, ?4, ?5, ?6, ?7, ?8, ?9, ?10 FROM m WHERE true
        ON CONFLICT DO UPDATE SET params = ?2, point = ?5, label = ?6, better = ?9, is_primary = ?10 RETURNING id";
    let point = &found.point;
    let params: BTreeMap<_, _> = point
        .params
        .iter()
        .map(|(name, value)| (name, digest(value, 12)))
        .collect();
    let row = query_scalar(sql)
        .bind(identity(point, kernel, metric))
        .bind(Json(params))
        .bind(&found.machine)
        .bind(track);
    let row = row
        .bind(&point.key)
        .bind(series_label(Some(kernel), point))
        .bind(&metric.name)
        .bind(&metric.unit);
    Ok(row
        .bind(Json(metric.better))
        .bind(metric.name == found.primary_metric)
        .fetch_one(tx)
        .await?)
}
