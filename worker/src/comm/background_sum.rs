//! Sums part of a shared window over several nodes, on a second thread.
//!
//! Two things must never happen: both threads using the summed elements at once, and both calling
//! MPI at once. The signature of [`SharedWindow::sum_beside`] rules out both.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

use mpi::ffi;

use super::communicator::{Comm, Reduction};
use super::raw::{Element, RANKSWEEP_IN_PLACE, int, output};
use super::shared::SharedWindow;
use super::wait::wait_until;

/// What the second thread does. Its closures are `Send`, so they cannot hold anything of MPI's.
pub struct BackgroundSum<Before, After> {
    /// The ranks over which it sums: one from each node.
    pub leaders: Comm,
    /// The rank of `leaders` whose elements receive the sum.
    pub root: usize,
    pub range: Range<usize>,
    /// Returns once the node's other ranks have written their parts of `range`.
    pub wait_for_writers: Before,
    /// Tells them that the sum is complete.
    pub announce: After,
}

/// Tells the second thread that the elements and MPI are now its alone. It has two cache lines to
/// itself, so that polling it does not slow the thread that is being timed.
#[repr(align(128))]
struct HandOver(AtomicBool);

impl<T: Element> SharedWindow<T> {
    /// Lets this thread write `block`, and then has a second thread make `sum`, while this one runs
    /// `meanwhile`. Collective over `sum.leaders`.
    ///
    /// The second thread starts before `write` does, so that starting it stays out of any time that
    /// `write` takes. It touches nothing until `write` has returned, which ends the borrow of the
    /// block. `meanwhile` gets what `write` returned and no access to the window. Both it and its
    /// argument are `Send`, which no communicator or window is, so it cannot call MPI either.
    pub fn sum_beside<Written: Send, R>(
        &mut self,
        sum: BackgroundSum<impl FnOnce() + Send, impl FnOnce() + Send>,
        block: Range<usize>,
        write: impl FnOnce(&mut [T]) -> Written,
        meanwhile: impl FnOnce(Written) -> R + Send,
    ) -> R {
        assert!(
            threads_may_take_turns(),
            "a kernel that sums on a second thread must say `uses_threads`"
        );
        let request = SumRequest {
            leaders: sum.leaders,
            root: sum.root,
            buffer: self.start_of(&sum.range),
            count: sum.range.len(),
        };
        let BackgroundSum {
            wait_for_writers,
            announce,
            ..
        } = sum;
        let hand_over = HandOver(AtomicBool::new(false));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                wait_until(|| hand_over.0.load(Ordering::Acquire), || ());
                wait_for_writers();
                // SAFETY: the window is borrowed until this thread has ended, and since the
                // hand-over the first thread can reach neither the window nor MPI.
                unsafe { request.run() };
                announce();
            });
            let written = write(self.get_mut(block));
            hand_over.0.store(true, Ordering::Release);
            meanwhile(written)
        })
    }
}

fn threads_may_take_turns() -> bool {
    // SAFETY: a window exists, so MPI is running, and the call writes its result.
    unsafe { output(|level| ffi::MPI_Query_thread(level)) >= ffi::RSMPI_THREAD_SERIALIZED }
}

/// The arguments of the reduction, on their way to the second thread.
struct SumRequest<T> {
    leaders: Comm,
    root: usize,
    buffer: *mut T,
    count: usize,
}

// SAFETY: its only method is unsafe, and states what the thread that calls it must be sure of.
unsafe impl<T: Send> Send for SumRequest<T> {}

impl<T: Element> SumRequest<T> {
    /// # Safety
    /// MPI lets threads take turns. Until this returns, the buffer is live, and no other thread
    /// uses it or calls MPI.
    unsafe fn run(self) {
        let (source, target) = if self.leaders.rank() == self.root {
            (RANKSWEEP_IN_PLACE, self.buffer.cast())
        } else {
            (self.buffer.cast(), null_mut())
        };
        let count = int(self.count);
        let root = int(self.root);
        let sum = Reduction::Sum.raw();
        // SAFETY: the calls write the request and its flag, and the request is complete on return.
        unsafe {
            let mut request = output(|request| {
                ffi::MPI_Ireduce(
                    source,
                    target,
                    count,
                    T::datatype(),
                    sum,
                    root,
                    self.leaders.raw,
                    request,
                )
            });
            let is_complete =
                || output(|flag| ffi::MPI_Test(&mut request, flag, ffi::RSMPI_STATUS_IGNORE)) != 0;
            wait_until(is_complete, || ());
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::comm::{Comm, Counters, Pending, SharedWindow, Window};

    /// A type that is `Send` has both implementations, and naming `IS_SEND` on it fails to compile.
    trait SendProbe<Which> {
        const IS_SEND: bool;
    }
    impl<T> SendProbe<()> for T {
        const IS_SEND: bool = false;
    }
    impl<T: Send> SendProbe<u8> for T {
        const IS_SEND: bool = true;
    }

    #[test]
    fn a_closure_that_is_send_can_hold_nothing_that_calls_mpi() {
        let is_send = [
            <Comm as SendProbe<_>>::IS_SEND,
            <&Comm as SendProbe<_>>::IS_SEND,
            <&Counters as SendProbe<_>>::IS_SEND,
            <&Pending as SendProbe<_>>::IS_SEND,
            <&SharedWindow<f64> as SendProbe<_>>::IS_SEND,
            <&mut SharedWindow<f64> as SendProbe<_>>::IS_SEND,
            <&mut Window<f64> as SendProbe<_>>::IS_SEND,
        ];
        assert!(!is_send.contains(&true));
    }
}
