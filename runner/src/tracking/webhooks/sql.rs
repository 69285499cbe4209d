//! Webhook calls that are still to be made.

use sqlx::{FromRow, SqliteConnection, query, query_as};

use crate::base::error::Result;
use crate::base::moment::Moment;
use crate::tracking::store::TrackingStore;

#[derive(Clone, FromRow)]
pub struct Delivery {
    pub delivery: String,
    pub webhook: String,
    pub body: String,
    pub attempts: u32,
    pub next_at: Moment,
    pub error: Option<String>,
}

pub async fn add(tx: &mut SqliteConnection, deliveries: &[Delivery]) -> Result<()> {
    for Delivery {
        delivery,
        webhook,
        body,
        attempts,
        next_at,
        error,
    } in deliveries
    {
        let row = query("INSERT OR REPLACE INTO outbox VALUES (?, ?, ?, ?, ?, ?)")
            .bind(delivery)
            .bind(webhook)
            .bind(body);
        row.bind(attempts)
            .bind(next_at)
            .bind(error)
            .execute(&mut *tx)
            .await?;
    }
    Ok(())
}

impl TrackingStore {
    /// The soonest first.
    pub async fn outbox(&self) -> Result<Vec<Delivery>> {
        Ok(query_as("SELECT * FROM outbox ORDER BY next_at LIMIT 1000")
            .fetch_all(&self.database.readers)
            .await?)
    }

    pub async fn postpone(&self, delivery: Delivery) -> Result<()> {
        add(&mut *self.database.writer.acquire().await?, &[delivery]).await
    }

    pub async fn forget(&self, delivery: &Delivery) -> Result<()> {
        Ok(query("DELETE FROM outbox WHERE delivery = ?")
            .bind(&delivery.delivery)
            .execute(&self.database.writer)
            .await
            .map(drop)?)
    }
}
