//! The rows of suspicions.

use sqlx::types::Json;
use sqlx::{SqliteConnection, query, query_as};

use crate::base::error::Result;
use crate::base::ids::{AlertId, SeriesId};
use crate::report::Difference;
use crate::tracking::alerts::suspicion::{StoredSuspicion, Suspicion};
use crate::tracking::store::TrackingStore;

/// Adds a suspicion to an alert, or replaces the one that it has about that series.
pub async fn put(
    tx: &mut SqliteConnection,
    alert: AlertId,
    series: SeriesId,
    suspicion: &Suspicion,
) -> Result<()> {
    let sql = "
        INSERT INTO alert_series (
            alert, series, state, experiment, since, until, previous, causes, change, detail,
            evidence, to_repeat, is_announced
        )
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET
            state = excluded.state, experiment = excluded.experiment, since = excluded.since,
            until = excluded.until, previous = excluded.previous, causes = excluded.causes,
            change = excluded.change, detail = excluded.detail, evidence = excluded.evidence,
            to_repeat = excluded.to_repeat, is_announced = excluded.is_announced";
    query(sql)
        .bind(alert)
        .bind(series)
        .bind(suspicion.state)
        .bind(suspicion.experiment)
        .bind(suspicion.since)
        .bind(suspicion.until)
        .bind(suspicion.previous)
        .bind(Json(&suspicion.causes))
        .bind(Json(&suspicion.change))
        .bind(&suspicion.detail)
        .bind(suspicion.evidence)
        .bind(suspicion.to_repeat)
        .bind(suspicion.is_announced)
        .execute(tx)
        .await?;
    Ok(())
}

pub async fn move_to(
    tx: &mut SqliteConnection,
    suspicion: &StoredSuspicion,
    alert: AlertId,
) -> Result<()> {
    query("UPDATE alert_series SET alert = ? WHERE alert = ? AND series = ?")
        .bind(alert)
        .bind(suspicion.alert)
        .bind(suspicion.series)
        .execute(tx)
        .await?;
    Ok(())
}

/// Notes that people are told of an alert's confirmed suspicions.
pub async fn mark_announced(tx: &mut SqliteConnection, alert: AlertId) -> Result<()> {
    query("UPDATE alert_series SET is_announced = 1 WHERE alert = ? AND state = 'confirmed'")
        .bind(alert)
        .execute(tx)
        .await?;
    Ok(())
}

impl TrackingStore {
    pub(in crate::tracking) async fn suspicions_of_series(
        &self,
        series: SeriesId,
    ) -> Result<Vec<StoredSuspicion>> {
        self.suspicions(None, Some(series)).await
    }

    /// Fetches the suspicions that make up an alert, in the order of their series.
    pub(in crate::tracking) async fn suspicions_of_alert(
        &self,
        alert: AlertId,
    ) -> Result<Vec<StoredSuspicion>> {
        self.suspicions(Some(alert), None).await
    }

    async fn suspicions(
        &self,
        alert: Option<AlertId>,
        series: Option<SeriesId>,
    ) -> Result<Vec<StoredSuspicion>> {
        let sql = "
            SELECT x.alert, x.series, a.kind, a.answer, x.state, x.experiment, x.since, x.until,
                x.previous, x.causes, x.change, x.detail, x.evidence, x.to_repeat, x.is_announced,
                (SELECT labels ->> 'commit' FROM experiments WHERE id = x.experiment)
                    AS commit_label
            FROM alert_series x CROSS JOIN alerts a ON a.id = x.alert
            WHERE x.alert = ? OR x.series = ?
            ORDER BY +x.series, +x.alert";
        let mut suspicions: Vec<StoredSuspicion> = query_as(sql)
            .bind(alert)
            .bind(series)
            .fetch_all(&self.database.readers)
            .await?;
        for stored in &mut suspicions {
            Difference::hide_secrets(&mut stored.suspicion.causes);
        }
        Ok(suspicions)
    }
}
