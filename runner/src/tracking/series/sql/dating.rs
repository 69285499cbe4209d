//! Finds the runs between which the run of a commit belongs.

use futures_util::TryStreamExt;
use sqlx::{FromRow, SqliteConnection, query, query_as, query_scalar};

use crate::base::error::Result;
use crate::base::ids::{ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::experiment::plan::CommitPlace;
use crate::tracking::series::dating::{CommitRun, DatedRun, Neighbours};

#[derive(FromRow)]
struct DatedRunRow {
    at: Moment,
    commit_position: Option<u32>,
    committed_at: Moment,
    submitted_at: Moment,
}

impl From<DatedRunRow> for DatedRun {
    fn from(row: DatedRunRow) -> Self {
        let place = CommitPlace {
            position: row.commit_position,
            date: row.committed_at,
        };
        let run = CommitRun {
            place,
            submitted_at: row.submitted_at,
        };
        Self { run, at: row.at }
    }
}

/// Fetches the time of an experiment's observation, if the series has that already.
pub async fn stored_time(
    tx: &mut SqliteConnection,
    series: SeriesId,
    experiment: ExperimentId,
) -> Result<Option<Moment>> {
    let sql = "
        SELECT at FROM observations INDEXED BY observations_by_experiment
        WHERE experiment = ? AND series = ?";
    Ok(query_scalar(sql)
        .bind(experiment)
        .bind(series)
        .fetch_optional(tx)
        .await?)
}

/// Goes back through a series from its end, so a run of the newest commit reads only one row.
pub async fn neighbours(
    tx: &mut SqliteConnection,
    series: SeriesId,
    run: &CommitRun,
) -> Result<Neighbours> {
    let sql = "
        SELECT o.at, o.commit_position, o.committed_at, e.submitted_at
        FROM observations o CROSS JOIN experiments e ON e.id = o.experiment
        WHERE o.series = ? AND o.committed_at IS NOT NULL
        ORDER BY o.at DESC, o.experiment DESC";
    let mut rows = query_as::<_, DatedRunRow>(sql).bind(series).fetch(tx);
    let mut neighbours = Neighbours::default();
    while let Some(row) = rows.try_next().await? {
        let other = DatedRun::from(row);
        if !run.precedes(&other.run) {
            neighbours.before = Some(other);
            break;
        }
        neighbours.after = Some(other);
    }
    Ok(neighbours)
}

/// Gives an experiment the latest time of its observations, by which baselines are chosen.
pub async fn date_experiment(
    tx: &mut SqliteConnection,
    experiment: ExperimentId,
    at: Moment,
) -> Result<()> {
    query("UPDATE experiments SET dated_at = max(coalesce(dated_at, ?1), ?1) WHERE id = ?2")
        .bind(at)
        .bind(experiment)
        .execute(tx)
        .await?;
    Ok(())
}
