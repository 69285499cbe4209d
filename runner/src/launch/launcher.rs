//! What the queue asks of every kind of launcher.

use futures_util::future::BoxFuture;

use super::batch::{Batch, Order, Sink};
use super::signal::Signals;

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
    /// once it has given the last result.
    fn capacity(&self) -> u32;

    /// Keeps the launches that can share a batch with the first one that can start.
    ///
    /// If it keeps only one, the queue adds those that are measured together with that.
    fn select(&self, queued: Vec<Order>) -> Vec<Order>;

    /// Runs a batch that has just been claimed, and gives its events to `sink`.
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
