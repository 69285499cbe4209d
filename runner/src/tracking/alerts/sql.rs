//! Alerts, and the series that each is about.

use sqlx::types::Json;
use sqlx::{FromRow, query, query_as, query_scalar};

use super::{Alert, AlertFilter, AlertKind, AlertPage, AlertSeries, AlertState};
use crate::base::error::{Error, Result};
use crate::base::ids::{AlertId, ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::database::{page, page_size};
use crate::report::Difference;
use crate::tracking::detect::Change;
use crate::tracking::store::TrackingStore;
use crate::tracking::webhooks;
use crate::tracking::webhooks::Delivery;

macro_rules! select {
    ($rest:literal) => {
        concat!("SELECT a.id, kind, state, m.name AS machine, track, experiment, at, previous, causes,
            (SELECT count(*) FROM experiments WHERE alert = a.id) AS reruns FROM alerts a CROSS JOIN machines m ON m.id = a.machine ", $rest)
    };
}

/// Something that was seen in one series.
pub struct Finding {
    pub kind: AlertKind,
    pub series: SeriesId,
    /// The first experiment that shows it, and its time.
    pub experiment: ExperimentId,
    pub since: Moment,
    pub previous: Option<ExperimentId>,
    /// The experiment at whose end it was noticed.
    pub seen: ExperimentId,
    pub causes: Vec<Difference>,
    pub change: Option<Change>,
    pub detail: Option<String>,
}

/// A series' part in an alert.
#[derive(FromRow)]
pub struct Suspicion {
    pub alert: AlertId,
    pub series: SeriesId,
    pub kind: AlertKind,
    pub state: AlertState,

    pub since: Moment,
    pub seen: ExperimentId,
}

impl TrackingStore {
    /// Adds a finding to the open alert of its day, or else to a new one.
    pub async fn raise(&self, finding: &Finding) -> Result<AlertId> {
        let mut tx = self.database.write().await?;
        let sql = "SELECT a.id FROM series s JOIN alerts a ON a.machine = s.machine AND a.track = s.track
            WHERE s.id = ?1 AND kind = ?2 AND a.state IN ('provisional', 'confirmed') AND at BETWEEN ?3 - ?3 % 86400000000 AND ?3 - ?3 % 86400000000 + 86399999999
            AND NOT EXISTS (SELECT 1 FROM alert_series WHERE alert = a.id AND series = s.id) ORDER BY a.id DESC LIMIT 1";
        let open = query_scalar(sql)
            .bind(finding.series)
            .bind(finding.kind)
            .bind(finding.since)
            .fetch_optional(&mut *tx)
            .await?;
        let alert: AlertId = match open {
            Some(alert) => alert,
            None => {
                let sql = "INSERT INTO alerts (kind, state, machine, track, experiment, at, previous, causes)
                    SELECT ?, 'provisional', machine, track, ?, ?, ?, ? FROM series WHERE id = ? RETURNING id";
                let row = query_scalar(sql)
                    .bind(finding.kind)
                    .bind(finding.experiment)
                    .bind(finding.since)
                    .bind(finding.previous);
                row.bind(Json(&finding.causes))
                    .bind(finding.series)
                    .fetch_one(&mut *tx)
                    .await?
            }
        };
        // Only a change needs re-runs: a wrong answer is never retried away.
        let state = if finding.kind == AlertKind::Change {
            AlertState::Provisional
        } else {
            AlertState::Confirmed
        };
        let row = query("INSERT INTO alert_series VALUES (?, ?, ?, ?, ?, ?, ?)")
            .bind(alert)
            .bind(finding.series)
            .bind(state)
            .bind(finding.since);
        row.bind(finding.seen)
            .bind(Json(&finding.change))
            .bind(&finding.detail)
            .execute(&mut *tx)
            .await?;
        tx.commit().await?;
        Ok(alert)
    }

    /// Those of a series or of an alert, the oldest first.
    pub async fn suspicions(
        &self,
        series: Option<SeriesId>,
        alert: Option<AlertId>,
    ) -> Result<Vec<Suspicion>> {
        let sql = "SELECT x.alert, series, kind, x.state, since, seen FROM alert_series x JOIN alerts a ON a.id = x.alert
            WHERE series = ? OR x.alert = ? ORDER BY since, x.alert";
        Ok(query_as(sql)
            .bind(series)
            .bind(alert)
            .fetch_all(&self.database.readers)
            .await?)
    }

    pub async fn settle(
        &self,
        suspicion: &Suspicion,
        state: AlertState,
        change: Option<&Change>,
    ) -> Result<()> {
        let sql = "UPDATE alert_series SET state = ?, change = coalesce(?, change) WHERE alert = ? AND series = ?";
        Ok(query(sql)
            .bind(state)
            .bind(change.map(Json))
            .bind(suspicion.alert)
            .bind(suspicion.series)
            .execute(&self.database.writer)
            .await
            .map(drop)?)
    }

    /// Changes an alert's state, and queues the messages about that with it.
    pub async fn set_alert_state(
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
            query("UPDATE alert_series SET state = 'confirmed' WHERE alert = ? AND state = 'provisional'").bind(alert).execute(&mut *tx).await?;
        }
        webhooks::sql::add(&mut tx, deliveries).await?;
        Ok(tx.commit().await?)
    }

    /// An alert's re-runs: each one's id, the experiment that it repeats, and whether it has ended.
    pub async fn confirmations(
        &self,
        alert: AlertId,
    ) -> Result<Vec<(ExperimentId, Option<ExperimentId>, bool)>> {
        Ok(query_as("SELECT id, parent, finished_at IS NOT NULL FROM experiments WHERE alert = ? ORDER BY id").bind(alert).fetch_all(&self.database.readers).await?)
    }

    pub async fn alert_of(&self, experiment: ExperimentId) -> Result<Option<AlertId>> {
        Ok(query_scalar("SELECT alert FROM experiments WHERE id = ?")
            .bind(experiment)
            .fetch_one(&self.database.readers)
            .await?)
    }

    pub async fn alert(&self, id: AlertId) -> Result<Alert> {
        let alert = query_as(select!("WHERE a.id = ?"))
            .bind(id)
            .fetch_optional(&self.database.readers)
            .await?;
        self.with_series(alert.ok_or_else(|| Error::missing("alert", id))?)
            .await
    }

    pub async fn alerts(&self, filter: &AlertFilter) -> Result<AlertPage> {
        let sql = select!(
            "WHERE a.id < ?1 AND (?2 IS NULL OR state = ?2 OR ?2 = 'open' AND state IN ('provisional', 'confirmed')) ORDER BY a.id DESC LIMIT ?3"
        );
        let size = page_size(filter.limit);
        let mut rows: Vec<Alert> = query_as(sql)
            .bind(filter.before.map_or(i64::MAX, |id| id.0))
            .bind(&filter.state)
            .bind(size + 1)
            .fetch_all(&self.database.readers)
            .await?;
        let (next, mut alerts) = (page(&mut rows, size, |last| last.id), Vec::new());
        for alert in rows {
            alerts.push(self.with_series(alert).await?);
        }
        Ok(AlertPage { alerts, next })
    }

    async fn with_series(&self, alert: Alert) -> Result<Alert> {
        let sql = "SELECT series, label, metric, unit, state, change, detail FROM alert_series JOIN series s ON s.id = series WHERE alert = ? ORDER BY series";
        let series: Vec<AlertSeries> = query_as(sql)
            .bind(alert.id)
            .fetch_all(&self.database.readers)
            .await?;
        Ok(alert.with_series(series))
    }
}
