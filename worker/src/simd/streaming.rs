//! Stores that go round the cache, so that memory is not read merely to be overwritten.
#![allow(unsafe_code)]

use std::cell::Cell;

use bytemuck::Pod;

/// An array of this size on one rank will have left the cache before it is read again.
pub const STREAMING_BYTES: usize = 12 << 20;

/// The bytes in one store.
const PIECE: usize = 16;

/// Dropping it orders its stores before all that follow, as ordinary stores are.
pub struct StreamingStores;

impl StreamingStores {
    /// Stores a vector or an array, of whole pieces, in a place that is aligned to a piece.
    #[inline(always)]
    pub fn set<V: Pod>(&self, place: &Cell<V>, value: V) {
        assert!(
            place.as_ptr().addr().is_multiple_of(PIECE) && size_of::<V>().is_multiple_of(PIECE)
        );
        #[cfg(target_arch = "x86_64")]
        for piece in 0..size_of::<V>() / PIECE {
            use std::arch::x86_64::{__m128d, _mm_stream_pd};
            // SAFETY: every x86-64 has SSE2, the piece is aligned and within both values, a cell
            // may be written through its pointer, and `drop` fences.
            unsafe {
                let bits = (&raw const value)
                    .cast::<__m128d>()
                    .add(piece)
                    .read_unaligned();
                _mm_stream_pd(place.as_ptr().cast::<__m128d>().add(piece).cast(), bits);
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        place.set(value);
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
