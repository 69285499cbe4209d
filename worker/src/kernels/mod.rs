//! The registry: a kernel is one module and one line here.

mod pingpong;

use crate::harness::Entry;

pub fn all() -> Vec<Entry> {
    vec![
        // In the order that help and forms show them.
        Entry::of::<pingpong::PingPong>(),
    ]
}
