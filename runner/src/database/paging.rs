//! Lists that come a page at a time.

use crate::base::limits;

/// Gives the number of rows for a page: as many as were asked for, within the limit.
pub fn page_size(limit: Option<u32>) -> u32 {
    limit.unwrap_or(50).min(limits::PAGE_ROWS)
}

/// Cuts rows down to a page of `size`, and gives the key from which the next page goes on.
///
/// The caller fetches one row too many, which is how it is known that there is a next page.
pub fn page<T, K>(rows: &mut Vec<T>, size: u32, key: impl Fn(&T) -> K) -> Option<K> {
    let has_more = rows.len() > size as usize;
    rows.truncate(size as usize);
    rows.last().filter(|_| has_more).map(key)
}
