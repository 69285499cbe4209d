//! Memory that all ranks of a node reach with loads and stores.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;

use mpi::ffi;

use super::raw::{CACHE_LINE, Element, RANKSWEEP_IN_PLACE, RANKSWEEP_MODE_NOCHECK, int, output};
use super::wait::wait_until;
use super::window::{open, padded_bytes};
use super::{Comm, Reduction, partition};

/// One array, zero at first, that a node's ranks share. Dropping it is collective.
pub struct SharedWindow<T> {
    raw: ffi::MPI_Win,
    node: Comm,
    pub(super) data: *mut T,
    pub(super) len: usize,
}

impl<T: Element> SharedWindow<T> {
    /// Collective over ranks that share memory. Each first touches its share, which places the pages.
    pub fn allocate(node: Comm, len: usize) -> Self {
        let bytes = if node.rank() == 0 {
            padded_bytes::<T>(len)
        } else {
            0
        };
        let mut base: *mut c_void = null_mut();
        let address = (&raw mut base).cast();
        // SAFETY: the calls write the window and the address of rank 0's bytes, which hold `len`
        // elements after any alignment. Mappings start on pages, so all ranks skip the same.
        let window = unsafe {
            let info = ffi::RSMPI_INFO_NULL;
            let raw = open(node, |out| {
                ffi::MPI_Win_allocate_shared(bytes, 1, info, node.raw, address, out)
            });
            ffi::MPI_Win_shared_query(raw, 0, &mut 0, &mut 0, address);
            ffi::MPI_Win_lock_all(RANKSWEEP_MODE_NOCHECK, raw);
            let data = base
                .byte_add(base.cast::<u8>().align_offset(CACHE_LINE))
                .cast::<T>();
            let share = partition(len, node.size(), node.rank());
            data.add(share.start).write_bytes(0, share.len());
            Self {
                raw,
                node,
                data,
                len,
            }
        };
        window.synchronise();
        window
    }

    /// Collective. Afterwards every rank sees all that any rank stored before.
    pub fn synchronise(&self) {
        // SAFETY: `allocate` opened the epoch.
        let sync = || unsafe { ffi::MPI_Win_sync(self.raw) };
        sync();
        self.node.barrier();
        sync();
    }

    #[inline]
    pub fn get(&self, range: Range<usize>) -> &[T] {
        // SAFETY: the elements are initialised, in bounds, and live as long as the window.
        unsafe { std::slice::from_raw_parts(self.start(&range), range.len()) }
    }

    #[inline]
    pub fn get_mut(&mut self, range: Range<usize>) -> &mut [T] {
        // SAFETY: as for `get`, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.start(&range), range.len()) }
    }

    /// One range to write and another to read.
    #[inline]
    pub fn both(&mut self, write: Range<usize>, read: Range<usize>) -> (&mut [T], &[T]) {
        assert!(
            write.end <= read.start || read.end <= write.start,
            "the ranges overlap"
        );
        // SAFETY: as for `get_mut`, and the ranges are apart.
        (
            unsafe { std::slice::from_raw_parts_mut(self.start(&write), write.len()) },
            self.get(read),
        )
    }

    #[inline]
    fn start(&self, range: &Range<usize>) -> *mut T {
        assert!(
            range.start <= range.end && range.end <= self.len,
            "an access leaves its window"
        );
        self.data.wrapping_add(range.start)
    }

    /// Collective over `leaders`. While this thread does `work`, a second one waits until `ready`
    /// returns, sums `range` over the leaders, in place on `root`, and calls `done`.
    ///
    /// `work` must make no MPI call once `ready` can return.
    pub fn sum_beside<R>(
        &mut self,
        (leaders, root): (Comm, usize),
        range: Range<usize>,
        ready: impl FnOnce() + Send,
        done: impl FnOnce() + Send,
        work: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let job = Sum {
            leaders,
            root,
            buffer: self.start(&range),
            count: range.len(),
        };
        std::thread::scope(|scope| {
            scope.spawn(move || {
                ready();
                job.run();
                done();
            });
            work(self)
        })
    }
}

struct Sum<T> {
    leaders: Comm,
    root: usize,
    buffer: *mut T,
    count: usize,
}

// SAFETY: MPI runs with MPI_THREAD_SERIALIZED for kernels that use threads, and `sum_beside` has
// the two threads take turns.
unsafe impl<T> Send for Sum<T> {}

impl<T: Element> Sum<T> {
    fn run(self) {
        let (from, into) = match self.leaders.rank() == self.root {
            true => (RANKSWEEP_IN_PLACE, self.buffer.cast()),
            false => (self.buffer.cast(), null_mut()),
        };
        let (count, root, sum) = (int(self.count), int(self.root), Reduction::Sum.raw());
        let post = |out| {
            // SAFETY: the buffer outlives this thread, which waits for the request.
            unsafe {
                ffi::MPI_Ireduce(
                    from,
                    into,
                    count,
                    T::datatype(),
                    sum,
                    root,
                    self.leaders.raw,
                    out,
                )
            }
        };
        // SAFETY: the call writes the request.
        let mut request = unsafe { output(post) };
        // SAFETY: the request is live, and the call writes its flag.
        let test = || unsafe {
            output(|out| ffi::MPI_Test(&mut request, out, ffi::RSMPI_STATUS_IGNORE)) != 0
        };
        wait_until(test, || ());
    }
}

impl<T> Drop for SharedWindow<T> {
    fn drop(&mut self) {
        // SAFETY: `allocate` opened the epoch, and nothing borrows the memory any more.
        unsafe {
            ffi::MPI_Win_unlock_all(self.raw);
            ffi::MPI_Win_free(&mut self.raw);
        }
    }
}
