//! Memory on the host that a stream can copy to and from while the host goes on.
#![allow(unsafe_code)]

use std::ptr::null_mut;
use std::rc::Rc;

use bytemuck::Pod;

use super::memory::{Region, bytes_of};
use super::stream::Stream;

/// Elements on the host, zero at first.
///
/// One stream makes all their copies. The host reaches them only through [`Self::values`], which
/// waits for that stream, and no copy can be queued while that borrow lasts.
pub struct Pinned<T> {
    stream: Rc<Stream>,
    start: *mut T,
    len: usize,
}

impl<T: Pod> Pinned<T> {
    pub fn new(stream: &Rc<Stream>, len: usize) -> Self {
        let driver = stream.driver;
        let bytes = bytes_of::<T>(len);
        let mut start = null_mut();
        // SAFETY: a stream's context is current, and the zeroing follows only if the bytes were given.
        unsafe {
            let status = driver.cuMemHostAlloc(&mut start, bytes, 0);
            driver.require(status, format_args!("pin {bytes} bytes of host memory"));
            start.cast::<u8>().write_bytes(0, bytes);
        }
        Self {
            stream: Rc::clone(stream),
            start: start.cast(),
            len,
        }
    }

    /// Waits until the stream has done all its work, and lends out the elements.
    pub fn values(&mut self) -> &mut [T] {
        self.stream.wait();
        // SAFETY: the elements are aligned and initialised, no copy is under way, and the borrow
        // is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }

    /// Queues a copy of all the elements to the GPU.
    pub fn upload(&self, to: Region<'_, T>) {
        assert_eq!(to.len(), self.len);
        // SAFETY: both sides have this many bytes, and `values` and `drop` wait for the copy.
        unsafe {
            self.stream
                .copy_bytes(to.address(), self.start as u64, to.bytes());
        }
    }

    /// Queues a copy from the GPU into the elements from `offset` on.
    pub fn download(&self, offset: usize, from: Region<'_, T>) {
        assert!(
            offset <= self.len && from.len() <= self.len - offset,
            "a copy leaves its array"
        );
        // SAFETY: both sides are in bounds, any bits are a `T`, and `values` and `drop` wait for
        // the copy.
        unsafe {
            let to = self.start.add(offset) as u64;
            self.stream.copy_bytes(to, from.address(), from.bytes());
        }
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        self.stream.wait();
        let driver = self.stream.driver;
        // SAFETY: the driver gave this address, and no copy is under way.
        let status = unsafe { driver.cuMemFreeHost(self.start.cast()) };
        driver.require(status, "release pinned memory");
    }
}
