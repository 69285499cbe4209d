//! Dividing long work into batches that take little time and memory.

/// About so many values or points are worked on together.
pub const BATCH_SIZE: usize = 800;

/// Takes items until their sizes fill a batch. It takes at least one, if there is any.
pub fn next_batch<T>(items: &mut impl Iterator<Item = T>, size_of: impl Fn(&T) -> usize) -> Vec<T> {
    let mut batch = Vec::new();
    let mut size = 0;
    while size < BATCH_SIZE
        && let Some(item) = items.next()
    {
        size += size_of(&item).max(1);
        batch.push(item);
    }
    batch
}
