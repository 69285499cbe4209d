//! What happens when an experiment's queue has run dry.

use futures_util::future::BoxFuture;

use super::Queue;
use super::bisection::Step;
use super::decision::{Inquiry, Next, decide};
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::state::State;
use crate::report::Results;

/// So few launches that one commit fits in the least space that a disk has before it counts as full.
const CANCELLED_AT_ONCE: u32 = 2000;

/// Keeps the history of results. The queue calls it when an experiment ends, and may repeat a call
/// after a restart.
pub trait Historian: Send + Sync {
    /// Takes in an experiment's results, just before the experiment is marked as ended.
    fn record<'a>(&'a self, results: &'a Results) -> BoxFuture<'a, Result<()>>;

    /// Does what had to wait until the experiment was marked as ended.
    fn follow_up(&self, experiment: ExperimentId) -> BoxFuture<'_, Result<()>>;
}

impl Queue {
    /// Queues what an experiment is to launch next, or else ends it.
    ///
    /// It may safely be cut short and repeated.
    pub(super) async fn conclude(&self, id: ExperimentId, historian: &dyn Historian) -> Result<()> {
        if self.has_mixed_workers(id).await? {
            return self.freeze_late(id).await;
        }
        let mut results = self.reports.results(id).await?;
        let inquiry = Inquiry::of(&results);
        let next = tokio::task::block_in_place(|| decide(&results.outline, inquiry));
        match next {
            Next::Rounds { points, count } => {
                let seed = results.outline.seed.unwrap_or(0);
                self.store.extend(id, seed, &points, count).await?;
                let points = points.len();
                tracing::info!(experiment = %id, rounds = count, points, "rounds were added");
            }
            Next::Bisect(step) => match *step {
                Step::Probe(bisection) => self.queue_probe(&results, &bisection).await?,
                Step::End(bisection) => {
                    self.store.put_bisection(id, &bisection).await?;
                    results.outline.bisection = Some(Box::new(bisection));
                    self.end(results, historian).await?;
                }
            },
            Next::Search(step) => {
                let seed = results.outline.seed.unwrap_or(0);
                self.store.take_search_step(id, seed, &step).await?;
                let points = step.points.len();
                tracing::info!(experiment = %id, rounds = step.rounds, points, "a search went on");
            }
            Next::End => self.end(results, historian).await?,
        }
        self.announce(Changed::Experiment(id));
        Ok(())
    }

    async fn end(&self, mut results: Results, historian: &dyn Historian) -> Result<()> {
        let id = results.id;
        results.state = results.final_state();
        let gate = self.reports.give_verdict(&results).await?;
        historian.record(&results).await?;
        self.release_workers(id).await?;
        self.store.end(id, results.state, gate).await?;
        let gate = gate.map(tracing::field::display);
        tracing::info!(experiment = %id, state = %results.state, gate, "an experiment ended");

        // The experiment has ended whatever becomes of this, and its listeners must hear so.
        if let Err(error) = historian.follow_up(id).await {
            tracing::warn!("the alert of experiment {id} is left to later runs: {error}");
        }
        self.announce(Changed::Tracking);
        Ok(())
    }

    /// Ends an experiment that has too many launches queued for one commit in the space that is left.
    async fn cancel_in_steps(&self, id: ExperimentId) -> Result<()> {
        tracing::info!(experiment = %id, "cancelling in steps, as the disk is full");
        loop {
            self.store.database.checkpoint().await?;
            if self.store.cancel_launches(id, CANCELLED_AT_ONCE).await? == 0 {
                return self.store.end(id, State::Cancelled, None).await;
            }
        }
    }

    /// Ends an experiment that was cancelled, once none of its processes is left.
    pub(super) async fn end_cancelled(&self, id: ExperimentId) -> Result<()> {
        self.release_workers(id).await?;
        match self.store.end(id, State::Cancelled, None).await {
            Err(Error::DiskFull) => self.cancel_in_steps(id).await?,
            ended => ended?,
        }
        // Cancelling must work on a full disk too. Its report then compares it anew each time.
        if let Err(error) = self.reports.judge_cancelled(id).await {
            tracing::warn!("the comparisons of experiment {id} were not stored: {error}");
        }
        tracing::info!(experiment = %id, state = %State::Cancelled, "an experiment ended");
        self.announce(Changed::Experiment(id));
        Ok(())
    }
}
