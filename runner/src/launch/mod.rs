//! Ways to run launches: a file per kind, behind one trait.

pub mod command;
mod driver;
mod job;
mod mpirun;
pub mod outcome;
pub mod process;
mod provenance;
mod registry;
mod slurm;
mod slurm_commands;
mod spool;
pub mod toolchain;
mod workplace;

pub use driver::drive;
use futures_util::future::BoxFuture;
use ranksweep_protocol::Needs;
pub use registry::Launchers;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::base::ids::LaunchId;
use crate::base::moment::Moment;
use crate::experiment::plan::Point;
use crate::launch::outcome::Outcome;

/// One attempt at one launch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Order {
    pub launch: LaunchId,
    pub attempt: u32,
    pub point: Point,
    /// `None` for a program.
    pub needs: Option<Needs>,
    /// Seconds, from when it really starts.
    pub timeout: f64,
    /// How long its point's launches have taken, where that is known.
    pub expected_wall: Option<f64>,
}

/// Launches of one experiment on one machine, claimed together, to be run in this order.
#[derive(Clone, Debug)]
pub struct Batch {
    /// Unique across data folders, and stored before anything starts.
    pub tag: String,
    /// Its experiment's uid.
    pub experiment: String,
    pub orders: Vec<Order>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// Nothing runs yet, and why. `None` ends the wait.
    Waiting(Option<String>),
    Finished {
        launch: LaunchId,
        attempt: u32,
        outcome: Box<Outcome>,
    },
    /// The cluster failed, not the launch. It is tried again, a bounded number of times.
    Interrupted {
        launch: LaunchId,
        attempt: u32,
        reason: String,
    },
}

impl Order {
    pub fn finished(&self, outcome: Outcome) -> Event {
        Event::Finished {
            launch: self.launch,
            attempt: self.attempt,
            outcome: Box::new(outcome),
        }
    }

    pub fn refused(&self, reason: impl Into<String>) -> Event {
        self.finished(Outcome::refused(reason, Moment::now()))
    }

    pub fn interrupted(&self, reason: impl Into<String>) -> Event {
        Event::Interrupted {
            launch: self.launch,
            attempt: self.attempt,
            reason: reason.into(),
        }
    }
}

/// Takes a batch's events. One may safely be given twice.
pub trait Sink: Send + Sync {
    /// Returns once the event is stored for good, or `false` if the service stopped before that.
    fn accept(&self, event: Event) -> BoxFuture<'_, bool>;
}

/// What the dispatcher wants of a running batch. It only ever moves down this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signal {
    Go,
    /// Finish the launch under way and start no other.
    Yield,
    /// The service is stopping: end what would die with it, and leave what can be picked up.
    Detach,
    /// End everything now.
    Cancel,
}

pub type Signals = watch::Receiver<Signal>;

/// Returns once the dispatcher asks for `least` or more.
async fn signalled(signals: &Signals, least: Signal) {
    _ = signals.clone().wait_for(|&signal| signal >= least).await;
}

/// How a launcher left a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Nothing of it is left. Launches without an event go back in the queue, at no cost.
    Closed,
    /// It goes on without the service, for [`Launcher::resume`].
    Detached,
}

pub trait Launcher: Send + Sync {
    /// How many queued launches it wants to choose from. With 1, nothing of a batch may be left
    /// once it has given the result.
    fn capacity(&self) -> u32;

    /// Keeps those that can share a batch with the first, which always stays.
    fn select(&self, queued: Vec<Order>) -> Vec<Order>;

    fn run<'a>(
        &'a self,
        batch: &'a Batch,
        sink: &'a dyn Sink,
        signals: Signals,
    ) -> BoxFuture<'a, Ending>;

    /// Picks up or clears away a batch that an earlier process claimed, and may never have started.
    /// Its orders are those that still have no result.
    fn resume<'a>(
        &'a self,
        batch: &'a Batch,
        sink: &'a dyn Sink,
        signals: Signals,
    ) -> BoxFuture<'a, Ending>;
}
