//! The list of imports, and what each has changed.

use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection, query, query_as, query_scalar};

use super::stored::Address;
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, ImportId, SeriesId};
use crate::base::limits;
use crate::base::moment::Moment;
use crate::database::Steps;
use crate::tracking::imports::content::Content;
use crate::tracking::imports::types::{ImportFormat, PastImport};

/// What one import did to one experiment.
#[derive(FromRow)]
pub struct Entry {
    pub import: ImportId,
    pub experiment: ExperimentId,
    /// What it held before. `None` if the import added it.
    pub earlier: Option<Json<Content>>,
    /// Where it was, if the import removed it.
    pub removed: Option<Json<Address>>,
    /// Whether undoing has turned `earlier` into what the experiment is to hold.
    pub settled: bool,
}

pub async fn begin(
    tx: &mut SqliteConnection,
    format: ImportFormat,
    file_name: Option<&str>,
) -> Result<ImportId> {
    let sql = "
        INSERT INTO imports (at, format, file_name, state, last_machine, last_note)
        VALUES (?, ?, ?, 'storing',
            (SELECT coalesce(max(id), 0) FROM machines), (SELECT coalesce(max(id), 0) FROM notes))
        RETURNING id";
    let insert = query_scalar(sql)
        .bind(Moment::now())
        .bind(format.to_string());
    Ok(insert.bind(file_name).fetch_one(tx).await?)
}

/// Lets an import stand, and tells whether it has changed anything. If not, it is forgotten.
pub async fn end(
    tx: &mut SqliteConnection,
    id: ImportId,
    added: u64,
    updated: u64,
) -> Result<bool> {
    let sql = "
        UPDATE imports SET state = 'done', experiments = ?2, updated = ?3
        WHERE id = ?1 AND (
            ?2 + ?3 > 0 OR EXISTS (SELECT 1 FROM import_notes WHERE import = ?1)
        )";
    let update = query(sql).bind(id).bind(added as i64).bind(updated as i64);
    let has_changed = update.execute(&mut *tx).await?.rows_affected() > 0;
    if !has_changed {
        forget(tx, id).await?;
        // Nobody has seen its id, so the next import can have it.
        let sql = "UPDATE sqlite_sequence SET seq = ? - 1 WHERE name = 'imports'";
        query(sql).bind(id).execute(tx).await?;
    }
    Ok(has_changed)
}

pub async fn forget(tx: &mut SqliteConnection, id: ImportId) -> Result<()> {
    query("DELETE FROM imports WHERE id = ?")
        .bind(id)
        .execute(tx)
        .await?;
    Ok(())
}

pub async fn list(connection: &mut SqliteConnection) -> Result<Vec<PastImport>> {
    let sql = "
        SELECT id, at, format, file_name, experiments, updated
        FROM imports WHERE state = 'done'
        ORDER BY id DESC LIMIT ?";
    Ok(query_as(sql)
        .bind(limits::PAGE_ROWS)
        .fetch_all(connection)
        .await?)
}

pub async fn is_done(connection: &mut SqliteConnection, id: ImportId) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM imports WHERE id = ? AND state = 'done')";
    Ok(query_scalar(sql).bind(id).fetch_one(connection).await?)
}

/// Lists the imports that were interrupted while they were stored or undone, the newest first.
pub async fn unfinished(connection: &mut SqliteConnection) -> Result<Vec<ImportId>> {
    let sql = "SELECT id FROM imports WHERE state <> 'done' ORDER BY id DESC";
    Ok(query_scalar(sql).fetch_all(connection).await?)
}

pub async fn start_undoing(tx: &mut SqliteConnection, id: ImportId) -> Result<()> {
    let sql = "UPDATE imports SET state = 'undoing' WHERE id = ?";
    query(sql).bind(id).execute(tx).await?;
    Ok(())
}

/// Adds entries, or replaces them.
pub async fn put(steps: &mut Steps, entries: &[Entry]) -> Result<()> {
    let sql = "
        INSERT OR REPLACE INTO import_changes (import, experiment, earlier, removed, settled)
        VALUES (?, ?, ?, ?, ?)";
    steps
        .insert(sql, entries, |statement, entry| {
            statement
                .bind(entry.import)
                .bind(entry.experiment)
                .bind(&entry.earlier)
                .bind(&entry.removed)
                .bind(entry.settled)
        })
        .await
}

#[derive(FromRow)]
pub struct EntrySize {
    pub experiment: ExperimentId,
    /// About how many points it has now and had before.
    pub points: u32,
}

/// Lists the next experiments that an import has changed.
pub async fn next_experiments(
    connection: &mut SqliteConnection,
    id: ImportId,
    after: ExperimentId,
    most: usize,
) -> Result<Vec<EntrySize>> {
    // A run takes about 200 bytes of JSON.
    let sql = "
        SELECT c.experiment,
            coalesce(e.points, 0) + coalesce(octet_length(c.earlier), 0) / 200 AS points
        FROM import_changes c LEFT JOIN experiments e ON e.id = c.experiment
        WHERE c.import = ? AND c.experiment > ?
        ORDER BY c.experiment LIMIT ?";
    let select = query_as(sql).bind(id).bind(after).bind(most as i64);
    Ok(select.fetch_all(connection).await?)
}

/// Fetches what an import and the later ones did to these experiments, in the order of both.
pub async fn entries_since(
    connection: &mut SqliteConnection,
    id: ImportId,
    experiments: &[ExperimentId],
) -> Result<Vec<Entry>> {
    let sql = "
        SELECT import, experiment, earlier, removed, settled OR (
            SELECT state = 'storing' FROM imports WHERE id = import
        ) AS settled
        FROM import_changes
        WHERE experiment IN (SELECT value FROM json_each(?)) AND +import >= ?
        ORDER BY experiment, import";
    Ok(query_as(sql)
        .bind(Json(experiments))
        .bind(id)
        .fetch_all(connection)
        .await?)
}

pub async fn delete_entries(
    tx: &mut SqliteConnection,
    id: ImportId,
    experiments: &[ExperimentId],
) -> Result<()> {
    let sql = "
        DELETE FROM import_changes
        WHERE import = ? AND experiment IN (SELECT value FROM json_each(?))";
    query(sql)
        .bind(id)
        .bind(Json(experiments))
        .execute(tx)
        .await?;
    Ok(())
}

/// Turns back the series that an import has turned. If a later one turned them again, it takes
/// over what they were before.
pub async fn restore_directions(tx: &mut SqliteConnection, id: ImportId) -> Result<()> {
    let restore = "
        UPDATE series SET better = d.better
        FROM import_directions d
        WHERE d.series = series.id AND d.import = ?1
            AND NOT EXISTS (SELECT 1 FROM import_directions WHERE series = d.series AND import > ?1)";
    let hand_over = "
        UPDATE import_directions AS later SET better = d.better
        FROM import_directions d
        WHERE d.series = later.series AND d.import = ?1 AND later.import = (
            SELECT min(import) FROM import_directions WHERE series = d.series AND import > ?1
        )";
    for sql in [restore, hand_over] {
        query(sql).bind(id).execute(&mut *tx).await?;
    }
    Ok(())
}

pub async fn note_count(connection: &mut SqliteConnection, id: ImportId) -> Result<u64> {
    let sql = "SELECT count(*) FROM import_notes WHERE import = ?";
    Ok(query_scalar(sql).bind(id).fetch_one(connection).await?)
}

/// An observation, and what its series measures.
#[derive(FromRow)]
pub struct ObservedRun {
    pub experiment: ExperimentId,
    pub series: SeriesId,
    pub point: String,
    pub metric: String,
    pub unit: String,
}

pub async fn observed_runs(
    connection: &mut SqliteConnection,
    experiments: &[ExperimentId],
) -> Result<Vec<ObservedRun>> {
    let sql = "
        SELECT o.experiment, o.series, s.point, s.metric, s.unit
        FROM observations o CROSS JOIN series s ON s.id = o.series
        WHERE o.experiment IN (SELECT value FROM json_each(?))";
    Ok(query_as(sql)
        .bind(Json(experiments))
        .fetch_all(connection)
        .await?)
}

/// Counts the series that have no more observations than the number that is given with each.
pub async fn count_series_within(
    connection: &mut SqliteConnection,
    counts: &[(SeriesId, u64)],
) -> Result<u64> {
    let sql = "
        SELECT count(*) FROM json_each(?) j
        WHERE (SELECT count(*) FROM observations WHERE series = j.value ->> 0) <= j.value ->> 1";
    Ok(query_scalar(sql)
        .bind(Json(counts))
        .fetch_one(connection)
        .await?)
}
