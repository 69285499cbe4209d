//! The rows that hold alerts' blame.

use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection, query, query_as, query_scalar};

use super::investigation::{Investigation, Stage};
use crate::base::error::Result;
use crate::base::ids::{AlertId, ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::queue::Blame;
use crate::tracking::store::TrackingStore;

#[derive(Clone, Default, PartialEq, FromRow)]
pub struct StoredBlame {
    pub blame: Option<Blame>,
    pub reason: Option<String>,
    /// The series that the investigation follows. `None` stands for the alert's worst.
    pub series: Option<SeriesId>,
    #[sqlx(json)]
    pub investigation: Option<Investigation>,
    /// Since when the alert's message has waited for the investigation, while it does.
    pub held_since: Option<Moment>,
}

/// An investigation that has not ended.
#[derive(FromRow)]
pub struct OpenInvestigation {
    pub alert: AlertId,
    pub is_accepted: bool,
    #[sqlx(json)]
    pub investigation: Investigation,
    pub held_since: Option<Moment>,
}

/// What a series measures.
#[derive(FromRow)]
pub struct Measurand {
    pub point: String,
    pub metric: String,
    pub label: String,
}

/// A run near a step that was measured here, has a value, and is not excluded.
#[derive(FromRow)]
pub struct NearbyRun {
    pub experiment: ExperimentId,
    pub value: f64,
}

impl TrackingStore {
    /// Fetches the runs that come before that of an experiment, the nearest first.
    pub(super) async fn runs_before(
        &self,
        series: SeriesId,
        experiment: ExperimentId,
        count: u32,
    ) -> Result<Vec<NearbyRun>> {
        let sql = "
            SELECT o.experiment, o.value
            FROM observations o CROSS JOIN experiments e ON e.id = o.experiment
            WHERE o.series = ?1 AND o.value IS NOT NULL AND o.excluded IS NULL AND NOT e.imported
                AND (o.at, o.experiment) < (
                    SELECT at, experiment FROM observations WHERE series = ?1 AND experiment = ?2
                )
            ORDER BY o.at DESC, o.experiment DESC LIMIT ?3";
        let runs = query_as(sql).bind(series).bind(experiment).bind(count);
        Ok(runs.fetch_all(&self.database.readers).await?)
    }

    /// Fetches the runs that come after that of an experiment, the nearest first.
    pub(super) async fn runs_after(
        &self,
        series: SeriesId,
        experiment: ExperimentId,
        count: u32,
    ) -> Result<Vec<NearbyRun>> {
        let sql = "
            SELECT o.experiment, o.value
            FROM observations o CROSS JOIN experiments e ON e.id = o.experiment
            WHERE o.series = ?1 AND o.value IS NOT NULL AND o.excluded IS NULL AND NOT e.imported
                AND (o.at, o.experiment) > (
                    SELECT at, experiment FROM observations WHERE series = ?1 AND experiment = ?2
                )
            ORDER BY o.at, o.experiment LIMIT ?3";
        let runs = query_as(sql).bind(series).bind(experiment).bind(count);
        Ok(runs.fetch_all(&self.database.readers).await?)
    }

    pub(super) async fn blame(&self, alert: AlertId) -> Result<StoredBlame> {
        let sql = "
            SELECT blame, reason, series, investigation, held_since FROM blames WHERE alert = ?";
        let stored = query_as(sql)
            .bind(alert)
            .fetch_optional(&self.database.readers)
            .await?;
        Ok(stored.unwrap_or_default())
    }

    pub(super) async fn put_blame(&self, alert: AlertId, stored: &StoredBlame) -> Result<()> {
        let investigation = stored.investigation.as_ref();
        let sql = "
            INSERT OR REPLACE INTO blames
                (alert, blame, reason, series, investigation, is_open, held_since)
            SELECT id, ?, ?, (SELECT id FROM series WHERE id = ?), ?, ?, ? FROM alerts WHERE id = ?";
        query(sql)
            .bind(stored.blame)
            .bind(&stored.reason)
            .bind(stored.series)
            .bind(Json(investigation))
            .bind(investigation.is_some_and(|it| it.stage != Stage::Ended))
            .bind(stored.held_since)
            .bind(alert)
            .execute(&self.database.writer)
            .await?;
        Ok(())
    }

    pub(super) async fn open_investigations(&self) -> Result<Vec<OpenInvestigation>> {
        let sql = "
            SELECT b.alert, a.answer IS 'accepted' AS is_accepted, b.investigation, b.held_since
            FROM blames b CROSS JOIN alerts a ON a.id = b.alert
            WHERE b.is_open";
        Ok(query_as(sql).fetch_all(&self.database.readers).await?)
    }

    /// Fetches the investigation of the alert with this uid, if it has ended.
    pub(in crate::tracking) async fn ended_investigation(
        &self,
        alert_uid: &str,
    ) -> Result<Option<Investigation>> {
        let sql = "
            SELECT b.investigation FROM alerts a CROSS JOIN blames b ON b.alert = a.id
            WHERE a.uid = ? AND NOT b.is_open";
        let stored: Option<Json<Option<Investigation>>> = query_scalar(sql)
            .bind(alert_uid)
            .fetch_optional(&self.database.readers)
            .await?;
        Ok(stored.and_then(|json| json.0))
    }

    pub(super) async fn mark_outdated(&self, alert: AlertId) -> Result<()> {
        query("UPDATE alerts SET is_outdated = 1 WHERE id = ?")
            .bind(alert)
            .execute(&self.database.writer)
            .await?;
        Ok(())
    }

    /// Tells whether an experiment exists and has not ended.
    pub(super) async fn is_under_way(&self, experiment: ExperimentId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM experiments WHERE id = ? AND finished_at IS NULL)";
        Ok(query_scalar(sql)
            .bind(experiment)
            .fetch_one(&self.database.readers)
            .await?)
    }

    pub(in crate::tracking::alerts) async fn measurand(
        &self,
        series: SeriesId,
    ) -> Result<Option<Measurand>> {
        let sql = "SELECT point, metric, label FROM series WHERE id = ?";
        Ok(query_as(sql)
            .bind(series)
            .fetch_optional(&self.database.readers)
            .await?)
    }
}

/// Gives an alert the investigation from an archive, unless it has one.
pub async fn import_investigation(
    tx: &mut SqliteConnection,
    alert: AlertId,
    archived: &Investigation,
) -> Result<()> {
    // Its experiments have other ids here.
    let investigation = Investigation {
        stage: Stage::Ended,
        trial: None,
        bisection: None,
        ..archived.clone()
    };
    let sql = "
        INSERT INTO blames (alert, investigation, is_open) VALUES (?, ?, 0)
        ON CONFLICT DO UPDATE SET investigation = excluded.investigation, series = NULL
        WHERE NOT is_open AND investigation ->> 'trial' IS NULL";
    query(sql)
        .bind(alert)
        .bind(Json(investigation))
        .execute(tx)
        .await?;
    Ok(())
}
