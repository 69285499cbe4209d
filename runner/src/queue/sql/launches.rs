//! Lists launches.

use sqlx::types::Json;
use sqlx::{SqliteConnection, query_as, query_scalar};

use super::rows::{self, RowPoint};
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, LaunchId};
use crate::base::limits;
use crate::database::{page, page_size};
use crate::queue::store::QueueStore;
use crate::queue::{Launch, LaunchFilter, LaunchPage};

impl QueueStore {
    pub async fn launches(
        &self,
        experiment: ExperimentId,
        filter: &LaunchFilter,
    ) -> Result<LaunchPage> {
        let size = page_size(filter.limit);
        let mut snapshot = self.database.readers.begin().await?;
        let mut launches = if let Some(key) = &filter.point
            && let Some(row) = rows::find(&mut snapshot, experiment, key).await?
        {
            of_row(&mut snapshot, experiment, filter, row).await?
        } else {
            let ids = matching_ids(&mut snapshot, experiment, filter, size + 1).await?;
            with_ids(&mut snapshot, &ids).await?
        };
        let next = page(&mut launches, size, |last| last.id);
        Ok(LaunchPage { launches, next })
    }

    pub async fn launch(&self, id: LaunchId) -> Result<Launch> {
        let mut connection = self.database.readers.acquire().await?;
        let launch = with_ids(&mut connection, &[id]).await?.pop();
        launch.ok_or_else(|| Error::missing("launch", id))
    }
}

/// Finds the first `most` launches that fit a filter whose point, if any, is a planned one.
async fn matching_ids(
    connection: &mut SqliteConnection,
    experiment: ExperimentId,
    filter: &LaunchFilter,
    most: u32,
) -> Result<Vec<LaunchId>> {
    // CROSS JOIN has SQLite find the point first, and not read all of the experiment's launches.
    let of_one_point = "
        SELECT l.id
        FROM points p CROSS JOIN launches l ON l.point = p.id
        WHERE p.experiment = ?1 AND p.key = ?2 AND l.id > ?3 AND state = coalesce(?4, state)
            AND is_profiled = ?6
        ORDER BY l.id
        LIMIT ?5";
    // Whoever looks for failures also wants the launches that failed only some of their rows.
    let of_all_points = "
        SELECT id
        FROM launches l
        WHERE experiment = ?1 AND id > ?3 AND is_profiled = ?6 AND (
            state = coalesce(?4, state) OR ?4 = 'failed' AND EXISTS (
                SELECT 1 FROM launch_rows r
                WHERE r.point = l.point AND r.launch = l.id
                    AND passed_rows < (SELECT count(*) FROM row_points WHERE point = l.point)
            )
        )
        ORDER BY id
        LIMIT ?5";
    let sql = match filter.point {
        Some(_) => of_one_point,
        None => of_all_points,
    };
    let ids = query_scalar(sql)
        .bind(experiment)
        .bind(&filter.point)
        .bind(filter.after.unwrap_or(LaunchId(0)))
        .bind(filter.state)
        .bind(most)
        .bind(filter.profiled.unwrap_or(false))
        .fetch_all(connection)
        .await?;
    Ok(ids)
}

/// Lists the launches that fit a filter whose point is a row, each with what it gave to that row.
/// It stops one launch past the page.
async fn of_row(
    connection: &mut SqliteConnection,
    experiment: ExperimentId,
    filter: &LaunchFilter,
    row: RowPoint,
) -> Result<Vec<Launch>> {
    let of_planned = LaunchFilter {
        point: Some(row.planned),
        after: filter.after,
        profiled: filter.profiled,
        ..LaunchFilter::default()
    };
    let ids = matching_ids(
        connection,
        experiment,
        &of_planned,
        limits::LAUNCHES_PER_POINT,
    )
    .await?;
    let mut launches = Vec::new();
    for launch in with_ids(connection, &ids).await? {
        let mut printed = rows::of_launch(connection, launch.id).await?.into_iter();
        let launch = launch.narrowed_to(&row.key, printed.find(|each| each.keys == row.row_keys));
        if filter.state.is_none_or(|state| state == launch.state) {
            launches.push(launch);
        }
        if launches.len() > page_size(filter.limit) as usize {
            break;
        }
    }
    Ok(launches)
}

async fn with_ids(connection: &mut SqliteConnection, ids: &[LaunchId]) -> Result<Vec<Launch>> {
    // Left to itself, SQLite would round a value to 15 digits on its way into JSON.
    let sql = r#"
        SELECT l.id, l.experiment, p.key AS point, round, state, retries, error, started_at, l.wall,
            is_profiled AS profiled,
            (
                SELECT json_group_object(metric, json(format('%!.17g', value)))
                FROM readings
                WHERE launch = l.id
            ) AS "values",
            r.passed_rows,
            iif(
                r.point IS NULL,
                NULL,
                (SELECT count(*) FROM row_points WHERE point = r.point) - r.passed_rows
            ) AS failed_rows
        FROM launches l
            JOIN points p ON p.id = l.point
            LEFT JOIN launch_rows r ON r.point = l.point AND r.launch = l.id AND r.has_passed
        WHERE l.id IN (SELECT value FROM json_each(?))
        ORDER BY l.id"#;
    Ok(query_as(sql).bind(Json(ids)).fetch_all(connection).await?)
}
