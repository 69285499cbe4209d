//! The reasons why a host cannot run GPU points.

use cudarc::driver::sys::CUresult;

/// What a host lacks. Each message completes a sentence that starts with the host's name.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unavailable {
    #[error("the NVIDIA driver (libcuda.so.1) cannot be loaded ({cause})")]
    NoDriver { cause: String },
    #[error(
        "libcuda.so.1 is a CUDA toolkit's stub, not the NVIDIA driver: \
         take the toolkit's `stubs` folder off LD_LIBRARY_PATH"
    )]
    StubDriver,
    #[error("the NVIDIA driver does not work: {0}")]
    BrokenDriver(#[from] DriverError),
    #[error("the NVIDIA driver sees no GPU (is CUDA_VISIBLE_DEVICES empty?)")]
    NoGpu,
    #[error("NVRTC (libnvrtc.so.13 or .12) cannot be loaded: put its folder on LD_LIBRARY_PATH")]
    NoNvrtc,
    #[error(
        "NVRTC {nvrtc} is too new for a driver of CUDA {cuda}: put NVRTC {cuda} on LD_LIBRARY_PATH"
    )]
    NvrtcTooNew { nvrtc: i32, cuda: i32 },
    #[error("NVSHMEM 3 cannot be loaded ({cause}): put its folder on LD_LIBRARY_PATH")]
    NoNvshmem { cause: String },
}

/// A call into the driver that failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{description} ({status:?})")]
pub struct DriverError {
    pub(super) status: CUresult,
    /// The driver's words for `status`.
    pub(super) description: String,
}
