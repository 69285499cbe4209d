//! Keeps time in a process that may be suspended, by Ctrl-Z or SIGSTOP, while its children go on.

use std::io;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{sleep, timeout};

/// How often a waiting task looks at the clock.
const TICK: Duration = Duration::from_millis(250);

/// A gap between two ticks that load does not explain. A frozen container gets no SIGCONT.
const STANDSTILL: Duration = Duration::from_secs(5);

/// Sleeps for `duration`, not counting the time for which this process is suspended.
pub async fn sleep_awake(duration: Duration) {
    let mut remaining = duration;
    while !remaining.is_zero() {
        let before = Instant::now();
        sleep(remaining.min(TICK)).await;
        remaining = remaining.saturating_sub(before.elapsed().min(2 * TICK));
    }
}

/// Notices that this process was suspended while it timed a launch.
///
/// The launch's end is then seen late, and its ranks may have stood still on a full pipe.
pub struct SuspensionWatch {
    sigcont: Signal,
    last_tick: Instant,
}

impl SuspensionWatch {
    pub fn start() -> io::Result<Self> {
        let sigcont = SignalKind::from_raw(rustix::process::Signal::CONT.as_raw());
        Ok(Self {
            sigcont: signal(sigcont)?,
            last_tick: Instant::now(),
        })
    }

    /// Returns when this process goes on after a suspension.
    pub async fn resumed(&mut self) {
        while timeout(TICK, self.sigcont.recv()).await.is_err()
            && self.last_tick.elapsed() < STANDSTILL
        {
            self.last_tick = Instant::now();
        }
    }

    /// Says whether there was a suspension that [`Self::resumed`] had not yet seen at `end`.
    pub async fn was_suspended_before(mut self, end: Instant) -> bool {
        let gap = end.saturating_duration_since(self.last_tick);
        // The signal's handler runs on another thread, which may be the later one to wake.
        if gap > 2 * TICK {
            sleep(TICK).await;
        }
        let has_sigcont = self.sigcont.recv().now_or_never().is_some();
        has_sigcont || gap >= STANDSTILL
    }
}
