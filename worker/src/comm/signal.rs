//! A window in which a rank puts data and then raises a flag, with no handshake.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use mpi::ffi;

use super::Comm;
use super::raw::{CACHE_LINE, Element, RANKSWEEP_MODE_NOCHECK, int};
use super::wait::wait_until;
use super::window::Window;

/// Each flag has a cache line to itself.
const FLAG_STRIDE: usize = CACHE_LINE / size_of::<u64>();

/// Elements and flags on every rank, all zero at first. Dropping it is collective.
///
/// A flag has one writer and only grows. Whoever sees it at a value also sees every `put` that
/// its writer made before signalling that value.
pub struct SignalWindow<T> {
    data: Window<T>,
    flags: Window<u64>,
}

impl<T: Element> SignalWindow<T> {
    /// Allocates elements and flags. Every rank gets the largest `len` that any asks for. Collective.
    pub fn new(comm: Comm, len: usize, flag_count: usize) -> Self {
        let data = Window::allocate(comm, len);
        let flags = Window::allocate(comm, flag_count * FLAG_STRIDE);
        for window in [data.raw, flags.raw] {
            // SAFETY: no rank ever takes an exclusive lock; `drop` closes the epoch.
            unsafe { ffi::MPI_Win_lock_all(RANKSWEEP_MODE_NOCHECK, window) };
        }
        comm.barrier();
        Self { data, flags }
    }

    /// Lends out `range` of this rank's elements, the first of which is aligned to 64 bytes.
    ///
    /// Other ranks may go on putting values outside `range`.
    pub fn local(&self, range: Range<usize>) -> &[T] {
        self.data.local(range)
    }

    /// Writes `data` at `offset` on `target`, and returns once it has arrived.
    ///
    /// The borrow is exclusive because `target` may be this rank, whose elements then change.
    #[inline]
    pub fn put(&mut self, data: &[T], target: usize, offset: usize) {
        put_and_flush(&self.data, data, target, offset);
    }

    /// Sets `flag` on `target` to `value`.
    #[inline]
    pub fn signal(&self, target: usize, flag: usize, value: u64) {
        put_and_flush(&self.flags, &[value], target, flag * FLAG_STRIDE);
    }

    /// Waits until this rank's `flag` has reached `value`.
    #[inline]
    pub fn wait(&mut self, flag: usize, value: u64) {
        let index = flag * FLAG_STRIDE;
        assert!(index < self.flags.len, "there is no flag {flag}");
        // SAFETY: the element is in bounds and aligned, and this rank only ever loads it.
        let cell = unsafe { AtomicU64::from_ptr(self.flags.data.add(index)) };
        wait_until(
            || cell.load(Ordering::Acquire) >= value,
            || {
                self.flags.comm.progress();
                // SAFETY: the window's epoch is open.
                unsafe { ffi::MPI_Win_sync(self.flags.raw) };
            },
        );
        // SAFETY: the window's epoch is open.
        unsafe { ffi::MPI_Win_sync(self.data.raw) };
    }
}

#[inline]
fn put_and_flush<T: Element>(window: &Window<T>, data: &[T], target: usize, offset: usize) {
    // SAFETY: the epoch is open, and the flush completes the put while `data` is borrowed.
    unsafe {
        window.start_put(data, target, offset);
        ffi::MPI_Win_flush(int(target), window.raw);
    }
}

impl<T> Drop for SignalWindow<T> {
    fn drop(&mut self) {
        for window in [self.data.raw, self.flags.raw] {
            // SAFETY: `new` opened the epoch.
            unsafe { ffi::MPI_Win_unlock_all(window) };
        }
    }
}
