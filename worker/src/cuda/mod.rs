//! CUDA behind safe types: the home of GPU `unsafe`.
//!
//! The driver, NVRTC and NVSHMEM are loaded when they are asked for, so the worker builds and runs
//! without them. A problem that can be known before a launch is returned as [`Unavailable`]. A call
//! that fails during a launch ends it with the driver's reason.
//!
//! The host never sees memory that the GPU is still using: [`Pinned`] waits for its stream before
//! it lends out its elements. The order of work between streams and between ranks is the kernel's
//! concern. Elements are plain numbers, so a mistake there gives wrong values, which the checks catch.

mod driver;
mod driver_abi;
mod gpu;
mod library;
mod memory;
mod nvrtc;
mod nvrtc_abi;
pub mod nvshmem;
mod nvshmem_abi;
mod pinned;
mod program;
mod stream;
mod unavailable;

pub use gpu::{Gpu, Installation};
pub use memory::{Memory, Region};
pub use pinned::Pinned;
pub use program::Program;
pub use stream::{Priority, Stream};
pub use unavailable::Unavailable;
