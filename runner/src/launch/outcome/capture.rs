//! Takes a launch's output as it comes, in bounded memory.

use std::collections::VecDeque;

use ranksweep_protocol::records::{MAX_LINE_BYTES, PREFIX};

use crate::base::{limits, units};

const HALF: usize = limits::LOG_BYTES / 2;

/// Far more than any measurement takes.
const RECORD_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Capture {
    /// The unfinished line of stdout and of stderr.
    partial: [Vec<u8>; 2],
    records: Vec<String>,
    record_bytes: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
}

impl Capture {
    /// Stream 0 is stdout, the only one that carries records.
    pub fn push(&mut self, stream: usize, bytes: &[u8]) {
        let mut partial = std::mem::take(&mut self.partial[stream]);
        partial.extend_from_slice(bytes);
        let whole = partial
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(0, |last| last + 1);
        let ready = if partial.len() - whole > 32 * MAX_LINE_BYTES {
            partial.len()
        } else {
            whole
        };
        self.take(stream, &partial[..ready]);
        partial.drain(..ready);
        self.partial[stream] = partial;
    }

    fn take(&mut self, stream: usize, lines: &[u8]) {
        if stream != 0 || !lines.contains(&PREFIX.as_bytes()[0]) {
            return self.keep(lines);
        }
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            if line.starts_with(PREFIX.as_bytes()) && self.record_bytes < RECORD_BYTES {
                self.record_bytes += line.len();
                self.records
                    .push(String::from_utf8_lossy(line).trim_end().into());
            } else {
                self.keep(line);
            }
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        let (first, rest) = bytes.split_at(bytes.len().min(HALF - self.head.len()));
        self.head.extend_from_slice(first);
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(HALF);
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }

    /// The records, and the log without them.
    pub fn finish(mut self) -> (Vec<String>, String) {
        for (stream, rest) in std::mem::take(&mut self.partial).iter().enumerate() {
            self.take(stream, rest);
        }
        if self.dropped > 0 {
            self.head.extend(
                format!(
                    "\n[… {} of output left out …]\n",
                    units::quantity(self.dropped as f64, "B")
                )
                .bytes(),
            );
        }
        self.head.extend(self.tail);
        (self.records, String::from_utf8_lossy(&self.head).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_survive_a_flood_and_torn_reads() {
        let (mut capture, flood) = (Capture::default(), "x".repeat(3 << 20) + "\n");
        let text = format!("first\n{flood}{PREFIX}1\n{flood}last");
        text.as_bytes()
            .chunks(4099)
            .for_each(|piece| capture.push(0, piece));
        capture.push(1, format!("{PREFIX}2\n").as_bytes());
        let (records, log) = capture.finish();
        assert_eq!(records, [format!("{PREFIX}1")]);
        assert!(log.starts_with("first\n") && log.ends_with("last") && log.contains("left out"));
        assert!(log.len() < limits::LOG_BYTES + 100);
    }
}
