//! Epochs in which every rank makes one-sided operations on the next rank's window.
#![allow(unsafe_code)]

use mpi::ffi;

use super::raw::{Element, RANKSWEEP_LOCK_SHARED, int, output};
use super::{Comm, Reduction, Window};

#[derive(Clone, Copy)]
pub enum Synchronisation {
    Fence,
    /// A shared lock on the target.
    Lock,
    PostStartCompleteWait,
}

/// The operations of an epoch, with their buffer at the origin.
pub enum Access<'a, T> {
    Put(&'a [T]),
    Accumulate(&'a [T]),
    Get(&'a mut [T]),
}

/// A window on which ranks form a ring. Dropping it is collective.
pub struct Ring<T> {
    window: Window<T>,
    synchronisation: Synchronisation,
    previous: ffi::MPI_Group,
    next: ffi::MPI_Group,
}

impl<T: Element> Ring<T> {
    pub fn new(window: Window<T>, synchronisation: Synchronisation) -> Self {
        let comm = window.comm;
        Self {
            window,
            synchronisation,
            previous: group_of(comm, comm.previous()),
            next: group_of(comm, comm.next()),
        }
    }

    /// Lets `work` read or write this rank's elements.
    ///
    /// A barrier must separate this call from the epochs before and after it.
    pub fn with_local<R>(&mut self, work: impl FnOnce(&mut [T]) -> R) -> R {
        let raw = self.window.raw;
        let rank = int(self.window.comm.rank());
        if !matches!(self.synchronisation, Synchronisation::Lock) {
            return work(self.window.local_mut());
        }
        // SAFETY: no epoch is open. MPI-3.1 §11.7 asks for a lock around local access.
        unsafe { ffi::MPI_Win_lock(RANKSWEEP_LOCK_SHARED, rank, 0, raw) };
        let result = work(self.window.local_mut());
        // SAFETY: it was locked above.
        unsafe { ffi::MPI_Win_unlock(rank, raw) };
        result
    }

    /// Runs one epoch. Collective.
    ///
    /// The buffer is cut into pieces of `elements`, with one operation for each. Their targets follow
    /// each other from `offset` on.
    pub fn epoch(&mut self, access: Access<'_, T>, offset: usize, elements: usize) {
        let raw = self.window.raw;
        let target = int(self.window.comm.next());
        // SAFETY: each arm closes the epoch that it opens, which completes the operations while
        // their buffer is still borrowed.
        unsafe {
            match self.synchronisation {
                Synchronisation::Fence => {
                    ffi::MPI_Win_fence(0, raw);
                    self.issue(access, offset, elements);
                    ffi::MPI_Win_fence(0, raw);
                }
                Synchronisation::Lock => {
                    ffi::MPI_Win_lock(RANKSWEEP_LOCK_SHARED, target, 0, raw);
                    self.issue(access, offset, elements);
                    ffi::MPI_Win_unlock(target, raw);
                }
                Synchronisation::PostStartCompleteWait => {
                    ffi::MPI_Win_post(self.previous, 0, raw);
                    ffi::MPI_Win_start(self.next, 0, raw);
                    self.issue(access, offset, elements);
                    ffi::MPI_Win_complete(raw);
                    ffi::MPI_Win_wait(raw);
                }
            }
        }
    }

    /// # Safety
    /// An access epoch on the next rank is open, and is closed before the buffer is used again.
    unsafe fn issue(&self, access: Access<'_, T>, offset: usize, elements: usize) {
        let raw = self.window.raw;
        let next = self.window.comm.next();
        let target = int(next);
        let count = int(elements);
        let kind = T::datatype();
        let displacements = |len| {
            (self.window.displacement(next, offset, len)..).step_by(elements * size_of::<T>())
        };
        // SAFETY: the caller has opened the epoch, and `displacement` has checked the whole range.
        unsafe {
            match access {
                Access::Put(data) => {
                    for (piece, at) in data.chunks_exact(elements).zip(displacements(data.len())) {
                        ffi::MPI_Put(
                            piece.as_ptr().cast(),
                            count,
                            kind,
                            target,
                            at,
                            count,
                            kind,
                            raw,
                        );
                    }
                }
                Access::Accumulate(data) => {
                    let sum = Reduction::Sum.raw();
                    for (piece, at) in data.chunks_exact(elements).zip(displacements(data.len())) {
                        let from = piece.as_ptr().cast();
                        ffi::MPI_Accumulate(from, count, kind, target, at, count, kind, sum, raw);
                    }
                }
                Access::Get(into) => {
                    for (at, piece) in
                        displacements(into.len()).zip(into.chunks_exact_mut(elements))
                    {
                        let into = piece.as_mut_ptr().cast();
                        ffi::MPI_Get(into, count, kind, target, at, count, kind, raw);
                    }
                }
            }
        }
    }
}

/// The group of one rank. Groups are a few bytes each, and live as long as the library.
fn group_of(comm: Comm, rank: usize) -> ffi::MPI_Group {
    // SAFETY: both calls write a group.
    unsafe {
        let all = output(|out| ffi::MPI_Comm_group(comm.raw, out));
        output(|out| ffi::MPI_Group_incl(all, 1, &int(rank), out))
    }
}
