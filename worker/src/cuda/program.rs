//! Compiles CUDA C++ with NVRTC, for the GPU at hand, and launches it.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use cudarc::driver::sys::{self, CUfunction, CUmodule};
use cudarc::nvrtc::sys::{self as nvrtc, nvrtcResult};

use super::{Gpu, Stream, check};
use crate::comm::give_up;

/// A fused multiply-add rounds once where the CPU rounds twice.
const OPTIONS: [&str; 2] = ["--std=c++17", "--fmad=false"];

/// Major and minor.
pub(super) fn nvrtc_version() -> Result<(i32, i32), String> {
    let mut version = (0, 0);
    // SAFETY: loading runs no code that depends on this program; the call writes its results.
    let found = unsafe {
        nvrtc::is_culib_present()
            && nvrtc::nvrtcVersion(&mut version.0, &mut version.1) == nvrtcResult::NVRTC_SUCCESS
    };
    found.then_some(version).ok_or_else(|| {
        "NVRTC (libnvrtc.so.13 or .12) cannot be loaded: put its folder on LD_LIBRARY_PATH".into()
    })
}

/// One `__global__` function, which takes one struct.
pub struct Program {
    module: CUmodule,
    function: CUfunction,
}

impl Program {
    /// `macros` are defined ahead of `source`.
    pub fn new(gpu: Gpu, source: &str, macros: &[(&str, String)], name: &CStr) -> Self {
        let mut options: Vec<_> = OPTIONS.map(String::from).into();
        options.push(format!("--gpu-architecture={}", gpu.architecture()));
        options.extend(
            macros
                .iter()
                .map(|(name, value)| format!("-D{name}={value}")),
        );
        let code = compile(source, &options).unwrap_or_else(|why| {
            give_up(&format!(
                "NVRTC cannot compile for {} ({}): {why}",
                gpu.name(),
                gpu.architecture()
            ))
        });
        let (mut module, mut function) = (null_mut(), null_mut());
        // SAFETY: the context is current, the code is NVRTC's, and the calls write their results.
        unsafe {
            check(
                sys::cuModuleLoadData(&mut module, code.as_ptr().cast()),
                "load NVRTC's code",
            );
            check(
                sys::cuModuleGetFunction(&mut function, module, name.as_ptr()),
                "find the kernel",
            );
        }
        Self { module, function }
    }

    /// # Safety
    /// `argument` has the layout of the function's struct, and with it the function stays within
    /// memory that lives until the stream has been waited for.
    pub unsafe fn launch(
        &self,
        stream: &Stream,
        blocks: u32,
        threads: u32,
        mut argument: impl Copy,
    ) {
        let mut arguments = [(&raw mut argument).cast()];
        let (function, list, none) = (self.function, arguments.as_mut_ptr(), null_mut());
        // SAFETY: the driver copies the argument before it returns; the caller vouches for the rest.
        let status = unsafe {
            sys::cuLaunchKernel(
                function, blocks, 1, 1, threads, 1, 1, 0, stream.raw, list, none,
            )
        };
        check(status, "launch the kernel");
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: `new` loaded it, and nothing uses it afterwards.
        check(
            unsafe { sys::cuModuleUnload(self.module) },
            "unload the kernel",
        );
    }
}

/// Machine code, which any driver of NVRTC's major version loads. PTX would need one as new.
fn compile(source: &str, options: &[String]) -> Result<Vec<u8>, String> {
    let text = |text: &str| CString::new(text).expect("source and options hold no NUL");
    let (source, options) = (
        text(source),
        options.iter().map(|word| text(word)).collect::<Vec<_>>(),
    );
    let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    let done = |status: nvrtcResult| status.result().map_err(|_| format!("{status:?}"));
    let (mut program, mut bytes) = (null_mut(), 0);
    // SAFETY: NVRTC is present, the texts outlive the program, and each buffer has the size that
    // NVRTC asked for.
    unsafe {
        done(nvrtc::nvrtcCreateProgram(
            &mut program,
            source.as_ptr(),
            null(),
            0,
            null(),
            null(),
        ))?;
        let status = nvrtc::nvrtcCompileProgram(program, options.len() as i32, options.as_ptr());
        if let Err(why) = done(status) {
            done(nvrtc::nvrtcGetProgramLogSize(program, &mut bytes))?;
            let mut log = vec![0u8; bytes];
            done(nvrtc::nvrtcGetProgramLog(program, log.as_mut_ptr().cast()))?;
            let log = String::from_utf8_lossy(&log).replace(['\n', '\0'], " ");
            return Err(format!("{} ({why})", log.trim()));
        }
        done(nvrtc::nvrtcGetCUBINSize(program, &mut bytes))?;
        let mut code = vec![0u8; bytes];
        done(nvrtc::nvrtcGetCUBIN(program, code.as_mut_ptr().cast()))?;
        done(nvrtc::nvrtcDestroyProgram(&mut program))?;
        Ok(code)
    }
}
