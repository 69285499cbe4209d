//! Finds the host's GPUs, and gives each rank one.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::LazyLock;

use cudarc::driver::sys::{CUctx_flags, CUdevice, CUdevice_attribute, CUresult, CUuuid};

use super::driver::Driver;
use super::nvrtc::{Nvrtc, Version};
use super::unavailable::{DriverError, Unavailable};
use crate::comm::Comm;

/// Holds the kernel module's version, which CUDA has no call for.
const DRIVER_RELEASE_FILE: &str = "/sys/module/nvidia/version";

/// This host's driver, compiler and GPUs. Finding them takes no memory on any GPU.
pub struct Installation {
    driver: &'static Driver,
    /// The newest CUDA that the driver supports.
    cuda: Version,
    nvrtc: Nvrtc,
    devices: Vec<Device>,
}

struct Device {
    handle: CUdevice,
    name: String,
    uuid: [u8; 16],
    memory_bytes: usize,
    compute_capability: Version,
}

impl Installation {
    /// Surveys the host on the first call.
    pub fn find() -> Result<&'static Self, Unavailable> {
        static INSTALLATION: LazyLock<Result<Installation, Unavailable>> =
            LazyLock::new(Installation::survey);
        INSTALLATION.as_ref().map_err(Clone::clone)
    }

    fn survey() -> Result<Self, Unavailable> {
        let driver = Driver::get()?;
        // SAFETY: the call takes no pointer.
        match unsafe { driver.cuInit(0) } {
            CUresult::CUDA_ERROR_NO_DEVICE => return Err(Unavailable::NoGpu),
            CUresult::CUDA_ERROR_STUB_LIBRARY => return Err(Unavailable::StubDriver),
            status => driver.outcome(status)?,
        }
        let mut device_count = 0;
        let mut encoded_version = 0;
        // SAFETY: the driver is running, and the calls write only their results.
        unsafe {
            driver.outcome(driver.cuDeviceGetCount(&mut device_count))?;
            driver.outcome(driver.cuDriverGetVersion(&mut encoded_version))?;
        }
        if device_count == 0 {
            return Err(Unavailable::NoGpu);
        }
        let devices = (0..device_count)
            .map(|ordinal| Device::describe(driver, ordinal))
            .collect::<Result<_, _>>()?;
        let cuda = Version {
            major: encoded_version / 1000,
            minor: encoded_version % 1000 / 10,
        };
        Ok(Self {
            driver,
            cuda,
            nvrtc: Nvrtc::load_for(cuda)?,
            devices,
        })
    }

    /// The bytes of memory on the largest GPU.
    pub fn largest_memory(&self) -> usize {
        let sizes = self.devices.iter().map(|device| device.memory_bytes);
        sizes.max().unwrap_or(0)
    }

    /// Gives this rank a GPU: the ranks of a host take its GPUs in turn. Collective.
    pub fn take(&'static self, world: Comm) -> Gpu {
        let host = world.host();
        let device = &self.devices[host.rank() % self.devices.len()];
        let uuid_by_rank = host.share(&device.uuid);
        let sharing_ranks = uuid_by_rank.iter().filter(|&&uuid| uuid == device.uuid);

        let driver = self.driver;
        let require = |status| driver.require(status, format_args!("start on {}", device.name));
        let yield_while_waiting = CUctx_flags::CU_CTX_SCHED_YIELD as u32;
        let mut context = null_mut();
        // SAFETY: the driver is running, and the context is never released.
        unsafe {
            require(driver.cuDevicePrimaryCtxSetFlags_v2(device.handle, yield_while_waiting));
            require(driver.cuDevicePrimaryCtxRetain(&mut context, device.handle));
            require(driver.cuCtxSetCurrent(context));
        }
        Gpu {
            installation: self,
            device,
            sharing_ranks: sharing_ranks.count(),
            one_thread: PhantomData,
        }
    }
}

impl Device {
    fn describe(driver: &Driver, ordinal: i32) -> Result<Self, DriverError> {
        use CUdevice_attribute::{
            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR as MAJOR,
            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR as MINOR,
        };
        const NAME_BYTES: usize = 256;
        let mut handle = 0;
        let mut name = [0u8; NAME_BYTES];
        let mut uuid = CUuuid { bytes: [0; 16] };
        let mut memory_bytes = 0;
        let mut capability = Version::default();
        // SAFETY: the driver is running, and the calls write only their results.
        unsafe {
            let name = name.as_mut_ptr().cast();
            driver.outcome(driver.cuDeviceGet(&mut handle, ordinal))?;
            driver.outcome(driver.cuDeviceGetName(name, NAME_BYTES as i32, handle))?;
            driver.outcome(driver.cuDeviceGetUuid_v2(&mut uuid, handle))?;
            driver.outcome(driver.cuDeviceTotalMem_v2(&mut memory_bytes, handle))?;
            driver.outcome(driver.cuDeviceGetAttribute(&mut capability.major, MAJOR, handle))?;
            driver.outcome(driver.cuDeviceGetAttribute(&mut capability.minor, MINOR, handle))?;
        }
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
        Ok(Self {
            handle,
            name: name.to_string_lossy().into(),
            uuid: bytemuck::cast(uuid.bytes),
            memory_bytes,
            compute_capability: capability,
        })
    }
}

/// This rank's GPU. Holding one proves that its context is current on this thread.
#[derive(Clone, Copy)]
pub struct Gpu {
    installation: &'static Installation,
    device: &'static Device,
    sharing_ranks: usize,
    one_thread: PhantomData<*const ()>,
}

impl Gpu {
    pub fn name(self) -> &'static str {
        &self.device.name
    }

    /// How many ranks use this GPU, this one included.
    pub fn sharing_ranks(self) -> usize {
        self.sharing_ranks
    }

    /// The entries that describe it in a launch's provenance.
    pub fn provenance(self) -> [(&'static str, String); 4] {
        let release = std::fs::read_to_string(DRIVER_RELEASE_FILE).unwrap_or_default();
        let driver = format!("{} for CUDA {}", release.trim(), self.installation.cuda);
        [
            ("gpu", self.name().into()),
            ("gpu_driver", driver.trim().into()),
            ("nvrtc", self.nvrtc().version.to_string()),
            ("ranks_per_gpu", self.sharing_ranks.to_string()),
        ]
    }

    /// The bytes of its memory that no process has taken.
    pub fn free_memory(self) -> usize {
        let mut free = 0;
        let mut total = 0;
        // SAFETY: the context is current, and the call writes only its results.
        let status = unsafe { self.driver().cuMemGetInfo_v2(&mut free, &mut total) };
        self.driver().require(status, "count the free memory");
        free
    }

    /// Its architecture as NVRTC names it, such as `sm_90`.
    pub(super) fn architecture(self) -> String {
        let Version { major, minor } = self.device.compute_capability;
        format!("sm_{major}{minor}")
    }

    pub(super) fn driver(self) -> &'static Driver {
        self.installation.driver
    }

    pub(super) fn nvrtc(self) -> &'static Nvrtc {
        &self.installation.nvrtc
    }
}
