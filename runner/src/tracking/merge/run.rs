//! Carries out a merge.

use super::pairs::pairs;
use super::sql;
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::tracking::Tracking;
use crate::tracking::machines::sql::id_of;

impl Tracking {
    /// Hands a machine's histories and future results to another. Series that both have become one.
    pub async fn merge_machine(&self, name: &str, into: &str) -> Result<()> {
        let _alerting = self.alerting.lock().await;
        let mut tx = self.store.database.write().await?;
        let going = id_of(&mut tx, name).await?;
        let staying = id_of(&mut tx, into).await?;
        if going == staying {
            return Err(Error::Conflict(
                "a machine cannot be merged into itself".into(),
            ));
        }
        let going_series = sql::series_of_machine(&mut tx, going).await?;
        let staying_series = sql::series_of_machine(&mut tx, staying).await?;
        for pair in pairs(&going_series, &staying_series) {
            sql::join_series(&mut tx, &pair).await?;
        }
        sql::hand_over(&mut tx, going, staying).await?;
        tx.commit().await?;
        tracing::info!("machine {name:?} was merged into {into:?}");
        self.queue.announce(Changed::Tracking);
        Ok(())
    }
}
