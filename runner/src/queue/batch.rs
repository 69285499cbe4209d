//! One batch, from its claim to its close.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::{OpenBatch, Queue};
use crate::base::changed::Changed;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::base::random::random_hex;
use crate::base::units::figure;
use crate::experiment::settings::LauncherSettings;
use crate::launch::{Batch, Ending, Event, Signal, Signals, Sink};

pub enum Start {
    /// The next launches in the queue.
    Claim,
    /// What an earlier process left open.
    Resume(Box<OpenBatch>),
}

/// Tells whether it went well: if not, its machine rests before the next.
pub async fn run(
    queue: Arc<Queue>,
    experiment: ExperimentId,
    uid: String,
    machine: String,
    start: Start,
    signals: Signals,
) -> bool {
    let finished = AtomicBool::new(false);
    let mut sink = Recorder {
        queue: &queue,
        experiment,
        finished,
        closing: None,
    };
    let is_resumed = matches!(start, Start::Resume(_));
    match sink.carry_out(uid, &machine, start, signals.clone()).await {
        Ok(()) => is_resumed || sink.finished.into_inner() || *signals.borrow() != Signal::Go,
        Err(error) => {
            tracing::warn!("experiment {experiment} cannot go on for now: {error}");
            false
        }
    }
}

struct Recorder<'a> {
    queue: &'a Queue,
    experiment: ExperimentId,
    finished: AtomicBool,
    /// The tag of a batch that ends with its one result. Closing it then saves a wait for the disk.
    closing: Option<String>,
}

impl Recorder<'_> {
    async fn carry_out(
        &mut self,
        uid: String,
        machine: &str,
        start: Start,
        signals: Signals,
    ) -> Result<()> {
        let Queue {
            store, launchers, ..
        } = self.queue;
        let definitions = Arc::new(self.queue.settings.last_valid().definitions());
        let (batch, ending);
        if let Start::Resume(open) = start {
            batch = Batch {
                orders: store.claimed(&open.tag).await?,
                tag: open.tag,
                experiment: uid,
            };
            ending = launchers
                .get(&definitions, &open.launcher)
                .resume(&batch, self, signals)
                .await;
        } else {
            let mut queued = store.queued(self.experiment, machine, 1).await?;
            let Some(first) = queued.first() else {
                return Ok(());
            };
            // One that has gone from the settings fails its launches, each with that reason.
            let own = definitions
                .launchers
                .get(&first.point.setup.launcher)
                .cloned()
                .unwrap_or_else(|| LauncherSettings {
                    machine: machine.into(),
                    ..Default::default()
                });
            let launcher = launchers.get(&definitions, &own);
            if launcher.capacity() > 1 {
                queued = store
                    .queued(self.experiment, machine, launcher.capacity())
                    .await?;
            }
            batch = Batch {
                tag: random_hex::<8>(),
                experiment: uid,
                orders: launcher.select(queued),
            };
            self.closing = (launcher.capacity() == 1).then(|| batch.tag.clone());
            store.claim(self.experiment, machine, &own, &batch).await?;
            self.queue.announce(Changed::Experiment(self.experiment));
            ending = match self.overspent(&own).await? {
                None => launcher.run(&batch, self, signals).await,
                Some(why) => {
                    for order in &batch.orders {
                        self.accept(order.refused(&why)).await;
                    }
                    Ending::Closed
                }
            };
        }
        let is_closed = self.closing.is_some() && *self.finished.get_mut();
        if ending == Ending::Closed && !is_closed {
            store.close_batch(&batch.tag).await?;
        }
        Ok(())
    }

    /// Estimates can be wrong, so the cap is also held against what was really used.
    async fn overspent(&self, launcher: &LauncherSettings) -> Result<Option<String>> {
        let Some(cap) = launcher.max_node_hours else {
            return Ok(None);
        };
        let spent = self.queue.store.node_hours_spent(self.experiment).await?;
        Ok((spent >= cap).then(|| {
            format!(
                "it was not started: {} node-hours are spent, and the operator's cap is {cap}",
                figure(spent)
            )
        }))
    }

    async fn store(&self, event: &Event) -> Result<()> {
        let store = &self.queue.store;
        match event {
            Event::Waiting(reason) => store.set_waiting(self.experiment, reason.as_deref()).await,
            Event::Interrupted {
                launch,
                attempt,
                reason,
            } => store.interrupt(*launch, *attempt, reason).await,
            Event::Finished {
                launch,
                attempt,
                outcome,
            } => {
                store
                    .finish(*launch, *attempt, outcome, self.closing.as_deref())
                    .await?;
                self.finished.store(true, Ordering::Relaxed);
                Ok(())
            }
        }
    }
}

impl Sink for Recorder<'_> {
    fn accept(&self, event: Event) -> BoxFuture<'_, bool> {
        async move {
            // A result is kept in memory for as long as the disk is full.
            while let Err(error) = self.store(&event).await {
                tracing::warn!(
                    "a result of experiment {} cannot be stored yet: {error}",
                    self.experiment
                );
                if tokio::time::timeout(Duration::from_secs(2), self.queue.stopping.cancelled())
                    .await
                    .is_ok()
                {
                    return false;
                }
            }
            self.queue.announce(Changed::Experiment(self.experiment));
            true
        }
        .boxed()
    }
}
