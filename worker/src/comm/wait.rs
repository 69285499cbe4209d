//! The one way to wait for another rank.

/// A few microseconds: longer than a flag takes between cores, far shorter than a time slice.
const SPINS: u32 = 256;

/// Returns once `ready` does. It spins briefly, and from then on calls `idle` and yields between
/// tries, so that ranks can share a core.
#[inline]
pub(super) fn wait_until(mut ready: impl FnMut() -> bool, mut idle: impl FnMut()) {
    for _ in 0..SPINS {
        if ready() {
            return;
        }
        std::hint::spin_loop();
    }
    while !ready() {
        idle();
        std::thread::yield_now();
    }
}
