//! Keeps time in a process that may be suspended, by Ctrl-Z or SIGSTOP, while its children go on.

use std::time::{Duration, Instant};

/// How often a waiting task looks at the clock.
const TICK: Duration = Duration::from_millis(250);

/// Sleeps for `duration`, not counting the time for which this process is suspended.
pub async fn sleep_awake(duration: Duration) {
    let mut remaining = duration;
    while !remaining.is_zero() {
        let before = Instant::now();
        tokio::time::sleep(remaining.min(TICK)).await;
        remaining = remaining.saturating_sub(before.elapsed().min(2 * TICK));
    }
}
