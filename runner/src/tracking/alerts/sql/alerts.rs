//! The rows of alerts.

use sqlx::types::Json;
use sqlx::{SqliteConnection, query, query_as, query_scalar};

use crate::base::error::{Error, Result};
use crate::base::ids::{AlertId, ExperimentId, SeriesId};
use crate::base::random::random_hex;
use crate::report::Difference;
use crate::tracking::alerts::grouping::{NearbyAlert, REACH};
use crate::tracking::alerts::suspicion::Suspicion;
use crate::tracking::alerts::types::{Alert, AlertAnswer, AlertSeries, AlertState};
use crate::tracking::store::TrackingStore;

/// Fetches the alerts of a suspicion's kind, machine and track that start within [`REACH`] of it.
pub async fn nearby(
    tx: &mut SqliteConnection,
    series: SeriesId,
    suspicion: &Suspicion,
) -> Result<Vec<NearbyAlert>> {
    let sql = "
        SELECT a.id, a.experiment, a.at,
            (SELECT labels ->> 'commit' FROM experiments WHERE id = a.experiment) AS commit_label,
            a.state = 'provisional' AND NOT EXISTS (
                SELECT 1 FROM alert_series INDEXED BY alert_series_announced
                WHERE alert = a.id AND is_announced
            ) AS is_forming,
            EXISTS (SELECT 1 FROM alert_series WHERE alert = a.id AND series = s.id) AS has_series
        FROM series s JOIN alerts a ON a.machine = s.machine AND a.track = s.track
        WHERE s.id = ? AND a.kind = ? AND a.at BETWEEN ? AND ?";
    Ok(query_as(sql)
        .bind(series)
        .bind(suspicion.kind)
        .bind(suspicion.since.plus(-REACH))
        .bind(suspicion.since.plus(REACH))
        .fetch_all(tx)
        .await?)
}

/// Starts a provisional alert for a suspicion, which is not yet part of it.
pub async fn insert(
    tx: &mut SqliteConnection,
    series: SeriesId,
    first: &Suspicion,
    answer: Option<AlertAnswer>,
) -> Result<AlertId> {
    let sql = "
        INSERT INTO alerts (uid, kind, state, answer, machine, track, experiment, at, causes)
        SELECT ?, ?, ?, ?, machine, track, ?, ?, ? FROM series WHERE id = ?
        RETURNING id";
    Ok(query_scalar(sql)
        .bind(random_hex::<16>())
        .bind(first.kind)
        .bind(AlertState::of(AlertState::Provisional, answer))
        .bind(answer)
        .bind(first.experiment)
        .bind(first.since)
        .bind(Json(&first.causes))
        .bind(series)
        .fetch_one(tx)
        .await?)
}

/// Stores what an alert's suspicions add up to.
pub async fn update(tx: &mut SqliteConnection, alert: &Alert) -> Result<()> {
    let sql = "
        UPDATE alerts
        SET state = ?, finding = ?, experiment = ?, at = ?, causes = ?,
            previous = (SELECT id FROM experiments WHERE id = ?),
            is_outdated = answer IS NOT ?
        WHERE id = ?";
    query(sql)
        .bind(alert.state)
        .bind(alert.finding)
        .bind(alert.experiment)
        .bind(alert.at)
        .bind(Json(&alert.causes))
        .bind(alert.previous)
        .bind(alert.answer)
        .bind(alert.id)
        .execute(tx)
        .await?;
    Ok(())
}

impl TrackingStore {
    pub(in crate::tracking) async fn set_answer(
        &self,
        alert: AlertId,
        answer: AlertAnswer,
    ) -> Result<()> {
        query("UPDATE alerts SET answer = ?1, state = ?1 WHERE id = ?2")
            .bind(answer)
            .bind(alert)
            .execute(&self.database.writer)
            .await?;
        Ok(())
    }

    pub(in crate::tracking) async fn next_outdated_alert(&self) -> Result<Option<AlertId>> {
        let sql = "SELECT id FROM alerts WHERE is_outdated ORDER BY id LIMIT 1";
        Ok(query_scalar(sql)
            .fetch_optional(&self.database.readers)
            .await?)
    }

    /// Deletes an alert if it has lost its last suspicion along with a series.
    pub(in crate::tracking) async fn delete_if_empty(&self, alert: AlertId) -> Result<()> {
        let sql = "
            DELETE FROM alerts
            WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM alert_series WHERE alert = ?1)";
        query(sql)
            .bind(alert)
            .execute(&self.database.writer)
            .await?;
        Ok(())
    }

    /// Fetches an alert without its series and calls.
    pub(in crate::tracking) async fn alert(&self, id: AlertId) -> Result<Alert> {
        let before = AlertId(id.0.saturating_add(1));
        let alert = self.alerts(None, Some(before), 1).await?.pop();
        (alert.filter(|alert| alert.id == id)).ok_or_else(|| Error::missing("alert", id))
    }

    /// Fetches the newest `most` alerts before an id, without their series and calls. They are in
    /// one of `states`, if those are given.
    pub(in crate::tracking) async fn alerts(
        &self,
        states: Option<&[AlertState]>,
        before: Option<AlertId>,
        most: u32,
    ) -> Result<Vec<Alert>> {
        let sql = "
            SELECT a.id, a.kind, a.state, a.finding, a.answer, m.name AS machine, a.track,
                a.experiment, a.at, a.previous, a.causes,
                (SELECT count(*) FROM experiments WHERE alert = a.id) AS reruns
            FROM alerts a CROSS JOIN machines m ON m.id = a.machine
            WHERE a.id < ?1 AND (?2 IS NULL OR a.state IN (SELECT value FROM json_each(?2)))
            ORDER BY a.id DESC
            LIMIT ?3";
        let mut alerts: Vec<Alert> = query_as(sql)
            .bind(before.unwrap_or(AlertId(i64::MAX)))
            .bind(states.map(Json))
            .bind(most)
            .fetch_all(&self.database.readers)
            .await?;
        for alert in &mut alerts {
            Difference::hide_secrets(&mut alert.causes);
        }
        Ok(alerts)
    }

    /// Whether an experiment is there, and has `profile = true`.
    pub(in crate::tracking) async fn is_profiled(&self, experiment: ExperimentId) -> Result<bool> {
        let sql = "
            SELECT EXISTS (SELECT 1 FROM plans WHERE experiment = ? AND outline ->> 'profile')";
        let asking = query_scalar(sql).bind(experiment);
        Ok(asking.fetch_one(&self.database.readers).await?)
    }

    pub(in crate::tracking) async fn series_of_alert(
        &self,
        alert: AlertId,
    ) -> Result<Vec<AlertSeries>> {
        let sql = "
            SELECT x.series, s.label, s.metric, s.unit, x.state, x.experiment, x.change, x.detail
            FROM alert_series x JOIN series s ON s.id = x.series
            WHERE x.alert = ?
            ORDER BY x.series";
        Ok(query_as(sql)
            .bind(alert)
            .fetch_all(&self.database.readers)
            .await?)
    }
}
