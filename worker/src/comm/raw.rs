//! Translates Rust's numbers into MPI's datatypes and counts.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};

use bytemuck::Pod;
use mpi::ffi;

// SAFETY: `constants.c` defines these with the same types.
unsafe extern "C" {
    pub(super) safe static RANKSWEEP_IN_PLACE: *mut c_void;
    pub(super) safe static RANKSWEEP_LOCK_SHARED: c_int;
    pub(super) safe static RANKSWEEP_MODE_NOCHECK: c_int;
}

pub(super) const CACHE_LINE: usize = 64;

/// A number that MPI can carry and combine.
///
/// # Safety
/// The datatype has the size of `Self`. MPI reads and writes that many bytes for each element.
pub unsafe trait Element: Pod + Send {
    fn datatype() -> ffi::MPI_Datatype;
}

macro_rules! elements {
    ($($number:ty => $datatype:ident),*) => {$(
        // SAFETY: each number is listed with the datatype of the same width.
        unsafe impl Element for $number {
            #[inline]
            fn datatype() -> ffi::MPI_Datatype {
                // SAFETY: a constant of the MPI library.
                unsafe { ffi::$datatype }
            }
        }
    )*};
}

elements!(
    u8 => RSMPI_UINT8_T, i32 => RSMPI_INT32_T, u64 => RSMPI_UINT64_T,
    f32 => RSMPI_FLOAT, f64 => RSMPI_DOUBLE
);

/// A length or a rank as MPI takes it.
#[inline]
pub(super) fn int(value: usize) -> c_int {
    c_int::try_from(value).expect("one MPI call takes fewer than 2³¹ elements")
}

/// The value that an MPI call writes through its output argument.
///
/// # Safety
/// `call` must initialise the value.
pub(super) unsafe fn output<T>(call: impl FnOnce(*mut T) -> c_int) -> T {
    let mut value = std::mem::MaybeUninit::uninit();
    call(value.as_mut_ptr());
    // SAFETY: the caller vouches that `call` wrote it.
    unsafe { value.assume_init() }
}
