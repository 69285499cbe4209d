//! Alerts and their suspicions in the database.

use sqlx::types::Json;
use sqlx::{SqliteConnection, query, query_as, query_scalar};

use super::grouping::{NearbyAlert, REACH};
use super::rerun::Rerun;
use super::suspicion::{NewSuspicion, Suspicion, start_of_current_level};
use super::types::{Alert, AlertSeries, AlertState};
use crate::base::error::{Error, Result};
use crate::base::ids::{AlertId, ExperimentId, SeriesId};
use crate::report::Difference;
use crate::tracking::detect::Change;
use crate::tracking::series::Observation;
use crate::tracking::store::TrackingStore;
use crate::tracking::webhooks::{self, Delivery};

/// The most observations that an alert looks back on.
const LOOK_BACK: u32 = 100;

/// Fetches the alerts on a suspicion's machine and track that start within [`REACH`] of it.
pub async fn nearby_alerts(
    tx: &mut SqliteConnection,
    suspicion: &NewSuspicion,
) -> Result<Vec<NearbyAlert>> {
    let sql = "
        SELECT a.id, a.kind, a.state, a.at,
            EXISTS (SELECT 1 FROM alert_series WHERE alert = a.id AND series = s.id) AS has_series
        FROM series s JOIN alerts a ON a.machine = s.machine AND a.track = s.track
        WHERE s.id = ? AND a.at BETWEEN ? AND ?";
    Ok(query_as(sql)
        .bind(suspicion.series)
        .bind(suspicion.since.plus(-REACH))
        .bind(suspicion.since.plus(REACH))
        .fetch_all(tx)
        .await?)
}

/// Starts a provisional alert, which has no series yet.
pub async fn insert_alert(tx: &mut SqliteConnection, first: &NewSuspicion) -> Result<AlertId> {
    let sql = "
        INSERT INTO alerts (kind, state, machine, track, experiment, at, previous, causes)
        SELECT ?, 'provisional', machine, track, ?, ?, ?, ? FROM series WHERE id = ?
        RETURNING id";
    Ok(query_scalar(sql)
        .bind(first.kind)
        .bind(first.experiment)
        .bind(first.since)
        .bind(first.previous)
        .bind(Json(&first.causes))
        .bind(first.series)
        .fetch_one(tx)
        .await?)
}

pub async fn insert_suspicion(
    tx: &mut SqliteConnection,
    alert: AlertId,
    suspicion: &NewSuspicion,
) -> Result<()> {
    let sql = "
        INSERT INTO alert_series (alert, series, state, since, seen, change, detail)
        VALUES (?, ?, ?, ?, ?, ?, ?)";
    query(sql)
        .bind(alert)
        .bind(suspicion.series)
        .bind(suspicion.state)
        .bind(suspicion.since)
        .bind(suspicion.raised_by)
        .bind(Json(&suspicion.change))
        .bind(&suspicion.detail)
        .execute(tx)
        .await?;
    Ok(())
}

impl TrackingStore {
    /// Fetches the suspicions about a series, the oldest first.
    pub(super) async fn suspicions_of_series(&self, series: SeriesId) -> Result<Vec<Suspicion>> {
        let sql = "
            SELECT x.alert, x.series, a.kind, x.state, x.since, x.seen AS raised_by
            FROM alert_series x JOIN alerts a ON a.id = x.alert
            WHERE x.series = ?
            ORDER BY x.since, x.alert";
        Ok(query_as(sql)
            .bind(series)
            .fetch_all(&self.database.readers)
            .await?)
    }

    /// Fetches the suspicions that make up an alert, the oldest first.
    pub(super) async fn suspicions_of_alert(&self, alert: AlertId) -> Result<Vec<Suspicion>> {
        let sql = "
            SELECT x.alert, x.series, a.kind, x.state, x.since, x.seen AS raised_by
            FROM alert_series x JOIN alerts a ON a.id = x.alert
            WHERE x.alert = ?
            ORDER BY x.since, x.series";
        Ok(query_as(sql)
            .bind(alert)
            .fetch_all(&self.database.readers)
            .await?)
    }

    /// Fetches a series' observations since the last confirmed change among its `suspicions`.
    pub(super) async fn current_level(
        &self,
        series: SeriesId,
        suspicions: &[Suspicion],
    ) -> Result<Vec<Observation>> {
        self.observations(series, start_of_current_level(suspicions), LOOK_BACK)
            .await
    }

    /// Stores the verdict on a suspicion and, if it is given, the better estimate of its change.
    pub(super) async fn settle_suspicion(
        &self,
        suspicion: &Suspicion,
        state: AlertState,
        change: Option<&Change>,
    ) -> Result<()> {
        let sql = "
            UPDATE alert_series SET state = ?, change = coalesce(?, change)
            WHERE alert = ? AND series = ?";
        query(sql)
            .bind(state)
            .bind(change.map(Json))
            .bind(suspicion.alert)
            .bind(suspicion.series)
            .execute(&self.database.writer)
            .await?;
        Ok(())
    }

    /// Changes an alert's state, and queues the webhook calls about that in the same transaction.
    /// To accept an alert is to confirm its open suspicions.
    pub(super) async fn set_alert_state(
        &self,
        alert: AlertId,
        state: AlertState,
        deliveries: &[Delivery],
    ) -> Result<()> {
        let mut tx = self.database.write().await?;
        query("UPDATE alerts SET state = ? WHERE id = ?")
            .bind(state)
            .bind(alert)
            .execute(&mut *tx)
            .await?;
        if state == AlertState::Accepted {
            let sql = "
                UPDATE alert_series SET state = 'confirmed'
                WHERE alert = ? AND state = 'provisional'";
            query(sql).bind(alert).execute(&mut *tx).await?;
        }
        for delivery in deliveries {
            webhooks::sql::put(&mut tx, delivery).await?;
        }
        Ok(tx.commit().await?)
    }

    pub(super) async fn reruns(&self, alert: AlertId) -> Result<Vec<Rerun>> {
        let sql = "
            SELECT id, parent, finished_at IS NOT NULL AS has_ended
            FROM experiments WHERE alert = ? ORDER BY id";
        Ok(query_as(sql)
            .bind(alert)
            .fetch_all(&self.database.readers)
            .await?)
    }

    /// Fetches the alert that an experiment was queued to confirm.
    pub(super) async fn alert_of_rerun(&self, experiment: ExperimentId) -> Result<Option<AlertId>> {
        let sql = "SELECT alert FROM experiments WHERE id = ? AND alert IS NOT NULL";
        Ok(query_scalar(sql)
            .bind(experiment)
            .fetch_optional(&self.database.readers)
            .await?)
    }

    pub(super) async fn provisional_alerts(&self) -> Result<Vec<AlertId>> {
        let sql = "SELECT id FROM alerts WHERE state = 'provisional' ORDER BY id DESC";
        Ok(query_scalar(sql).fetch_all(&self.database.readers).await?)
    }

    /// Fetches an alert without its series.
    pub(super) async fn alert(&self, id: AlertId) -> Result<Alert> {
        let sql = "
            SELECT a.id, a.kind, a.state, m.name AS machine, a.track, a.experiment, a.at,
                a.previous, a.causes,
                (SELECT count(*) FROM experiments WHERE alert = a.id) AS reruns
            FROM alerts a CROSS JOIN machines m ON m.id = a.machine
            WHERE a.id = ?";
        let alert = query_as(sql)
            .bind(id)
            .fetch_optional(&self.database.readers)
            .await?;
        let mut alert: Alert = alert.ok_or_else(|| Error::missing("alert", id))?;
        Difference::hide_secrets(&mut alert.causes);
        Ok(alert)
    }

    /// Fetches the newest `most` alerts before an id, without their series. They are in one of
    /// `states`, if those are given.
    pub(super) async fn alerts(
        &self,
        states: Option<&[AlertState]>,
        before: Option<AlertId>,
        most: u32,
    ) -> Result<Vec<Alert>> {
        let sql = "
            SELECT a.id, a.kind, a.state, m.name AS machine, a.track, a.experiment, a.at,
                a.previous, a.causes,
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

    pub(super) async fn series_of_alert(&self, alert: AlertId) -> Result<Vec<AlertSeries>> {
        let sql = "
            SELECT x.series, s.label, s.metric, s.unit, x.state, x.change, x.detail
            FROM alert_series x JOIN series s ON s.id = x.series
            WHERE x.alert = ?
            ORDER BY x.series";
        Ok(query_as(sql)
            .bind(alert)
            .fetch_all(&self.database.readers)
            .await?)
    }
}
