//! What tracking does when an experiment ends.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::Tracking;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::queue::Historian;
use crate::report::Results;

impl Historian for Tracking {
    fn record<'a>(&'a self, report: &'a Results) -> BoxFuture<'a, Result<()>> {
        async move {
            let track = self.queue.store.experiment(report.id).await?.track;
            let seen = self.store.record_series(report, track.as_deref()).await?;
            self.review(report, &seen).await
        }
        .boxed()
    }

    fn follow_up(&self, experiment: ExperimentId) -> BoxFuture<'_, Result<()>> {
        async move {
            match self.store.alert_of(experiment).await? {
                Some(alert) => self.settle(alert).await,
                None => Ok(()),
            }
        }
        .boxed()
    }
}
