//! The collective operations that are measured. Each is one call of MPI, with separate buffers.
#![allow(unsafe_code)]

use mpi::ffi;

use super::raw::{Element, int};
use super::{Comm, Reduction};

impl Comm {
    /// Copies the root's `values` to every other rank's. Collective.
    #[inline]
    pub fn broadcast<T: Element>(self, root: usize, values: &mut [T]) {
        let buffer = values.as_mut_ptr().cast();
        let count = int(values.len());
        // SAFETY: MPI stays within the slice, and has done with it when it returns.
        unsafe { ffi::MPI_Bcast(buffer, count, T::datatype(), int(root), self.raw) };
    }

    /// Sums `data` over all ranks into every rank's `total`. Collective.
    #[inline]
    pub fn sum_onto_all<T: Element>(self, data: &[T], total: &mut [T]) {
        assert_eq!(data.len(), total.len());
        let from = data.as_ptr().cast();
        let into = total.as_mut_ptr().cast();
        let count = int(data.len());
        let sum = Reduction::Sum.raw();
        // SAFETY: MPI stays within the slices, and has done with them when it returns.
        unsafe { ffi::MPI_Allreduce(from, into, count, T::datatype(), sum, self.raw) };
    }

    /// Fills `blocks` with every rank's `block`, in rank order. Collective.
    #[inline]
    pub fn all_gather_into<T: Element>(self, block: &[T], blocks: &mut [T]) {
        assert_eq!(block.len() * self.size(), blocks.len());
        let from = block.as_ptr().cast();
        let into = blocks.as_mut_ptr().cast();
        let count = int(block.len());
        let datatype = T::datatype();
        // SAFETY: `blocks` has room for a block of each rank, and MPI has done when it returns.
        unsafe { ffi::MPI_Allgather(from, count, datatype, into, count, datatype, self.raw) };
    }

    /// Sends each rank its block of `outgoing`, and receives its block of `incoming`. Collective.
    #[inline]
    pub fn all_to_all<T: Element>(self, outgoing: &[T], incoming: &mut [T]) {
        assert_eq!(outgoing.len(), incoming.len());
        let from = outgoing.as_ptr().cast();
        let into = incoming.as_mut_ptr().cast();
        let count = int(outgoing.len() / self.size());
        let datatype = T::datatype();
        // SAFETY: both slices hold a block for each rank, and MPI has done when it returns.
        unsafe { ffi::MPI_Alltoall(from, count, datatype, into, count, datatype, self.raw) };
    }
}
