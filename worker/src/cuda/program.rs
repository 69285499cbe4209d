//! Compiles CUDA C++ for the GPU at hand, and launches it.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::ptr::null_mut;

use cudarc::driver::sys::{CUfunction, CUmodule};

use super::driver::Driver;
use super::gpu::Gpu;
use super::stream::Stream;
use crate::comm::give_up;

/// Fused multiply-adds are off, because one rounds once where the CPU rounds twice.
const OPTIONS: [&str; 2] = ["--std=c++17", "--fmad=false"];

/// One `__global__` function, which takes one struct.
pub struct Program {
    driver: &'static Driver,
    module: CUmodule,
    function: CUfunction,
}

impl Program {
    /// Compiles `source` with `macros` defined, and loads its function `name`.
    pub fn new(gpu: Gpu, source: &str, macros: &[(&str, String)], name: &CStr) -> Self {
        let architecture = gpu.architecture();
        let mut options: Vec<_> = OPTIONS.map(String::from).into();
        options.push(format!("--gpu-architecture={architecture}"));
        for (name, value) in macros {
            options.push(format!("-D{name}={value}"));
        }
        let code = gpu.nvrtc().compile(source, &options);
        let code = code.unwrap_or_else(|error| {
            let gpu = gpu.name();
            give_up(format_args!(
                "NVRTC cannot compile for {gpu} ({architecture}): {error}"
            ))
        });

        let driver = gpu.driver();
        let mut module = null_mut();
        let mut function = null_mut();
        // SAFETY: the context is current, the code is NVRTC's, and the calls write their results.
        unsafe {
            let status = driver.cuModuleLoadData(&mut module, code.as_ptr().cast());
            driver.require(status, "load NVRTC's code");
            let status = driver.cuModuleGetFunction(&mut function, module, name.as_ptr());
            driver.require(status, "find the kernel");
        }
        Self {
            driver,
            module,
            function,
        }
    }

    /// Queues the function, on `blocks` blocks of `threads` threads.
    ///
    /// # Safety
    /// `argument` has the layout of the function's struct, and keeps the function within GPU memory
    /// that lives until the stream has been waited for.
    pub unsafe fn launch(
        &self,
        stream: &Stream,
        blocks: u32,
        threads: u32,
        mut argument: impl Copy,
    ) {
        let mut arguments = [(&raw mut argument).cast()];
        // SAFETY: the driver copies the argument before it returns; the caller vouches for the rest.
        let status = unsafe {
            self.driver.cuLaunchKernel(
                self.function,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                0,
                stream.raw,
                arguments.as_mut_ptr(),
                null_mut(),
            )
        };
        self.driver.require(status, "launch the kernel");
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: `new` loaded the module, and nothing uses it afterwards.
        let status = unsafe { self.driver.cuModuleUnload(self.module) };
        self.driver.require(status, "unload the kernel");
    }
}
