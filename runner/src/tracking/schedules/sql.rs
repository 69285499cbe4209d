//! Schedules in the database.

use sqlx::{query, query_as};

use super::types::Scheduled;
use crate::base::error::Result;
use crate::tracking::store::TrackingStore;

impl TrackingStore {
    pub(super) async fn schedules(&self) -> Result<Vec<Scheduled>> {
        let sql = "
            SELECT name, cron, zone, paused, next_at, last_experiment, error, source
            FROM schedules ORDER BY name";
        Ok(query_as(sql).fetch_all(&self.database.readers).await?)
    }

    pub(super) async fn find_schedule(&self, name: &str) -> Result<Option<Scheduled>> {
        let sql = "
            SELECT name, cron, zone, paused, next_at, last_experiment, error, source
            FROM schedules WHERE name = ?";
        Ok(query_as(sql)
            .bind(name)
            .fetch_optional(&self.database.readers)
            .await?)
    }

    /// Adds a schedule, or replaces the one with its name.
    pub(super) async fn put_schedule(&self, scheduled: &Scheduled) -> Result<()> {
        let sql = "
            INSERT OR REPLACE INTO schedules
                (name, cron, zone, paused, next_at, last_experiment, error, source)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        query(sql)
            .bind(&scheduled.name)
            .bind(&scheduled.cron)
            .bind(&scheduled.zone)
            .bind(scheduled.paused)
            .bind(scheduled.next_at)
            .bind(scheduled.last_experiment)
            .bind(&scheduled.error)
            .bind(&scheduled.source)
            .execute(&self.database.writer)
            .await?;
        Ok(())
    }

    pub(super) async fn delete_schedule(&self, name: &str) -> Result<()> {
        query("DELETE FROM schedules WHERE name = ?")
            .bind(name)
            .execute(&self.database.writer)
            .await?;
        Ok(())
    }
}
