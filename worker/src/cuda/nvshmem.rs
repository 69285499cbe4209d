//! NVSHMEM's host library, loaded when it is asked for.
//!
//! It starts from a unique id that MPI hands round, so it need not have been built for this MPI.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::null_mut;
use std::sync::LazyLock;

use bytemuck::Pod;
use libloading::os::unix::{RTLD_GLOBAL, RTLD_NOW};

use super::gpu::Gpu;
use super::library::cause_of;
use super::memory::{Region, bytes_of};
use super::nvshmem_abi::{self as abi, Functions, version_of};
use super::stream::Stream;
use super::unavailable::Unavailable;
use crate::comm::{Comm, give_up};

const FILE: &str = "libnvshmem_host.so.3";

/// Loads the library on the first call.
fn library() -> Result<&'static Functions, Unavailable> {
    static LIBRARY: LazyLock<Result<Functions, libloading::Error>> = LazyLock::new(|| {
        // SAFETY: this file is NVSHMEM. Its symbols are global because its plug-ins look for them.
        unsafe { Functions::load(FILE, RTLD_NOW | RTLD_GLOBAL) }
    });
    LIBRARY.as_ref().map_err(|error| Unavailable::NoNvshmem {
        cause: cause_of(error),
    })
}

/// The library's version, such as `3.4.5`.
pub fn version() -> Result<String, Unavailable> {
    let [mut major, mut minor, mut patch] = [0; 3];
    // SAFETY: the call writes only its results, and works before the library starts.
    unsafe { library()?.nvshmemx_vendor_get_version_info(&mut major, &mut minor, &mut patch) };
    Ok(format!("{major}.{minor}.{patch}"))
}

/// The running library, and an array of the same length in each rank's symmetric heap.
///
/// Dropping it is collective.
pub struct Symmetric<T> {
    library: &'static Functions,
    ranks: usize,
    region: Region<'static, T>,
}

impl<T: Pod> Symmetric<T> {
    /// Starts the library on this rank's GPU. Collective over the world, once in a launch.
    pub fn new(_: Gpu, world: Comm, len: usize) -> Self {
        let library = library().unwrap_or_else(|error| give_up(error));
        start(library, world);
        // SAFETY: the library is running.
        let address = unsafe { library.nvshmem_malloc(bytes_of::<T>(len)) };
        if address.is_null() {
            give_up("NVSHMEM's symmetric heap is full: raise NVSHMEM_SYMMETRIC_SIZE");
        }
        Self {
            library,
            ranks: world.size(),
            // SAFETY: the library gave these elements, and `drop` is the first to free them.
            region: unsafe { Region::new(address as u64, len) },
        }
    }

    pub fn all(&self) -> Region<'_, T> {
        self.region
    }

    /// Queues a copy of the elements `from` of this rank's array to the elements `to` of `rank`'s.
    pub fn put(&self, stream: &Stream, rank: usize, to: Range<usize>, from: Range<usize>) {
        assert!(rank < self.ranks && to.len() == from.len());
        let target = self.region.part(to);
        let source = self.region.part(from);
        // SAFETY: both lie within the symmetric array, and any bits are a `T`.
        unsafe {
            self.library.nvshmemx_putmem_on_stream(
                target.address() as *mut _,
                source.address() as *const _,
                target.bytes(),
                rank as i32,
                stream.raw,
            );
        }
    }

    /// Holds the stream until every rank's earlier puts have arrived. Collective.
    pub fn barrier(&self, stream: &Stream) {
        // SAFETY: the library is running, and the stream is live.
        unsafe { self.library.nvshmemx_barrier_all_on_stream(stream.raw) };
    }
}

impl<T> Drop for Symmetric<T> {
    fn drop(&mut self) {
        // SAFETY: the library gave this address, and nothing calls the library afterwards.
        unsafe {
            self.library.nvshmem_free(self.region.address() as *mut _);
            self.library.nvshmemx_hostlib_finalize();
        }
    }
}

/// Starts the library on the GPU whose context is current. Collective.
fn start(library: &Functions, world: Comm) {
    let require = |status| {
        if status != 0 {
            give_up(format_args!(
                "NVSHMEM did not start (status {status}): NVSHMEM_DEBUG=INFO says why"
            ));
        }
    };
    let mut id = abi::nvshmemx_uniqueid_t {
        version: version_of::<abi::nvshmemx_uniqueid_t>(),
        internal: [0; _],
    };
    if world.rank() == 0 {
        // SAFETY: the call writes only the id.
        require(unsafe { library.nvshmemx_get_uniqueid(&mut id) });
    }
    let id_of_rank_0 = world.first((world.rank() == 0).then(|| id.internal.to_vec()));
    id.internal
        .copy_from_slice(&id_of_rank_0.expect("rank 0 gave an id"));

    let mut attributes = abi::nvshmemx_init_attr_t {
        version: version_of::<abi::nvshmemx_init_attr_t>(),
        mpi_comm: null_mut(),
        args: abi::nvshmemx_init_args_t {
            version: version_of::<abi::nvshmemx_init_args_t>(),
            uid_args: abi::nvshmemx_uniqueid_args_t {
                version: version_of::<abi::nvshmemx_uniqueid_args_t>(),
                id: &mut id,
                myrank: world.rank() as i32,
                nranks: world.size() as i32,
            },
            content: [0; _],
        },
    };
    // SAFETY: the attributes and the id outlive the call.
    require(unsafe {
        library.nvshmemx_hostlib_init_attr(abi::NVSHMEMX_INIT_WITH_UNIQUEID, &mut attributes)
    });
}
