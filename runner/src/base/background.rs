//! What the tasks that work in the background have in common.

use std::time::Duration;

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::error::{Error, Result};
use super::moment::Moment;

/// How soon background work is tried again after it has failed.
pub const RETRY_SECONDS: f64 = 2.0;

/// Sleeps until it is woken or `due`, and tells whether to go on, which is until the service stops.
pub async fn rest(stopping: &CancellationToken, wake: &Notify, due: Option<Moment>) -> bool {
    // Timers do not follow the wall clock through a suspend or a correction.
    const LONGEST: f64 = 60.0;
    let seconds = due.map(|due| due.seconds_since(Moment::now()).clamp(0.0, LONGEST));
    let timer = tokio::time::sleep(Duration::from_secs_f64(seconds.unwrap_or_default()));
    tokio::select! {
        () = stopping.cancelled() => {}
        () = wake.notified() => {}
        () = timer, if seconds.is_some() => {}
    }
    !stopping.is_cancelled()
}

/// Logs that background work has failed, and gives the time at which to try again.
pub fn after_failure(what: &str, error: &Error) -> Option<Moment> {
    tracing::warn!("{what}: {error}");
    Some(Moment::now().plus(RETRY_SECONDS))
}

/// Carries work of several steps to its end, also if the client that asked for it hangs up.
pub async fn to_completion<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    tokio::spawn(work).await.map_err(anyhow::Error::new)?
}

/// Runs a long computation without holding up requests.
pub async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    Ok(tokio::task::spawn_blocking(work)
        .await
        .map_err(anyhow::Error::new)?)
}
