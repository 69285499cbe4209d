//! The part of `nvshmem_host.h` that the worker uses, under its own names.
//!
//! A test holds every item here against NVIDIA's header.
#![allow(non_camel_case_types)]

use std::ffi::{c_int, c_uint, c_void};

use cudarc::driver::sys::CUstream;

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

pub type nvshmemx_vendor_get_version_info =
    unsafe extern "C" fn(*mut c_int, *mut c_int, *mut c_int);
pub type nvshmemx_get_uniqueid = unsafe extern "C" fn(*mut nvshmemx_uniqueid_t) -> c_int;
pub type nvshmemx_hostlib_init_attr =
    unsafe extern "C" fn(c_uint, *mut nvshmemx_init_attr_t) -> c_int;
pub type nvshmemx_hostlib_finalize = unsafe extern "C" fn();
pub type nvshmem_malloc = unsafe extern "C" fn(usize) -> *mut c_void;
pub type nvshmem_free = unsafe extern "C" fn(*mut c_void);
pub type nvshmemx_putmem_on_stream =
    unsafe extern "C" fn(*mut c_void, *const c_void, usize, c_int, CUstream);
pub type nvshmemx_barrier_all_on_stream = unsafe extern "C" fn(CUstream);
