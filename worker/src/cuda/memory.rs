//! Memory that a GPU can reach: its own, another process's, and pinned memory of the host.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::ptr::null_mut;

use bytemuck::Pod;
use cudarc::driver::sys::{self, CUipcMem_flags, CUipcMemHandle, CUresult};

use super::{Gpu, check, outcome};
use crate::comm::{Comm, give_up};

/// Elements at an address of CUDA's unified address space.
#[derive(Clone, Copy)]
pub struct Region<'a, T> {
    address: u64,
    len: usize,
    owner: PhantomData<(&'a (), T)>,
}

impl<T> Region<'_, T> {
    pub(super) fn new(address: u64, len: usize) -> Self {
        Self {
            address,
            len,
            owner: PhantomData,
        }
    }

    pub fn part(&self, range: Range<usize>) -> Self {
        assert!(
            range.start <= range.end && range.end <= self.len,
            "a part leaves its region"
        );
        Self::new(
            self.address + (range.start * size_of::<T>()) as u64,
            range.len(),
        )
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub(super) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }
}

/// Elements on a GPU, with any values at first. They are aligned to 256 bytes.
pub struct Memory<T> {
    region: Region<'static, T>,
    release: unsafe fn(u64) -> CUresult,
}

impl<T: Pod> Memory<T> {
    pub fn new(gpu: Gpu, len: usize) -> Self {
        let (mut address, bytes) = (0, len * size_of::<T>());
        // SAFETY: the context is current, and the call writes only its result.
        let status = unsafe { sys::cuMemAlloc_v2(&mut address, bytes) };
        check(
            status,
            format_args!("take {bytes} bytes of GPU memory on {}", gpu.name()),
        );
        Self {
            region: Region::new(address, len),
            release: sys::cuMemFree_v2,
        }
    }

    pub fn all(&self) -> Region<'_, T> {
        self.region
    }

    /// Collective over ranks of one host, whose memories have one length. Maps those of `ranks`,
    /// which are other ranks. All must drop their mappings before any drops its own memory.
    pub fn map_peers(&self, comm: Comm, ranks: &[usize]) -> Vec<Self> {
        let mut own = CUipcMemHandle { reserved: [0; 64] };
        // SAFETY: the address is the start of an allocation.
        let status = unsafe { sys::cuIpcGetMemHandle(&mut own, self.region.address) };
        check(status, "share GPU memory with other ranks");
        let handles = comm.share(&own.reserved.to_vec());
        let map = |&rank: &usize| {
            let (mut handle, mut address) = (own, 0);
            handle.reserved.copy_from_slice(&handles[rank]);
            let flags = CUipcMem_flags::CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS as u32;
            // SAFETY: the driver made the handle, and the call writes only its result.
            let status = unsafe { sys::cuIpcOpenMemHandle_v2(&mut address, handle, flags) };
            outcome(status).unwrap_or_else(|why| {
                give_up(&format!(
                    "CUDA IPC cannot map the GPU memory of rank {rank}: {why}. \
                     Let each rank see all GPUs of its host, or choose another `halo`"
                ))
            });
            Self {
                region: Region::new(address, self.region.len),
                release: sys::cuIpcCloseMemHandle,
            }
        };
        ranks.iter().map(map).collect()
    }
}

impl<T> Drop for Memory<T> {
    fn drop(&mut self) {
        // SAFETY: `release` matches how the memory was got, and no region of it is left.
        check(
            unsafe { (self.release)(self.region.address) },
            "release GPU memory",
        );
    }
}

/// Elements on the host, zero at first, that a stream can copy while the host goes on.
pub struct Pinned<T> {
    start: *mut T,
    len: usize,
}

impl<T: Pod> Pinned<T> {
    pub fn new(_: Gpu, len: usize) -> Self {
        let (mut start, bytes) = (null_mut(), len * size_of::<T>());
        // SAFETY: the context is current, and zeroing follows only if the bytes were given.
        unsafe {
            let status = sys::cuMemHostAlloc(&mut start, bytes, 0);
            check(status, format_args!("pin {bytes} bytes of host memory"));
            start.cast::<u8>().write_bytes(0, bytes);
        }
        Self {
            start: start.cast(),
            len,
        }
    }

    pub fn all(&self) -> Region<'_, T> {
        Region::new(self.start as u64, self.len)
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are aligned and initialised, and live until `drop`.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        // SAFETY: the driver gave this address, and no region of it is left.
        check(
            unsafe { sys::cuMemFreeHost(self.start.cast()) },
            "release pinned memory",
        );
    }
}
