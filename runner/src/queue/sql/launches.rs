//! Lists launches.

use sqlx::types::Json;
use sqlx::{SqliteConnection, query_as, query_scalar};

use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, LaunchId};
use crate::database::{page, page_size};
use crate::queue::store::QueueStore;
use crate::queue::{Launch, LaunchFilter, LaunchPage};

impl QueueStore {
    pub async fn launches(
        &self,
        experiment: ExperimentId,
        filter: &LaunchFilter,
    ) -> Result<LaunchPage> {
        // CROSS JOIN has SQLite find the point first, and not read all of the experiment's launches.
        let of_one_point = "
            SELECT l.id
            FROM points p CROSS JOIN launches l ON l.point = p.id
            WHERE p.experiment = ?1 AND p.key = ?2 AND l.id > ?3 AND state = coalesce(?4, state)
            ORDER BY l.id
            LIMIT ?5";
        let of_all_points = "
            SELECT id
            FROM launches
            WHERE experiment = ?1 AND id > ?3 AND state = coalesce(?4, state)
            ORDER BY id
            LIMIT ?5";
        let sql = match filter.point {
            Some(_) => of_one_point,
            None => of_all_points,
        };
        let size = page_size(filter.limit);
        let mut snapshot = self.database.readers.begin().await?;
        let mut ids: Vec<LaunchId> = query_scalar(sql)
            .bind(experiment)
            .bind(&filter.point)
            .bind(filter.after.unwrap_or(LaunchId(0)))
            .bind(filter.state)
            .bind(size + 1)
            .fetch_all(&mut *snapshot)
            .await?;
        let next = page(&mut ids, size, |&last| last);
        let launches = with_ids(&mut snapshot, &ids).await?;
        Ok(LaunchPage { launches, next })
    }

    pub async fn launch(&self, id: LaunchId) -> Result<Launch> {
        let mut connection = self.database.readers.acquire().await?;
        let launch = with_ids(&mut connection, &[id]).await?.pop();
        launch.ok_or_else(|| Error::missing("launch", id))
    }
}

async fn with_ids(connection: &mut SqliteConnection, ids: &[LaunchId]) -> Result<Vec<Launch>> {
    // Left to itself, SQLite would round a value to 15 digits on its way into JSON.
    let sql = r#"
        SELECT l.id, l.experiment, p.key AS point, round, state, retries, error, started_at, l.wall,
            (
                SELECT json_group_object(metric, json(format('%!.17g', value)))
                FROM readings
                WHERE launch = l.id
            ) AS "values"
        FROM launches l JOIN points p ON p.id = l.point
        WHERE l.id IN (SELECT value FROM json_each(?))
        ORDER BY l.id"#;
    Ok(query_as(sql).bind(Json(ids)).fetch_all(connection).await?)
}
