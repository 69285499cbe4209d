//! What the queue hands to a launcher, and what it hears back.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use ranksweep_protocol::Needs;
use serde::{Deserialize, Serialize};

use super::outcome::Outcome;
use crate::base::ids::LaunchId;
use crate::base::moment::Moment;
use crate::experiment::plan::Point;

/// One attempt at one launch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Order {
    pub launch: LaunchId,
    pub attempt: u32,
    /// Only launches of one round are measured together.
    #[serde(default)]
    pub round: u32,
    pub point: Point,
    /// What a kernel of the worker needs from MPI. It is `None` for a program.
    pub needs: Option<Needs>,
    /// The seconds that the launch may take, counted from when it really starts.
    pub timeout: f64,
    /// The seconds that its point's launches have taken, where that is known.
    pub expected_wall: Option<f64>,
    /// Whether it is an extra launch, which gives its point a profile and no sample.
    #[serde(default)]
    pub is_profiled: bool,
}

/// Launches of one experiment on one machine, claimed together, to be run in this order.
#[derive(Clone, Debug)]
pub struct Batch {
    /// Unique across data folders, and stored before anything starts.
    pub tag: String,
    /// Its experiment's uid.
    pub experiment: String,
    pub orders: Vec<Order>,
    /// What is left of the operator's cap, if there is one. A batch that is resumed has its own record.
    pub node_seconds_left: Option<f64>,
}

/// What a launcher tells the queue about a batch.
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
    /// A host cannot be used, so the experiment goes on without the launches that are pinned to it.
    Skipped { host: String, reason: String },
    /// The batch's job held its nodes for this much more than its results account for.
    Overhead { node_seconds: f64 },
}

impl Order {
    /// The event for a launch that ran, whether it passed or failed.
    pub fn finished(&self, outcome: Outcome) -> Event {
        Event::Finished {
            launch: self.launch,
            attempt: self.attempt,
            outcome: Box::new(outcome),
        }
    }

    /// The event for a launch that cannot be started, and so fails.
    pub fn refused(&self, reason: impl Into<String>) -> Event {
        self.finished(Outcome::refused(reason, Moment::now()))
    }

    /// The event for a launch that deserves another try.
    pub fn interrupted(&self, reason: impl Into<String>) -> Event {
        Event::Interrupted {
            launch: self.launch,
            attempt: self.attempt,
            reason: reason.into(),
        }
    }
}

impl Batch {
    /// Fails each of its launches that has no result yet.
    pub async fn refuse_all(&self, sink: &dyn Sink, reason: &str) {
        for order in &self.orders {
            sink.accept(order.refused(reason)).await;
        }
    }
}

/// Takes a batch's events. One may safely be given twice.
pub trait Sink: Send + Sync {
    /// Stores an event for good. Gives `false` if the service stopped before it could.
    fn accept(&self, event: Event) -> BoxFuture<'_, bool>;

    /// Stores the results of points that a shared launch has gone beyond, as [`Self::accept`] would.
    fn accept_all(&self, events: Vec<Event>) -> BoxFuture<'_, bool> {
        async move {
            for event in events {
                if !self.accept(event).await {
                    return false;
                }
            }
            true
        }
        .boxed()
    }

    /// Tells that a build for the batch has begun or ended, before the event that says so.
    fn set_building(&self, _is_building: bool) {}

    /// Returns once the service is stopping. A batch that is being cancelled learns it only here,
    /// since no signal follows `Cancel`.
    fn stopping(&self) -> BoxFuture<'_, ()> {
        std::future::pending().boxed()
    }
}
