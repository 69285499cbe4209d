//! An experiment's turn on a machine: one batch from its claim to its close, and those that follow it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::Queue;
use super::budget::Spending;
use super::work::{Claim, OpenBatch};
use crate::base::background::RETRY_SECONDS;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::base::random::random_hex;
use crate::experiment::settings::{Definitions, LauncherSettings};
use crate::launch::outcome::Outcome;
use crate::launch::{Batch, Companions, Ending, Event, Order, Signal, Signals, Sink};

/// Each launch of a scheduler's job carries its program's templates. This bounds them together.
const BATCH_BYTES: usize = 64 << 20;

/// Whether a task got its experiment anywhere. One that did not rests before its next attempt.
pub enum Headway {
    Made,
    None,
}

enum AfterBatch {
    /// The next batch was opened in the commit that closed this one, and must now be run.
    Claimed(Box<Claim>),
    Ended(Headway),
}

/// An experiment's turn on a machine.
pub struct Assignment {
    pub queue: Arc<Queue>,
    pub experiment: ExperimentId,
    pub uid: String,
    pub machine: String,
    pub definitions: Arc<Definitions>,
    /// A batch that was claimed earlier and never closed. It is picked up in place of a new one.
    pub left_open: Option<OpenBatch>,
    pub signals: Signals,
    /// Whether the dispatcher's latest pass found that one batch may follow another.
    pub keeps_turn: Arc<AtomicBool>,
}

impl Assignment {
    pub async fn run(self) -> Result<Headway> {
        if let Some(open) = &self.left_open {
            return self.resume(open).await;
        }
        let Some((mut claim, mut refusal)) = self.claim().await? else {
            return Ok(Headway::None);
        };
        loop {
            match self.run_claimed(&claim, refusal.take()).await? {
                AfterBatch::Claimed(next) => claim = *next,
                AfterBatch::Ended(headway) => return Ok(headway),
            }
        }
    }

    async fn resume(&self, open: &OpenBatch) -> Result<Headway> {
        let store = &self.queue.store;
        let batch = Batch {
            tag: open.tag.clone(),
            experiment: self.uid.clone(),
            orders: store.claimed(&open.tag).await?,
            node_seconds_left: None,
        };
        tracing::info!(experiment = %self.experiment, batch = open.tag, "picking up a batch");
        let launcher = self.queue.launchers.get(&self.definitions, &open.launcher);
        let recorder = Recorder::new(self, &batch.tag, None);
        let ending = launcher
            .resume(&batch, &recorder, self.signals.clone())
            .await;
        if ending == Ending::Closed {
            store.close_batch(&batch.tag).await?;
        }
        Ok(Headway::Made)
    }

    /// Claims as many of the next launches as their launcher takes at once.
    ///
    /// With the claim comes the reason to refuse them, if their cap on node-hours is used up.
    async fn claim(&self) -> Result<Option<(Claim, Option<String>)>> {
        let store = &self.queue.store;
        let mut queued = store.queued(self.experiment, &self.machine, 1).await?;
        let Some(first) = queued.first() else {
            return Ok(None);
        };
        let launcher_settings = &self.definitions.launchers[&first.point.setup.launcher];
        let launcher = self
            .queue
            .launchers
            .get(&self.definitions, launcher_settings);
        if launcher.capacity() > 1 {
            let most = launcher.capacity().min(self.launches_that_fit());
            queued = store.queued(self.experiment, &self.machine, most).await?;
        }
        let mut orders = launcher.select(queued);
        if let [only] = &orders[..] {
            let companions = self.companions_of(only).await?;
            orders.extend(companions);
        }
        let spending = self.spending(&orders).await?;
        let refusal = spending.and_then(|spending| spending.refusal(orders.first()?));
        let claim = self.claim_of(launcher_settings, orders, spending);
        store.claim(&claim).await?;
        self.queue.announce_progress(self.experiment);
        Ok(Some((claim, refusal)))
    }

    fn claim_of(
        &self,
        launcher: &LauncherSettings,
        orders: Vec<Order>,
        spending: Option<Spending>,
    ) -> Claim {
        Claim {
            experiment: self.experiment,
            machine: self.machine.clone(),
            launcher: launcher.clone(),
            batch: Batch {
                tag: random_hex::<8>(),
                experiment: self.uid.clone(),
                orders,
                node_seconds_left: spending.map(Spending::node_seconds_left),
            },
        }
    }

    /// Makes a batch of the next launch, if that may start at once and there is nothing to weigh:
    /// no other launches that could join it, and no cap.
    fn successor(&self, order: Order) -> Option<Claim> {
        let may_go_on = *self.signals.borrow() == Signal::Go
            && !self.queue.stopping.is_cancelled()
            && self.queue.has_dispatcher_caught_up()
            && self.keeps_turn.load(Ordering::SeqCst)
            && self.queue.folder.check_room().is_ok();
        let settings = (self.definitions.launchers).get(&order.point.setup.launcher)?;
        let launcher = self.queue.launchers.get(&self.definitions, settings);
        let stands_alone = launcher.capacity() == 1 && Companions::of(&order).is_none();
        (may_go_on && stands_alone && settings.max_node_hours.is_none())
            .then(|| self.claim_of(settings, launcher.select(vec![order]), None))
    }

    /// Runs a batch that is open, or fails its launches if there is a `refusal`.
    async fn run_claimed(&self, claim: &Claim, refusal: Option<String>) -> Result<AfterBatch> {
        let batch = &claim.batch;
        let launcher = self.queue.launchers.get(&self.definitions, &claim.launcher);
        let takes_one = launcher.capacity() == 1 && batch.orders.len() == 1;
        let recorder = Recorder::new(self, &batch.tag, takes_one.then_some(claim));
        let ending = match refusal {
            None => launcher.run(batch, &recorder, self.signals.clone()).await,
            Some(reason) => {
                for order in &batch.orders {
                    recorder.accept(order.refused(&reason)).await;
                }
                Ending::Closed
            }
        };
        if let Some(next) = recorder.successor.into_inner() {
            return Ok(AfterBatch::Claimed(Box::new(next)));
        }
        let has_result = recorder.has_result.into_inner();
        let is_closed = takes_one && has_result;
        if ending == Ending::Closed && !is_closed {
            self.queue.store.close_batch(&batch.tag).await?;
        }
        let was_told_to_stop = *self.signals.borrow() != Signal::Go;
        if has_result || recorder.has_skipped.into_inner() || was_told_to_stop {
            Ok(AfterBatch::Ended(Headway::Made))
        } else {
            Ok(AfterBatch::Ended(Headway::None))
        }
    }

    /// Finds the queued launches that are measured together with `first`.
    async fn companions_of(&self, first: &Order) -> Result<Vec<Order>> {
        let Some(mut companions) = Companions::of(first) else {
            return Ok(Vec::new());
        };
        let store = &self.queue.store;
        let mut alike = store
            .queued_alike(self.experiment, &self.machine, first)
            .await?;
        alike.retain(|order| companions.admit(order));
        Ok(alike)
    }

    fn launches_that_fit(&self) -> u32 {
        let programs = self.definitions.programs.values();
        let largest = programs.map(|program| program.template_bytes()).max();
        (BATCH_BYTES / largest.unwrap_or(0).clamp(1, BATCH_BYTES)) as u32
    }

    /// Holds what was really used against the lowest cap of these launches' launchers, if any has one.
    async fn spending(&self, orders: &[Order]) -> Result<Option<Spending>> {
        let launchers = &self.definitions.launchers;
        let cap_of = |order: &Order| launchers.get(&order.point.setup.launcher)?.max_node_hours;
        let Some(cap) = orders.iter().filter_map(cap_of).reduce(f64::min) else {
            return Ok(None);
        };
        let spent = self.queue.store.node_hours_spent(self.experiment).await?;
        Ok(Some(Spending { spent, cap }))
    }
}

/// Stores what a launcher reports of a batch.
struct Recorder<'a> {
    assignment: &'a Assignment,
    tag: &'a str,
    /// The batch, if it ends with its one result. Closing it then saves a wait for the disk.
    closing_with_result: Option<&'a Claim>,
    /// The batch that was opened as this one was closed.
    successor: OnceLock<Claim>,
    has_result: AtomicBool,
    has_skipped: AtomicBool,
}

impl<'a> Recorder<'a> {
    fn new(
        assignment: &'a Assignment,
        tag: &'a str,
        closing_with_result: Option<&'a Claim>,
    ) -> Self {
        Self {
            assignment,
            tag,
            closing_with_result,
            successor: OnceLock::new(),
            has_skipped: AtomicBool::new(false),
            has_result: AtomicBool::new(false),
        }
    }

    /// Stores the only result of a batch together with the claim of the next, and tells whether it
    /// did. If not, the result is to be stored alone, since no trouble with the next may hold it up.
    async fn store_and_claim(&self, ending: &Claim, outcome: &Outcome) -> bool {
        let store = &self.assignment.queue.store;
        let choose = |order| self.assignment.successor(order);
        let Ok(successor) = store.finish_and_claim(ending, outcome, choose).await else {
            return false;
        };
        if let Some(successor) = successor {
            self.successor.get_or_init(|| successor);
        }
        true
    }

    async fn store(&self, event: &Event) -> Result<()> {
        let store = &self.assignment.queue.store;
        let experiment = self.assignment.experiment;
        match event {
            Event::Waiting(reason) => store.set_waiting(experiment, reason.as_deref()).await?,
            Event::Skipped { host, reason } => {
                store
                    .skip_host(experiment, &self.assignment.machine, host, reason)
                    .await?;
                self.has_skipped.store(true, Ordering::Relaxed);
                tracing::info!(%experiment, host, ?reason, "a host was skipped");
            }
            Event::Overhead { node_seconds } => {
                store
                    .add_overhead(experiment, self.tag, *node_seconds)
                    .await?;
            }
            Event::Interrupted {
                launch,
                attempt,
                reason,
            } => {
                store.interrupt(*launch, *attempt, reason).await?;
                tracing::info!(%experiment, %launch, attempt, ?reason, "a launch was interrupted");
            }
            Event::Finished {
                launch,
                attempt,
                outcome,
            } => {
                match self.closing_with_result {
                    // An event may be given twice, and must not claim twice.
                    Some(_) if self.has_result.load(Ordering::Relaxed) => return Ok(()),
                    Some(ending) if self.store_and_claim(ending, outcome).await => {}
                    ending => {
                        let closing = ending.map(|_| self.tag);
                        store.finish(*launch, *attempt, outcome, closing).await?;
                    }
                }
                self.note_result(event);
            }
        }
        Ok(())
    }

    /// Stores events, and all the results among them in one commit.
    async fn store_all(&self, events: &[Event]) -> Result<()> {
        if let [event] = events {
            return self.store(event).await;
        }
        self.assignment.queue.store.finish_all(events).await?;
        for event in events {
            match event {
                Event::Finished { .. } => self.note_result(event),
                _ => self.store(event).await?,
            }
        }
        Ok(())
    }

    fn note_result(&self, event: &Event) {
        let Event::Finished {
            launch,
            attempt,
            outcome,
        } = event
        else {
            return;
        };
        self.has_result.store(true, Ordering::Relaxed);
        let experiment = self.assignment.experiment;
        let seconds = outcome.wall;
        let failure = outcome.failure.as_deref();
        tracing::info!(%experiment, %launch, attempt, seconds, failure, "a launch ended");
    }
}

impl Sink for Recorder<'_> {
    fn accept(&self, event: Event) -> BoxFuture<'_, bool> {
        self.accept_all(vec![event])
    }

    fn accept_all(&self, events: Vec<Event>) -> BoxFuture<'_, bool> {
        async move {
            let queue = &self.assignment.queue;
            let id = self.assignment.experiment;
            // A result is kept in memory for as long as the disk is full.
            while let Err(error) = self.store_all(&events).await {
                tracing::warn!("a result of experiment {id} cannot be stored yet: {error}");
                let pause = tokio::time::sleep(Duration::from_secs_f64(RETRY_SECONDS));
                if queue.stopping.run_until_cancelled(pause).await.is_none() {
                    return false;
                }
            }
            queue.announce_progress(id);
            true
        }
        .boxed()
    }

    fn set_building(&self, is_building: bool) {
        let mut building = self.assignment.queue.building();
        if is_building {
            building.insert(self.assignment.experiment);
        } else {
            building.remove(&self.assignment.experiment);
        }
    }

    fn stopping(&self) -> BoxFuture<'_, ()> {
        self.assignment.queue.stopping.cancelled().boxed()
    }
}
