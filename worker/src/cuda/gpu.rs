//! Finds the driver and the GPUs, and gives each rank one.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::LazyLock;

use cudarc::driver::sys::{self, CUctx_flags, CUdevice, CUdevice_attribute, CUresult, CUuuid};

use super::{check, outcome, program};
use crate::comm::Comm;

/// The kernel module's version, which CUDA has no call for.
const DRIVER_RELEASE: &str = "/sys/module/nvidia/version";

/// What this host has. Finding it out takes no memory on any GPU.
pub struct Installation {
    devices: Vec<Device>,
    /// The newest CUDA that the driver supports, as major and minor.
    cuda: (i32, i32),
    nvrtc: (i32, i32),
}

struct Device {
    handle: CUdevice,
    name: String,
    uuid: [u8; 16],
    memory: usize,
    capability: [i32; 2],
}

impl Installation {
    /// The error names what is missing.
    pub fn find() -> Result<&'static Self, String> {
        static FOUND: LazyLock<Result<Installation, String>> = LazyLock::new(Installation::survey);
        FOUND.as_ref().map_err(Clone::clone)
    }

    fn survey() -> Result<Self, String> {
        // SAFETY: loading the driver runs no code that depends on this program.
        if !unsafe { sys::is_culib_present() } {
            return Err("the NVIDIA driver (libcuda.so.1) cannot be loaded".into());
        }
        let failed = |why| format!("the NVIDIA driver does not work: {why}");
        let (mut count, mut version) = (0, 0);
        // SAFETY: the driver is present, and the calls write only their results.
        unsafe {
            match sys::cuInit(0) {
                CUresult::CUDA_ERROR_NO_DEVICE => {}
                CUresult::CUDA_SUCCESS => {
                    outcome(sys::cuDeviceGetCount(&mut count)).map_err(failed)?
                }
                status => outcome(status).map_err(failed)?,
            }
            outcome(sys::cuDriverGetVersion(&mut version)).map_err(failed)?;
        }
        if count == 0 {
            return Err("the NVIDIA driver sees no GPU (is CUDA_VISIBLE_DEVICES empty?)".into());
        }
        let devices = (0..count)
            .map(Device::describe)
            .collect::<Result<_, _>>()
            .map_err(failed)?;
        let (cuda, nvrtc) = (
            (version / 1000, version % 1000 / 10),
            program::nvrtc_version()?,
        );
        if nvrtc.0 > cuda.0 {
            return Err(format!(
                "NVRTC {} is too new for a driver of CUDA {}: put NVRTC {1} on LD_LIBRARY_PATH",
                nvrtc.0, cuda.0
            ));
        }
        Ok(Self {
            devices,
            cuda,
            nvrtc,
        })
    }

    /// The bytes of the GPU that has most.
    pub fn most_memory(&self) -> usize {
        self.devices
            .iter()
            .map(|device| device.memory)
            .max()
            .unwrap_or(0)
    }

    /// Collective. The ranks of a host take its GPUs in turn.
    pub fn take(&'static self, world: Comm) -> Gpu {
        let host = world.host();
        let device = &self.devices[host.rank() % self.devices.len()];
        let sharers = host
            .share(&device.uuid)
            .iter()
            .filter(|&&uuid| uuid == device.uuid)
            .count();
        let (what, mut context) = (format!("start on {}", device.name), null_mut());
        // SAFETY: the driver is running, and the context is never released.
        unsafe {
            let yielding = CUctx_flags::CU_CTX_SCHED_YIELD as u32;
            check(
                sys::cuDevicePrimaryCtxSetFlags_v2(device.handle, yielding),
                &what,
            );
            check(
                sys::cuDevicePrimaryCtxRetain(&mut context, device.handle),
                &what,
            );
            check(sys::cuCtxSetCurrent(context), &what);
        }
        Gpu {
            installation: self,
            device,
            sharers,
            one_thread: PhantomData,
        }
    }
}

impl Device {
    fn describe(ordinal: i32) -> Result<Self, String> {
        let (mut handle, mut memory, mut capability) = (0, 0, [0; 2]);
        let (mut name, mut uuid) = ([0u8; 256], CUuuid { bytes: [0; 16] });
        let attributes = [
            CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
            CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
        ];
        // SAFETY: the driver is running, and the calls write only their results.
        unsafe {
            outcome(sys::cuDeviceGet(&mut handle, ordinal))?;
            outcome(sys::cuDeviceGetName(
                name.as_mut_ptr().cast(),
                name.len() as i32,
                handle,
            ))?;
            outcome(sys::cuDeviceGetUuid_v2(&mut uuid, handle))?;
            outcome(sys::cuDeviceTotalMem_v2(&mut memory, handle))?;
            for (part, attribute) in capability.iter_mut().zip(attributes) {
                outcome(sys::cuDeviceGetAttribute(part, attribute, handle))?;
            }
        }
        let name = CStr::from_bytes_until_nul(&name)
            .unwrap_or_default()
            .to_string_lossy()
            .into();
        Ok(Self {
            handle,
            name,
            uuid: bytemuck::cast(uuid.bytes),
            memory,
            capability,
        })
    }
}

/// This rank's GPU. Holding one shows that its context is current on this thread.
#[derive(Clone, Copy)]
pub struct Gpu {
    installation: &'static Installation,
    device: &'static Device,
    /// The ranks that use it, this one included.
    sharers: usize,
    one_thread: PhantomData<*const ()>,
}

impl Gpu {
    pub fn name(self) -> &'static str {
        &self.device.name
    }

    pub fn sharers(self) -> usize {
        self.sharers
    }

    pub fn provenance(self) -> [(&'static str, String); 4] {
        let Installation { cuda, nvrtc, .. } = self.installation;
        let release = std::fs::read_to_string(DRIVER_RELEASE).unwrap_or_default();
        let driver = format!("{} for CUDA {}.{}", release.trim(), cuda.0, cuda.1);
        [
            ("gpu", self.name().into()),
            ("gpu_driver", driver.trim().into()),
            ("nvrtc", format!("{}.{}", nvrtc.0, nvrtc.1)),
            ("ranks_per_gpu", self.sharers.to_string()),
        ]
    }

    /// As NVRTC names it.
    pub(super) fn architecture(self) -> String {
        let [major, minor] = self.device.capability;
        format!("sm_{major}{minor}")
    }

    pub fn free_memory(self) -> usize {
        let mut free = 0;
        // SAFETY: the context is current, and the call writes only its results.
        check(
            unsafe { sys::cuMemGetInfo_v2(&mut free, &mut 0) },
            "count the free memory",
        );
        free
    }
}
