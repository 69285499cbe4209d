//! A queue of work on the GPU, which runs in order while the host goes on.
#![allow(unsafe_code)]

use std::ptr::null_mut;

use bytemuck::Pod;
use cudarc::driver::sys::{self, CUevent, CUevent_flags, CUstream, CUstream_flags};

use super::{Gpu, Region, check};

pub enum Priority {
    Normal,
    /// Its blocks go ahead of those that wait in normal streams.
    Urgent,
}

pub struct Stream {
    pub(super) raw: CUstream,
    mark: CUevent,
}

impl Stream {
    pub fn new(_: Gpu, priority: Priority) -> Self {
        // Lower is sooner, and the driver clamps it to the range that the GPU has.
        let priority = match priority {
            Priority::Normal => 0,
            Priority::Urgent => -1,
        };
        let (mut raw, mut mark) = (null_mut(), null_mut());
        let apart = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        let untimed = CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
        // SAFETY: the context is current, and the calls write only their results.
        unsafe {
            check(
                sys::cuStreamCreateWithPriority(&mut raw, apart, priority),
                "make a stream",
            );
            check(sys::cuEventCreate(&mut mark, untimed), "make an event");
        }
        Self { raw, mark }
    }

    pub fn copy<T: Pod>(&self, to: Region<'_, T>, from: Region<'_, T>) {
        assert_eq!(to.bytes(), from.bytes());
        // SAFETY: both regions are in bounds, and any bits are a `T`.
        let status =
            unsafe { sys::cuMemcpyAsync(to.address(), from.address(), to.bytes(), self.raw) };
        check(status, "copy");
    }

    pub fn zero<T: Pod>(&self, region: Region<'_, T>) {
        // SAFETY: the region is in bounds, and any bits are a `T`.
        let status = unsafe { sys::cuMemsetD8Async(region.address(), 0, region.bytes(), self.raw) };
        check(status, "zero GPU memory");
    }

    /// Holds back this stream's later work until `other` has done what it has been given so far.
    pub fn follow(&self, other: &Self) {
        // SAFETY: the streams and the event are live.
        unsafe {
            check(sys::cuEventRecord(other.mark, other.raw), "mark a stream");
            check(
                sys::cuStreamWaitEvent(self.raw, other.mark, 0),
                "order two streams",
            );
        }
    }

    /// Returns once all its work is done.
    pub fn wait(&self) {
        // SAFETY: the stream is live.
        check(
            unsafe { sys::cuStreamSynchronize(self.raw) },
            "finish its work",
        );
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: `new` made both, and nothing uses them afterwards.
        unsafe {
            check(sys::cuEventDestroy_v2(self.mark), "release an event");
            check(sys::cuStreamDestroy_v2(self.raw), "release a stream");
        }
    }
}
