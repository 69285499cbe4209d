//! What is stored of a text of any length: its start and its end.

use std::collections::VecDeque;

use crate::base::{limits, units};

const HALF: usize = limits::LOG_BYTES / 2;

/// The line that stands for what was left out. Stored logs have it, so its wording lasts.
const GAP_START: &str = "\n[… ";
const GAP_END: &str = " of output left out …]\n";

#[derive(Default)]
pub struct Excerpt {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped_bytes: u64,
}

impl Excerpt {
    pub fn push(&mut self, bytes: &[u8]) {
        let room_in_head = HALF - self.head.len();
        let (for_head, for_tail) = bytes.split_at(bytes.len().min(room_in_head));
        self.head.extend_from_slice(for_head);
        self.tail.extend(for_tail);
        let excess = self.tail.len().saturating_sub(HALF);
        self.tail.drain(..excess);
        self.dropped_bytes += excess as u64;
    }

    /// Gives the text, with a line that says how much was left out if anything was.
    pub fn finish(self) -> String {
        let mut text = self.head;
        if self.dropped_bytes > 0 {
            let amount = units::quantity(self.dropped_bytes as f64, "B");
            text.extend(format!("{GAP_START}{amount}{GAP_END}").bytes());
        }
        text.extend(self.tail);
        String::from_utf8_lossy(&text).into()
    }
}

/// The whole lines on either side of what an excerpt left out.
pub struct Ends<'a> {
    pub head: &'a str,
    pub tail: &'a str,
}

/// Splits a stored text at its gap. Gives `None` if it is whole.
pub fn ends(stored: &str) -> Option<Ends<'_>> {
    if stored.len() < limits::LOG_BYTES {
        return None;
    }
    let (before, _) = stored.split_once(GAP_END)?;
    let (head, _) = before.rsplit_once(GAP_START)?;
    let (_, tail) = stored.rsplit_once(GAP_END)?;
    // The cut falls anywhere, and half a number is another number.
    Some(Ends {
        head: head.rsplit_once('\n').map_or("", |(lines, _torn)| lines),
        tail: tail.split_once('\n').map_or("", |(_torn, lines)| lines),
    })
}
