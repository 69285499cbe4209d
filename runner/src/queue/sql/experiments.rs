//! Adds an experiment, and finds one.

use itertools::Itertools;
use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection, query, query_as, query_scalar};

use super::programs::{self, Holder};
use super::{definitions, machines, work};
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, PointId};
use crate::database::Database;
use crate::experiment::settings::Definitions;
use crate::queue::store::QueueStore;
use crate::queue::{Experiment, NewExperiment, NewPoint};

/// Bounds the memory that inserting takes.
const POINTS_AT_ONCE: usize = 250;

impl QueueStore {
    /// Queues an experiment with its first rounds. A known idempotency key gives its experiment.
    pub async fn enqueue(
        &self,
        experiment: &NewExperiment,
        frozen: &Definitions,
    ) -> Result<ExperimentId> {
        let mut tx = self.database.write().await?;
        let key = experiment.idempotency_key.as_deref();
        if let Some(id) = by_idempotency_key(&mut tx, key, &experiment.source).await? {
            return Ok(id);
        }
        let (id, points) = insert(&mut tx, experiment).await?;
        definitions::put(&mut tx, id, frozen).await?;
        programs::hold(&mut tx, Holder::Experiment(id), &experiment.stored_programs).await?;
        let outline = &experiment.outline;
        let seed = outline.seed.unwrap_or(0);
        let starting = points.into_iter().zip(&experiment.points);
        let starting = starting.filter(|(_, planned)| outline.starts_with(&planned.point));
        let points = starting.map(|(id, _)| id).collect_vec();
        query("UPDATE experiments SET spared_starts = 0 WHERE id = ?")
            .bind(id)
            .execute(&mut *tx)
            .await?;
        work::add_rounds(&mut tx, id, seed, &points, outline.first_rounds()).await?;
        tx.commit().await?;
        Ok(id)
    }

    /// Finds the experiment that was submitted with a key. It is an error if its source differs.
    pub async fn by_idempotency_key(
        &self,
        key: Option<&str>,
        source: &str,
    ) -> Result<Option<ExperimentId>> {
        let mut connection = self.database.readers.acquire().await?;
        by_idempotency_key(&mut connection, key, source).await
    }

    pub async fn experiment(&self, id: ExperimentId) -> Result<Experiment> {
        find(&self.database, id).await
    }

    /// Whether its results were measured elsewhere.
    pub async fn is_imported(&self, id: ExperimentId) -> Result<bool> {
        let imported = query_scalar("SELECT imported FROM experiments WHERE id = ?")
            .bind(id)
            .fetch_one(&self.database.readers)
            .await?;
        Ok(imported)
    }

    /// What an experiment, the one that it repeats and all other repeats of that have used.
    pub async fn node_hours_spent(&self, id: ExperimentId) -> Result<f64> {
        let sql = "
            WITH original AS (SELECT coalesce(family, id) AS id FROM experiments WHERE id = ?)
            SELECT total(
                e.node_seconds + (SELECT total(node_seconds) FROM overheads WHERE experiment = e.id)
            )
            FROM experiments e, original
            WHERE e.id = original.id OR e.family = original.id";
        let node_seconds: f64 = query_scalar(sql)
            .bind(id)
            .fetch_one(&self.database.readers)
            .await?;
        Ok(node_seconds / 3600.0)
    }
}

pub async fn find(database: &Database, id: ExperimentId) -> Result<Experiment> {
    let mut connection = database.readers.acquire().await?;
    let experiment = with_ids(&mut connection, &[id]).await?.pop();
    experiment.ok_or_else(|| Error::missing("experiment", id))
}

/// Reads experiments, the newest first.
pub(super) async fn with_ids(
    connection: &mut SqliteConnection,
    ids: &[ExperimentId],
) -> Result<Vec<Experiment>> {
    #[derive(FromRow)]
    struct TimedExperimentRow {
        #[sqlx(flatten)]
        experiment: Experiment,
        wall: f64,
    }
    // Rows take the place of the planned points that printed them.
    let sql = "
        SELECT id, name, labels, track, state, gate, priority, origin, parent,
            submitted_at, started_at, finished_at, kernels,
            planned, passed, failed, retries, waiting, wall, backfill IS NOT NULL AS is_in_backfill,
            iif(finished_at IS NULL, planned - nullif(spared_starts, 0), NULL) AS starts,
            coalesce((
                SELECT outline -> '$.bisection.culprits'
                FROM plans WHERE origin = 'bisection' AND experiment = experiments.id
            ), 'null') AS culprits,
            points + (
                SELECT count(DISTINCT key) - count(DISTINCT point)
                FROM row_points WHERE experiment = experiments.id
            ) AS points
        FROM experiments
        WHERE id IN (SELECT value FROM json_each(?))
        ORDER BY id DESC";
    let rows: Vec<TimedExperimentRow> = query_as(sql).bind(Json(ids)).fetch_all(connection).await?;
    let experiments = rows
        .into_iter()
        .map(|row| row.experiment.with_time_left(row.wall));
    Ok(experiments.collect())
}

async fn by_idempotency_key(
    connection: &mut SqliteConnection,
    key: Option<&str>,
    source: &str,
) -> Result<Option<ExperimentId>> {
    #[derive(FromRow)]
    struct Earlier {
        id: ExperimentId,
        source: String,
    }
    let sql = "
        SELECT id, source
        FROM experiments JOIN plans ON experiment = id
        WHERE idempotency_key = ?";
    let earlier: Option<Earlier> = query_as(sql).bind(key).fetch_optional(connection).await?;
    match earlier {
        Some(earlier) if earlier.source != source => Err(Error::invalid(format!(
            "this Idempotency-Key was used for experiment {}, which had another body: \
             choose a new key",
            earlier.id
        ))),
        _ => Ok(earlier.map(|earlier| earlier.id)),
    }
}

/// Stores an experiment and its points, with no definitions and no launches.
///
/// It gives the id of the experiment, and those of its points in their order.
pub async fn insert(
    tx: &mut SqliteConnection,
    experiment: &NewExperiment,
) -> Result<(ExperimentId, Vec<PointId>)> {
    let id = insert_row(tx, experiment).await?;
    insert_plan(tx, id, experiment).await?;
    insert_points(tx, id, &experiment.points).await?;
    let points = query_scalar("SELECT id FROM points WHERE experiment = ? ORDER BY id")
        .bind(id)
        .fetch_all(tx)
        .await?;
    Ok((id, points))
}

pub(super) async fn insert_points(
    tx: &mut SqliteConnection,
    id: ExperimentId,
    points: &[NewPoint],
) -> Result<()> {
    let sql = "
        INSERT INTO points (experiment, key, machine, wall, needs, definition)
        SELECT ?, value ->> '$.point.key', value ->> 'machine', value ->> 'expected_wall',
            value -> 'needs', value -> 'point'
        FROM jsonb_each(?)";
    for points in points.chunks(POINTS_AT_ONCE) {
        query(sql)
            .bind(id)
            .bind(Json(points))
            .execute(&mut *tx)
            .await?;
    }
    Ok(())
}

async fn insert_row(tx: &mut SqliteConnection, experiment: &NewExperiment) -> Result<ExperimentId> {
    let sql = "
        INSERT INTO experiments (
            uid, name, labels, kernels, track, state, priority, origin, alert,
            idempotency_key, submitted_at, not_before, points, parent, family
        )
        VALUES (
            ?, ?, ?, ?, ?, 'queued', ?, ?, ?,
            ?, ?, ?, ?, ?, (SELECT coalesce(family, id) FROM experiments WHERE id = ?)
        )
        RETURNING id";
    let kernels = experiment.outline.kernels.iter();
    let kernel_names = kernels.map(|kernel| &kernel.name).collect_vec();
    let id = query_scalar(sql)
        .bind(&experiment.uid)
        .bind(&experiment.name)
        .bind(Json(&experiment.labels))
        .bind(Json(kernel_names))
        .bind(&experiment.track)
        .bind(experiment.priority)
        .bind(experiment.origin)
        .bind(experiment.alert)
        .bind(&experiment.idempotency_key)
        .bind(experiment.submitted_at)
        .bind(experiment.not_before)
        .bind(experiment.points.len() as u32)
        .bind(experiment.parent)
        .bind(experiment.parent)
        .fetch_one(tx)
        .await?;
    Ok(id)
}

async fn insert_plan(
    tx: &mut SqliteConnection,
    id: ExperimentId,
    experiment: &NewExperiment,
) -> Result<()> {
    let machine_labels = (experiment.points.iter())
        .map(|point| &point.machine)
        .unique()
        .collect_vec();
    for label in &machine_labels {
        machines::ensure(tx, label).await?;
    }
    let sql = "
        INSERT INTO plans (experiment, machines, timeout, outline, source)
        VALUES (?, ?, ?, ?, ?)";
    query(sql)
        .bind(id)
        .bind(Json(machine_labels))
        .bind(experiment.outline.timeout)
        .bind(Json(&experiment.outline))
        .bind(&experiment.source)
        .execute(tx)
        .await?;
    Ok(())
}
