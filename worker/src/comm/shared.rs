//! Memory that all ranks of a node reach with loads and stores.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;

use mpi::ffi;

use super::raw::{CACHE_LINE, Element, RANKSWEEP_MODE_NOCHECK};
use super::window::{make_window, padded_bytes};
use super::{Comm, partition};

/// One array, zero at first, that a node's ranks share. Dropping it is collective.
pub struct SharedWindow<T> {
    raw: ffi::MPI_Win,
    node: Comm,
    pub(super) data: *mut T,
    pub(super) len: usize,
}

impl<T: Element> SharedWindow<T> {
    /// Allocates `len` elements. Collective over ranks that share memory.
    ///
    /// Each rank zeroes its share of them, which places those pages near it.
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
            let raw = make_window(node, |out| {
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

    /// Makes every rank see all that any rank has stored so far. Collective.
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
        unsafe { std::slice::from_raw_parts(self.start_of(&range), range.len()) }
    }

    #[inline]
    pub fn get_mut(&mut self, range: Range<usize>) -> &mut [T] {
        // SAFETY: as for `get`, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.start_of(&range), range.len()) }
    }

    /// Lends out one range to write and another to read. They must not overlap.
    #[inline]
    pub fn get_mut_and_get(&mut self, write: Range<usize>, read: Range<usize>) -> (&mut [T], &[T]) {
        assert!(
            write.end <= read.start || read.end <= write.start,
            "the ranges overlap"
        );
        // SAFETY: as for `get_mut`, and the ranges are apart.
        let written = unsafe { std::slice::from_raw_parts_mut(self.start_of(&write), write.len()) };
        (written, self.get(read))
    }

    /// The address of a range's first element. It panics if the range leaves the window.
    #[inline]
    pub(super) fn start_of(&self, range: &Range<usize>) -> *mut T {
        assert!(
            range.start <= range.end && range.end <= self.len,
            "an access leaves its window"
        );
        self.data.wrapping_add(range.start)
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
