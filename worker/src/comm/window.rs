//! Memory that other ranks reach with one-sided operations.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::ptr::null_mut;

use mpi::ffi;

use super::raw::{CACHE_LINE, Element, int, output};
use super::{Comm, Reduction};

/// An MPI window of zeroed elements, equally long on every rank. Dropping it is collective.
pub struct Window<T> {
    pub(super) raw: ffi::MPI_Win,
    pub(super) comm: Comm,
    /// This rank's first element, on a cache line's boundary.
    pub(super) data: *mut T,
    pub(super) len: usize,
    /// The bytes that each rank skips to reach that boundary: MPI promises no alignment.
    padding: Vec<u8>,
    /// The memory of a window that MPI did not allocate.
    storage: Vec<u8>,
}

impl<T: Element> Window<T> {
    /// Lets MPI supply the memory, for the largest `len` that any rank asks for. Collective.
    pub fn allocate(comm: Comm, len: usize) -> Self {
        let len = comm.combine(len as u64, Reduction::Max) as usize;
        let mut base: *mut c_void = null_mut();
        // SAFETY: the call writes the window, and the address of as many bytes as `adopt` needs.
        unsafe {
            let bytes = padded_bytes::<T>(len);
            let info = ffi::RSMPI_INFO_NULL;
            let address = (&raw mut base).cast();
            let raw = make_window(comm, |out| {
                ffi::MPI_Win_allocate(bytes, 1, info, comm.raw, address, out)
            });
            Self::adopt(raw, comm, base.cast(), len)
        }
    }

    /// Like [`Self::allocate`], on memory that MPI did not supply. Collective.
    pub fn create(comm: Comm, len: usize) -> Self {
        let len = comm.combine(len as u64, Reduction::Max) as usize;
        let bytes = padded_bytes::<T>(len);
        let mut storage = vec![0u8; bytes as usize];
        let base = storage.as_mut_ptr();
        // SAFETY: the call writes the window, which keeps the storage until it is freed.
        let mut window = unsafe {
            let info = ffi::RSMPI_INFO_NULL;
            let raw = make_window(comm, |out| {
                ffi::MPI_Win_create(base.cast(), bytes, 1, info, comm.raw, out)
            });
            Self::adopt(raw, comm, base, len)
        };
        window.storage = storage;
        window
    }

    /// # Safety
    /// `base` is this rank's memory in `raw`, of `padded_bytes(len)`.
    unsafe fn adopt(raw: ffi::MPI_Win, comm: Comm, base: *mut u8, len: usize) -> Self {
        let skip = base.align_offset(CACHE_LINE);
        // SAFETY: the padding leaves room for `len` elements after `skip`.
        let data = unsafe {
            let data = base.add(skip).cast::<T>();
            data.write_bytes(0, len);
            data
        };
        // No rank leaves this before all have zeroed their memory.
        let padding = comm.all_gather(skip as u8);
        Self {
            raw,
            comm,
            data,
            len,
            padding,
            storage: Vec::new(),
        }
    }

    pub(super) fn local(&self, range: Range<usize>) -> &[T] {
        assert!(
            range.start <= range.end && range.end <= self.len,
            "an access leaves its window"
        );
        // SAFETY: the elements are in bounds and initialised, and live as long as the window.
        unsafe { std::slice::from_raw_parts(self.data.add(range.start), range.len()) }
    }

    pub(super) fn local_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `local`, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.data, self.len) }
    }

    /// Where MPI finds `count` elements at `offset` on `target`.
    #[inline]
    pub(super) fn displacement(&self, target: usize, offset: usize, count: usize) -> ffi::MPI_Aint {
        assert!(
            offset <= self.len && count <= self.len - offset,
            "an access leaves its window"
        );
        (usize::from(self.padding[target]) + offset * size_of::<T>()) as ffi::MPI_Aint
    }

    /// # Safety
    /// An access epoch is open, and `data` stays as it is until the operation is complete.
    #[inline]
    pub(super) unsafe fn start_put(&self, data: &[T], target: usize, offset: usize) {
        let count = int(data.len());
        let kind = T::datatype();
        let at = self.displacement(target, offset, data.len());
        // SAFETY: the caller vouches for the epoch and for `data`, and the displacement is in bounds.
        unsafe {
            ffi::MPI_Put(
                data.as_ptr().cast(),
                count,
                kind,
                int(target),
                at,
                count,
                kind,
                self.raw,
            )
        };
    }
}

impl<T> Drop for Window<T> {
    fn drop(&mut self) {
        // SAFETY: every epoch has been closed by whatever borrowed or wrapped the window.
        unsafe { ffi::MPI_Win_free(&mut self.raw) };
    }
}

/// The bytes to ask for, so that `len` elements fit after the first cache line's boundary.
pub(super) fn padded_bytes<T>(len: usize) -> ffi::MPI_Aint {
    let bytes = len
        .checked_mul(size_of::<T>())
        .and_then(|bytes| bytes.checked_add(2 * CACHE_LINE));
    let whole_lines = bytes.map(|bytes| bytes / CACHE_LINE * CACHE_LINE);
    whole_lines
        .and_then(|bytes| bytes.try_into().ok())
        .expect("a window fits the address space")
}

/// Makes a window with `call`, and explains a failure, which MPI's own message does not.
///
/// # Safety
/// `call` writes a window on `comm` when it returns 0.
pub(super) unsafe fn make_window(
    comm: Comm,
    call: impl FnOnce(*mut ffi::MPI_Win) -> c_int,
) -> ffi::MPI_Win {
    let checked = |out| {
        let status = call(out);
        assert!(
            status == 0,
            "MPI cannot make a window. Check that /dev/shm has room; on Open MPI 4, \
             `--mca osc ^ucx` turns on the window components that some systems leave off"
        );
        status
    };
    // SAFETY: the communicator is live, and a failed call never returns.
    unsafe {
        ffi::MPI_Comm_set_errhandler(comm.raw, ffi::RSMPI_ERRORS_RETURN);
        let window = output(checked);
        ffi::MPI_Comm_set_errhandler(comm.raw, ffi::RSMPI_ERRORS_ARE_FATAL);
        window
    }
}
