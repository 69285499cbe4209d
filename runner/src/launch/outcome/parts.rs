//! Cuts the output of a shared launch into a part for each point, at the worker's markers.

use ranksweep_protocol::records::{ERROR_PREFIX, point_marker};

use super::capture::{Capture, Captured, Stream};
use super::excerpt::Excerpt;
use super::startup::rejected_algorithm;

/// What MPI says of its settings comes first on stderr, and fits in this.
const FIRST_ERROR_BYTES: usize = 32 << 10;

/// What one point printed.
pub struct Part {
    /// The seconds from the start of the launch to the point's own.
    pub began: f64,
    /// The seconds from the start of the launch to that of the next point, or to the end.
    pub ended: f64,
    pub records: Vec<String>,
    /// What was printed while MPI started, and then while this point ran.
    pub log: String,
}

pub struct Parts {
    point_count: usize,
    capture: Capture<()>,
    /// When each point began, in seconds from the start of the launch.
    beginnings: Vec<f64>,
    startup_log: String,
    /// The parts that the worker has gone beyond, and that are not taken yet.
    completed: Vec<Part>,
    /// Markers do not order stderr. Its start concerns all points, whenever it arrives.
    first_errors: Vec<u8>,
    /// All of stderr from the worker's first error on. An error ends the launch, so this belongs to
    /// the last point, even if it overtook that point's marker.
    last_words: Option<Excerpt>,
}

impl Parts {
    pub fn new(point_count: usize) -> Self {
        Self {
            point_count,
            capture: Capture::new(()),
            beginnings: Vec::new(),
            startup_log: String::new(),
            completed: Vec::new(),
            first_errors: Vec::new(),
            last_words: None,
        }
    }

    /// Takes what one read of a stream gave, `now` seconds after the start of the launch.
    pub fn push(&mut self, stream: Stream, bytes: &[u8], now: f64) {
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            match stream {
                Stream::Stdout => self.push_output(line, now),
                Stream::Stderr => self.push_error(line),
            }
        }
    }

    fn push_output(&mut self, line: &[u8], now: f64) {
        self.capture.push(Stream::Stdout, line);
        if self.begun() == self.point_count {
            return;
        }
        let Some(captured) = self.capture.cut_at(&point_marker(self.begun())) else {
            return;
        };
        match self.beginnings.last() {
            Some(&began) => self.completed.push(Part {
                began,
                ended: now,
                records: captured.records,
                log: joined(&[&self.startup_log, &captured.log]),
            }),
            None => self.startup_log = captured.log,
        }
        self.beginnings.push(now);
    }

    fn push_error(&mut self, line: &[u8]) {
        if self.first_errors.len() < FIRST_ERROR_BYTES {
            self.first_errors.extend_from_slice(line);
        }
        if String::from_utf8_lossy(line).contains(ERROR_PREFIX) {
            self.last_words.get_or_insert_default();
        }
        match &mut self.last_words {
            Some(last_words) => last_words.push(line),
            None => self.capture.push(Stream::Stderr, line),
        }
    }

    /// How many points have begun.
    pub fn begun(&self) -> usize {
        self.beginnings.len()
    }

    /// The seconds that starting MPI took, or 0 while no point has begun.
    pub fn startup_seconds(&self) -> f64 {
        self.beginnings.first().copied().unwrap_or(0.0)
    }

    /// Why none of the points counts, if MPI ignored a setting that they share.
    pub fn common_failure(&self) -> Option<String> {
        rejected_algorithm(&String::from_utf8_lossy(&self.first_errors))
    }

    /// Takes the parts of the points that the worker has gone beyond since the last call.
    pub fn take_completed(&mut self) -> Vec<Part> {
        std::mem::take(&mut self.completed)
    }

    /// Gives the part of the point with which the launch ended, `now` seconds after its start.
    pub fn into_last(self, now: f64) -> Part {
        let Captured { records, log, .. } = self.capture.finish();
        let last_words = self.last_words.map(Excerpt::finish).unwrap_or_default();
        let began = self.beginnings.last().copied().unwrap_or(0.0);
        Part {
            began,
            // Output can still arrive after the end.
            ended: now.max(began),
            records,
            log: joined(&[&self.startup_log, &log, &last_words]),
        }
    }
}

fn joined(logs: &[&str]) -> String {
    let mut excerpt = Excerpt::default();
    for log in logs {
        excerpt.push(log.as_bytes());
    }
    excerpt.finish()
}

#[cfg(test)]
mod tests {
    use ranksweep_protocol::records::PREFIX;

    use super::*;

    #[test]
    fn each_point_gets_its_own_output_however_the_reads_fall() {
        let [first, second] = [0, 1].map(point_marker);
        let output = format!("hello\n{first}\none\n{PREFIX}1\n{second}\n{PREFIX}2\ntwo\n");
        let error = format!("{ERROR_PREFIX}early\n");
        for read_bytes in [1, 7, output.len()] {
            let mut parts = Parts::new(3);
            parts.push(Stream::Stderr, error.as_bytes(), 0.0);
            for read in output.as_bytes().chunks(read_bytes) {
                parts.push(Stream::Stdout, read, 1.0);
            }
            assert_eq!(parts.begun(), 2);
            let completed = parts.take_completed();
            assert_eq!(completed.len(), 1);
            assert_eq!(completed[0].records, [format!("{PREFIX}1")]);
            assert_eq!(completed[0].log, "hello\none\n");
            let last = parts.into_last(2.0);
            assert_eq!(last.records, [format!("{PREFIX}2")]);
            assert_eq!(last.log, format!("hello\ntwo\n{error}"));
        }
    }

    #[test]
    fn no_result_goes_to_another_point_when_a_marker_is_lost() {
        let [first, third] = [0, 2].map(point_marker);
        let output = format!("{first}\n{PREFIX}1\n{PREFIX}2\n{third}\n{PREFIX}3\n");
        let mut parts = Parts::new(3);
        parts.push(Stream::Stdout, output.as_bytes(), 1.0);
        assert_eq!((parts.begun(), parts.take_completed().len()), (1, 0));
    }
}
