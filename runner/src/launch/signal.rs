//! How the dispatcher tells a running batch to stop.

use tokio::sync::watch;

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

/// Returns once the dispatcher asks for `least` or more, or has gone.
pub async fn signalled(signals: &Signals, least: Signal) {
    _ = signals.clone().wait_for(|&signal| signal >= least).await;
}
