//! Finds the series that match a filter.

use crate::base::error::Result;
use crate::base::ids::SeriesId;
use crate::database::search::Search;
use crate::tracking::series::types::{ALL_METRICS, SeriesFilter, SeriesName};
use crate::tracking::store::TrackingStore;

impl TrackingStore {
    pub async fn all_matching_series(&self, filter: &SeriesFilter) -> Result<Vec<SeriesId>> {
        self.matching_series(filter, None, u32::MAX).await
    }

    /// Gives the ids of the first `most` series that match and come after `after`, in order.
    pub async fn matching_series(
        &self,
        filter: &SeriesFilter,
        after: Option<SeriesId>,
        most: u32,
    ) -> Result<Vec<SeriesId>> {
        let Search { mut sql, id } = Search::for_ids("series", filter.search.as_deref());
        if let Some(after) = after {
            sql.push(format_args!(" AND {id} > ")).push_bind(after);
        }
        if let Some(point) = &filter.point {
            sql.push(" AND s.point = ").push_bind(point);
        }
        // A plus hides a column's index, which keeps SQLite to the narrower one of the point.
        let hide_index = if filter.point.is_some() { "+" } else { "" };
        if let Some(machine) = &filter.machine {
            sql.push(format_args!(
                " AND {hide_index}s.machine = (SELECT id FROM machines WHERE name = "
            ));
            sql.push_bind(machine).push(")");
        }
        if let Some(track) = &filter.track {
            sql.push(format_args!(" AND {hide_index}s.track = "))
                .push_bind(track);
        }
        match filter.metric.as_deref() {
            Some(ALL_METRICS) => &mut sql,
            Some(metric) => sql.push(" AND s.metric = ").push_bind(metric),
            None => sql.push(" AND s.is_primary"),
        };
        sql.push(format_args!(" ORDER BY {id} LIMIT "))
            .push_bind(most);
        Ok(sql
            .build_query_scalar()
            .fetch_all(&self.database.readers)
            .await?)
    }

    /// Fetches the series that may be siblings of this one, and the series itself.
    pub async fn series_akin_to(&self, id: SeriesId) -> Result<Vec<SeriesName>> {
        let sql = "
            SELECT s.id, m.name AS machine, s.track, s.label, s.metric, s.unit
            FROM series own CROSS JOIN series s CROSS JOIN machines m ON m.id = s.machine
            WHERE own.id = ? AND s.unit = own.unit AND s.better = own.better AND (
                s.label = own.label
                OR (s.machine = own.machine AND s.track = own.track AND s.metric = own.metric)
            )
            ORDER BY s.id";
        Ok(sqlx::query_as(sql)
            .bind(id)
            .fetch_all(&self.database.readers)
            .await?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::database::Database;

    #[tokio::test]
    async fn every_form_of_the_query_finds_the_series() {
        let folder = tempfile::tempdir().unwrap();
        let store = TrackingStore::new(Database::open(folder.path(), false).await.unwrap());
        let rows = r#"
            INSERT INTO machines (id, name) VALUES (1, 'desk');
            INSERT INTO series
                (identity, params, machine, track, point, label, metric, unit, better, is_primary)
            VALUES ('i', '{}', 1, 'main', 'key', 'solver', 'time', 's', '"lower"', 1)"#;
        sqlx::raw_sql(rows)
            .execute(&store.database.writer)
            .await
            .unwrap();
        let forms = itertools::iproduct!(
            [None, Some("so"), Some("solve")],
            [None, Some("key")],
            [None, Some("desk")],
            [None, Some("main")],
            [None, Some("time"), Some(ALL_METRICS)],
            [None, Some(SeriesId(0))]
        );
        for (search, point, machine, track, metric, after) in forms {
            let filter = SeriesFilter {
                search: search.map(String::from),
                point: point.map(String::from),
                machine: machine.map(String::from),
                track: track.map(String::from),
                metric: metric.map(String::from),
            };
            let ids = store.matching_series(&filter, after, 10).await.unwrap();
            assert_eq!(ids, [SeriesId(1)], "{filter:?}");
        }
    }
}
