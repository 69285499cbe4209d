//! Finds the experiment that `against` names by its labels.

use sqlx::query_scalar;
use sqlx::types::Json;

use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::experiment::plan::Labels;
use crate::queue::store::QueueStore;

impl QueueStore {
    /// The latest finished experiment that has these labels, and one of these points measured.
    pub async fn latest_with(
        &self,
        labels: &Labels,
        keys: &[&str],
    ) -> Result<Option<ExperimentId>> {
        let sql = "SELECT e.id FROM experiments e WHERE state IN ('passed', 'failed') AND passed > 0 AND origin <> 'confirmation'
            AND NOT EXISTS (SELECT key, value FROM json_each(?1) EXCEPT SELECT key, value FROM json_each(e.labels))
            AND EXISTS (SELECT 1 FROM points WHERE experiment = e.id AND +key IN (SELECT value FROM json_each(?2)))
            ORDER BY submitted_at DESC, e.id DESC LIMIT 1";
        Ok(query_scalar(sql)
            .bind(Json(labels))
            .bind(Json(keys))
            .fetch_optional(&self.database.readers)
            .await?)
    }
}
