//! Reads histories, and excludes results from them.

use std::collections::HashMap;

use sqlx::types::Json;
use sqlx::{query, query_as};

use super::{Observation, Series, SeriesFilter, SeriesPage};
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::database::search::{Search, by_id, search};
use crate::database::{page, page_size};
use crate::launch::outcome::Provenance;
use crate::tracking::store::TrackingStore;

const SELECT: &str = "SELECT s.id, (SELECT name FROM machines WHERE id = s.machine) AS machine, track, point, label, metric, unit, better, is_primary,
    (SELECT json_group_array(value) FROM (SELECT iif(excluded IS NULL, value, NULL) AS value FROM observations WHERE series = s.id ORDER BY at DESC LIMIT 40)) AS recent,
    (SELECT max(a.id) FROM alert_series x JOIN alerts a ON a.id = x.alert
        WHERE x.series = s.id AND x.state <> 'dismissed' AND a.state IN ('provisional', 'confirmed')) AS alert";

impl TrackingStore {
    pub async fn series(&self, id: SeriesId) -> Result<Series> {
        by_id(SELECT, "series", id.0)
            .build_query_as()
            .fetch_optional(&self.database.readers)
            .await?
            .ok_or_else(|| Error::missing("series", id))
    }

    pub async fn all_series(&self, filter: &SeriesFilter) -> Result<SeriesPage> {
        let Search { mut sql, id } = search(SELECT, "series", filter.search.as_deref());
        if let Some(after) = filter.after {
            sql.push(format_args!(" AND {id} > ")).push_bind(after);
        }
        if let Some(point) = &filter.point {
            sql.push(" AND point = ").push_bind(point);
        }
        // A plus hides a column's index, which keeps SQLite to the point's narrower one.
        let and = if filter.point.is_some() {
            " AND +"
        } else {
            " AND "
        };
        if let Some(machine) = &filter.machine {
            sql.push(and)
                .push("s.machine = (SELECT id FROM machines WHERE name = ");
            sql.push_bind(machine).push(")");
        }
        if let Some(track) = &filter.track {
            sql.push(and).push("track = ").push_bind(track);
        }
        match &filter.metric {
            Some(metric) => sql
                .push(" AND ")
                .push_bind(metric)
                .push(" IN (metric, 'all')"),
            None => sql.push(" AND is_primary"),
        };
        let size = page_size(filter.limit);
        sql.push(format_args!(" ORDER BY {id} LIMIT "))
            .push_bind(size + 1);
        let mut series: Vec<Series> = sql
            .build_query_as()
            .fetch_all(&self.database.readers)
            .await?;
        Ok(SeriesPage {
            next: page(&mut series, size, |last| last.id),
            series,
        })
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
        let mut found: Vec<Observation> = query_as(sql)
            .bind(series)
            .bind(since)
            .bind(most)
            .fetch_all(&self.database.readers)
            .await?;
        found.reverse();
        Ok(found)
    }

    pub async fn provenances(&self, ids: &[i64]) -> Result<HashMap<i64, Provenance>> {
        let sql =
            "SELECT id, entries FROM provenances WHERE id IN (SELECT value FROM json_each(?))";
        let rows: Vec<(i64, Json<Provenance>)> = query_as(sql)
            .bind(Json(ids))
            .fetch_all(&self.database.readers)
            .await?;
        Ok(rows
            .into_iter()
            .map(|(id, entries)| (id, entries.0))
            .collect())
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
            .execute(&self.database.writer)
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
