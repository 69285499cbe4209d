//! Undoes an import, by its journal.
//!
//! Each batch of experiments is undone in two parts. One commit works out what they are to hold,
//! and notes that in the journal. Writing it may then take many, and can be done again from the
//! start. So undoing goes on rightly wherever it was interrupted.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use sqlx::SqliteConnection;
use sqlx::types::Json;

use super::batches::{BATCH_SIZE, next_batch};
use super::content::{Content, Run};
use super::revert::{Reverted, revert};
use super::sql::journal::{self, Entry};
use super::sql::removal;
use super::sql::stored::{self, Address};
use super::sql::write::{Revision, Writer};
use super::types::{PastImport, UndoForecast, Undone};
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, ImportId, SeriesId};
use crate::database::Steps;
use crate::tracking::Tracking;

/// What undoing does to one experiment.
struct Undoing {
    /// The import's entry, whose `earlier` is now what the experiment is to hold, and the entries of
    /// later imports without the changes of this one.
    entries: Vec<Entry>,
    /// `None` if the experiment is gone, and stays so.
    address: Option<Address>,
    reverted: Reverted,
}

impl Undoing {
    fn id(&self) -> ExperimentId {
        self.entries[0].experiment
    }

    fn removes_experiment(&self) -> bool {
        let content = self.entries[0].earlier.as_ref();
        self.address.is_some() && content.is_none_or(|content| content.runs.is_empty())
    }
}

impl Tracking {
    pub async fn imports(&self) -> Result<Vec<PastImport>> {
        journal::list(&mut *self.store.database.readers.acquire().await?).await
    }

    /// Removes what an import added and restores what it corrected, but for the runs that a later
    /// import has corrected.
    pub async fn undo_import(&self, id: ImportId) -> Result<Undone> {
        let _importing = self.importing.lock().await;
        self.finish_undoing_imports().await?;
        let undone = self.forecast_undoing(id).await?.undone;
        let loan = self.queue.folder.reserve.lend();
        let mut tx = self.store.database.write().await?;
        journal::start_undoing(&mut tx, id).await?;
        tx.commit().await?;
        drop(loan);
        self.finish_undoing_imports().await?;
        Ok(undone)
    }

    /// Undoes every import that failed, was interrupted or is being undone. No other may be under way.
    pub async fn finish_undoing_imports(&self) -> Result<()> {
        let database = &self.store.database;
        let unfinished = journal::unfinished(&mut *database.readers.acquire().await?).await?;
        for id in unfinished {
            // The import may have failed by filling the disk.
            let _loan = self.queue.folder.reserve.lend();
            undo(Writer::new(Steps::begin(database).await?, None), id).await?;
            tracing::info!("import {id} was undone");
            self.queue.announce(Changed::Tracking);
        }
        Ok(())
    }

    /// Works out what [`Self::undo_import`] would do, and changes nothing.
    pub async fn forecast_undoing(&self, id: ImportId) -> Result<UndoForecast> {
        let reader = &mut *self.store.database.readers.begin().await?;
        if !journal::is_done(reader, id).await? {
            return Err(Error::missing("import", id));
        }
        let mut undone = Undone {
            notes: journal::note_count(reader, id).await?,
            ..Undone::default()
        };
        let mut removed_experiments = Vec::new();
        let mut lost_runs = HashMap::<SeriesId, u64>::new();
        let mut after = ExperimentId(0);
        while let Some(ids) = next_experiments(reader, id, &mut after).await? {
            let undoings = plan(reader, id, &ids).await?;
            let observed = journal::observed_runs(reader, &ids).await?;
            let mut observed = observed.into_iter().into_group_map_by(|run| run.experiment);
            for undoing in undoings {
                let is_removed = undoing.removes_experiment();
                let removed: HashSet<_> = undoing
                    .reverted
                    .removed
                    .iter()
                    .map(Run::series_key)
                    .collect();
                for run in observed.remove(&undoing.id()).unwrap_or_default() {
                    if is_removed || removed.contains(&(&run.point, &run.metric, &run.unit)) {
                        *lost_runs.entry(run.series).or_default() += 1;
                    }
                }
                removed_experiments.extend(is_removed.then(|| undoing.id()));
                undone.restored_runs += undoing.reverted.restored;
                undone.kept_runs += undoing.reverted.kept;
            }
        }
        undone.runs = lost_runs.values().sum();
        undone.experiments = removed_experiments.len() as u64;
        let lost_runs = Vec::from_iter(lost_runs);
        undone.series = journal::count_series_within(reader, &lost_runs).await?;
        Ok(UndoForecast {
            shortened_series: lost_runs.len() as u64 - undone.series,
            removed_experiments,
            undone,
        })
    }
}

async fn undo(mut writer: Writer, id: ImportId) -> Result<()> {
    let mut after = ExperimentId(0);
    while let Some(ids) = next_experiments(writer.steps.tx(), id, &mut after).await? {
        let mut revisions = Vec::new();
        let mut entries = Vec::new();
        for undoing in plan(writer.steps.tx(), id, &ids).await? {
            let content = undoing.entries[0].earlier.clone().unwrap_or_default();
            let experiment = undoing.id();
            revisions.extend(undoing.address.map(|address| Revision {
                id: Some(experiment),
                address,
                content: content.0,
                earlier: None,
            }));
            entries.extend(undoing.entries);
        }
        journal::put(&mut writer.steps, &entries).await?;
        writer.steps.make_way().await?;
        writer.write(revisions).await?;
        journal::delete_entries(writer.steps.tx(), id, &ids).await?;
    }
    let mut steps = writer.steps;
    removal::delete_series_without_runs(&mut steps).await?;
    removal::delete_notes_and_machines(&mut steps, id).await?;
    journal::restore_directions(steps.tx(), id).await?;
    journal::forget(steps.tx(), id).await?;
    steps.commit().await
}

/// Gives the next batch of the experiments that an import has changed, and moves `after` past it.
async fn next_experiments(
    connection: &mut SqliteConnection,
    id: ImportId,
    after: &mut ExperimentId,
) -> Result<Option<Vec<ExperimentId>>> {
    let sizes = journal::next_experiments(connection, id, *after, BATCH_SIZE / 4).await?;
    let batch = next_batch(&mut sizes.into_iter(), |size| size.points as usize);
    let Some(last) = batch.last() else {
        return Ok(None);
    };
    *after = last.experiment;
    Ok(Some(batch.iter().map(|size| size.experiment).collect()))
}

async fn plan(
    connection: &mut SqliteConnection,
    id: ImportId,
    ids: &[ExperimentId],
) -> Result<Vec<Undoing>> {
    let entries = journal::entries_since(connection, id, ids).await?;
    let mut chains = entries
        .into_iter()
        .into_group_map_by(|entry| entry.experiment);
    let existing = stored::with_ids(connection, ids).await?.into_iter();
    let mut addresses: HashMap<_, _> = existing.map(|stored| (stored.id, stored.address)).collect();
    let to_compare = ids
        .iter()
        .copied()
        .filter(|id| needs_comparing(&chains[id]))
        .collect_vec();
    let mut contents = stored::contents(connection, &to_compare).await?;
    let undoing = |id: &ExperimentId| {
        let entries = chains.remove(id)?;
        Some(plan_one(entries, addresses.remove(id), contents.remove(id)))
    };
    Ok(ids.iter().filter_map(undoing).collect())
}

/// An experiment that the import added, and that no other has changed, simply goes.
fn needs_comparing(entries: &[Entry]) -> bool {
    !entries[0].settled && (entries[0].earlier.is_some() || entries.len() > 1)
}

/// `address` and `current` are those of the experiment, if it exists.
fn plan_one(
    mut entries: Vec<Entry>,
    address: Option<Address>,
    current: Option<Content>,
) -> Undoing {
    let was_removed_by_import = entries.iter().any(|entry| entry.removed.is_some());
    let was_deleted_by_user = address.is_none() && !was_removed_by_import;
    let mut reverted = Reverted::default();
    if needs_comparing(&entries) && !was_deleted_by_user {
        let mut contents = (entries.iter_mut())
            .map(|entry| entry.earlier.take().unwrap_or_default().0)
            .chain([current.unwrap_or_default()])
            .collect_vec();
        let before = contents.remove(0);
        reverted = revert(&before, &mut contents);
        // What the experiment is to hold goes to the import's own entry, which is the first.
        contents.rotate_right(1);
        for (entry, content) in entries.iter_mut().zip(contents) {
            entry.earlier = Some(Json(content));
        }
    }
    entries[0].settled = true;
    let former_address = entries[0].removed.as_deref().cloned();
    Undoing {
        address: address.or(former_address),
        entries,
        reverted,
    }
}
