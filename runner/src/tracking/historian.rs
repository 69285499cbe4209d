//! What tracking does when an experiment ends, or its results are corrected.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::{Tracking, alerts, series};
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::queue::{Historian, Origin};
use crate::report::Results;

impl Historian for Tracking {
    fn record<'a>(&'a self, results: &'a Results) -> BoxFuture<'a, Result<()>> {
        async move {
            let track = self.queue.store.experiment(results.id).await?.track;
            self.revise_series(results, track.as_deref()).await?;
            self.review(Some(results.id)).await
        }
        .boxed()
    }

    fn follow_up(&self, experiment: ExperimentId) -> BoxFuture<'_, Result<()>> {
        async move {
            // An alert has one re-run at a time, so another may have been waiting for this one.
            if self.queue.store.experiment(experiment).await?.origin == Origin::Confirmation {
                self.resume_alerts().await?;
            }
            Ok(())
        }
        .boxed()
    }
}

impl Tracking {
    /// Brings the series up to date with an experiment's results.
    pub async fn revise_series(&self, results: &Results, track: Option<&str>) -> Result<()> {
        let mut tx = self.store.database.write().await?;
        let additions = series::record(&mut tx, results, track).await?;
        alerts::watch(&mut tx, results, &additions).await?;
        Ok(tx.commit().await?)
    }
}
