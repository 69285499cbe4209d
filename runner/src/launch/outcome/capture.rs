//! Merges a launch's two streams into one log as they come, in bounded memory.

use ranksweep_protocol::profile;
use ranksweep_protocol::records::PREFIX;

use super::excerpt::Excerpt;

/// Far more than the records of any measurement take.
const RECORD_BYTES: usize = 16 << 20;

/// Enough for the profile of a million ranks.
const PROFILE_BYTES: usize = 128 << 20;

/// A line that grows beyond this is passed on in pieces.
const LONGEST_LINE: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// The only one that carries records.
    Stdout,
    Stderr,
}

/// Takes the whole of a log, where the excerpt is not enough.
pub trait Tap: Send + 'static {
    fn take(&mut self, bytes: &[u8]);
}

/// No tap.
impl Tap for () {
    fn take(&mut self, _: &[u8]) {}
}

pub struct Capture<T> {
    tap: T,
    /// The unfinished line of each stream.
    unfinished: [Vec<u8>; 2],
    /// The stream whose line the log ends in, if it does not end with a line break.
    open_line: Option<Stream>,
    records: Vec<String>,
    record_bytes: usize,
    profile_lines: Vec<String>,
    profile_bytes: usize,
    excerpt: Excerpt,
}

pub struct Captured<T> {
    pub records: Vec<String>,
    /// What the profiler printed, without its prefix.
    pub profile_lines: Vec<String>,
    /// An excerpt of the output without the records.
    pub log: String,
    pub tap: T,
}

impl<T: Tap> Capture<T> {
    pub fn new(tap: T) -> Self {
        Self {
            tap,
            unfinished: Default::default(),
            open_line: None,
            records: Vec::new(),
            record_bytes: 0,
            profile_lines: Vec::new(),
            profile_bytes: 0,
            excerpt: Excerpt::default(),
        }
    }

    /// Takes what one read of a stream gave. Lines enter the log whole, so that none is torn by
    /// the other stream.
    pub fn push(&mut self, stream: Stream, bytes: &[u8]) {
        let mut pending = std::mem::take(&mut self.unfinished[stream as usize]);
        let known_bytes = pending.len();
        pending.extend_from_slice(bytes);
        let ready_bytes = match bytes.iter().rposition(|&byte| byte == b'\n') {
            Some(last_break) => known_bytes + last_break + 1,
            None if pending.len() > LONGEST_LINE => break_point(&pending),
            None => 0,
        };
        self.sort_lines(stream, &pending[..ready_bytes]);
        pending.drain(..ready_bytes);
        self.unfinished[stream as usize] = pending;
    }

    /// If the last record is `marker`, takes out the records before it and the log so far.
    pub fn cut_at(&mut self, marker: &str) -> Option<Captured<()>> {
        self.records.pop_if(|last| last == marker)?;
        self.record_bytes = 0;
        self.open_line = None;
        Some(Captured {
            records: std::mem::take(&mut self.records),
            profile_lines: Vec::new(),
            log: std::mem::take(&mut self.excerpt).finish(),
            tap: (),
        })
    }

    pub fn finish(mut self) -> Captured<T> {
        for stream in [Stream::Stdout, Stream::Stderr] {
            let last_line = std::mem::take(&mut self.unfinished[stream as usize]);
            self.sort_lines(stream, &last_line);
        }
        Captured {
            records: self.records,
            profile_lines: self.profile_lines,
            log: self.excerpt.finish(),
            tap: self.tap,
        }
    }

    /// Sets records and the profiler's lines aside, and sends all else to the log.
    fn sort_lines(&mut self, stream: Stream, lines: &[u8]) {
        let prefix = PREFIX.as_bytes();
        if stream == Stream::Stderr || !lines.contains(&prefix[0]) {
            return self.log(stream, lines);
        }
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            if let Some((before, text)) = split_profile_line(line)
                && self.profile_bytes < PROFILE_BYTES
            {
                self.log(stream, before);
                self.profile_bytes += line.len();
                let text = String::from_utf8_lossy(text);
                self.profile_lines
                    .push(text.trim_end_matches(['\r', '\n']).into());
            } else if line.starts_with(prefix) && self.record_bytes < RECORD_BYTES {
                self.record_bytes += line.len();
                let record = String::from_utf8_lossy(line);
                self.records.push(record.trim_end().into());
            } else {
                self.log(stream, line);
            }
        }
    }

    fn log(&mut self, stream: Stream, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        // Otherwise `t=1` from one stream and `5 warnings` from the other would read as `t=15`.
        if self.open_line.is_some_and(|open| open != stream) {
            self.excerpt.push(b"\n");
            self.tap.take(b"\n");
        }
        self.excerpt.push(bytes);
        self.tap.take(bytes);
        self.open_line = (!bytes.ends_with(b"\n")).then_some(stream);
    }
}

/// Splits a line around the profiler's prefix. The program may have left a line unfinished before it.
fn split_profile_line(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let prefix = profile::PREFIX.as_bytes();
    let start = line
        .windows(prefix.len())
        .position(|bytes| bytes == prefix)?;
    Some((&line[..start], &line[start + prefix.len()..]))
}

/// How many bytes of a text can be taken without tearing a line, or failing that a word.
pub fn break_point(text: &[u8]) -> usize {
    let last_of = |wanted: &[u8]| text.iter().rposition(|byte| wanted.contains(byte));
    let last_break = last_of(b"\n\r").or_else(|| last_of(b" \t\0"));
    last_break.map_or(text.len(), |place| place + 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::limits;

    #[test]
    fn records_survive_a_flood_and_torn_reads() {
        let mut capture = Capture::new(());
        let flood = "x".repeat(3 << 20) + "\n";
        let text = format!("first\n{flood}{PREFIX}1\n{flood}last");
        for piece in text.as_bytes().chunks(4099) {
            capture.push(Stream::Stdout, piece);
        }
        capture.push(Stream::Stderr, format!("{PREFIX}2\n").as_bytes());
        let Captured { records, log, .. } = capture.finish();
        assert_eq!(records, [format!("{PREFIX}1")]);
        assert!(log.starts_with("first\n") && log.ends_with("last") && log.contains("left out"));
        assert!(log.len() < limits::LOG_BYTES + 100);
    }

    #[test]
    fn the_last_lines_of_the_two_streams_stay_apart() {
        let mut capture = Capture::new(());
        capture.push(Stream::Stdout, b"t=1");
        capture.push(Stream::Stderr, b"5 warnings");
        assert_eq!(capture.finish().log, "t=1\n5 warnings");
    }
}
