//! The outbox: webhook calls that are still to be made.

use sqlx::{FromRow, SqliteConnection, query, query_as};

use crate::base::error::Result;
use crate::base::moment::Moment;
use crate::tracking::store::TrackingStore;

/// One message to one webhook.
#[derive(Clone, FromRow)]
pub struct Delivery {
    /// It stays the same through retries, so that a receiver can drop repeats.
    pub id: String,
    /// The webhook's name in the settings.
    pub webhook: String,
    pub body: String,
    /// How many calls have failed.
    pub attempts: u32,
    pub next_at: Moment,
    /// Why the last call failed.
    pub error: Option<String>,
}

/// Adds a delivery to the outbox, or replaces the one with its id.
pub async fn put(tx: &mut SqliteConnection, delivery: &Delivery) -> Result<()> {
    let sql = "
        INSERT OR REPLACE INTO outbox (delivery, webhook, body, attempts, next_at, error)
        VALUES (?, ?, ?, ?, ?, ?)";
    query(sql)
        .bind(&delivery.id)
        .bind(&delivery.webhook)
        .bind(&delivery.body)
        .bind(delivery.attempts)
        .bind(delivery.next_at)
        .bind(&delivery.error)
        .execute(tx)
        .await?;
    Ok(())
}

impl TrackingStore {
    /// Fetches the deliveries that are due soonest.
    pub(super) async fn outbox(&self) -> Result<Vec<Delivery>> {
        let sql = "
            SELECT delivery AS id, webhook, body, attempts, next_at, error
            FROM outbox ORDER BY next_at LIMIT 1000";
        Ok(query_as(sql).fetch_all(&self.database.readers).await?)
    }

    pub(super) async fn put_delivery(&self, delivery: &Delivery) -> Result<()> {
        let mut connection = self.database.writer.acquire().await?;
        put(&mut connection, delivery).await
    }

    pub(super) async fn delete_delivery(&self, delivery: &Delivery) -> Result<()> {
        query("DELETE FROM outbox WHERE delivery = ?")
            .bind(&delivery.id)
            .execute(&self.database.writer)
            .await?;
        Ok(())
    }
}
