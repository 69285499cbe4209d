//! Reads which of an experiment's observations are excluded.

use sqlx::{query_as, query_scalar};

use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::tracking::series::types::Exclusions;
use crate::tracking::store::TrackingStore;

impl TrackingStore {
    pub async fn exclusions(&self, experiment: ExperimentId) -> Result<Exclusions> {
        let mut snapshot = self.database.readers.begin().await?;
        let series = query_scalar("SELECT count(*) FROM observations WHERE experiment = ?")
            .bind(experiment)
            .fetch_one(&mut *snapshot)
            .await?;
        let sql = "
            SELECT o.series, s.label, s.metric, o.excluded AS reason
            FROM observations o JOIN series s ON s.id = o.series
            WHERE o.experiment = ? AND o.excluded IS NOT NULL
            ORDER BY o.series";
        let excluded = query_as(sql)
            .bind(experiment)
            .fetch_all(&mut *snapshot)
            .await?;
        Ok(Exclusions { series, excluded })
    }
}
