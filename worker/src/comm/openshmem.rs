//! A real OpenSHMEM library, loaded when it is asked for.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_long};
use std::ops::Range;
use std::sync::OnceLock;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use super::Comm;
use super::raw::int;

/// The library that comes with Open MPI 4 and 5.
pub const FILE: &str = "liboshmem.so.40";

/// `SHMEM_CMP_GE` in Open MPI's `shmem.h`.
const AT_LEAST: c_int = 5;

/// The signatures are those of `shmem.h`.
struct Calls {
    init: unsafe extern "C" fn(),
    finalize: unsafe extern "C" fn(),
    calloc: unsafe extern "C" fn(usize, usize) -> *mut f64,
    put: unsafe extern "C" fn(*mut f64, *const f64, usize, c_int),
    fence: unsafe extern "C" fn(),
    put_long: unsafe extern "C" fn(*mut c_long, c_long, c_int),
    wait_until: unsafe extern "C" fn(*mut c_long, c_int, c_long),
    _library: Library,
}

static STARTED: OnceLock<Calls> = OnceLock::new();

fn load() -> Result<Calls, libloading::Error> {
    // SAFETY: loading runs no code that depends on this program, and `Calls` keeps the library.
    unsafe {
        // Its components are libraries too, and look for its symbols.
        let library = Library::open(Some(FILE), RTLD_NOW | RTLD_GLOBAL)?;
        Ok(Calls {
            init: *library.get(b"shmem_init")?,
            finalize: *library.get(b"shmem_finalize")?,
            calloc: *library.get(b"shmem_calloc")?,
            put: *library.get(b"shmem_double_put")?,
            fence: *library.get(b"shmem_fence")?,
            put_long: *library.get(b"shmem_long_p")?,
            wait_until: *library.get(b"shmem_long_wait_until")?,
            _library: library,
        })
    }
}

/// Tells whether the library can be loaded on this host.
pub fn is_installed() -> bool {
    static IS_INSTALLED: OnceLock<bool> = OnceLock::new();
    *IS_INSTALLED.get_or_init(|| load().map(std::mem::forget).is_ok())
}

/// Ends OpenSHMEM, and MPI with it. Returns `false`, and does nothing, if it was never started.
pub(super) fn finalize() -> bool {
    // SAFETY: it is running, and the process exits next.
    STARTED
        .get()
        .map(|calls| unsafe { (calls.finalize)() })
        .is_some()
}

/// Doubles and one flag on every rank, in the symmetric heap, which lives as long as the process.
pub struct Symmetric {
    calls: &'static Calls,
    ranks: usize,
    flag: *mut c_long,
    data: *mut f64,
    len: usize,
}

impl Symmetric {
    /// Collective over the world, with the same `len` everywhere.
    pub fn new(world: Comm, len: usize) -> Self {
        /// Keeps the flag on a cache line of its own.
        const FLAG_ROOM: usize = 16;
        let calls = STARTED.get_or_init(|| {
            let calls = load().unwrap_or_else(|error| panic!("{FILE}: {error}"));
            // SAFETY: MPI is running, and this happens once.
            unsafe { (calls.init)() };
            calls
        });
        // SAFETY: the library is running.
        let heap = unsafe { (calls.calloc)(FLAG_ROOM + len, size_of::<f64>()) };
        assert!(
            !heap.is_null(),
            "the symmetric heap is full: raise SHMEM_SYMMETRIC_SIZE"
        );
        // Open MPI 4 zeroes the memory after its own barrier, which would wipe an early put.
        world.barrier();
        Self {
            calls,
            ranks: world.size(),
            flag: heap.cast(),
            data: heap.wrapping_add(FLAG_ROOM),
            len,
        }
    }

    /// Puts `values`, fences, and puts the flag.
    #[inline]
    pub fn put_and_signal(&mut self, values: &[f64], target: usize, offset: usize, flag: u64) {
        assert!(target < self.ranks, "there is no rank {target}");
        assert!(
            offset <= self.len && values.len() <= self.len - offset,
            "a put leaves its array"
        );
        // SAFETY: both addresses are symmetric and in bounds, and a put has done with its source
        // when it returns.
        unsafe {
            (self.calls.put)(
                self.data.add(offset),
                values.as_ptr(),
                values.len(),
                int(target),
            );
            (self.calls.fence)();
            (self.calls.put_long)(self.flag, flag as c_long, int(target));
        }
    }

    /// Waits until this rank's flag has reached `flag`, and lends out `range` of its elements.
    ///
    /// Other ranks may go on putting values outside `range`.
    #[inline]
    pub fn wait(&mut self, flag: u64, range: Range<usize>) -> &[f64] {
        assert!(
            range.start <= range.end && range.end <= self.len,
            "an access leaves its array"
        );
        // SAFETY: the flag is symmetric, and the elements are in bounds, initialised and never freed.
        unsafe {
            (self.calls.wait_until)(self.flag, AT_LEAST, flag as c_long);
            std::slice::from_raw_parts(self.data.add(range.start), range.len())
        }
    }
}
