//! A queue of work on the GPU, which runs in order while the host goes on.
#![allow(unsafe_code)]

use std::ptr::null_mut;

use bytemuck::Pod;
use cudarc::driver::sys::{CUevent, CUevent_flags, CUstream, CUstream_flags};

use super::driver::Driver;
use super::gpu::Gpu;
use super::memory::Region;

pub enum Priority {
    Normal,
    /// The stream's blocks start ahead of those that wait in normal streams.
    Urgent,
}

pub struct Stream {
    pub(super) driver: &'static Driver,
    pub(super) raw: CUstream,
    /// Marks how far this stream must have come before another that follows it goes on.
    mark: CUevent,
}

impl Stream {
    pub fn new(gpu: Gpu, priority: Priority) -> Self {
        let driver = gpu.driver();
        // Lower is sooner, and the driver clamps it to the range that the GPU has.
        let priority = match priority {
            Priority::Normal => 0,
            Priority::Urgent => -1,
        };
        let non_blocking = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        let untimed = CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
        let mut raw = null_mut();
        let mut mark = null_mut();
        // SAFETY: the context is current, and the calls write only their results.
        unsafe {
            let status = driver.cuStreamCreateWithPriority(&mut raw, non_blocking, priority);
            driver.require(status, "make a stream");
            driver.require(driver.cuEventCreate(&mut mark, untimed), "make an event");
        }
        Self { driver, raw, mark }
    }

    /// Queues a copy within a GPU, or between two.
    pub fn copy<T: Pod>(&self, to: Region<'_, T>, from: Region<'_, T>) {
        assert_eq!(to.len(), from.len());
        // SAFETY: both regions have this many bytes, and the host cannot touch either.
        unsafe { self.copy_bytes(to.address(), from.address(), to.bytes()) };
    }

    /// Queues a copy between any two addresses of CUDA's unified address space.
    ///
    /// # Safety
    /// Both have `bytes` bytes, which the host leaves alone until it has waited for the stream.
    pub(super) unsafe fn copy_bytes(&self, to: u64, from: u64, bytes: usize) {
        // SAFETY: the stream is live, and the caller vouches for the addresses.
        let status = unsafe { self.driver.cuMemcpyAsync(to, from, bytes, self.raw) };
        self.driver.require(status, "copy");
    }

    /// Queues the zeroing of a region.
    pub fn zero<T: Pod>(&self, region: Region<'_, T>) {
        let driver = self.driver;
        // SAFETY: the region is in bounds, and any bits are a `T`.
        let status =
            unsafe { driver.cuMemsetD8Async(region.address(), 0, region.bytes(), self.raw) };
        driver.require(status, "zero GPU memory");
    }

    /// Holds back this stream's later work until `other` has done what it has been given so far.
    pub fn follow(&self, other: &Self) {
        let driver = self.driver;
        // SAFETY: the streams and the event are live.
        unsafe {
            driver.require(driver.cuEventRecord(other.mark, other.raw), "mark a stream");
            let status = driver.cuStreamWaitEvent(self.raw, other.mark, 0);
            driver.require(status, "order two streams");
        }
    }

    /// Returns once all its work is done.
    pub fn wait(&self) {
        // SAFETY: the stream is live.
        let status = unsafe { self.driver.cuStreamSynchronize(self.raw) };
        self.driver.require(status, "finish its work");
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let driver = self.driver;
        // SAFETY: `new` made both, and nothing uses them afterwards.
        unsafe {
            driver.require(driver.cuEventDestroy_v2(self.mark), "release an event");
            driver.require(driver.cuStreamDestroy_v2(self.raw), "release a stream");
        }
    }
}
