//! Arrays laid out for vector loops: on cache lines, and on huge pages where Linux grants them.

#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use rustix::mm::{Advice, madvise};

const CACHE_LINE: usize = 64;
const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;

/// In a fresh process, glibc gives a block of this size a mapping of its own.
const MAPPED_AT_FIRST: usize = 128 << 10;

/// Each such block that is freed raises that limit, but never to this size.
const ALWAYS_MAPPED: usize = 33 << 20;

/// A zeroed array whose pages have all been touched, by the rank that made it.
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
}

impl<T: Pod> Aligned<T> {
    /// Allocates on huge pages if the array fills one.
    pub fn zeroed(len: usize) -> Self {
        let fills_huge_page = len * size_of::<T>() >= HUGE_PAGE;
        Self::new(
            len,
            if fills_huge_page {
                HUGE_PAGE
            } else {
                CACHE_LINE
            },
        )
    }

    /// Allocates on the pages that any program gets, for figures that are compared with other programs'.
    pub fn on_ordinary_pages(len: usize) -> Self {
        Self::new(len, PAGE)
    }

    fn new(len: usize, alignment: usize) -> Self {
        let bytes = len * size_of::<T>();
        let mut storage = reserve_as_at_first::<T>(len + alignment / size_of::<T>());
        let start = storage.as_ptr().align_offset(alignment);
        if alignment == HUGE_PAGE {
            let first = storage.as_mut_ptr().wrapping_add(start);
            // SAFETY: the range lies within the capacity, and this advice changes no content.
            // It is only a hint: without huge pages the array is merely slower.
            _ = unsafe { madvise(first.cast(), bytes, Advice::LinuxHugepage) };
        }
        // Hidden from the optimiser, which would ask for lazily zeroed pages instead.
        storage.resize(start + len, std::hint::black_box(T::zeroed()));
        Self { storage, start }
    }
}

/// Reserves room that lies as it would in a fresh process, whatever earlier points have freed.
///
/// On the heap, a large array would start elsewhere in its page, and would leave its request for
/// huge pages to whatever came there next. A block that has a mapping keeps it when it shrinks.
fn reserve_as_at_first<T>(capacity: usize) -> Vec<T> {
    if capacity * size_of::<T>() < MAPPED_AT_FIRST {
        return Vec::with_capacity(capacity);
    }
    let oversized = Vec::with_capacity(capacity.max(ALWAYS_MAPPED / size_of::<T>()));
    // Hidden from the optimiser, which could ask for the final size at once.
    let mut storage = std::hint::black_box(oversized);
    storage.shrink_to(capacity);
    storage
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrays_of_any_size_are_zeroed_and_aligned() {
        for len in [0, 1, 1000, HUGE_PAGE / 4 + 3] {
            let array = Aligned::<f32>::zeroed(len);
            assert_eq!((array.len(), array.as_ptr().addr() % CACHE_LINE), (len, 0));
            assert!(array.iter().all(|&value| value == 0.0));
        }
    }
}
