//! The order in which a range is measured.

use std::collections::VecDeque;

/// Lists the places in a range of this length: the newest, the oldest, and then the middle of each
/// gap, the wide gaps first. Wherever it is cut short, what was measured spans the range evenly.
pub fn coarse_first(length: usize) -> Vec<usize> {
    let Some(last) = length.checked_sub(1) else {
        return Vec::new();
    };
    let mut order = vec![last];
    order.extend((last > 0).then_some(0));
    let mut gaps = VecDeque::from([(0, last)]);
    while let Some((start, end)) = gaps.pop_front() {
        if end - start > 1 {
            let middle = usize::midpoint(start, end);
            order.push(middle);
            gaps.extend([(start, middle), (middle, end)]);
        }
    }
    order
}
