//! NVSHMEM's host library, loaded when it is asked for.
//!
//! It starts from a unique id that MPI hands round, so it need not have been built for this MPI.
#![allow(unsafe_code)]

use std::error::Error;
use std::ptr::null_mut;
use std::sync::LazyLock;

use bytemuck::Pod;
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use super::nvshmem_abi::{self as abi, version_of};
use super::{Gpu, Region, Stream};
use crate::comm::{Comm, give_up};

const NAME: &str = "libnvshmem_host.so.3";

/// Declares `Calls`, in which a symbol's name also names its type.
macro_rules! calls {
    ($($field:ident = $symbol:ident,)*) => {
        struct Calls {
            $($field: abi::$symbol,)*
            _library: Library,
        }

        fn load() -> Result<Calls, libloading::Error> {
            // SAFETY: loading runs no code that depends on this program, and `Calls` keeps the
            // library. Its plug-ins are libraries too, and look for its symbols.
            unsafe {
                let library = Library::open(Some(NAME), RTLD_NOW | RTLD_GLOBAL)?;
                Ok(Calls { $($field: *library.get(stringify!($symbol))?,)* _library: library })
            }
        }
    };
}

calls! {
    version = nvshmemx_vendor_get_version_info,
    unique_id = nvshmemx_get_uniqueid,
    init = nvshmemx_hostlib_init_attr,
    finalize = nvshmemx_hostlib_finalize,
    malloc = nvshmem_malloc,
    free = nvshmem_free,
    put = nvshmemx_putmem_on_stream,
    barrier = nvshmemx_barrier_all_on_stream,
}

fn calls() -> Result<&'static Calls, String> {
    static CALLS: LazyLock<Result<Calls, libloading::Error>> = LazyLock::new(load);
    CALLS.as_ref().map_err(|error| {
        let cause = error.source().unwrap_or(error);
        format!("NVSHMEM 3 cannot be loaded ({cause}): put its folder on LD_LIBRARY_PATH")
    })
}

/// The library's version. The error says why it cannot be used on this host.
pub fn version() -> Result<String, String> {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: the call writes only its results, and works before the library starts.
    unsafe { (calls()?.version)(&mut major, &mut minor, &mut patch) };
    Ok(format!("{major}.{minor}.{patch}"))
}

/// A running library, with the same number of elements in each rank's symmetric heap.
pub struct Symmetric<T> {
    calls: &'static Calls,
    region: Region<'static, T>,
}

impl<T: Pod> Symmetric<T> {
    /// Collective over the world, once in a launch.
    pub fn new(_: Gpu, world: Comm, len: usize) -> Self {
        let calls = calls().unwrap_or_else(|why| give_up(&why));
        start(calls, world);
        // SAFETY: the library is running.
        let address = unsafe { (calls.malloc)(len * size_of::<T>()) };
        if address.is_null() {
            give_up("NVSHMEM's symmetric heap is full: raise NVSHMEM_SYMMETRIC_SIZE");
        }
        Self {
            calls,
            region: Region::new(address as u64, len),
        }
    }

    pub fn all(&self) -> Region<'_, T> {
        self.region
    }

    /// Copies `from` here to `to` on `rank`. Both are parts of [`Self::all`].
    pub fn put(&self, stream: &Stream, rank: usize, to: Region<'_, T>, from: Region<'_, T>) {
        assert_eq!(to.bytes(), from.bytes());
        let (target, source) = (to.address() as *mut _, from.address() as *const _);
        // SAFETY: both regions are in bounds, and any bits are a `T`.
        unsafe { (self.calls.put)(target, source, to.bytes(), rank as i32, stream.raw) };
    }

    /// Collective. Holds the stream until every rank's earlier puts have arrived.
    pub fn barrier(&self, stream: &Stream) {
        // SAFETY: the library is running, and the stream is live.
        unsafe { (self.calls.barrier)(stream.raw) };
    }
}

impl<T> Drop for Symmetric<T> {
    /// Collective.
    fn drop(&mut self) {
        // SAFETY: the library gave this address, and nothing calls it afterwards.
        unsafe {
            (self.calls.free)(self.region.address() as *mut _);
            (self.calls.finalize)();
        }
    }
}

/// Collective. The library takes the GPU whose context is current.
fn start(calls: &Calls, world: Comm) {
    let check = |status| {
        if status != 0 {
            give_up(&format!(
                "NVSHMEM did not start (status {status}): NVSHMEM_DEBUG=INFO says why"
            ));
        }
    };
    let version = version_of::<abi::nvshmemx_uniqueid_t>();
    let mut id = abi::nvshmemx_uniqueid_t {
        version,
        internal: [0; _],
    };
    if world.rank() == 0 {
        // SAFETY: the call writes only the id.
        check(unsafe { (calls.unique_id)(&mut id) });
    }
    let agreed = world.first((world.rank() == 0).then(|| id.internal.to_vec()));
    id.internal
        .copy_from_slice(&agreed.expect("rank 0 gave one"));
    let uid_args = abi::nvshmemx_uniqueid_args_t {
        version: version_of::<abi::nvshmemx_uniqueid_args_t>(),
        id: &mut id,
        myrank: world.rank() as i32,
        nranks: world.size() as i32,
    };
    let version = version_of::<abi::nvshmemx_init_args_t>();
    let args = abi::nvshmemx_init_args_t {
        version,
        uid_args,
        content: [0; _],
    };
    let version = version_of::<abi::nvshmemx_init_attr_t>();
    let mut attributes = abi::nvshmemx_init_attr_t {
        version,
        mpi_comm: null_mut(),
        args,
    };
    // SAFETY: the attributes and the id outlive the call.
    check(unsafe { (calls.init)(abi::NVSHMEMX_INIT_WITH_UNIQUEID, &mut attributes) });
}
