//! What the timeline needs to know beside the changes themselves.

use sqlx::types::Json;
use sqlx::{query_as, query_scalar};

use super::step::{SeriesSpan, Surroundings};
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, SeriesId};
use crate::experiment::settings::WALL_TIME;
use crate::tracking::store::TrackingStore;

impl TrackingStore {
    /// Fetches the series of `wall_time` that ranksweep measured beside a program's own metrics.
    pub(super) async fn incidental_series(&self) -> Result<Vec<SeriesId>> {
        let sql = "
            SELECT s.id FROM series s
            WHERE s.metric = ? AND NOT s.is_primary AND (
                SELECT e.origin FROM observations o CROSS JOIN experiments e ON e.id = o.experiment
                WHERE o.series = s.id ORDER BY o.at DESC LIMIT 1
            ) <> 'import'";
        let query = query_scalar(sql).bind(WALL_TIME);
        Ok(query.fetch_all(&self.database.readers).await?)
    }

    /// Fetches those of these series that have a value, in the order of their ids.
    pub(super) async fn spans(&self, ids: &[SeriesId]) -> Result<Vec<SeriesSpan>> {
        let sql = "
            SELECT s.id, m.name AS machine, s.track, s.label, s.metric, s.unit,
                (
                    SELECT at FROM observations
                    WHERE series = s.id AND value IS NOT NULL AND excluded IS NULL
                    ORDER BY at LIMIT 1
                ) AS first,
                (
                    SELECT at FROM observations
                    WHERE series = s.id AND value IS NOT NULL AND excluded IS NULL
                    ORDER BY at DESC LIMIT 1
                ) AS last
            FROM series s CROSS JOIN machines m ON m.id = s.machine
            WHERE s.id IN (SELECT value FROM json_each(?)) AND first IS NOT NULL
            ORDER BY s.id";
        Ok(query_as(sql)
            .bind(Json(ids))
            .fetch_all(&self.database.readers)
            .await?)
    }

    /// Fetches what surrounds each of these observations, in their order.
    pub(super) async fn surroundings(
        &self,
        observations: &[(SeriesId, ExperimentId)],
    ) -> Result<Vec<Surroundings>> {
        let sql = "
            SELECT e.labels ->> 'commit' AS 'commit',
                coalesce((
                    SELECT json_object('id', a.id, 'state', a.state)
                    FROM alert_series x CROSS JOIN alerts a ON a.id = x.alert
                    WHERE x.series = o.series AND x.experiment = o.experiment
                        AND x.state <> 'dismissed' AND a.kind = 'change'
                ), 'null') AS alert,
                (
                    SELECT json_group_array(at ORDER BY at) FROM (
                        SELECT at FROM (
                            SELECT at FROM observations
                            WHERE series = o.series AND at < o.at
                                AND value IS NOT NULL AND excluded IS NULL
                            ORDER BY at DESC LIMIT 3
                        )
                        UNION ALL
                        SELECT at FROM (
                            SELECT at FROM observations
                            WHERE series = o.series AND at >= o.at
                                AND value IS NOT NULL AND excluded IS NULL
                            ORDER BY at LIMIT 3
                        )
                    )
                ) AS times
            FROM json_each(?) AS wanted
            LEFT JOIN observations o INDEXED BY observations_by_experiment
                ON o.series = wanted.value ->> 0 AND o.experiment = wanted.value ->> 1
            LEFT JOIN experiments e ON e.id = o.experiment
            GROUP BY wanted.key ORDER BY wanted.key";
        Ok(query_as(sql)
            .bind(Json(observations))
            .fetch_all(&self.database.readers)
            .await?)
    }
}
