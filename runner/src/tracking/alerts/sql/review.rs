//! Which series are to be reviewed, and the circumstances of their observations.

use std::collections::BTreeMap;

use ranksweep_protocol::Better;
use sqlx::{FromRow, SqliteConnection, query, query_as, query_scalar};

use crate::base::error::Result;
use crate::base::ids::{ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::launch::outcome::{COMMIT, Provenance, secrets};
use crate::queue::COMMIT_LABEL;
use crate::tracking::store::TrackingStore;

/// A series that has changed since its suspicions were worked out.
#[derive(FromRow)]
pub struct SeriesToReview {
    pub id: SeriesId,
    pub revision: i64,
    #[sqlx(json)]
    pub better: Better,
    pub is_primary: bool,
    pub is_level_watched: bool,
    pub watched_from: Moment,
}

#[derive(Default, FromRow)]
struct CircumstancesRow {
    #[sqlx(json)]
    labels: BTreeMap<String, String>,
    #[sqlx(json)]
    provenance: Provenance,
}

/// Marks a series as reviewed, and tells whether it is still as it was when it was fetched.
pub async fn mark_reviewed(tx: &mut SqliteConnection, series: &SeriesToReview) -> Result<bool> {
    let outcome =
        query("UPDATE analyses SET reviewed = revision WHERE series = ? AND revision = ?")
            .bind(series.id)
            .bind(series.revision)
            .execute(tx)
            .await?;
    Ok(outcome.rows_affected() > 0)
}

pub async fn commit_label(
    tx: &mut SqliteConnection,
    experiment: ExperimentId,
) -> Result<Option<String>> {
    let sql = "SELECT (SELECT labels ->> 'commit' FROM experiments WHERE id = ?)";
    Ok(query_scalar(sql).bind(experiment).fetch_one(tx).await?)
}

impl TrackingStore {
    /// Leaves out the series that an import is half way through, whose histories may show a step
    /// that is there neither before nor after it.
    pub(in crate::tracking) async fn series_to_review(&self) -> Result<Vec<SeriesToReview>> {
        let sql = "
            SELECT s.id, a.revision, s.better, s.is_primary, a.is_level_watched, a.watched_from
            FROM analyses a INDEXED BY analyses_to_review CROSS JOIN series s ON s.id = a.series
            WHERE a.reviewed <> a.revision AND a.watched_from IS NOT NULL
                AND NOT EXISTS (
                    SELECT 1 FROM imports i
                    CROSS JOIN observations o ON o.series = s.id
                    CROSS JOIN import_changes c ON c.experiment = o.experiment AND c.import = i.id
                    WHERE i.state <> 'done'
                )
            ORDER BY a.series";
        Ok(query_as(sql).fetch_all(&self.database.readers).await?)
    }

    /// Fetches an observation's labels and provenance as one list.
    pub(in crate::tracking) async fn circumstances(
        &self,
        series: SeriesId,
        experiment: ExperimentId,
    ) -> Result<Provenance> {
        let sql = "
            SELECT e.labels,
                coalesce((SELECT entries FROM provenances WHERE id = o.provenance), '{}')
                    AS provenance
            FROM observations o CROSS JOIN experiments e ON e.id = o.experiment
            WHERE o.series = ? AND o.experiment = ?";
        let row: Option<CircumstancesRow> = query_as(sql)
            .bind(series)
            .bind(experiment)
            .fetch_optional(&self.database.readers)
            .await?;
        let mut row = row.unwrap_or_default();
        secrets::hide_in_provenance(&mut row.provenance, &[]);
        // An experiment of several revisions has no such label, but each of its runs has a commit.
        if let Some(commit) = row.provenance.get(COMMIT) {
            let label = row.labels.entry(COMMIT_LABEL.into());
            label.or_insert_with(|| commit.clone());
        }
        let labels = (row.labels.into_iter()).map(|(key, value)| (format!("label {key}"), value));
        Ok(labels.chain(row.provenance).collect())
    }
}
