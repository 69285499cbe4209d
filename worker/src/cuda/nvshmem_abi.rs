//! The part of `nvshmem_host.h` that the worker uses, under the header's names.
//!
//! A test checks every item here against NVIDIA's header.
#![allow(non_camel_case_types)]

use std::ffi::{c_int, c_uint, c_void};

use cudarc::driver::sys::CUstream;

use super::library::functions;

pub const NVSHMEMX_INIT_WITH_UNIQUEID: c_uint = 1 << 3;

/// What the first field of each struct holds: its revision and its size.
pub const fn version_of<T>() -> c_int {
    (1 << 16) + size_of::<T>() as c_int
}

#[repr(C)]
pub struct nvshmemx_uniqueid_t {
    pub version: c_int,
    pub internal: [u8; 124],
}

#[repr(C)]
pub struct nvshmemx_uniqueid_args_t {
    pub version: c_int,
    pub id: *mut nvshmemx_uniqueid_t,
    pub myrank: c_int,
    pub nranks: c_int,
}

#[repr(C)]
pub struct nvshmemx_init_args_t {
    pub version: c_int,
    pub uid_args: nvshmemx_uniqueid_args_t,
    pub content: [u8; 96],
}

#[repr(C)]
pub struct nvshmemx_init_attr_t {
    pub version: c_int,
    pub mpi_comm: *mut c_void,
    pub args: nvshmemx_init_args_t,
}

functions! {
    fn nvshmemx_vendor_get_version_info(major: *mut c_int, minor: *mut c_int, patch: *mut c_int);
    fn nvshmemx_get_uniqueid(id: *mut nvshmemx_uniqueid_t) -> c_int;
    fn nvshmemx_hostlib_init_attr(flags: c_uint, attributes: *mut nvshmemx_init_attr_t) -> c_int;
    fn nvshmemx_hostlib_finalize();
    fn nvshmem_malloc(bytes: usize) -> *mut c_void;
    fn nvshmem_free(address: *mut c_void);
    fn nvshmemx_putmem_on_stream(to: *mut c_void, from: *const c_void, bytes: usize, rank: c_int, stream: CUstream);
    fn nvshmemx_barrier_all_on_stream(stream: CUstream);
}
