//! Histories.

use std::collections::HashMap;

use ranksweep_protocol::{KernelInfo, MetricInfo};
use sqlx::types::Json;
use sqlx::{SqliteConnection, query, query_as, query_scalar};

use super::{Store, page, reports};
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::base::text::digest;
use crate::pure::outcome::Provenance;
use crate::pure::plan::{Point, series_label};
use crate::pure::report::Report;
use crate::pure::views::{Observation, Series, SeriesFilter, SeriesPage, page_size};

macro_rules! select {
    ($rest:literal) => {
        concat!(
            "SELECT s.id, m.name AS machine, track, point, label, metric, unit, better, is_primary,
                (SELECT json_group_array(value) FROM (SELECT iif(excluded IS NULL, value, NULL) AS value FROM observations WHERE series = s.id ORDER BY at DESC LIMIT 40)) AS recent,
                (SELECT max(a.id) FROM alert_series x JOIN alerts a ON a.id = x.alert
                    WHERE x.series = s.id AND x.state <> 'dismissed' AND a.state IN ('provisional', 'confirmed')) AS alert
             FROM series s CROSS JOIN machines m ON m.id = s.machine ",
            $rest
        )
    };
}

/// A series that an experiment added to, with the places of its point and its metric.
pub struct Seen {
    pub series: SeriesId,
    pub point: usize,
    pub metric: usize,
}

/// What makes two measurements part of one history, on one machine and track. It is stored.
pub fn series_identity(point: &Point, kernel: &KernelInfo, metric: &MetricInfo) -> String {
    let setup = &point.setup;
    digest(
        &(
            &point.key,
            &setup.launcher,
            &setup.mca,
            &setup.env,
            setup.bind,
            kernel.version,
            &metric.name,
            &metric.unit,
        ),
        24,
    )
}

/// Adds an experiment that has ended to its series. Doing so again changes nothing but corrected values.
pub(super) async fn record(
    tx: &mut SqliteConnection,
    report: &Report,
    track: Option<&str>,
) -> Result<Vec<Seen>> {
    reports::keep_ceilings(tx, report).await?;
    let mut seen = Vec::new();
    for (at, point) in report.points.iter().enumerate().filter(|(_, point)| {
        track.is_some() && matches!(point.state, State::Passed | State::Failed)
    }) {
        let Some(kernel) = report.outline.kernel(&point.point.kernel) else { continue };
        let label = series_label(Some(kernel), &point.point);
        for (index, info) in kernel.metrics.iter().enumerate() {
            let Some(metric) = point.metrics.get(&info.name) else { continue };
            let sql = "INSERT INTO series (identity, machine, track, point, label, metric, unit, better, is_primary)
                VALUES (?, (SELECT id FROM machines WHERE name = ?), ?, ?, ?, ?, ?, ?, ?)
                ON CONFLICT DO UPDATE SET better = excluded.better, is_primary = excluded.is_primary RETURNING id";
            let row = query_scalar(sql)
                .bind(series_identity(&point.point, kernel, info))
                .bind(&point.machine)
                .bind(track)
                .bind(&point.point.key);
            let series = row
                .bind(&label)
                .bind(&info.name)
                .bind(&info.unit)
                .bind(Json(info.better))
                .bind(index == 0)
                .fetch_one(&mut *tx)
                .await?;
            let sql = "INSERT INTO observations VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, NULL, (SELECT provenance FROM points WHERE key = ?8 AND experiment = ?3))
                ON CONFLICT DO UPDATE SET value = ?4, low = ?5, high = ?6, failure = ?7";
            let row = query(sql)
                .bind(series)
                .bind(report.submitted_at)
                .bind(report.id)
                .bind(metric.median)
                .bind(metric.low)
                .bind(metric.high);
            row.bind(&point.error).bind(&point.point.key).execute(&mut *tx).await?;
            seen.push(Seen { series, point: at, metric: index });
        }
    }
    let kept: Vec<SeriesId> = seen.iter().map(|seen| seen.series).collect();
    query("DELETE FROM observations WHERE experiment = ? AND series NOT IN (SELECT value FROM json_each(?))").bind(report.id).bind(Json(kept)).execute(tx).await?;
    Ok(seen)
}

impl Store {
    pub async fn record_series(&self, report: &Report, track: Option<&str>) -> Result<Vec<Seen>> {
        let mut tx = self.write().await?;
        let seen = record(&mut tx, report, track).await?;
        tx.commit().await?;
        Ok(seen)
    }

    pub async fn series(&self, id: SeriesId) -> Result<Series> {
        query_as(select!("WHERE s.id = ?"))
            .bind(id)
            .fetch_optional(&self.readers)
            .await?
            .ok_or_else(|| Error::missing("series", id))
    }

    pub async fn all_series(&self, filter: &SeriesFilter) -> Result<SeriesPage> {
        let sql = select!("WHERE s.id > ?1 AND (?2 IS NULL OR instr(lower(label), lower(?2))) AND point = coalesce(?7, point) AND m.name = coalesce(?3, m.name) AND track = coalesce(?4, track)
            AND CASE WHEN ?5 IS NULL THEN is_primary ELSE ?5 IN (metric, 'all') END ORDER BY s.id LIMIT ?6");
        let size = page_size(filter.limit);
        let found = query_as(sql)
            .bind(filter.after.map_or(0, |id| id.0))
            .bind(&filter.search)
            .bind(&filter.machine)
            .bind(&filter.track)
            .bind(&filter.metric);
        let mut series: Vec<Series> =
            found.bind(size + 1).bind(&filter.point).fetch_all(&self.readers).await?;
        Ok(SeriesPage { next: page(&mut series, size, |last| last.id), series })
    }

    /// The latest `most` from `since` on, the oldest first.
    pub async fn observations(
        &self,
        series: SeriesId,
        since: Option<Moment>,
        most: u32,
    ) -> Result<Vec<Observation>> {
        let sql = "SELECT o.*, labels, imported FROM observations o CROSS JOIN experiments e ON e.id = experiment
            WHERE series = ? AND at >= coalesce(?, -9e18) ORDER BY at DESC, experiment DESC LIMIT ?";
        let mut found: Vec<Observation> =
            query_as(sql).bind(series).bind(since).bind(most).fetch_all(&self.readers).await?;
        found.reverse();
        Ok(found)
    }

    pub async fn provenances(&self, ids: &[i64]) -> Result<HashMap<i64, Provenance>> {
        let sql =
            "SELECT id, entries FROM provenances WHERE id IN (SELECT value FROM json_each(?))";
        let rows: Vec<(i64, Json<Provenance>)> =
            query_as(sql).bind(Json(ids)).fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|(id, entries)| (id, entries.0)).collect())
    }

    /// By point key and metric, the values of an experiment's series up to it, the newest first.
    pub async fn values_up_to(
        &self,
        experiment: ExperimentId,
        metrics: &[String],
    ) -> Result<Vec<(String, String, Vec<f64>)>> {
        let sql = "SELECT point, metric, (SELECT json_group_array(value) FROM (SELECT value FROM observations
                WHERE series = s.id AND at <= o.at AND value > 0 AND excluded IS NULL ORDER BY at DESC LIMIT 30))
            FROM observations o CROSS JOIN series s ON s.id = o.series
            WHERE o.experiment = ?1 AND iif(?2 = '[]', is_primary, metric IN (SELECT value FROM json_each(?2)))";
        let rows: Vec<(String, String, Json<Vec<f64>>)> =
            query_as(sql).bind(experiment).bind(Json(metrics)).fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|(point, metric, values)| (point, metric, values.0)).collect())
    }

    /// Excludes an experiment's results, in one series or all. No reason restores them.
    pub async fn exclude(
        &self,
        experiment: ExperimentId,
        series: Option<SeriesId>,
        reason: Option<&str>,
    ) -> Result<()> {
        let sql = "UPDATE observations SET excluded = ? WHERE experiment = ? AND series = coalesce(?, series)";
        match query(sql)
            .bind(reason)
            .bind(experiment)
            .bind(series)
            .execute(&self.writer)
            .await?
            .rows_affected()
        {
            0 => Err(Error::NotFound(format!(
                "experiment {experiment} has no result in {}",
                series.map_or("any series".into(), |id| format!("series {id}"))
            ))),
            _ => Ok(()),
        }
    }
}
