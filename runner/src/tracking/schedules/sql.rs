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

    /// Stores where a schedule stands. A new one takes the place of the one that it has `replaced`.
    pub(super) async fn put_schedule(&self, scheduled: &Scheduled) -> Result<()> {
        let mut tx = self.database.write().await?;
        query("DELETE FROM schedules WHERE name = ?")
            .bind(&scheduled.replaced)
            .execute(&mut *tx)
            .await?;
        let sql = "
            INSERT INTO schedules
                (name, cron, zone, paused, next_at, last_experiment, error, source)
            VALUES (?, ?, ?, ?, ?, (SELECT id FROM experiments WHERE id = ?), ?, ?)
            ON CONFLICT DO UPDATE SET paused = excluded.paused, next_at = excluded.next_at,
                last_experiment = excluded.last_experiment, error = excluded.error";
        query(sql)
            .bind(&scheduled.name)
            .bind(&scheduled.cron)
            .bind(&scheduled.zone)
            .bind(scheduled.paused)
            .bind(scheduled.next_at)
            .bind(scheduled.last_experiment)
            .bind(&scheduled.error)
            .bind(&scheduled.source)
            .execute(&mut *tx)
            .await?;
        Ok(tx.commit().await?)
    }

    pub(super) async fn delete_schedule(&self, name: &str) -> Result<()> {
        query("DELETE FROM schedules WHERE name = ?")
            .bind(name)
            .execute(&self.database.writer)
            .await?;
        Ok(())
    }
}
