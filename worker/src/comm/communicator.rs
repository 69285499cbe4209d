//! A group of ranks, with its messages and collective operations.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::marker::PhantomData;

use mpi::ffi;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::raw::{Element, RANKSWEEP_IN_PLACE, int, output};

/// Messages between two ranks are matched by their order alone.
pub(super) const TAG: i32 = 0;

#[derive(Clone, Copy)]
pub enum Reduction {
    Sum,
    Max,
    Min,
}

impl Reduction {
    pub(super) fn raw(self) -> ffi::MPI_Op {
        // SAFETY: constants of the MPI library.
        unsafe {
            match self {
                Self::Sum => ffi::RSMPI_SUM,
                Self::Max => ffi::RSMPI_MAX,
                Self::Min => ffi::RSMPI_MIN,
            }
        }
    }
}

thread_local! {
    /// The communicators that were made for the point under way, the oldest first.
    static DERIVED: RefCell<Vec<ffi::MPI_Comm>> = const { RefCell::new(Vec::new()) };
}

/// Frees every communicator but the world. Collective.
///
/// # Safety
/// None of them is used again.
pub(super) unsafe fn free_derived() {
    for mut raw in DERIVED.take().into_iter().rev() {
        // SAFETY: it is live, and all its ranks made theirs in the same order.
        unsafe { ffi::MPI_Comm_free(&mut raw) };
    }
}

/// An MPI communicator, which stays on its thread. The world lives as long as the library, and any
/// other as long as the point that made it.
#[derive(Clone, Copy)]
pub struct Comm {
    pub(super) raw: ffi::MPI_Comm,
    rank: usize,
    size: usize,
    one_thread: PhantomData<*const ()>,
}

impl Comm {
    /// # Safety
    /// `raw` is a communicator that is not freed while it is in use.
    pub(super) unsafe fn from_raw(raw: ffi::MPI_Comm) -> Self {
        // SAFETY: the call writes its result.
        let rank = unsafe { output(|out| ffi::MPI_Comm_rank(raw, out)) };
        // SAFETY: the call writes its result.
        let size = unsafe { output(|out| ffi::MPI_Comm_size(raw, out)) };
        Self {
            raw,
            rank: rank as usize,
            size: size as usize,
            one_thread: PhantomData,
        }
    }

    /// # Safety
    /// `raw` is a communicator that has just been made.
    unsafe fn derived(raw: ffi::MPI_Comm) -> Self {
        DERIVED.with_borrow_mut(|derived| derived.push(raw));
        // SAFETY: it is freed only once its point has ended.
        unsafe { Self::from_raw(raw) }
    }

    pub fn rank(self) -> usize {
        self.rank
    }

    pub fn size(self) -> usize {
        self.size
    }

    /// The rank after this one, in a ring.
    pub fn next(self) -> usize {
        (self.rank + 1) % self.size
    }

    /// The rank before this one, in a ring.
    pub fn previous(self) -> usize {
        (self.rank + self.size - 1) % self.size
    }

    /// Groups the ranks that give the same colour, in their present order. Collective.
    pub fn split(self, colour: usize) -> Self {
        // SAFETY: the call writes a new communicator.
        unsafe {
            Self::derived(output(|out| {
                ffi::MPI_Comm_split(self.raw, int(colour), 0, out)
            }))
        }
    }

    /// Groups the ranks that share memory with this one. Collective.
    pub fn host(self) -> Self {
        // SAFETY: the call writes a new communicator.
        unsafe {
            let shared = ffi::RSMPI_COMM_TYPE_SHARED;
            let info = ffi::RSMPI_INFO_NULL;
            Self::derived(output(|out| {
                ffi::MPI_Comm_split_type(self.raw, shared, 0, info, out)
            }))
        }
    }

    pub fn barrier(self) {
        // SAFETY: the communicator is live.
        unsafe { ffi::MPI_Barrier(self.raw) };
    }

    /// Lets MPI move what is under way. Without it, MPICH never delivers to a polling rank.
    pub(super) fn progress(self) {
        // SAFETY: the call writes its flag, and takes no message.
        unsafe {
            let source = ffi::RSMPI_ANY_SOURCE;
            let tag = ffi::RSMPI_ANY_TAG;
            ffi::MPI_Iprobe(source, tag, self.raw, &mut 0, ffi::RSMPI_STATUS_IGNORE);
        }
    }

    #[inline]
    pub fn send<T: Element>(self, data: &[T], to: usize) {
        let buffer = data.as_ptr().cast();
        let count = int(data.len());
        // SAFETY: MPI has done with the slice when it returns.
        unsafe { ffi::MPI_Send(buffer, count, T::datatype(), int(to), TAG, self.raw) };
    }

    #[inline]
    pub fn receive<T: Element>(self, into: &mut [T], from: usize) {
        let buffer = into.as_mut_ptr().cast();
        let count = int(into.len());
        // SAFETY: MPI writes within the slice, and has done with it when it returns.
        unsafe {
            let status = ffi::RSMPI_STATUS_IGNORE;
            ffi::MPI_Recv(
                buffer,
                count,
                T::datatype(),
                int(from),
                TAG,
                self.raw,
                status,
            );
        }
    }

    pub fn sendrecv<T: Element>(self, data: &[T], to: usize, into: &mut [T], from: usize) {
        // SAFETY: as for `send` and `receive`.
        unsafe {
            ffi::MPI_Sendrecv(
                data.as_ptr().cast(),
                int(data.len()),
                T::datatype(),
                int(to),
                TAG,
                into.as_mut_ptr().cast(),
                int(into.len()),
                T::datatype(),
                int(from),
                TAG,
                self.raw,
                ffi::RSMPI_STATUS_IGNORE,
            );
        }
    }

    /// Combines each element over all ranks, in place. Collective. `Max` and `Min` may drop a NaN.
    pub fn all_reduce<T: Element>(self, values: &mut [T], reduction: Reduction) {
        let buffer = values.as_mut_ptr().cast();
        let count = int(values.len());
        // SAFETY: MPI stays within the slice, and has done with it when it returns.
        unsafe {
            ffi::MPI_Allreduce(
                RANKSWEEP_IN_PLACE,
                buffer,
                count,
                T::datatype(),
                reduction.raw(),
                self.raw,
            );
        }
    }

    /// Sums `data` over all ranks into the root's `total`. Collective.
    pub fn sum_onto<T: Element>(self, root: usize, data: &[T], total: &mut [T]) {
        assert_eq!(data.len(), total.len());
        let from = data.as_ptr().cast();
        let into = total.as_mut_ptr().cast();
        let count = int(data.len());
        let sum = Reduction::Sum.raw();
        // SAFETY: MPI stays within the slices, and has done with them when it returns.
        unsafe { ffi::MPI_Reduce(from, into, count, T::datatype(), sum, int(root), self.raw) };
    }

    /// Combines one value over all ranks, and returns the result on each. Collective.
    pub fn combine<T: Element>(self, mut value: T, reduction: Reduction) -> T {
        self.all_reduce(std::slice::from_mut(&mut value), reduction);
        value
    }

    /// Returns all ranks' elements in rank order on rank 0, and nothing on the others. Collective.
    pub fn gather<T: Element>(self, data: &[T]) -> Vec<T> {
        /// The elements in one message, well below the most that MPI can count.
        const PIECE: usize = 1 << 26;
        let lengths = self.all_gather(data.len() as u64);
        if self.rank != 0 {
            data.chunks(PIECE).for_each(|piece| self.send(piece, 0));
            return Vec::new();
        }
        let mut all = Vec::with_capacity(lengths.iter().sum::<u64>() as usize);
        all.extend_from_slice(data);
        for (rank, &length) in lengths.iter().enumerate().skip(1) {
            let start = all.len();
            all.resize(start + length as usize, T::zeroed());
            all[start..]
                .chunks_mut(PIECE)
                .for_each(|piece| self.receive(piece, rank));
        }
        all
    }

    /// Returns every rank's value, on every rank. Collective.
    pub fn all_gather<T: Element>(self, value: T) -> Vec<T> {
        let mut all = vec![value; self.size];
        let buffer = all.as_mut_ptr().cast();
        let datatype = T::datatype();
        // SAFETY: the buffer holds one element for each rank, with this rank's in its place.
        unsafe {
            ffi::MPI_Allgather(
                RANKSWEEP_IN_PLACE,
                1,
                datatype,
                buffer,
                1,
                datatype,
                self.raw,
            )
        };
        all
    }

    /// Like [`Self::all_gather`], for small values of any type. It is too slow for timed code.
    pub fn share<T: Serialize + DeserializeOwned>(self, value: &T) -> Vec<T> {
        let mut bytes = serde_json::to_vec(value).expect("shared values have only string keys");
        bytes.push(b'\n');
        let mut all = self.gather(&bytes);
        all.resize(self.combine(all.len() as u64, Reduction::Max) as usize, 0);
        self.broadcast(0, &mut all);
        let values = serde_json::Deserializer::from_slice(&all).into_iter();
        values
            .map(|value| value.expect("all ranks share the same type"))
            .collect()
    }

    /// Returns, on every rank, the value of the lowest rank that has one. Collective.
    pub fn first<T: Serialize + DeserializeOwned>(self, value: Option<T>) -> Option<T> {
        let rank_if_some = if value.is_some() {
            self.rank
        } else {
            self.size
        };
        let lowest = self.combine(int(rank_if_some), Reduction::Min) as usize;
        if lowest == self.size {
            return None;
        }
        self.share(&value.filter(|_| self.rank == lowest))
            .swap_remove(lowest)
    }
}
