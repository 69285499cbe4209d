//! What tracking does when an experiment ends.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::Tracking;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::queue::Historian;
use crate::report::Results;

impl Historian for Tracking {
    fn record<'a>(&'a self, results: &'a Results) -> BoxFuture<'a, Result<()>> {
        async move {
            let track = self.queue.store.experiment(results.id).await?.track;
            let additions = self.record_series(results, track.as_deref()).await?;
            self.raise_alerts(results, &additions).await
        }
        .boxed()
    }

    fn follow_up(&self, experiment: ExperimentId) -> BoxFuture<'_, Result<()>> {
        self.settle_after_rerun(experiment).boxed()
    }
}
