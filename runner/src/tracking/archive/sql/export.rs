//! Reads whole experiments for an archive.

use sqlx::{FromRow, query_as, query_scalar};

use super::machines::known_machines;
use crate::base::error::{Error, Result};
use crate::base::host::host_name;
use crate::base::ids::{ExperimentId, LaunchId};
use crate::experiment::plan::{Outline, Point};
use crate::queue::sql::experiments;
use crate::report::{read_judgement, read_results};
use crate::tracking::archive::exclusions::{StoredExclusion, by_own_points};
use crate::tracking::archive::machines::ArchivedMachine;
use crate::tracking::archive::records::{ArchivedExclusion, ArchivedExperiment, ArchivedPoint};
use crate::tracking::series::sql::launchers::merged_launchers;
use crate::tracking::store::TrackingStore;

#[derive(FromRow)]
pub struct LaunchToArchive {
    pub id: LaunchId,
    /// The place of its point in the experiment.
    pub point_place: u32,
    pub round: u32,
    pub is_profiled: bool,
}

#[derive(FromRow)]
struct PlanRow {
    uid: String,
    source: String,
    #[sqlx(json)]
    outline: Outline,
    against_uid: Option<String>,
}

#[derive(FromRow)]
struct ArchivedPointRow {
    #[sqlx(json)]
    definition: Point,
    machine: String,
}

impl TrackingStore {
    /// Lists the experiments that have ended, the oldest first.
    pub async fn ended_experiments(&self) -> Result<Vec<ExperimentId>> {
        let sql = "SELECT id FROM experiments WHERE finished_at IS NOT NULL ORDER BY id";
        Ok(query_scalar(sql).fetch_all(&self.database.readers).await?)
    }

    pub async fn id_of_uid(&self, uid: &str) -> Result<ExperimentId> {
        query_scalar("SELECT id FROM experiments WHERE uid = ?")
            .bind(uid)
            .fetch_optional(&self.database.readers)
            .await?
            .ok_or_else(|| Error::missing("experiment", "with this uid"))
    }

    pub async fn archived_experiment(&self, id: ExperimentId) -> Result<ArchivedExperiment> {
        let experiment = experiments::find(&self.database, id).await?;
        let sql = "
            SELECT e.uid, p.source, p.outline, baseline.uid AS against_uid
            FROM experiments e
            JOIN plans p ON p.experiment = e.id
            LEFT JOIN experiments baseline
                ON baseline.id = p.outline ->> '$.compare.against.experiment'
            WHERE e.id = ?";
        let plan: PlanRow = query_as(sql)
            .bind(id)
            .fetch_optional(&self.database.readers)
            .await?
            .ok_or_else(|| Error::missing("experiment", id))?;
        let judgement = read_judgement(&mut *self.database.readers.acquire().await?, id).await?;
        let points = self.archived_points(id).await?;
        Ok(ArchivedExperiment {
            uid: plan.uid,
            name: experiment.name,
            labels: experiment.labels,
            track: experiment.track,
            state: experiment.state,
            gate: experiment.gate,
            judgement,
            origin: experiment.origin,
            submitted_at: experiment.submitted_at,
            finished_at: experiment.finished_at,
            source: plan.source,
            outline: plan.outline,
            against: plan.against_uid,
            machines: self.archived_machines(&points).await?,
            points,
            exclusions: self.archived_exclusions(id).await?,
        })
    }

    pub async fn launches_to_archive(&self, id: ExperimentId) -> Result<Vec<LaunchToArchive>> {
        let sql = "
            WITH places AS (
                SELECT id, row_number() OVER (ORDER BY id) - 1 AS place
                FROM points WHERE experiment = ?
            )
            SELECT l.id, places.place AS point_place, l.round, l.is_profiled
            FROM places CROSS JOIN launches l ON l.point = places.id
            ORDER BY l.id";
        Ok(query_as(sql)
            .bind(id)
            .fetch_all(&self.database.readers)
            .await?)
    }

    async fn archived_points(&self, id: ExperimentId) -> Result<Vec<ArchivedPoint>> {
        let sql = "
            SELECT p.definition, m.name AS machine
            FROM points p
            JOIN machine_labels l ON l.label = p.machine
            JOIN machines m ON m.id = l.machine
            WHERE p.experiment = ?
            ORDER BY p.id";
        let rows: Vec<ArchivedPointRow> = query_as(sql)
            .bind(id)
            .fetch_all(&self.database.readers)
            .await?;
        let archived = |row: ArchivedPointRow| ArchivedPoint {
            point: row.definition,
            machine: row.machine,
        };
        Ok(rows.into_iter().map(archived).collect())
    }

    async fn archived_machines(&self, points: &[ArchivedPoint]) -> Result<Vec<ArchivedMachine>> {
        let mut connection = self.database.readers.acquire().await?;
        let known = known_machines(&mut connection).await?;
        let launchers = merged_launchers(&mut connection).await?;
        let this_host = host_name();
        let used = known
            .iter()
            .filter(|machine| points.iter().any(|point| point.machine == machine.name));
        let archived = used.map(|machine| ArchivedMachine {
            launchers: launchers.of(&machine.name).clone(),
            ..ArchivedMachine::of(machine, &known, &this_host)
        });
        Ok(archived.collect())
    }

    async fn archived_exclusions(&self, id: ExperimentId) -> Result<Vec<ArchivedExclusion>> {
        let mut snapshot = self.database.readers.begin().await?;
        let sql = "
            SELECT s.identity, s.params, s.point, s.label, s.metric, s.unit, s.better,
                s.is_primary, o.excluded AS reason
            FROM observations o JOIN series s ON s.id = o.series
            WHERE o.experiment = ? AND o.excluded IS NOT NULL";
        let stored: Vec<StoredExclusion> = query_as(sql).bind(id).fetch_all(&mut *snapshot).await?;
        if stored.is_empty() {
            return Ok(Vec::new());
        }
        let results = read_results(&mut snapshot, id).await?;
        let launchers = merged_launchers(&mut snapshot).await?;
        Ok(by_own_points(stored, &results, &launchers))
    }
}
