//! Counts experiments, launches, alerts and webhook calls by their state.

use sqlx::{FromRow, query_as};

use crate::base::error::Result;
use crate::tracking::Tracking;

/// How many things of one kind are in one state.
#[derive(FromRow)]
pub struct Count {
    /// `experiments`, `launches`, `alerts` or `webhook_calls`.
    pub subject: String,
    pub state: String,
    pub count: i64,
}

impl Tracking {
    pub async fn census(&self) -> Result<Vec<Count>> {
        self.refresh_alerts().await;
        let sql = "
            SELECT 'experiments' AS subject, state, count(*) AS count
            FROM experiments GROUP BY state
            UNION ALL
            SELECT 'alerts', state, count(*) FROM alerts GROUP BY state
            UNION ALL
            SELECT 'launches', 'passed', coalesce(sum(passed), 0) FROM experiments
            UNION ALL
            SELECT 'launches', 'failed', coalesce(sum(failed), 0) FROM experiments
            UNION ALL
            SELECT 'launches', 'queued', coalesce(sum(planned - passed - failed), 0)
            FROM experiments WHERE finished_at IS NULL
            UNION ALL
            SELECT 'webhook_calls', 'queued', count(*) FROM outbox WHERE NOT is_given_up";
        let readers = &self.store.database.readers;
        Ok(query_as(sql).fetch_all(readers).await?)
    }
}
