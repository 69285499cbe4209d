//! Reads alerts and their evidence for an archive, and stores those of one.

use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection, query, query_as, query_scalar};

use super::{alerts, suspicions};
use crate::base::error::Result;
use crate::base::ids::{AlertId, ExperimentId, SeriesId};
use crate::report::Difference;
use crate::tracking::alerts::archive::{
    ArchivedAlert, ArchivedEvidence, ArchivedSuspicion, SeriesReference,
};
use crate::tracking::alerts::blame::import_investigation;
use crate::tracking::alerts::suspicion::Suspicion;
use crate::tracking::alerts::types::AlertState;
use crate::tracking::store::TrackingStore;

#[derive(FromRow)]
struct ObservationKey {
    series: SeriesId,
    experiment: ExperimentId,
}

impl TrackingStore {
    pub(in crate::tracking) async fn archived_evidence(&self) -> Result<Vec<ArchivedEvidence>> {
        let sql = "
            SELECT e.uid AS observed_by, s.point, s.metric, s.params, s.identity,
                coalesce(o.reruns, 'null') AS reruns, coalesce(o.remarks, 'null') AS remarks
            FROM observations o
            CROSS JOIN series s ON s.id = o.series
            CROSS JOIN experiments e ON e.id = o.experiment
            WHERE o.reruns IS NOT NULL OR o.remarks IS NOT NULL
            ORDER BY o.experiment, o.series";
        Ok(query_as(sql).fetch_all(&self.database.readers).await?)
    }

    /// Fetches every alert, the oldest first.
    pub(in crate::tracking) async fn archived_alerts(&self) -> Result<Vec<ArchivedAlert>> {
        let sql = "
            SELECT a.uid, a.answer,
                (SELECT json_group_array(uid) FROM experiments WHERE alert = a.id) AS reruns
            FROM alerts a WHERE a.uid IS NOT NULL ORDER BY a.id";
        let mut alerts: Vec<ArchivedAlert> =
            query_as(sql).fetch_all(&self.database.readers).await?;
        for alert in &mut alerts {
            alert.suspicions = self.archived_suspicions(&alert.uid).await?;
            alert.investigation = self.ended_investigation(&alert.uid).await?;
        }
        Ok(alerts)
    }

    async fn archived_suspicions(&self, alert_uid: &str) -> Result<Vec<ArchivedSuspicion>> {
        let sql = "
            SELECT e.uid AS observed_by, s.point, s.metric, s.params, s.identity,
                (SELECT uid FROM experiments WHERE id = x.previous) AS previous_uid,
                a.kind, x.state, x.experiment, x.since, x.until, x.previous, x.causes, x.change,
                x.detail, x.evidence, x.to_repeat, x.is_announced
            FROM alerts a
            CROSS JOIN alert_series x ON x.alert = a.id
            CROSS JOIN series s ON s.id = x.series
            CROSS JOIN experiments e ON e.id = coalesce(
                (SELECT experiment FROM observations WHERE series = s.id AND at >= x.since
                 ORDER BY at LIMIT 1),
                (SELECT experiment FROM observations WHERE series = s.id ORDER BY at DESC LIMIT 1)
            )
            WHERE a.uid = ?
            ORDER BY x.series";
        let mut suspicions: Vec<ArchivedSuspicion> = query_as(sql)
            .bind(alert_uid)
            .fetch_all(&self.database.readers)
            .await?;
        for archived in &mut suspicions {
            Difference::hide_secrets(&mut archived.suspicion.causes);
        }
        Ok(suspicions)
    }
}

/// Stores an archive's evidence with its observation, unless that was measured here.
pub async fn import_evidence(tx: &mut SqliteConnection, evidence: &ArchivedEvidence) -> Result<()> {
    let Some(observation) = find_observation(tx, &evidence.series).await? else {
        return Ok(());
    };
    let mut reruns = evidence.reruns.clone();
    if let Some(reruns) = &mut reruns {
        reruns.retain(|_, value| value.is_number());
    }
    let sql = "
        UPDATE observations
        SET reruns = iif(length(?1) > length(coalesce(reruns, '')), ?1, reruns), remarks = ?2
        WHERE series = ?3 AND experiment = ?4
            AND (SELECT imported FROM experiments WHERE id = ?4)";
    query(sql)
        .bind(reruns.map(Json))
        .bind(evidence.remarks.as_ref().map(Json))
        .bind(observation.series)
        .bind(observation.experiment)
        .execute(tx)
        .await?;
    Ok(())
}

/// Stores an archive's alert, or adds to the one that is here already what it lacks. An answer that
/// was given here stays, unless the archive's goes further.
pub async fn import_alert(tx: &mut SqliteConnection, archived: &ArchivedAlert) -> Result<()> {
    let mut alert: Option<AlertId> = query_scalar("SELECT id FROM alerts WHERE uid = ?")
        .bind(&archived.uid)
        .fetch_optional(&mut *tx)
        .await?;
    for member in &archived.suspicions {
        let Some(observation) = find_observation(tx, &member.series).await? else {
            continue;
        };
        let series = observation.series;
        let suspicion = localized(tx, member, observation.experiment).await?;
        if is_known(tx, alert, series, &suspicion).await? {
            continue;
        }
        let id = match alert {
            Some(id) => id,
            None => alerts::insert(tx, series, &suspicion, None).await?,
        };
        alert = Some(id);
        suspicions::put(tx, id, series, &suspicion).await?;
        review_anew(tx, series).await?;
    }
    let Some(alert) = alert else {
        return Ok(());
    };
    if let Some(investigation) = &archived.investigation {
        import_investigation(tx, alert, investigation).await?;
    }
    let sql = "
        UPDATE alerts
        SET uid = ?1, is_outdated = 1,
            answer = iif(?2 = 'accepted', ?2, coalesce(answer, ?2))
        WHERE id = ?3";
    query(sql)
        .bind(&archived.uid)
        .bind(archived.answer)
        .bind(alert)
        .execute(&mut *tx)
        .await?;
    let sql = "
        UPDATE experiments SET alert = ?
        WHERE uid IN (SELECT value FROM json_each(?)) AND imported";
    query(sql)
        .bind(alert)
        .bind(Json(&archived.reruns))
        .execute(tx)
        .await?;
    Ok(())
}

/// Gives a suspicion the ids that its experiments have here.
async fn localized(
    tx: &mut SqliteConnection,
    archived: &ArchivedSuspicion,
    experiment: ExperimentId,
) -> Result<Suspicion> {
    let previous = query_scalar("SELECT id FROM experiments WHERE uid = ?")
        .bind(&archived.previous_uid)
        .fetch_optional(tx)
        .await?;
    let suspicion = archived.suspicion.clone();
    Ok(Suspicion {
        experiment,
        previous,
        // The archive's id means nothing here. The next review says what is to be run again.
        to_repeat: None,
        // Announcing it was up to the service that confirmed it.
        is_announced: suspicion.is_announced || suspicion.state == AlertState::Confirmed,
        ..suspicion
    })
}

/// Tells whether a series has its part in this alert already, or has the suspicion in another alert
/// that stands, as after the alert was split here.
async fn is_known(
    tx: &mut SqliteConnection,
    alert: Option<AlertId>,
    series: SeriesId,
    suspicion: &Suspicion,
) -> Result<bool> {
    let sql = "
        SELECT EXISTS (
            SELECT 1 FROM alert_series x CROSS JOIN alerts a ON a.id = x.alert
            WHERE x.series = ? AND (
                x.alert = ? OR (? AND a.kind = ? AND x.since = ? AND x.state <> 'dismissed')
            )
        )";
    Ok(query_scalar(sql)
        .bind(series)
        .bind(alert)
        .bind(suspicion.stands())
        .bind(suspicion.kind)
        .bind(suspicion.since)
        .fetch_one(tx)
        .await?)
}

/// Has a series' suspicions follow its history from now on.
async fn review_anew(tx: &mut SqliteConnection, series: SeriesId) -> Result<()> {
    let sql = "
        UPDATE analyses
        SET revision = revision + 1, watched_from = coalesce(
            watched_from, (SELECT max(at) + 1 FROM observations WHERE series = ?1)
        )
        WHERE series = ?1";
    query(sql).bind(series).execute(tx).await?;
    Ok(())
}

async fn find_observation(
    tx: &mut SqliteConnection,
    reference: &SeriesReference,
) -> Result<Option<ObservationKey>> {
    let sql = "
        SELECT o.series, o.experiment
        FROM (
            SELECT id, 1 AS choice FROM series WHERE identity = ?1 AND params = ?2
            UNION ALL
            SELECT id, 2 FROM series WHERE point = ?3 AND metric = ?4
        ) AS s
        CROSS JOIN observations o ON o.series = s.id
        WHERE o.experiment = (SELECT id FROM experiments WHERE uid = ?5)
        ORDER BY s.choice LIMIT 1";
    Ok(query_as(sql)
        .bind(&reference.identity)
        .bind(&reference.params)
        .bind(&reference.point)
        .bind(&reference.metric)
        .bind(&reference.observed_by)
        .fetch_optional(tx)
        .await?)
}
