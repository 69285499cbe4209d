//! Memory on a GPU: this rank's, or another rank's that is mapped into this process.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use cudarc::driver::sys::{CUipcMem_flags, CUipcMemHandle};

use super::driver::Driver;
use super::gpu::Gpu;
use crate::comm::{Comm, give_up};

/// Elements on a GPU, borrowed from whatever owns them. The host cannot read or write them.
#[derive(Clone, Copy)]
pub struct Region<'a, T> {
    address: u64,
    len: usize,
    owner: PhantomData<(&'a (), T)>,
}

impl<T> Region<'_, T> {
    /// # Safety
    /// A GPU has `len` elements at `address`, for as long as the region or a part of it is used.
    pub(super) unsafe fn new(address: u64, len: usize) -> Self {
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
        Self {
            address: self.address + (range.start * size_of::<T>()) as u64,
            len: range.len(),
            owner: PhantomData,
        }
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }
}

/// Elements on a GPU, with any values at first. They are aligned to 256 bytes.
pub struct Memory<T> {
    driver: &'static Driver,
    region: Region<'static, T>,
    origin: Origin,
}

enum Origin {
    Allocated,
    MappedFromPeer,
}

impl<T: Pod> Memory<T> {
    pub fn new(gpu: Gpu, len: usize) -> Self {
        let driver = gpu.driver();
        let bytes = bytes_of::<T>(len);
        let mut address = 0;
        // SAFETY: the context is current, and the call writes only its result.
        let status = unsafe { driver.cuMemAlloc_v2(&mut address, bytes) };
        let action = format_args!("take {bytes} bytes of GPU memory on {}", gpu.name());
        driver.require(status, action);
        Self {
            driver,
            // SAFETY: the driver gave these elements, and `drop` is the first to free them.
            region: unsafe { Region::new(address, len) },
            origin: Origin::Allocated,
        }
    }

    pub fn all(&self) -> Region<'_, T> {
        self.region
    }

    /// Maps the memories that the ranks in `peers` pass to this call. Collective over ranks of one host.
    ///
    /// `peers` must not hold this rank. All ranks must drop their mappings before any drops the
    /// memory that it passed.
    pub fn map_peers(&self, comm: Comm, peers: &[usize]) -> Vec<Self> {
        let driver = self.driver;
        let mut handle = CUipcMemHandle { reserved: [0; 64] };
        // SAFETY: the address is the start of an allocation.
        let status = unsafe { driver.cuIpcGetMemHandle(&mut handle, self.region.address) };
        driver.require(status, "share GPU memory with other ranks");
        let handle_by_rank = comm.share(&handle.reserved.to_vec());
        let len_by_rank = comm.all_gather(self.region.len as u64);

        let map_peer = |&peer: &usize| {
            handle.reserved.copy_from_slice(&handle_by_rank[peer]);
            let flags = CUipcMem_flags::CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS as u32;
            let mut address = 0;
            // SAFETY: the driver made the handle, and the call writes only its result.
            let status = unsafe { driver.cuIpcOpenMemHandle_v2(&mut address, handle, flags) };
            if let Err(error) = driver.outcome(status) {
                give_up(format_args!(
                    "CUDA IPC cannot map the GPU memory of rank {peer}: {error}. \
                     Let each rank see all GPUs of its host, or choose another `halo`"
                ));
            }
            Self {
                driver,
                // SAFETY: the peer has this many elements there, and `drop` is the first to unmap them.
                region: unsafe { Region::new(address, len_by_rank[peer] as usize) },
                origin: Origin::MappedFromPeer,
            }
        };
        peers.iter().map(map_peer).collect()
    }
}

impl<T> Drop for Memory<T> {
    fn drop(&mut self) {
        // SAFETY: each call undoes the one that gave the address, and no region of it is left.
        let status = unsafe {
            match self.origin {
                Origin::Allocated => self.driver.cuMemFree_v2(self.region.address),
                Origin::MappedFromPeer => self.driver.cuIpcCloseMemHandle(self.region.address),
            }
        };
        self.driver.require(status, "release GPU memory");
    }
}

/// The size of `len` elements. It panics on overflow, which would make an allocation too short.
pub(super) fn bytes_of<T>(len: usize) -> usize {
    len.checked_mul(size_of::<T>())
        .expect("an array fits the address space")
}
