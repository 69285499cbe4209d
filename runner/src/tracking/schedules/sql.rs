//! Experiments that recur.

use sqlx::{query, query_as};

use super::Scheduled;
use crate::base::error::{Error, Result};
use crate::tracking::store::TrackingStore;

impl TrackingStore {
    pub async fn schedules(&self) -> Result<Vec<Scheduled>> {
        Ok(query_as("SELECT * FROM schedules ORDER BY name")
            .fetch_all(&self.database.readers)
            .await?)
    }

    pub async fn schedule(&self, name: &str) -> Result<Scheduled> {
        let found = query_as("SELECT * FROM schedules WHERE name = ?")
            .bind(name)
            .fetch_optional(&self.database.readers)
            .await?;
        found.ok_or_else(|| Error::missing("schedule", format!("`{name}`")))
    }

    /// Replaces the schedule of that name.
    pub async fn put_schedule(&self, schedule: &Scheduled) -> Result<()> {
        let Scheduled {
            name,
            cron,
            zone,
            paused,
            next_at,
            last_experiment,
            error,
            source,
        } = schedule;
        let row = query("INSERT OR REPLACE INTO schedules VALUES (?, ?, ?, ?, ?, ?, ?, ?)")
            .bind(name)
            .bind(cron)
            .bind(zone)
            .bind(paused);
        Ok(row
            .bind(next_at)
            .bind(last_experiment)
            .bind(error)
            .bind(source)
            .execute(&self.database.writer)
            .await
            .map(drop)?)
    }

    pub async fn delete_schedule(&self, name: &str) -> Result<()> {
        Ok(query("DELETE FROM schedules WHERE name = ?")
            .bind(name)
            .execute(&self.database.writer)
            .await
            .map(drop)?)
    }
}
