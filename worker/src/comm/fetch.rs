//! Gathers one slice from each rank of a group, without blocking.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ops::Range;

use mpi::ffi;

use super::raw::{Element, RANKSWEEP_MODE_NOCHECK, int, output};
use super::wait::wait_until;
use super::{Comm, Window};

/// This rank's part of data that is spread over a group. Dropping it is collective.
pub struct Slices<T>(Holder<T>);

enum Holder<T> {
    Gathered(Comm, Vec<T>),
    Exposed(Window<T>),
}

impl<T: Element> Slices<T> {
    /// Holds `data`, to be fetched with `MPI_Iallgather`.
    pub fn gathered(group: Comm, data: impl Iterator<Item = T>) -> Self {
        Self(Holder::Gathered(group, data.collect()))
    }

    /// Holds `len` elements of `data` in a window, to be fetched with `MPI_Rget`. Collective.
    pub fn exposed(group: Comm, len: usize, data: impl Iterator<Item = T>) -> Self {
        let mut window = Window::allocate(group, len);
        window
            .local_mut()
            .iter_mut()
            .zip(data)
            .for_each(|(place, value)| *place = value);
        // SAFETY: no rank ever takes an exclusive lock; `drop` closes the epoch.
        unsafe {
            ffi::MPI_Win_lock_all(RANKSWEEP_MODE_NOCHECK, window.raw);
            ffi::MPI_Win_sync(window.raw);
        }
        group.barrier();
        Self(Holder::Exposed(window))
    }

    /// Does `work` while every rank's `slice` arrives in `into`, then waits for the rest. Collective.
    ///
    /// `work` gets only a shared borrow of the fetch. With an exclusive one it could swap in another
    /// fetch, and this one would go on writing to `into` after the call.
    pub fn fetch_during<R>(
        &self,
        slice: Range<usize>,
        into: &mut [T],
        work: impl FnOnce(&Pending) -> R,
    ) -> R {
        let count = int(slice.len());
        let kind = T::datatype();
        let group = match &self.0 {
            Holder::Gathered(group, _) => *group,
            Holder::Exposed(window) => window.comm,
        };
        assert_eq!(into.len(), slice.len() * group.size());
        let requests = match &self.0 {
            Holder::Gathered(_, data) => {
                let from = data[slice].as_ptr().cast();
                let into = into.as_mut_ptr().cast();
                // SAFETY: the call writes a request, which is complete before the borrows end.
                vec![unsafe {
                    output(|out| {
                        ffi::MPI_Iallgather(from, count, kind, into, count, kind, group.raw, out)
                    })
                }]
            }
            Holder::Exposed(window) => {
                let get = |(rank, piece): (usize, &mut [T])| {
                    let into = piece.as_mut_ptr().cast();
                    let at = window.displacement(rank, slice.start, slice.len());
                    // SAFETY: as above, and the epoch is open.
                    unsafe {
                        output(|out| {
                            ffi::MPI_Rget(
                                into,
                                count,
                                kind,
                                int(rank),
                                at,
                                count,
                                kind,
                                window.raw,
                                out,
                            )
                        })
                    }
                };
                into.chunks_exact_mut(slice.len())
                    .enumerate()
                    .map(get)
                    .collect()
            }
        };
        let pending = Pending {
            group,
            requests: RefCell::new(requests),
        };
        let result = work(&pending);
        wait_until(|| pending.test(), || ());
        result
    }
}

impl<T> Drop for Slices<T> {
    fn drop(&mut self) {
        if let Holder::Exposed(window) = &self.0 {
            // SAFETY: `exposed` opened the epoch.
            unsafe { ffi::MPI_Win_unlock_all(window.raw) };
        }
    }
}

/// A fetch that is under way.
pub struct Pending {
    group: Comm,
    requests: RefCell<Vec<ffi::MPI_Request>>,
}

impl Pending {
    /// Lets it progress, and tells whether it is complete.
    pub fn test(&self) -> bool {
        // Others may still be reading from this rank after its own requests are done.
        self.group.progress();
        let mut live_requests = self.requests.borrow_mut();
        let count = int(live_requests.len());
        let requests = live_requests.as_mut_ptr();
        // SAFETY: the requests are live or null, and the call writes its flag.
        unsafe {
            output(|out| ffi::MPI_Testall(count, requests, out, ffi::RSMPI_STATUSES_IGNORE)) != 0
        }
    }
}
