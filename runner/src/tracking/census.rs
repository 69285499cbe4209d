//! Counts for the metrics endpoint.

use sqlx::query_as;

use super::store::TrackingStore;
use crate::base::error::Result;

impl TrackingStore {
    /// How many experiments, launches and alerts are in each state: the table, the state and the count.
    pub async fn census(&self) -> Result<Vec<(String, String, i64)>> {
        let sql = "SELECT 'experiments', state, count(*) FROM experiments GROUP BY state
            UNION ALL SELECT 'alerts', state, count(*) FROM alerts GROUP BY state
            UNION ALL SELECT 'launches', 'passed', coalesce(sum(passed), 0) FROM experiments
            UNION ALL SELECT 'launches', 'failed', coalesce(sum(failed), 0) FROM experiments
            UNION ALL SELECT 'launches', 'queued', coalesce(sum(planned - passed - failed), 0) FROM experiments WHERE finished_at IS NULL
            UNION ALL SELECT 'webhook_calls', 'queued', count(*) FROM outbox";
        Ok(query_as(sql).fetch_all(&self.database.readers).await?)
    }
}
