//! Stores the records of an archive.

use std::mem::take;

use sqlx::{FromRow, query, query_as, query_scalar};

use super::arrivals::Arrivals;
use super::exclusions::PendingExclusions;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, ImportId, NoteId, PointId};
use crate::base::state::State;
use crate::database::Steps;
use crate::experiment::plan::{Against, Labels};
use crate::queue::sql::{experiments, results, work};
use crate::queue::{NewExperiment, NewPoint};
use crate::report::{
    judge_requirements, keep_ceilings, keep_imported_judgement, read_results,
    summarize_requirements,
};
use crate::tracking::archive::records::{ArchivedExperiment, ArchivedLaunch, Record};
use crate::tracking::store::TrackingStore;
use crate::tracking::{alerts, machines, series};

/// So many points are added to their series before other writers can have their turn.
const POINTS_AT_ONCE: usize = 25;

/// What the user has said of an archive. If they have named the machine or the track of an
/// experiment that is on another here, the import is refused, since it cannot be in two places.
#[derive(Clone, Copy)]
pub struct Source {
    pub names_machine: bool,
    pub names_track: bool,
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
    /// Counts the experiments that an archive would add, and stores nothing.
    pub async fn count_archive(
        &self,
        records: impl Iterator<Item = Result<Record>>,
    ) -> Result<Counts> {
        let mut counts = Counts::default();
        for record in records {
            if let Record::Experiment(archived) = record? {
                match self.id_of_uid(&archived.uid).await {
                    Ok(_) => counts.already_here += 1,
                    Err(Error::NotFound(_)) => counts.added += 1,
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(counts)
    }
}

/// Stores the records, and lists what they add in the journal of the import `id`, by which it is
/// taken back if it fails.
pub async fn import(
    steps: &mut Steps,
    id: ImportId,
    records: impl Iterator<Item = Result<Record>>,
    source: Source,
) -> Result<Counts> {
    let mut import = Import {
        steps,
        id,
        source,
        counts: Counts::default(),
        machines: Arrivals::default(),
        exclusions: PendingExclusions::default(),
        current: None,
    };
    for record in records {
        import.add(record?).await?;
        import.steps.make_way().await?;
    }
    import.finish_experiment().await?;
    let mut counts = import.counts;
    counts.notes = import.machines.notes;
    let unmet_exclusions = import.exclusions.finish(import.steps.tx()).await?;
    counts.notes.extend(unmet_exclusions);
    Ok(counts)
}

/// An import in progress.
struct Import<'a> {
    steps: &'a mut Steps,
    id: ImportId,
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
            Record::Launch(launch) => self.add_launch(&launch, false).await,
            Record::ProfiledLaunch(launch) => self.add_launch(&launch, true).await,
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
                let id = machines::sql::add_note(
                    self.steps.tx(),
                    note.at,
                    machine.as_deref(),
                    &note.text,
                )
                .await?;
                self.journal_note(id).await
            }
            Record::Evidence(evidence) => {
                self.finish_experiment().await?;
                alerts::import_evidence(self.steps.tx(), &evidence).await
            }
            Record::Alert(alert) => {
                self.finish_experiment().await?;
                alerts::import_alert(self.steps.tx(), &alert).await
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
        let Source {
            names_machine,
            names_track,
        } = self.source;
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

    /// Lists a note in the journal, unless it was here before.
    async fn journal_note(&mut self, note: NoteId) -> Result<()> {
        let sql = "
            INSERT OR IGNORE INTO import_notes (note, import)
            SELECT ?1, id FROM imports WHERE id = ?2 AND last_note < ?1";
        query(sql)
            .bind(note)
            .bind(self.id)
            .execute(self.steps.tx())
            .await?;
        Ok(())
    }

    async fn find_experiment(&mut self, uid: &str) -> Result<Option<ExperimentId>> {
        let sql = "SELECT id FROM experiments WHERE uid = ?";
        Ok(query_scalar(sql)
            .bind(uid)
            .fetch_optional(self.steps.tx())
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
        Ok(query_as(sql).bind(id).fetch_one(self.steps.tx()).await?)
    }

    /// Gives today's name of a machine that the records name. It may have been renamed.
    async fn machine_name(&mut self, name: &str) -> Result<String> {
        let label = self.machines.label(self.steps.tx(), name).await?;
        machines::sql::name_of_label(self.steps.tx(), &label).await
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
                    .label(self.steps.tx(), &archived_point.machine)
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
        let (id, points) = experiments::insert(self.steps.tx(), &experiment).await?;
        // It ends in the commit that adds it, so that the dispatcher never sees it as work.
        let finished_at = archived.finished_at.unwrap_or(archived.submitted_at);
        work::end(
            self.steps.tx(),
            id,
            archived.state,
            archived.gate,
            finished_at,
        )
        .await?;
        let sql = "INSERT INTO import_changes (import, experiment) VALUES (?, ?)";
        query(sql)
            .bind(self.id)
            .bind(id)
            .execute(self.steps.tx())
            .await?;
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

    async fn add_launch(&mut self, launch: &ArchivedLaunch, is_profiled: bool) -> Result<()> {
        let Some(incoming) = &self.current else {
            return Ok(());
        };
        let point = incoming.points.get(launch.point).ok_or_else(damaged)?;
        let sql = "
            INSERT INTO launches (experiment, point, machine, round, is_profiled, state)
            SELECT experiment, id, machine, ?, ?, 'cancelled' FROM points WHERE id = ?
            RETURNING id";
        let id = query_scalar(sql)
            .bind(launch.round)
            .bind(is_profiled)
            .bind(point)
            .fetch_one(self.steps.tx())
            .await?;
        if let Some(outcome) = &launch.outcome {
            results::record(self.steps.tx(), id, outcome).await?;
        }
        Ok(())
    }

    /// Ends the current experiment, if there is one, and adds it to its series.
    async fn finish_experiment(&mut self) -> Result<()> {
        let Some(Incoming { id, archived, .. }) = self.current.take() else {
            return Ok(());
        };
        let sql = "
            UPDATE points
            SET planned = (SELECT count(*) FROM launches WHERE point = points.id AND NOT is_profiled)
            WHERE experiment = ?";
        query(sql).bind(id).execute(self.steps.tx()).await?;
        let sql = "
            UPDATE experiments
            SET imported = 1,
                planned = (SELECT count(*) FROM launches WHERE experiment = ?1 AND NOT is_profiled)
            WHERE id = ?1";
        query(sql).bind(id).execute(self.steps.tx()).await?;
        self.steps.make_way().await?;
        keep_imported_judgement(self.steps.tx(), id, archived.judgement.as_ref()).await?;
        if archived.state != State::Cancelled {
            self.record_series(id, &archived).await?;
        }
        self.exclusions
            .apply(self.steps.tx(), id, archived.exclusions)
            .await
    }

    async fn record_series(
        &mut self,
        id: ExperimentId,
        archived: &ArchivedExperiment,
    ) -> Result<()> {
        let results = read_results(self.steps.tx(), id).await?;
        keep_ceilings(self.steps.tx(), &results).await?;
        let Some(track) = &archived.track else {
            return Ok(());
        };
        let requirements = judge_requirements(&results);
        let required = summarize_requirements(&requirements);
        for first in (0..results.points.len()).step_by(POINTS_AT_ONCE) {
            self.steps.make_way().await?;
            let places = first..results.points.len().min(first + POINTS_AT_ONCE);
            series::record_points(self.steps.tx(), &results, &required, places, track).await?;
        }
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
