//! Brings a core's vector units up to speed.
//!
//! A core may run vector code at half its speed until it has done so for some milliseconds, and
//! fall back after a pause. A short point would then be slower in a launch of its own than after
//! another point. Waiting, or scalar work, does not help.

use std::hint::black_box;
use std::time::{Duration, Instant};

use super::{Aligned, Level};

/// A Zen 3 needs 2 to 3 ms, and stays at full speed for 15 ms or more afterwards.
const DURATION: Duration = Duration::from_millis(5);

/// The doubles in each of the two arrays, which together fit a first-level cache.
const LEN: usize = 1024;

/// Keeps this core busy with the loads, arithmetic and stores of `level`.
pub fn warm_up(level: Level) {
    let mut sums = Aligned::<f64>::zeroed(LEN);
    let terms = Aligned::<f64>::zeroed(LEN);
    let start = Instant::now();
    while start.elapsed() < DURATION {
        level.dispatch(
            #[inline(always)]
            || {
                for (sum, term) in black_box(&mut *sums).iter_mut().zip(terms.iter()) {
                    *sum = 0.5 * (*sum + term + 1.0);
                }
            },
        );
    }
}
