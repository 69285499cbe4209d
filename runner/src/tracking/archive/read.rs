//! Reads an archive, one record at a time.

use std::io::{BufRead, BufReader, Chain, Cursor, Read};

use super::records::{ARCHIVE_VERSION, Record};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, units};

/// How much of an archive [`check_archive_start`] wants to see, unless the whole is shorter.
pub const ARCHIVE_START_BYTES: usize = 256;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Refuses a file of another kind before the rest of it is sent or received.
pub fn check_archive_start(start: &[u8]) -> Result<(), Diagnostic> {
    if String::from_utf8_lossy(start).contains("\"ranksweep_archive\"") {
        return Ok(());
    }
    Err(
        Diagnostic::new("this file does not start as a ranksweep archive does")
            .help("give the output of `ranksweep export --all` in UTF-8, or name another format")
            .on_line(1),
    )
}

/// The records of an archive. It gives an error in place of the end if the archive is cut off.
pub struct Reader<R> {
    file: BufReader<Chain<Cursor<Vec<u8>>, R>>,
    line: Vec<u8>,
    line_number: usize,
    /// Whether the latest record was [`Record::End`].
    is_complete: bool,
}

impl<R: Read> Reader<R> {
    /// Starts to read a file, which is refused unless it starts as an archive does.
    pub fn new(mut file: R) -> Result<Self> {
        let mut start = Vec::new();
        file.by_ref()
            .take(ARCHIVE_START_BYTES as u64)
            .read_to_end(&mut start)?;
        check_archive_start(&start)?;
        Ok(Self {
            file: BufReader::new(Cursor::new(start).chain(file)),
            // Pages cost nothing until they are used, while growing would overshoot the limit.
            line: Vec::with_capacity(limits::ARCHIVE_LINE_BYTES),
            line_number: 0,
            is_complete: false,
        })
    }

    fn next_record(&mut self) -> Result<Option<Record>> {
        if self.read_filled_line()? {
            let record = self.parse_line()?;
            self.is_complete = matches!(record, Record::End);
            Ok(Some(record))
        } else if self.is_complete {
            Ok(None)
        } else {
            let cut_off = Diagnostic::new("this archive is cut off before its end");
            Err(cut_off
                .help("export it again")
                .on_line(self.line_number)
                .into())
        }
    }

    /// Reads the next line that is not blank, up to the limit. Gives `false` at the file's end.
    fn read_filled_line(&mut self) -> Result<bool> {
        loop {
            self.line.clear();
            self.line_number += 1;
            let mut limited = self.file.by_ref().take(limits::ARCHIVE_LINE_BYTES as u64);
            if limited.read_until(b'\n', &mut self.line)? == 0 {
                return Ok(false);
            }
            if !self.line.trim_ascii().is_empty() {
                return Ok(true);
            }
        }
    }

    fn parse_line(&self) -> Result<Record> {
        let json = self
            .line
            .strip_prefix(BYTE_ORDER_MARK)
            .unwrap_or(&self.line);
        let problem = match serde_json::from_slice(json) {
            Ok(Record::RanksweepArchive(version)) if version > ARCHIVE_VERSION => {
                "this archive is from a newer ranksweep: upgrade this one".into()
            }
            Ok(record) => return Ok(record),
            Err(_) if self.line.len() >= limits::ARCHIVE_LINE_BYTES => {
                let limit = units::size(limits::ARCHIVE_LINE_BYTES as u64);
                format!("this line is longer than the limit of {limit}")
            }
            Err(error) => format!("this is no line of a ranksweep archive: {error}"),
        };
        Err(Error::from(
            Diagnostic::new(problem).on_line(self.line_number),
        ))
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_record().transpose()
    }
}
