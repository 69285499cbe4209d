//! Lists that come a page at a time.

use crate::base::limits;

/// The rows that a page is to have.
pub fn page_size(limit: Option<u32>) -> u32 {
    limit.unwrap_or(50).clamp(1, limits::PAGE_ROWS)
}

/// Cuts the one extra row off a page, and gives the key to go on from.
pub fn page<T, K>(rows: &mut Vec<T>, size: u32, key: impl Fn(&T) -> K) -> Option<K> {
    let has_more = rows.len() > size as usize;
    rows.truncate(size as usize);
    rows.last().filter(|_| has_more).map(key)
}
