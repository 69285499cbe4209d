//! What one pass through a rank's rows reads and writes, whichever method makes it.

use super::fold::Fold;

/// A rank's stored rows, between the halo rows above and below them.
#[derive(Clone, Copy)]
pub struct Haloed<'a, T> {
    pub above: &'a [T],
    pub inner: &'a [T],
    pub below: &'a [T],
}

impl<'a, T> Haloed<'a, T> {
    /// Puts rows between halos that are stored elsewhere.
    pub fn between((above, below): (&'a [T], &'a [T]), inner: &'a [T]) -> Self {
        Self {
            above,
            inner,
            below,
        }
    }

    /// Splits rows that are stored together with their halos, of `halo_len` values each.
    pub fn split(stored: &'a [T], halo_len: usize) -> Self {
        let (above, rest) = stored.split_at(halo_len);
        let (inner, below) = rest.split_at(rest.len() - halo_len);
        Self {
            above,
            inner,
            below,
        }
    }

    /// Row `index`, where the rank's first row is 0 and those above it are negative.
    #[inline(always)]
    pub fn row(&self, index: isize, pitch: usize) -> &'a [T] {
        let distance = index.unsigned_abs() * pitch;
        let rest = match index {
            ..0 => &self.above[self.above.len() - distance..],
            _ if distance < self.inner.len() => &self.inner[distance..],
            _ => &self.below[distance - self.inner.len()..],
        };
        &rest[..pitch]
    }
}

pub struct Pass<'a, T> {
    pub fold: &'a Fold,
    pub u: Haloed<'a, T>,
    /// In rows of [`Fold::wide_pitch`], which is the ordinary pitch at a depth of 1.
    pub f: Haloed<'a, T>,
    pub next: &'a mut [T],
    /// Receives this rank's largest update in each iteration of the pass.
    pub updates: &'a mut [f64],
}
