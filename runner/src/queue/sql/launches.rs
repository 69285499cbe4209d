//! Lists launches.

use sqlx::query_as;

use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, LaunchId};
use crate::database::{page, page_size};
use crate::queue::store::QueueStore;
use crate::queue::{Launch, LaunchFilter, LaunchPage};

// SQLite would round a real to 15 digits on its way into JSON.
macro_rules! select {
    ($rest:literal) => {
        concat!(
            "SELECT l.id, l.experiment, p.key AS point, round, state, retries, error, started_at, l.wall,
                (SELECT json_group_object(metric, json(format('%!.17g', value))) FROM readings WHERE launch = l.id) AS \"values\" ",
            $rest
        )
    };
}

impl QueueStore {
    pub async fn launches(
        &self,
        experiment: ExperimentId,
        filter: &LaunchFilter,
    ) -> Result<LaunchPage> {
        let sql = match filter.point {
            Some(_) => select!("FROM points p CROSS JOIN launches l ON l.point = p.id
                WHERE p.experiment = ?1 AND p.key = ?2 AND l.id > ?3 AND state = coalesce(?4, state) ORDER BY l.id LIMIT ?5"),
            None => select!("FROM launches l CROSS JOIN points p ON l.point = p.id
                WHERE l.experiment = ?1 AND l.id > ?3 AND state = coalesce(?4, state) ORDER BY l.id LIMIT ?5"),
        };
        let size = page_size(filter.limit);
        let found = query_as(sql)
            .bind(experiment)
            .bind(&filter.point)
            .bind(filter.after.map_or(0, |id| id.0))
            .bind(filter.state)
            .bind(size + 1);
        let mut launches: Vec<Launch> = found.fetch_all(&self.database.readers).await?;
        Ok(LaunchPage {
            next: page(&mut launches, size, |last| last.id),
            launches,
        })
    }

    pub async fn launch(&self, id: LaunchId) -> Result<Launch> {
        let found = query_as(select!(
            "FROM launches l JOIN points p ON l.point = p.id WHERE l.id = ?"
        ))
        .bind(id)
        .fetch_optional(&self.database.readers)
        .await?;
        found.ok_or_else(|| Error::missing("launch", id))
    }
}
