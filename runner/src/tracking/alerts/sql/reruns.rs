//! The re-runs that alerts have and want.

use sqlx::{FromRow, query_as, query_scalar};

use crate::base::error::Result;
use crate::base::ids::{AlertId, ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::tracking::store::TrackingStore;

/// An experiment that was queued to confirm an alert.
#[derive(FromRow)]
pub struct Rerun {
    pub id: ExperimentId,
    /// The experiment that it repeats, unless that has been deleted.
    pub parent: Option<ExperimentId>,
    pub has_ended: bool,
    pub was_cancelled: bool,
}

/// The points of one experiment that an alert needs another value of.
#[derive(FromRow)]
pub struct WantedRerun {
    pub alert: AlertId,
    pub parent: ExperimentId,
    #[sqlx(json)]
    pub point_keys: Vec<String>,
    /// One of their series.
    pub series: SeriesId,
}

impl TrackingStore {
    pub(in crate::tracking) async fn reruns(&self, alert: AlertId) -> Result<Vec<Rerun>> {
        let sql = "
            SELECT id, parent, finished_at IS NOT NULL AS has_ended,
                state = 'cancelled' AS was_cancelled
            FROM experiments WHERE alert = ? ORDER BY id";
        Ok(query_as(sql)
            .bind(alert)
            .fetch_all(&self.database.readers)
            .await?)
    }

    /// Fetches what the alerts that nobody has accepted want to have run again.
    pub(in crate::tracking) async fn wanted_reruns(&self) -> Result<Vec<WantedRerun>> {
        let sql = "
            SELECT x.alert, x.to_repeat AS parent, json_group_array(DISTINCT s.point) AS point_keys,
                min(x.series) AS series
            FROM alert_series x
            CROSS JOIN alerts a ON a.id = x.alert
            CROSS JOIN series s ON s.id = x.series
            WHERE x.to_repeat IS NOT NULL AND a.answer IS NOT 'accepted'
            GROUP BY x.alert, x.to_repeat";
        Ok(query_as(sql).fetch_all(&self.database.readers).await?)
    }

    /// Cancels the re-runs with launches to go whose alert wants none, or whose experiment has been
    /// deleted or excluded, and gives their ids. They no longer count as re-runs of the alert.
    pub(in crate::tracking) async fn withdraw_unwanted_reruns(&self) -> Result<Vec<ExperimentId>> {
        let sql = "
            UPDATE experiments SET cancelling = 1, alert = NULL
            WHERE finished_at IS NULL AND origin = 'confirmation' AND NOT cancelling
                AND passed + failed < planned
                AND NOT EXISTS (
                    SELECT 1
                    FROM alerts a
                    CROSS JOIN alert_series x ON x.alert = a.id
                    CROSS JOIN observations o ON o.series = x.series
                    WHERE a.id = experiments.alert AND a.answer IS NOT 'accepted'
                        AND x.to_repeat IS NOT NULL
                        AND o.experiment = experiments.parent AND o.excluded IS NULL
                )
            RETURNING id";
        Ok(query_scalar(sql).fetch_all(&self.database.writer).await?)
    }

    /// Fetches the times of a series' latest observations, the newest first.
    pub(in crate::tracking) async fn latest_times(
        &self,
        series: SeriesId,
        most: u32,
    ) -> Result<Vec<Moment>> {
        let sql = "SELECT at FROM observations WHERE series = ? ORDER BY at DESC LIMIT ?";
        Ok(query_scalar(sql)
            .bind(series)
            .bind(most)
            .fetch_all(&self.database.readers)
            .await?)
    }
}
