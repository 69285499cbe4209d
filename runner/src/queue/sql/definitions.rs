//! Stores the definitions that an experiment runs. Nothing that is served may read them.

use sqlx::types::Json;
use sqlx::{SqliteConnection, query, query_scalar};

use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::experiment::settings::Definitions;
use crate::queue::store::QueueStore;

impl QueueStore {
    /// An experiment has none if it was imported, or stored by a release that kept none.
    pub async fn definitions(&self, experiment: ExperimentId) -> Result<Option<Definitions>> {
        let content: Option<Json<Definitions>> =
            query_scalar("SELECT content FROM definitions WHERE experiment = ?")
                .bind(experiment)
                .fetch_optional(&self.database.readers)
                .await?;
        Ok(content.map(|Json(definitions)| definitions))
    }

    pub async fn has_definitions(&self, experiment: ExperimentId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM definitions WHERE experiment = ?)";
        let query = query_scalar(sql).bind(experiment);
        Ok(query.fetch_one(&self.database.readers).await?)
    }

    pub async fn put_definitions(
        &self,
        experiment: ExperimentId,
        definitions: &Definitions,
    ) -> Result<()> {
        let mut connection = self.database.writer.acquire().await?;
        put(&mut connection, experiment, definitions).await
    }
}

pub async fn put(
    connection: &mut SqliteConnection,
    experiment: ExperimentId,
    definitions: &Definitions,
) -> Result<()> {
    query("INSERT OR REPLACE INTO definitions (experiment, content) VALUES (?, ?)")
        .bind(experiment)
        .bind(Json(definitions))
        .execute(connection)
        .await?;
    Ok(())
}
