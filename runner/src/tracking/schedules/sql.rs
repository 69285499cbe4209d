//! Schedules in the database.

use sqlx::{query, query_as};

use super::types::Scheduled;
use crate::base::error::Result;
use crate::experiment::settings::StoredProgram;
use crate::queue::sql::programs::{Holder, hold};
use crate::tracking::store::TrackingStore;

impl TrackingStore {
    pub(super) async fn schedules(&self) -> Result<Vec<Scheduled>> {
        let sql = "
            SELECT name, cron, zone, paused, next_at, last_experiment, error, source, is_from_owner,
                every_commit
            FROM schedules ORDER BY name";
        Ok(query_as(sql).fetch_all(&self.database.readers).await?)
    }

    pub(super) async fn find_schedule(&self, name: &str) -> Result<Option<Scheduled>> {
        let sql = "
            SELECT name, cron, zone, paused, next_at, last_experiment, error, source, is_from_owner,
                every_commit
            FROM schedules WHERE name = ?";
        Ok(query_as(sql)
            .bind(name)
            .fetch_optional(&self.database.readers)
            .await?)
    }

    /// Stores a new schedule with its programs, in place of the one that it has `replaced`.
    pub(super) async fn put_schedule(
        &self,
        scheduled: &Scheduled,
        programs: &[StoredProgram],
    ) -> Result<()> {
        let mut tx = self.database.write().await?;
        query("DELETE FROM schedules WHERE name = ?")
            .bind(&scheduled.replaced)
            .execute(&mut *tx)
            .await?;
        let sql = "
            INSERT INTO schedules
                (name, cron, zone, paused, next_at, last_experiment, error, source, is_from_owner,
                    every_commit)
            VALUES (?, ?, ?, ?, ?, (SELECT id FROM experiments WHERE id = ?), ?, ?, ?, ?)";
        query(sql)
            .bind(&scheduled.name)
            .bind(&scheduled.cron)
            .bind(&scheduled.zone)
            .bind(scheduled.paused)
            .bind(scheduled.next_at)
            .bind(scheduled.last_experiment)
            .bind(&scheduled.error)
            .bind(&scheduled.source)
            .bind(scheduled.is_from_owner)
            .bind(scheduled.every_commit)
            .execute(&mut *tx)
            .await?;
        hold(&mut tx, Holder::Schedule(&scheduled.name), programs).await?;
        Ok(tx.commit().await?)
    }

    /// Stores where a schedule stands. Its last experiment may have been deleted meanwhile.
    pub(super) async fn update_schedule(&self, scheduled: &Scheduled) -> Result<()> {
        let sql = "
            UPDATE schedules
            SET paused = ?, next_at = ?, error = ?,
                last_experiment = (SELECT id FROM experiments WHERE id = ?)
            WHERE name = ?";
        query(sql)
            .bind(scheduled.paused)
            .bind(scheduled.next_at)
            .bind(&scheduled.error)
            .bind(scheduled.last_experiment)
            .bind(&scheduled.name)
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
