//! Stores that go round the cache, so that memory is not read merely to be overwritten.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::marker::PhantomData;

use bytemuck::Pod;

/// An array of this size on one rank will have left the cache before it is read again.
const STREAMING_BYTES: usize = 12 << 20;

/// The bytes in one store.
const STORE_BYTES: usize = 16;

/// How a kernel writes its results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stores {
    /// Through the cache.
    Ordinary,
    /// Round the cache.
    Streaming,
}

impl Stores {
    /// The faster kind for an array that is written from end to end, again and again.
    #[inline(always)]
    pub fn for_array<T>(array: &[T]) -> Self {
        if size_of_val(array) >= STREAMING_BYTES {
            Self::Streaming
        } else {
            Self::Ordinary
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ordinary => "ordinary",
            Self::Streaming => "streaming",
        }
    }

    /// Starts a run of streaming stores, if that is the kind.
    #[inline(always)]
    pub fn streaming<'memory>(self) -> Option<StreamingStores<'memory>> {
        (self == Self::Streaming).then(StreamingStores::new)
    }
}

/// A run of streaming stores. Dropping it orders them before all that follows, as ordinary stores are.
///
/// Every place that it writes stays borrowed until then, so none can go to another thread too soon.
pub struct StreamingStores<'memory>(PhantomData<Cell<&'memory ()>>);

impl<'memory> StreamingStores<'memory> {
    #[inline(always)]
    pub fn new() -> Self {
        Self(PhantomData)
    }

    /// Stores a vector, or an array of them. Its size and its place must be multiples of 16 bytes.
    #[inline(always)]
    pub fn set<V: Pod>(&self, place: &'memory Cell<V>, value: V) {
        assert!(
            place.as_ptr().addr().is_multiple_of(STORE_BYTES)
                && size_of::<V>().is_multiple_of(STORE_BYTES)
        );
        #[cfg(target_arch = "x86_64")]
        for piece in 0..size_of::<V>() / STORE_BYTES {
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

impl Drop for StreamingStores<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 has SSE.
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}
