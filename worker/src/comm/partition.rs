//! Splits work over ranks.

use std::ops::Range;

/// The items of `0..total` that fall to `part` of `parts`. Lengths differ by at most one.
pub fn partition(total: usize, parts: usize, part: usize) -> Range<usize> {
    let start = |part: usize| (total as u128 * part as u128 / parts as u128) as usize;
    start(part)..start(part + 1)
}

#[cfg(test)]
mod tests {
    use super::partition;

    #[test]
    fn parts_cover_everything_once_and_evenly() {
        for (total, parts) in (0..40).flat_map(|total| (1..9).map(move |parts| (total, parts))) {
            let ranges: Vec<_> = (0..parts)
                .map(|part| partition(total, parts, part))
                .collect();
            assert!(ranges.iter().cloned().flatten().eq(0..total));
            assert!(ranges.iter().all(|range| range.len() - total / parts <= 1));
        }
        assert_eq!(partition(usize::MAX, 3, 2).end, usize::MAX);
    }
}
