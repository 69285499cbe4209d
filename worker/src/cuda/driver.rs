//! Loads the NVIDIA driver, and turns its statuses into errors.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::fmt::Display;
use std::ptr::null;
use std::sync::LazyLock;

use cudarc::driver::sys::CUresult;
use libloading::os::unix::{RTLD_LAZY, RTLD_LOCAL};

pub use super::driver_abi::Functions as Driver;
use super::library::cause_of;
use super::unavailable::{DriverError, Unavailable};
use crate::comm::give_up;

/// Only this name is ever tried. A toolkit's `stubs` folder holds a `libcuda.so` that does nothing
/// and calls itself `libcuda.so.1`, so once that is loaded it hides the driver from NVSHMEM too.
/// cudarc's loader tries the stub's name first, which is why only cudarc's types are used.
const FILE: &str = "libcuda.so.1";

impl Driver {
    /// Loads the driver on the first call.
    pub fn get() -> Result<&'static Self, Unavailable> {
        static DRIVER: LazyLock<Result<Driver, libloading::Error>> = LazyLock::new(|| {
            // SAFETY: this file is the driver.
            unsafe { Driver::load(FILE, RTLD_LAZY | RTLD_LOCAL) }
        });
        DRIVER.as_ref().map_err(|error| Unavailable::NoDriver {
            cause: cause_of(error),
        })
    }

    /// Turns a call's status into a `Result`.
    pub fn outcome(&self, status: CUresult) -> Result<(), DriverError> {
        if status == CUresult::CUDA_SUCCESS {
            return Ok(());
        }
        let mut text = null();
        // SAFETY: the call writes only `text`, which is then null or a static C string.
        let description = unsafe {
            self.cuGetErrorString(status, &mut text);
            if text.is_null() {
                c"unknown"
            } else {
                CStr::from_ptr(text)
            }
        };
        Err(DriverError {
            status,
            description: description.to_string_lossy().into(),
        })
    }

    /// Ends the launch if `status` is a failure. `action` completes "CUDA could not …".
    pub fn require(&self, status: CUresult, action: impl Display) {
        if let Err(error) = self.outcome(status) {
            give_up(format_args!("CUDA could not {action}: {error}"));
        }
    }
}
