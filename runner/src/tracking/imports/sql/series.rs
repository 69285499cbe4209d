//! Finds the series of imported runs, or adds them, many at a time.

use std::collections::HashMap;

use itertools::Itertools;
use sqlx::types::Json;
use sqlx::{FromRow, query, query_as, query_scalar};

use crate::base::error::Result;
use crate::base::ids::{ImportId, MachineId, SeriesId};
use crate::database::Steps;
use crate::tracking::series::identity::{Description, StoredSeries};

/// A series that a run needs.
pub struct Wanted<'a> {
    pub machine: MachineId,
    pub track: &'a str,
    pub description: Description,
}

#[derive(FromRow)]
struct Candidate {
    /// The place of the wanted series that it may be.
    place: u32,
    #[sqlx(flatten)]
    series: StoredSeries,
}

/// Gives the series that each goes on with or starts. No two of them may be the same.
///
/// An `import` gives its directions to the series that exist. Undoing, which has none, does not.
pub async fn find_or_add(
    steps: &mut Steps,
    wanted: &[Wanted<'_>],
    import: Option<ImportId>,
) -> Result<Vec<SeriesId>> {
    let candidates = candidates(steps, wanted).await?;
    let sql = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'series'";
    let mut last_id: i64 = query_scalar(sql).fetch_one(steps.tx()).await?;
    let mut ids = Vec::new();
    let mut new_series = Vec::new();
    for (place, wanted) in (0..).zip(wanted) {
        let candidates = candidates.get(&place).into_iter().flatten();
        if let Some(series) = wanted.description.continued_series(candidates) {
            if let Some(import) = import {
                correct(steps, series, &wanted.description, import).await?;
            }
            ids.push(series.id);
        } else {
            last_id += 1;
            ids.push(SeriesId(last_id));
            new_series.push((SeriesId(last_id), wanted));
        }
    }
    insert(steps, &new_series).await?;
    Ok(ids)
}

/// Fetches for each wanted series those that have its identity, and its parameters or its point.
async fn candidates(
    steps: &mut Steps,
    wanted: &[Wanted<'_>],
) -> Result<HashMap<u32, Vec<StoredSeries>>> {
    // The plus signs keep SQLite from the wider indexes of machines and tracks.
    let sql = "
        WITH wanted (place, identity, params, point, machine, track) AS MATERIALIZED (
            SELECT key, value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4
            FROM json_each(?)
        )
        SELECT w.place, s.id, s.track, s.identity, s.params, s.point, s.label, s.metric, s.unit,
            s.better, s.is_primary
        FROM wanted w CROSS JOIN series s
        WHERE (s.identity = w.identity AND s.params = w.params
                OR s.point = w.point AND s.identity = w.identity)
            AND +s.machine = w.machine AND +s.track = w.track";
    let keys = wanted.iter().map(|wanted| {
        let Description {
            identity,
            params,
            point,
            ..
        } = &wanted.description;
        (
            identity,
            serde_json::json!(params).to_string(),
            point,
            wanted.machine,
            wanted.track,
        )
    });
    let rows: Vec<Candidate> = query_as(sql)
        .bind(Json(keys.collect_vec()))
        .fetch_all(steps.tx())
        .await?;
    Ok(rows
        .into_iter()
        .map(|row| (row.place, row.series))
        .into_group_map())
}

/// Gives a series the direction that the file has. A series of runs that were made here keeps
/// its label, and one of imported runs gets today's.
async fn correct(
    steps: &mut Steps,
    series: &StoredSeries,
    stated: &Description,
    import: ImportId,
) -> Result<()> {
    let stored = &series.description;
    let is_imported = stored.point == stated.point && stored.params == stated.params;
    let label = if is_imported {
        &stated.label
    } else {
        &stored.label
    };
    if stored.better != stated.better {
        let sql =
            "INSERT OR IGNORE INTO import_directions (series, import, better) VALUES (?, ?, ?)";
        let insert = query(sql)
            .bind(series.id)
            .bind(import)
            .bind(Json(stored.better));
        insert.execute(steps.tx()).await?;
    }
    if stored.better != stated.better || stored.label != *label {
        let sql = "UPDATE series SET better = ?, label = ? WHERE id = ?";
        let update = query(sql)
            .bind(Json(stated.better))
            .bind(label)
            .bind(series.id);
        update.execute(steps.tx()).await?;
    }
    Ok(())
}

async fn insert(steps: &mut Steps, series: &[(SeriesId, &Wanted<'_>)]) -> Result<()> {
    let sql = "
        INSERT INTO series
            (id, machine, track, identity, params, point, label, metric, unit, better, is_primary)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    steps
        .insert(sql, series, |statement, (id, wanted)| {
            let description = &wanted.description;
            statement
                .bind(id)
                .bind(wanted.machine)
                .bind(wanted.track)
                .bind(&description.identity)
                .bind(Json(&description.params))
                .bind(&description.point)
                .bind(&description.label)
                .bind(&description.metric)
                .bind(&description.unit)
                .bind(Json(description.better))
                .bind(description.is_primary)
        })
        .await
}
