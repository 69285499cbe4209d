//! Whole experiments out of the store, and into it.

use std::collections::HashMap;

use sqlx::types::Json;
use sqlx::{SqliteConnection, query, query_as, query_scalar};

use super::{Archived, ArchivedLaunch, Imported, Record};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, LaunchId, PointId};
use crate::base::state::State;
use crate::experiment::plan::{Against, Outline, Point};
use crate::queue::sql::{experiments, machines, results, work};
use crate::queue::{NewExperiment, NewPoint};
use crate::report;
use crate::tracking::machines::sql::add_note;
use crate::tracking::series::observations;
use crate::tracking::store::TrackingStore;

impl TrackingStore {
    /// The experiments that have ended, the oldest first.
    pub async fn ended(&self) -> Result<Vec<ExperimentId>> {
        Ok(
            query_scalar("SELECT id FROM experiments WHERE finished_at IS NOT NULL ORDER BY id")
                .fetch_all(&self.database.readers)
                .await?,
        )
    }

    /// An experiment, and each launch's id, point and round.
    pub async fn archived(
        &self,
        id: ExperimentId,
    ) -> Result<(Archived, Vec<(LaunchId, usize, u32)>)> {
        let head = experiments::find(&self.database, id).await?;
        let sql = "SELECT uid, source, outline, (SELECT uid FROM experiments WHERE id = outline ->> '$.compare.against.experiment')
            FROM experiments JOIN plans ON experiment = id WHERE id = ?";
        let (uid, source, Json(outline), against): (String, String, Json<Outline>, Option<String>) =
            query_as(sql)
                .bind(id)
                .fetch_one(&self.database.readers)
                .await?;
        let sql = "SELECT p.id, definition, name FROM points p JOIN machine_labels l ON label = p.machine JOIN machines m ON m.id = l.machine WHERE experiment = ? ORDER BY p.id";
        let points: Vec<(PointId, Json<Point>, String)> = query_as(sql)
            .bind(id)
            .fetch_all(&self.database.readers)
            .await?;
        let places: HashMap<PointId, usize> = points.iter().map(|point| point.0).zip(0..).collect();
        let sql = "SELECT point, metric, excluded FROM observations JOIN series s ON s.id = series WHERE experiment = ? AND excluded IS NOT NULL";
        let exclusions = query_as(sql)
            .bind(id)
            .fetch_all(&self.database.readers)
            .await?;
        let launches: Vec<(LaunchId, PointId, u32)> =
            query_as("SELECT id, point, round FROM launches WHERE experiment = ? ORDER BY id")
                .bind(id)
                .fetch_all(&self.database.readers)
                .await?;
        let archived = Archived {
            uid,
            name: head.name,
            labels: head.labels,
            track: head.track,
            state: head.state,
            gate: head.gate,
            origin: head.origin,
            submitted_at: head.submitted_at,
            finished_at: head.finished_at,
            source,
            outline,
            against,
            points: points
                .into_iter()
                .map(|(_, point, machine)| (point.0, machine))
                .collect(),
            exclusions,
        };
        Ok((
            archived,
            launches
                .into_iter()
                .map(|(launch, point, round)| (launch, places[&point], round))
                .collect(),
        ))
    }

    /// All or nothing. Experiments that are here already are passed over.
    pub async fn import(&self, records: impl Iterator<Item = Result<Record>>) -> Result<Imported> {
        let (mut tx, mut counts) = (self.database.write().await?, Imported::default());
        let mut open: Option<Importing> = None;
        for record in records.chain([Ok(Record::End)]) {
            let record = record?;
            if let Record::Launch(launch) = &record {
                if let Some(open) = &open {
                    open.add(&mut tx, launch).await?;
                }
                continue;
            }
            if let Some(open) = open.take() {
                open.finish(&mut tx).await?;
            }
            match record {
                Record::Experiment(archived) => {
                    open = Importing::start(&mut tx, *archived).await?;
                    *if open.is_some() {
                        &mut counts.experiments
                    } else {
                        &mut counts.skipped
                    } += 1;
                }
                Record::Note(note) => {
                    let machine = match &note.machine {
                        Some(label) => Some(machine_name(&mut tx, label).await?),
                        None => None,
                    };
                    add_note(&mut tx, note.at, machine.as_deref(), &note.text).await?;
                }
                _ => {}
            }
        }
        tx.commit().await?;
        Ok(counts)
    }
}

async fn machine_name(tx: &mut SqliteConnection, label: &str) -> Result<String> {
    machines::ensure(tx, label).await?;
    Ok(query_scalar(
        "SELECT name FROM machine_labels JOIN machines ON id = machine WHERE label = ?",
    )
    .bind(label)
    .fetch_one(tx)
    .await?)
}

struct Importing {
    id: ExperimentId,
    points: Vec<PointId>,
    archived: Archived,
}

impl Importing {
    async fn start(tx: &mut SqliteConnection, mut archived: Archived) -> Result<Option<Self>> {
        let find = |uid| {
            query_scalar::<_, ExperimentId>("SELECT id FROM experiments WHERE uid = ?").bind(uid)
        };
        if find(Some(archived.uid.clone()))
            .fetch_optional(&mut *tx)
            .await?
            .is_some()
        {
            return Ok(None);
        }
        if !archived.state.is_final()
            || archived
                .points
                .iter()
                .any(|(point, _)| point.sweep >= archived.outline.sweeps.len())
        {
            return Err(damaged());
        }
        let against = find(archived.against.clone())
            .fetch_optional(&mut *tx)
            .await?;
        if let Some(Some(own)) = archived
            .outline
            .compare
            .as_mut()
            .map(|compare| compare.against.as_mut())
        {
            *own = against.map_or(Against::Labels(Default::default()), Against::Experiment);
        }
        let points = std::mem::take(&mut archived.points)
            .into_iter()
            .map(|(point, machine)| NewPoint {
                point,
                machine,
                needs: None,
                expected_wall: None,
            });
        let new = NewExperiment {
            uid: archived.uid.clone(),
            name: archived.name.clone(),
            labels: archived.labels.clone(),
            track: archived.track.clone(),
            priority: 0,
            origin: archived.origin,
            parent: None,
            alert: None,
            idempotency_key: None,
            submitted_at: archived.submitted_at,
            not_before: archived.submitted_at,
            source: std::mem::take(&mut archived.source),
            outline: std::mem::take(&mut archived.outline),
            definitions: Default::default(),
            points: points.collect(),
        };
        let (id, points) = experiments::insert(tx, &new).await?;
        Ok(Some(Self {
            id,
            points,
            archived,
        }))
    }

    async fn add(&self, tx: &mut SqliteConnection, launch: &ArchivedLaunch) -> Result<()> {
        let sql = "INSERT INTO launches (experiment, point, machine, round, state) SELECT experiment, id, machine, ?, 'cancelled' FROM points WHERE id = ? RETURNING id";
        let id = query_scalar(sql)
            .bind(launch.round)
            .bind(self.points.get(launch.point).ok_or_else(damaged)?)
            .fetch_one(&mut *tx)
            .await?;
        match &launch.outcome {
            Some(outcome) => results::record(tx, id, outcome).await,
            None => Ok(()),
        }
    }

    async fn finish(self, tx: &mut SqliteConnection) -> Result<()> {
        let Self { id, archived, .. } = self;
        query("UPDATE points SET planned = (SELECT count(*) FROM launches WHERE point = points.id) WHERE experiment = ?").bind(id).execute(&mut *tx).await?;
        query("UPDATE experiments SET imported = 1, planned = (SELECT count(*) FROM launches WHERE experiment = ?1) WHERE id = ?1").bind(id).execute(&mut *tx).await?;
        work::end(
            tx,
            id,
            archived.state,
            archived.gate,
            archived.finished_at.unwrap_or(archived.submitted_at),
        )
        .await?;
        if archived.state != State::Cancelled {
            let report = report::read_results(tx, id).await?;
            observations::record(tx, &report, archived.track.as_deref()).await?;
        }
        for (point, metric, reason) in &archived.exclusions {
            let sql = "UPDATE observations SET excluded = ? FROM series s WHERE s.id = series AND experiment = ? AND point = ? AND metric = ?";
            query(sql)
                .bind(reason)
                .bind(id)
                .bind(point)
                .bind(metric)
                .execute(&mut *tx)
                .await?;
        }
        Ok(())
    }
}

fn damaged() -> Error {
    Diagnostic::new("this archive contradicts itself")
        .help("export it again")
        .into()
}
