//! The launcher that starts `mpirun` itself, one launch at a time.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::process::{MachineLock, clear};
use super::workplace::Workplace;
use super::{Batch, Ending, Event, Launcher, Launchers, Order, Signal, Signals, Sink, signalled};
use crate::experiment::settings::{Definitions, LauncherSettings};

pub struct Mpirun {
    pub launchers: Launchers,
    pub definitions: Arc<Definitions>,
    pub own: LauncherSettings,
}

impl Mpirun {
    async fn launch(
        &self,
        batch: &Batch,
        order: &Order,
        sink: &dyn Sink,
        signals: &Signals,
    ) -> Option<Event> {
        let mut waited = false;
        let waiting = async {
            waited = sink
                .accept(Event::Waiting(Some(
                    "another ranksweep is using this machine".into(),
                )))
                .await;
        };
        let lock = tokio::select! {
            biased;
            () = signalled(signals, Signal::Yield) => return None,
            lock = MachineLock::take(&self.own.machine, &batch.tag, waiting) => lock,
        };
        if waited {
            sink.accept(Event::Waiting(None)).await;
        }
        match (
            lock,
            self.launchers
                .job(&self.definitions, &batch.experiment, order)
                .await,
        ) {
            (Ok(_held), Ok(job)) => job.run(&batch.tag, self.launchers.memo(), signals).await,
            (Err(error), _) => {
                Some(order.refused(format!("the machine's lock cannot be taken: {error}")))
            }
            (_, Err(why)) => Some(order.refused(why)),
        }
    }
}

impl Launcher for Mpirun {
    fn capacity(&self) -> u32 {
        1
    }

    fn select(&self, queued: Vec<Order>) -> Vec<Order> {
        queued.into_iter().take(1).collect()
    }

    fn run<'a>(
        &'a self,
        batch: &'a Batch,
        sink: &'a dyn Sink,
        signals: Signals,
    ) -> BoxFuture<'a, Ending> {
        async move {
            if let Some(event) = self.launch(batch, &batch.orders[0], sink, &signals).await {
                sink.accept(event).await;
            }
            Ending::Closed
        }
        .boxed()
    }

    fn resume<'a>(
        &'a self,
        batch: &'a Batch,
        _: &'a dyn Sink,
        _: Signals,
    ) -> BoxFuture<'a, Ending> {
        async move {
            clear(&batch.tag, true).await;
            if let Some(order) = batch.orders.first() {
                if let Ok(job) = self
                    .launchers
                    .job(&self.definitions, &batch.experiment, order)
                    .await
                {
                    job.clear_other_hosts(&batch.tag).await;
                }
                _ = std::fs::remove_dir_all(Workplace::place(
                    &self.launchers.spool(&self.own),
                    &batch.tag,
                ));
            }
            Ending::Closed
        }
        .boxed()
    }
}
