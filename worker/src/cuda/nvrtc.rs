//! Loads NVRTC, and compiles CUDA C++ with it.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::fmt;
use std::ptr::{null, null_mut};

use cudarc::nvrtc::sys::{nvrtcProgram, nvrtcResult};
use libloading::os::unix::{RTLD_LAZY, RTLD_LOCAL};

use super::nvrtc_abi::Functions;
use super::unavailable::Unavailable;

/// A version of CUDA or of NVRTC.
#[derive(Clone, Copy, Default)]
pub struct Version {
    pub major: i32,
    pub minor: i32,
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.major, self.minor)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CompileError {
    #[error("{log} ({status:?})")]
    Rejected { status: nvrtcResult, log: String },
    #[error("{0:?}")]
    CallFailed(nvrtcResult),
}

pub struct Nvrtc {
    functions: Functions,
    pub version: Version,
}

impl Nvrtc {
    /// Loads an NVRTC whose machine code runs on a driver of this version of CUDA.
    pub fn load_for(cuda: Version) -> Result<Self, Unavailable> {
        // The name without a version is last, because a toolkit's `stubs` folder has it too.
        let files = match cuda.major {
            ..=12 => ["libnvrtc.so.12", "libnvrtc.so.13", "libnvrtc.so"],
            _ => ["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"],
        };
        let nvrtc = files
            .into_iter()
            .find_map(Self::load)
            .ok_or(Unavailable::NoNvrtc)?;
        if nvrtc.version.major > cuda.major {
            return Err(Unavailable::NvrtcTooNew {
                nvrtc: nvrtc.version.major,
                cuda: cuda.major,
            });
        }
        Ok(nvrtc)
    }

    fn load(file: &str) -> Option<Self> {
        let mut version = Version::default();
        // SAFETY: the file is NVRTC, and the call writes only the version.
        unsafe {
            let functions = Functions::load(file, RTLD_LAZY | RTLD_LOCAL).ok()?;
            outcome(functions.nvrtcVersion(&mut version.major, &mut version.minor)).ok()?;
            Some(Self { functions, version })
        }
    }

    /// Compiles `source` to machine code, which any driver of NVRTC's major version loads. PTX would
    /// need a driver that is at least as new as NVRTC.
    pub fn compile(&self, source: &str, options: &[String]) -> Result<Vec<u8>, CompileError> {
        let c_string = |text: &str| CString::new(text).expect("source and options hold no NUL");
        let source = c_string(source);
        let options: Vec<_> = options.iter().map(|option| c_string(option)).collect();
        let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let nvrtc = &self.functions;
        let mut program = null_mut();
        let mut bytes = 0;
        // SAFETY: the texts outlive the program, and `code` has the size that NVRTC asked for.
        unsafe {
            let text = source.as_ptr();
            outcome(nvrtc.nvrtcCreateProgram(&mut program, text, null(), 0, null(), null()))?;
            let status =
                nvrtc.nvrtcCompileProgram(program, pointers.len() as i32, pointers.as_ptr());
            if outcome(status).is_err() {
                let log = self.log_of(program)?;
                return Err(CompileError::Rejected { status, log });
            }
            outcome(nvrtc.nvrtcGetCUBINSize(program, &mut bytes))?;
            let mut code = vec![0u8; bytes];
            outcome(nvrtc.nvrtcGetCUBIN(program, code.as_mut_ptr().cast()))?;
            outcome(nvrtc.nvrtcDestroyProgram(&mut program))?;
            Ok(code)
        }
    }

    /// The compiler's messages, on one line.
    ///
    /// # Safety
    /// `program` has not been destroyed.
    unsafe fn log_of(&self, program: nvrtcProgram) -> Result<String, CompileError> {
        let nvrtc = &self.functions;
        let mut bytes = 0;
        // SAFETY: the program is live, and `log` has the size that NVRTC asked for.
        let log = unsafe {
            outcome(nvrtc.nvrtcGetProgramLogSize(program, &mut bytes))?;
            let mut log = vec![0u8; bytes];
            outcome(nvrtc.nvrtcGetProgramLog(program, log.as_mut_ptr().cast()))?;
            log
        };
        let line = String::from_utf8_lossy(&log).replace(['\n', '\0'], " ");
        Ok(line.trim().into())
    }
}

fn outcome(status: nvrtcResult) -> Result<(), CompileError> {
    match status {
        nvrtcResult::NVRTC_SUCCESS => Ok(()),
        _ => Err(CompileError::CallFailed(status)),
    }
}
