//! Stores that go round the cache, so that memory is not read merely to be overwritten.
#![allow(unsafe_code)]

/// An array of this size on one rank will have left the cache before it is read again.
pub const STREAMING_BYTES: usize = 12 << 20;

/// Dropping it orders its stores before all that follow, as ordinary stores are.
pub struct StreamingStores;

impl StreamingStores {
    /// Copies `values`, of which there is an even number, to a place aligned to 16 bytes.
    #[inline(always)]
    pub fn copy(&self, values: &[f64], into: &mut [f64]) {
        assert!(into.as_ptr().addr().is_multiple_of(16) && values.len().is_multiple_of(2));
        assert_eq!(values.len(), into.len());
        #[cfg(target_arch = "x86_64")]
        for (from, to) in values.chunks_exact(2).zip(into.chunks_exact_mut(2)) {
            use std::arch::x86_64::{_mm_loadu_pd, _mm_stream_pd};
            // SAFETY: every x86-64 has SSE2, the place is aligned, and `drop` fences.
            unsafe { _mm_stream_pd(to.as_mut_ptr(), _mm_loadu_pd(from.as_ptr())) };
        }
        #[cfg(not(target_arch = "x86_64"))]
        into.copy_from_slice(values);
    }
}

impl Drop for StreamingStores {
    #[inline(always)]
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 has SSE.
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}
