//! The outbox: webhook calls that are still to be made, and those that were given up.

use serde::{Deserialize, Serialize};
use sqlx::{FromRow, SqliteConnection, query, query_as};
use utoipa::ToSchema;

use crate::base::error::Result;
use crate::base::ids::AlertId;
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
    /// The alert that it tells of, unless that has been deleted.
    pub alert: Option<AlertId>,
    /// Whether no more calls are made.
    pub is_given_up: bool,
}

/// A message that a webhook has not taken.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, FromRow)]
pub struct FailedCall {
    /// The webhook's name in the settings.
    pub webhook: String,
    /// Why the last call failed.
    pub error: String,
    /// How many calls have failed.
    pub attempts: u32,
    /// When the next call is due. Null once it has been given up.
    pub next_at: Option<Moment>,
}

/// Adds a delivery to the outbox, or replaces the one with its id.
pub async fn put(tx: &mut SqliteConnection, delivery: &Delivery) -> Result<()> {
    let sql = "
        INSERT OR REPLACE INTO outbox
            (delivery, webhook, body, attempts, next_at, error, is_given_up, alert)
        VALUES (?, ?, ?, ?, ?, ?, ?, (SELECT id FROM alerts WHERE id = ?))";
    query(sql)
        .bind(&delivery.id)
        .bind(&delivery.webhook)
        .bind(&delivery.body)
        .bind(delivery.attempts)
        .bind(delivery.next_at)
        .bind(&delivery.error)
        .bind(delivery.is_given_up)
        .bind(delivery.alert)
        .execute(tx)
        .await?;
    Ok(())
}

impl TrackingStore {
    /// Fetches the deliveries that are due soonest.
    pub(super) async fn outbox(&self) -> Result<Vec<Delivery>> {
        let sql = "
            SELECT delivery AS id, webhook, body, attempts, next_at, error, alert, is_given_up
            FROM outbox WHERE NOT is_given_up ORDER BY next_at LIMIT 1000";
        Ok(query_as(sql).fetch_all(&self.database.readers).await?)
    }

    pub(in crate::tracking) async fn failed_calls(
        &self,
        alert: AlertId,
    ) -> Result<Vec<FailedCall>> {
        let sql = "
            SELECT webhook, error, attempts, iif(is_given_up, NULL, next_at) AS next_at
            FROM outbox WHERE alert = ? AND error IS NOT NULL ORDER BY webhook";
        Ok(query_as(sql)
            .bind(alert)
            .fetch_all(&self.database.readers)
            .await?)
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
