//! CUDA behind safe types: the home of GPU `unsafe`.
//!
//! The driver, NVRTC and NVSHMEM are loaded when they are asked for, so the worker builds and runs
//! without them. What can be known before a launch is a `Result`; a call that fails later ends the
//! launch with the driver's reason.
//!
//! As in `comm`, the types keep addresses in bounds but cannot see other processes or work under
//! way: a kernel must wait for a stream before it touches what the stream uses. Elements are plain
//! numbers, so a mistake there gives wrong values, which the checks catch.

mod gpu;
mod memory;
pub mod nvshmem;
mod nvshmem_abi;
mod program;
mod stream;

use cudarc::driver::sys::CUresult;
pub use gpu::{Gpu, Installation};
pub use memory::{Memory, Pinned, Region};
pub use program::Program;
pub use stream::{Priority, Stream};

use crate::comm::give_up;

/// The driver's words for a failure, and its name.
fn outcome(status: CUresult) -> Result<(), String> {
    status.result().map_err(|error| {
        format!(
            "{} ({status:?})",
            error.error_string().unwrap_or(c"unknown").to_string_lossy()
        )
    })
}

/// Ends the launch if the driver failed to do `what`.
fn check(status: CUresult, what: impl std::fmt::Display) {
    outcome(status).unwrap_or_else(|why| give_up(&format!("CUDA could not {what}: {why}")));
}
