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
    how: Synchronisation,
    previous: ffi::MPI_Group,
    next: ffi::MPI_Group,
}

impl<T: Element> Ring<T> {
    pub fn new(window: Window<T>, how: Synchronisation) -> Self {
        let comm = window.comm;
        Self {
            window,
            how,
            previous: group_of(comm, comm.previous()),
            next: group_of(comm, comm.next()),
        }
    }

    /// Reads or writes this rank's elements, between epochs and a barrier away from them.
    pub fn with_local<R>(&mut self, work: impl FnOnce(&mut [T]) -> R) -> R {
        let (raw, rank) = (self.window.raw, int(self.window.comm.rank()));
        if !matches!(self.how, Synchronisation::Lock) {
            return work(self.window.local_mut());
        }
        // SAFETY: no epoch is open. MPI-3.1 §11.7 asks for a lock around local access.
        unsafe { ffi::MPI_Win_lock(RANKSWEEP_LOCK_SHARED, rank, 0, raw) };
        let result = work(self.window.local_mut());
        // SAFETY: it was locked above.
        unsafe { ffi::MPI_Win_unlock(rank, raw) };
        result
    }

    /// Collective. One epoch, with an operation for each `elements` of the buffer, at consecutive
    /// places from `offset`.
    pub fn epoch(&mut self, access: Access<'_, T>, offset: usize, elements: usize) {
        let (raw, target) = (self.window.raw, int(self.window.comm.next()));
        // SAFETY: each arm closes the epoch that it opens, which completes the operations while
        // their buffer is still borrowed.
        unsafe {
            match self.how {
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
        let (raw, next) = (self.window.raw, self.window.comm.next());
        let (target, count, kind) = (int(next), int(elements), T::datatype());
        let places = |len| {
            (self.window.displacement(next, offset, len)..).step_by(elements * size_of::<T>())
        };
        // SAFETY: the caller's promise; `displacement` has checked the whole range.
        unsafe {
            match access {
                Access::Put(data) => {
                    for (piece, at) in data.chunks_exact(elements).zip(places(data.len())) {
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
                    for (piece, at) in data.chunks_exact(elements).zip(places(data.len())) {
                        let from = piece.as_ptr().cast();
                        ffi::MPI_Accumulate(from, count, kind, target, at, count, kind, sum, raw);
                    }
                }
                Access::Get(into) => {
                    for (at, piece) in places(into.len()).zip(into.chunks_exact_mut(elements)) {
                        let into = piece.as_mut_ptr().cast();
                        ffi::MPI_Get(into, count, kind, target, at, count, kind, raw);
                    }
                }
            }
        }
    }
}

/// The group of one rank. Like communicators, groups live as long as the library.
fn group_of(comm: Comm, rank: usize) -> ffi::MPI_Group {
    // SAFETY: both calls write a group.
    unsafe {
        let all = output(|out| ffi::MPI_Comm_group(comm.raw, out));
        output(|out| ffi::MPI_Group_incl(all, 1, &int(rank), out))
    }
}
