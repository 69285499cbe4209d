//! Stores the records of an archive, or those made from another tool's history.

use std::mem::take;

use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection, query, query_as, query_scalar};

use super::arrivals::Arrivals;
use super::exclusions::PendingExclusions;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, PointId};
use crate::base::state::State;
use crate::experiment::plan::{Against, Labels, Outline};
use crate::queue::sql::{experiments, results, work};
use crate::queue::{NewExperiment, NewPoint};
use crate::report::{keep_imported_judgement, read_results};
use crate::tracking::archive::records::{ArchivedExperiment, ArchivedLaunch, Record};
use crate::tracking::store::TrackingStore;
use crate::tracking::{alerts, machines, series};

/// Where records come from, which decides what becomes of an experiment that is here already.
#[derive(Clone, Copy)]
pub enum Source {
    /// The experiment is passed over. If the user has named its machine or its track and it is on
    /// another here, the import is refused, since one experiment cannot be in two places.
    Archive {
        names_machine: bool,
        names_track: bool,
    },
    /// The experiment takes over which way its metrics count, which the user may have corrected.
    OtherTool,
}

/// How many experiments an import has met.
#[derive(Default)]
pub struct Counts {
    pub added: u64,
    pub already_here: u64,
    /// What the user may not expect of where they went.
    pub notes: Vec<String>,
}

impl TrackingStore {
    /// Stores all of the records or, if one fails, none.
    pub async fn import(
        &self,
        records: impl Iterator<Item = Result<Record>>,
        source: Source,
    ) -> Result<Counts> {
        let mut tx = self.database.write().await?;
        let mut import = Import {
            tx: &mut tx,
            source,
            counts: Counts::default(),
            machines: Arrivals::default(),
            exclusions: PendingExclusions::default(),
            current: None,
        };
        for record in records {
            import.add(record?).await?;
        }
        import.finish_experiment().await?;
        let mut counts = import.counts;
        counts.notes = import.machines.notes;
        counts
            .notes
            .extend(import.exclusions.finish(import.tx).await?);
        tx.commit().await?;
        Ok(counts)
    }
}

/// An import in progress.
struct Import<'a> {
    tx: &'a mut SqliteConnection,
    source: Source,
    counts: Counts,
    machines: Arrivals,
    exclusions: PendingExclusions,
    /// The experiment whose launches are coming in. It is `None` for one that is here already.
    current: Option<Incoming>,
}

struct Incoming {
    id: ExperimentId,
    points: Vec<PointId>,
    archived: ArchivedExperiment,
}

/// Where an experiment that is here already has its history.
#[derive(FromRow)]
struct Whereabouts {
    track: Option<String>,
    /// The name of the machine of its first point.
    machine: Option<String>,
}

impl Import<'_> {
    async fn add(&mut self, record: Record) -> Result<()> {
        match record {
            Record::Launch(launch) => self.add_launch(&launch).await,
            Record::Experiment(archived) => {
                self.finish_experiment().await?;
                self.add_experiment(*archived).await
            }
            Record::Note(note) => {
                self.finish_experiment().await?;
                let machine = match &note.machine {
                    Some(name) => Some(self.machine_name(name).await?),
                    None => None,
                };
                machines::sql::add_note(self.tx, note.at, machine.as_deref(), &note.text).await?;
                Ok(())
            }
            Record::Evidence(evidence) => {
                self.finish_experiment().await?;
                alerts::import_evidence(self.tx, &evidence).await
            }
            Record::Alert(alert) => {
                self.finish_experiment().await?;
                alerts::import_alert(self.tx, &alert).await
            }
            Record::RanksweepArchive(_) | Record::End => self.finish_experiment().await,
        }
    }

    async fn add_experiment(&mut self, archived: ArchivedExperiment) -> Result<()> {
        self.machines.describe(&archived.machines);
        let Some(id) = self.find_experiment(&archived.uid).await? else {
            self.counts.added += 1;
            return self.start_experiment(archived).await;
        };
        self.counts.already_here += 1;
        match self.source {
            Source::Archive {
                names_machine,
                names_track,
            } => {
                if names_machine || names_track {
                    let here = self.whereabouts(id).await?;
                    if names_track && here.track != archived.track {
                        return Err(is_elsewhere(id, "track", here.track));
                    }
                    if names_machine
                        && let Some(point) = archived.points.first()
                        && here.machine != Some(self.machine_name(&point.machine).await?)
                    {
                        return Err(is_elsewhere(id, "machine", here.machine));
                    }
                }
                Ok(())
            }
            Source::OtherTool => self.correct_directions(id, &archived).await,
        }
    }

    async fn find_experiment(&mut self, uid: &str) -> Result<Option<ExperimentId>> {
        let sql = "SELECT id FROM experiments WHERE uid = ?";
        Ok(query_scalar(sql)
            .bind(uid)
            .fetch_optional(&mut *self.tx)
            .await?)
    }

    async fn whereabouts(&mut self, id: ExperimentId) -> Result<Whereabouts> {
        let sql = "
            SELECT e.track, m.name AS machine
            FROM experiments e
            LEFT JOIN points p ON p.experiment = e.id
            LEFT JOIN machine_labels l ON l.label = p.machine
            LEFT JOIN machines m ON m.id = l.machine
            WHERE e.id = ?
            ORDER BY p.id LIMIT 1";
        Ok(query_as(sql).bind(id).fetch_one(&mut *self.tx).await?)
    }

    /// Gives a stored experiment, and its series, the directions that `archived` has.
    async fn correct_directions(
        &mut self,
        id: ExperimentId,
        archived: &ArchivedExperiment,
    ) -> Result<()> {
        let sql = "SELECT outline FROM plans WHERE experiment = ?";
        let Json(mut outline): Json<Outline> =
            query_scalar(sql).bind(id).fetch_one(&mut *self.tx).await?;
        let mut has_changed = false;
        for kernel in &mut outline.kernels {
            let given_kernel = archived.outline.kernel(&kernel.name);
            for metric in &mut kernel.metrics {
                if let Some(given) = given_kernel.and_then(|kernel| kernel.metric(&metric.name)) {
                    has_changed |= metric.better != given.better;
                    metric.better = given.better;
                }
            }
        }
        if has_changed {
            query("UPDATE plans SET outline = ? WHERE experiment = ?")
                .bind(Json(&outline))
                .bind(id)
                .execute(&mut *self.tx)
                .await?;
            self.record_series(id, archived).await?;
        }
        Ok(())
    }

    /// Gives today's name of a machine that the records name. It may have been renamed.
    async fn machine_name(&mut self, name: &str) -> Result<String> {
        let label = self.machines.label(self.tx, name).await?;
        machines::sql::name_of_label(self.tx, &label).await
    }

    async fn start_experiment(&mut self, mut archived: ArchivedExperiment) -> Result<()> {
        let sweeps = archived.outline.sweeps.len();
        let has_sweep_of_each_point = archived
            .points
            .iter()
            .all(|each| each.point.has_only_sweeps_below(sweeps));
        if !archived.state.is_final() || !has_sweep_of_each_point {
            return Err(damaged());
        }
        self.link_baseline(&mut archived).await?;
        let mut points = Vec::with_capacity(archived.points.len());
        for archived_point in take(&mut archived.points) {
            points.push(NewPoint {
                machine: self
                    .machines
                    .label(self.tx, &archived_point.machine)
                    .await?,
                point: archived_point.point,
                needs: None,
                expected_wall: None,
            });
        }
        let experiment = NewExperiment {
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
            source: take(&mut archived.source),
            outline: take(&mut archived.outline),
            // Definitions that came in from elsewhere are never run, so none are kept.
            definitions: Default::default(),
            stored_programs: Vec::new(),
            points,
        };
        let (id, points) = experiments::insert(self.tx, &experiment).await?;
        self.current = Some(Incoming {
            id,
            points,
            archived,
        });
        Ok(())
    }

    /// Replaces the id of the baseline, which is that of another data folder, by its id here.
    async fn link_baseline(&mut self, archived: &mut ArchivedExperiment) -> Result<()> {
        let compare = archived.outline.compare.as_mut();
        let Some(against) = compare.and_then(|compare| compare.against.as_mut()) else {
            return Ok(());
        };
        let baseline = match &archived.against {
            Some(uid) => self.find_experiment(uid).await?,
            None => None,
        };
        *against = baseline.map_or(Against::Labels(Labels::new()), Against::Experiment);
        Ok(())
    }

    async fn add_launch(&mut self, launch: &ArchivedLaunch) -> Result<()> {
        let Some(incoming) = &self.current else {
            return Ok(());
        };
        let point = incoming.points.get(launch.point).ok_or_else(damaged)?;
        let sql = "
            INSERT INTO launches (experiment, point, machine, round, state)
            SELECT experiment, id, machine, ?, 'cancelled' FROM points WHERE id = ?
            RETURNING id";
        let id = query_scalar(sql)
            .bind(launch.round)
            .bind(point)
            .fetch_one(&mut *self.tx)
            .await?;
        if let Some(outcome) = &launch.outcome {
            results::record(self.tx, id, outcome).await?;
        }
        Ok(())
    }

    /// Ends the current experiment, if there is one, and adds it to its series.
    async fn finish_experiment(&mut self) -> Result<()> {
        let Some(Incoming { id, archived, .. }) = self.current.take() else {
            return Ok(());
        };
        let sql = "
            UPDATE points SET planned = (SELECT count(*) FROM launches WHERE point = points.id)
            WHERE experiment = ?";
        query(sql).bind(id).execute(&mut *self.tx).await?;
        let sql = "
            UPDATE experiments
            SET imported = 1, planned = (SELECT count(*) FROM launches WHERE experiment = ?1)
            WHERE id = ?1";
        query(sql).bind(id).execute(&mut *self.tx).await?;
        let finished_at = archived.finished_at.unwrap_or(archived.submitted_at);
        work::end(self.tx, id, archived.state, archived.gate, finished_at).await?;
        keep_imported_judgement(self.tx, id, archived.judgement.as_ref()).await?;
        if archived.state != State::Cancelled {
            self.record_series(id, &archived).await?;
        }
        self.exclusions
            .apply(self.tx, id, archived.exclusions)
            .await
    }

    async fn record_series(
        &mut self,
        id: ExperimentId,
        archived: &ArchivedExperiment,
    ) -> Result<()> {
        let results = read_results(self.tx, id).await?;
        series::record(self.tx, &results, archived.track.as_deref()).await?;
        Ok(())
    }
}

fn damaged() -> Error {
    Diagnostic::new("this archive contradicts itself")
        .help("export it again")
        .into()
}

/// `option` is `machine` or `track`, and `name` is the one that the stored experiment is on.
fn is_elsewhere(id: ExperimentId, option: &str, name: Option<String>) -> Error {
    let place = name.map_or(format!("no {option}"), |name| {
        format!("the {option} `{name}`")
    });
    let problem = format!(
        "an experiment of this archive is here already, as experiment {id} on {place}, \
         so `{option}` cannot take effect"
    );
    let help = match option {
        "machine" => "leave out --machine, or move it with `ranksweep machines rename` or `merge`",
        _ => "leave out --track, or delete that experiment first",
    };
    Diagnostic::new(problem).help(help).into()
}
