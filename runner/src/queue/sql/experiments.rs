//! Adding, finding and changing experiments.

use itertools::Itertools;
use ranksweep_protocol::Needs;
use serde::Serialize;
use serde_json::json;
use sqlx::types::Json;
use sqlx::{SqliteConnection, query, query_as, query_scalar};

use super::{machines, work};
use crate::base::error::{Error, Result};
use crate::base::ids::{AlertId, ExperimentId, PointId};
use crate::base::moment::Moment;
use crate::database::search::{Search, by_id, search};
use crate::database::{Database, page, page_size};
use crate::experiment::plan::{Labels, Outline, Point};
use crate::queue::store::QueueStore;
use crate::queue::{Experiment, ExperimentFilter, ExperimentPage, Origin};

/// Bounds the memory that inserting takes.
const POINTS_AT_ONCE: usize = 250;

const SELECT: &str = "SELECT s.*, CASE WHEN finished_at IS NULL AND passed + failed > 0
    THEN wall / (passed + failed) * (planned - passed - failed) END AS seconds_left";

pub struct NewExperiment {
    pub uid: String,
    pub name: String,
    pub labels: Labels,
    pub track: Option<String>,
    pub priority: i32,
    pub origin: Origin,
    pub parent: Option<ExperimentId>,
    pub alert: Option<AlertId>,
    pub idempotency_key: Option<String>,
    pub submitted_at: Moment,
    pub not_before: Moment,
    pub source: String,
    pub outline: Outline,
    pub points: Vec<NewPoint>,
}

#[derive(Serialize)]
pub struct NewPoint {
    pub point: Point,
    /// Its machine's label.
    pub machine: String,
    pub needs: Option<Needs>,
    pub expected_wall: Option<f64>,
}

impl QueueStore {
    /// Queues an experiment with its first rounds. A known idempotency key gives its experiment.
    pub async fn enqueue(&self, new: &NewExperiment) -> Result<ExperimentId> {
        let mut tx = self.database.write().await?;
        if let Some(id) = by_key(&mut tx, new.idempotency_key.as_deref(), &new.source).await? {
            return Ok(id);
        }
        let (id, points) = insert(&mut tx, new).await?;
        work::add_rounds(
            &mut tx,
            id,
            new.outline.seed.unwrap_or(0),
            &points,
            new.outline.launches.min,
        )
        .await?;
        tx.commit().await?;
        Ok(id)
    }

    pub async fn by_idempotency_key(
        &self,
        key: Option<&str>,
        source: &str,
    ) -> Result<Option<ExperimentId>> {
        by_key(&mut *self.database.readers.acquire().await?, key, source).await
    }

    pub async fn experiment(&self, id: ExperimentId) -> Result<Experiment> {
        find(&self.database, id).await
    }

    pub async fn experiments(&self, filter: &ExperimentFilter) -> Result<ExperimentPage> {
        let label = filter.label.as_deref().map(|label| {
            label
                .split_once('=')
                .map_or((label, None), |(key, value)| (key, Some(value)))
        });
        // A label's text as it is stored narrows the rows to look at.
        let stored = label.map(|(key, value)| json!(value.unwrap_or(key)).to_string());
        let text = filter.search.as_deref().or(stored.as_deref());
        let Search { mut sql, id } = search(SELECT, "experiments", text);
        if let Some(before) = filter.before {
            sql.push(format_args!(" AND {id} < ")).push_bind(before);
        }
        match filter.state.as_deref() {
            Some("active") => _ = sql.push(" AND s.id IN (SELECT id FROM experiments INDEXED BY experiments_active WHERE finished_at IS NULL)"),
            Some(state) => _ = sql.push(" AND state = ").push_bind(state),
            None => {}
        }
        if let Some((key, value)) = label {
            sql.push(" AND EXISTS (SELECT 1 FROM json_each(labels) WHERE key = ")
                .push_bind(key);
            sql.push(" AND value = coalesce(")
                .push_bind(value)
                .push(", value))");
        }
        let size = page_size(filter.limit);
        sql.push(format_args!(" ORDER BY {id} DESC LIMIT "))
            .push_bind(size + 1);
        let mut experiments: Vec<Experiment> = sql
            .build_query_as()
            .fetch_all(&self.database.readers)
            .await?;
        Ok(ExperimentPage {
            next: page(&mut experiments, size, |last| last.id),
            experiments,
        })
    }

    /// Whether its results were measured elsewhere.
    pub async fn is_imported(&self, id: ExperimentId) -> Result<bool> {
        Ok(
            query_scalar("SELECT imported FROM experiments WHERE id = ?")
                .bind(id)
                .fetch_one(&self.database.readers)
                .await?,
        )
    }

    /// An experiment's points as they were queued.
    pub async fn points(&self, id: ExperimentId) -> Result<Vec<NewPoint>> {
        type Row = (Json<Point>, String, Json<Option<Needs>>, Option<f64>);
        let rows: Vec<Row> = query_as(
            "SELECT definition, machine, needs, wall FROM points WHERE experiment = ? ORDER BY id",
        )
        .bind(id)
        .fetch_all(&self.database.readers)
        .await?;
        Ok(rows
            .into_iter()
            .map(|(point, machine, needs, expected_wall)| NewPoint {
                point: point.0,
                machine,
                needs: needs.0,
                expected_wall,
            })
            .collect())
    }

    pub async fn source(&self, id: ExperimentId) -> Result<String> {
        let source = query_scalar("SELECT source FROM plans WHERE experiment = ?")
            .bind(id)
            .fetch_optional(&self.database.readers)
            .await?;
        source.ok_or_else(|| Error::missing("experiment", id))
    }

    /// The latest finished experiment that has these labels, and one of these points measured.
    pub async fn latest_with(
        &self,
        labels: &Labels,
        keys: &[&str],
    ) -> Result<Option<ExperimentId>> {
        let sql = "SELECT e.id FROM experiments e WHERE state IN ('passed', 'failed') AND passed > 0 AND origin <> 'confirmation'
            AND NOT EXISTS (SELECT key, value FROM json_each(?1) EXCEPT SELECT key, value FROM json_each(e.labels))
            AND EXISTS (SELECT 1 FROM points WHERE experiment = e.id AND +key IN (SELECT value FROM json_each(?2)))
            ORDER BY submitted_at DESC, e.id DESC LIMIT 1";
        Ok(query_scalar(sql)
            .bind(Json(labels))
            .bind(Json(keys))
            .fetch_optional(&self.database.readers)
            .await?)
    }

    /// For each point's key and machine, how long its launches took when it last ran.
    pub async fn last_walls(&self, points: &[(&str, &str)]) -> Result<Vec<Option<f64>>> {
        let sql = "SELECT (SELECT wall FROM points WHERE points.key = wanted.value ->> 0 AND machine = wanted.value ->> 1 AND wall IS NOT NULL
            ORDER BY experiment DESC LIMIT 1) FROM json_each(?) wanted";
        Ok(query_scalar(sql)
            .bind(Json(points))
            .fetch_all(&self.database.readers)
            .await?)
    }

    /// What an experiment, the one that it repeats and all other repeats of that have used.
    pub async fn node_hours_spent(&self, id: ExperimentId) -> Result<f64> {
        let sql = "WITH root AS (SELECT coalesce(family, id) AS id FROM experiments WHERE id = ?)
            SELECT total(node_seconds) / 3600 FROM experiments e, root WHERE e.id = root.id OR e.family = root.id";
        Ok(query_scalar(sql)
            .bind(id)
            .fetch_one(&self.database.readers)
            .await?)
    }

    pub async fn set_paused(&self, id: ExperimentId, paused: bool) -> Result<()> {
        let sql = "UPDATE experiments SET state = CASE WHEN ? THEN 'paused' WHEN started_at IS NULL THEN 'queued' ELSE 'running' END
            WHERE id = ? AND finished_at IS NULL";
        Ok(query(sql)
            .bind(paused)
            .bind(id)
            .execute(&self.database.writer)
            .await
            .map(drop)?)
    }

    pub async fn set_priority(&self, id: ExperimentId, priority: i32) -> Result<()> {
        Ok(query("UPDATE experiments SET priority = ? WHERE id = ?")
            .bind(priority)
            .bind(id)
            .execute(&self.database.writer)
            .await
            .map(drop)?)
    }

    /// The dispatcher ends it, once its processes have gone.
    pub async fn request_cancel(&self, id: ExperimentId) -> Result<()> {
        Ok(
            query("UPDATE experiments SET cancelling = 1 WHERE id = ? AND finished_at IS NULL")
                .bind(id)
                .execute(&self.database.writer)
                .await
                .map(drop)?,
        )
    }

    /// With it go its launches, and its part in series and alerts.
    pub async fn delete(&self, id: ExperimentId) -> Result<()> {
        let mut tx = self.database.write().await?;
        let sql = "DELETE FROM series WHERE id IN (SELECT series FROM observations WHERE experiment = ?1)
            AND NOT EXISTS (SELECT 1 FROM observations WHERE series = series.id AND experiment <> ?1)";
        query(sql).bind(id).execute(&mut *tx).await?;
        query("DELETE FROM experiments WHERE id = ?")
            .bind(id)
            .execute(&mut *tx)
            .await?;
        query("DELETE FROM alerts WHERE id NOT IN (SELECT alert FROM alert_series)")
            .execute(&mut *tx)
            .await?;
        Ok(tx.commit().await?)
    }
}

pub async fn find(database: &Database, id: ExperimentId) -> Result<Experiment> {
    by_id(SELECT, "experiments", id.0)
        .build_query_as()
        .fetch_optional(&database.readers)
        .await?
        .ok_or_else(|| Error::missing("experiment", id))
}

async fn by_key(
    connection: &mut SqliteConnection,
    key: Option<&str>,
    source: &str,
) -> Result<Option<ExperimentId>> {
    let sql = "SELECT id, source = ? FROM experiments JOIN plans ON experiment = id WHERE idempotency_key = ?";
    match query_as(sql)
        .bind(source)
        .bind(key)
        .fetch_optional(connection)
        .await?
    {
        Some((id, false)) => Err(Error::invalid(format!(
            "this Idempotency-Key was used for experiment {id}, which had another body: choose a new key"
        ))),
        found => Ok(found.map(|(id, _): (ExperimentId, bool)| id)),
    }
}

/// An experiment and its points, with no launches yet.
pub async fn insert(
    tx: &mut SqliteConnection,
    new: &NewExperiment,
) -> Result<(ExperimentId, Vec<PointId>)> {
    let sql = "INSERT INTO experiments (uid, name, labels, kernels, track, state, priority, origin, parent, family, alert, idempotency_key, submitted_at, not_before, points)
        VALUES (?1, ?2, ?3, ?4, ?5, 'queued', ?6, ?7, ?8, (SELECT coalesce(family, id) FROM experiments WHERE id = ?8), ?9, ?10, ?11, ?12, ?13) RETURNING id";
    let kernels = new
        .outline
        .kernels
        .iter()
        .map(|kernel| &kernel.name)
        .collect_vec();
    let row = query_scalar(sql)
        .bind(&new.uid)
        .bind(&new.name)
        .bind(Json(&new.labels))
        .bind(Json(kernels))
        .bind(&new.track);
    let row = row
        .bind(new.priority)
        .bind(new.origin)
        .bind(new.parent)
        .bind(new.alert)
        .bind(&new.idempotency_key);
    let id: ExperimentId = row
        .bind(new.submitted_at)
        .bind(new.not_before)
        .bind(new.points.len() as u32)
        .fetch_one(&mut *tx)
        .await?;

    let labels = new
        .points
        .iter()
        .map(|point| &point.machine)
        .unique()
        .collect_vec();
    for label in &labels {
        machines::ensure(tx, label).await?;
    }
    let plan = query("INSERT INTO plans VALUES (?, ?, ?, ?, ?)")
        .bind(id)
        .bind(Json(labels))
        .bind(new.outline.timeout);
    plan.bind(Json(&new.outline))
        .bind(&new.source)
        .execute(&mut *tx)
        .await?;
    let sql = "INSERT INTO points (experiment, key, machine, wall, needs, definition)
        SELECT ?, value ->> '$.point.key', value ->> 'machine', value ->> 'expected_wall', value -> 'needs', value -> 'point' FROM jsonb_each(?)";
    for points in new.points.chunks(POINTS_AT_ONCE) {
        query(sql)
            .bind(id)
            .bind(Json(points))
            .execute(&mut *tx)
            .await?;
    }
    Ok((
        id,
        query_scalar("SELECT id FROM points WHERE experiment = ? ORDER BY id")
            .bind(id)
            .fetch_all(tx)
            .await?,
    ))
}
