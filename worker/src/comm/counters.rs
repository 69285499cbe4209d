//! Flags in shared memory, through which a node's ranks wait for each other.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering};

use super::wait::wait_until;
use super::{Comm, SharedWindow};

/// Each counter has two cache lines to itself, because processors fetch lines in pairs.
const STRIDE: usize = 16;

/// Counters that start at zero and only grow. Dropping them is collective.
pub struct Counters(SharedWindow<u64>);

impl Counters {
    /// Collective over ranks that share memory.
    pub fn new(node: Comm, count: usize) -> Self {
        Self(SharedWindow::allocate(node, count * STRIDE))
    }

    #[inline]
    pub fn get(&self, index: usize) -> Counter<'_> {
        assert!(index * STRIDE < self.0.len, "there is no counter {index}");
        // SAFETY: the element is in bounds and aligned, and every access to it is atomic.
        Counter(unsafe { AtomicU64::from_ptr(self.0.data.add(index * STRIDE)) })
    }
}

/// One counter. A rank that sees a value also sees all that its writers stored before they wrote it.
#[derive(Clone, Copy)]
pub struct Counter<'a>(&'a AtomicU64);

impl Counter<'_> {
    /// Sets the counter, which must have only one writer.
    #[inline]
    pub fn raise_to(self, value: u64) {
        self.0.store(value, Ordering::Release);
    }

    /// Adds one. Any number of ranks may do so.
    #[inline]
    pub fn increment(self) {
        self.0.fetch_add(1, Ordering::AcqRel);
    }

    /// Returns once the counter has reached `value`.
    #[inline]
    pub fn wait_for(self, value: u64) {
        wait_until(|| self.0.load(Ordering::Acquire) >= value, || ());
    }
}
