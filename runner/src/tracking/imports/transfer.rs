//! Takes history out of a data folder, and brings it in.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use tokio::sync::mpsc;

use super::{ARCHIVE_VERSION, ArchivedLaunch, ImportFormat, ImportOptions, Imported, Record};
use crate::base::background::compute;
use crate::base::changed::Changed;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::moment::Moment;
use crate::base::{limits, units};
use crate::report::formats::json;
use crate::tracking::Tracking;

/// An archive is sent in pieces of about this size.
const PIECE_BYTES: usize = 64 << 10;

impl Tracking {
    /// Sends every experiment that has ended, as JSON lines. It holds no transaction while it waits.
    pub async fn export(&self, out: &mpsc::Sender<Result<String>>) -> Result<()> {
        let mut piece = String::new();
        let mut write = async |record: Record| {
            piece += &json(&record);
            if piece.len() >= PIECE_BYTES || matches!(record, Record::End) {
                out.send(Ok(std::mem::take(&mut piece)))
                    .await
                    .map_err(|_| Error::Conflict("the reader has gone".into()))?;
            }
            Ok::<_, Error>(())
        };
        write(Record::RanksweepArchive(ARCHIVE_VERSION)).await?;
        for id in self.store.ended().await? {
            let (archived, launches) = match self.store.archived(id).await {
                // It has been deleted meanwhile.
                Err(Error::NotFound(_)) => continue,
                found => found?,
            };
            write(Record::Experiment(Box::new(archived))).await?;
            for (launch, point, round) in launches {
                write(Record::Launch(Box::new(ArchivedLaunch {
                    point,
                    round,
                    outcome: self.queue.store.outcome(launch).await?,
                })))
                .await?;
            }
        }
        for note in self.store.notes(None).await? {
            write(Record::Note(note)).await?;
        }
        write(Record::End).await
    }

    pub async fn import(
        &self,
        format: ImportFormat,
        file: File,
        options: ImportOptions,
    ) -> Result<Imported> {
        self.queue.folder.check_room()?;
        let imported = if format == ImportFormat::Archive {
            self.store.import(archive(file)).await?
        } else {
            let mut bytes = Vec::new();
            BufReader::new(file).read_to_end(&mut bytes)?;
            let records =
                compute(move || super::convert(format, &bytes, &options, Moment::now())).await??;
            let parameters = super::parameters(&records);
            Imported {
                parameters,
                ..self.store.import(records.into_iter().map(Ok)).await?
            }
        };
        self.queue.announce(Changed::Tracking);
        Ok(imported)
    }
}

/// An archive's records, read one at a time.
fn archive(file: File) -> impl Iterator<Item = Result<Record>> {
    // Pages cost nothing until they are used, while growing would overshoot to twice the limit.
    let mut line = Vec::with_capacity(limits::ARCHIVE_LINE_BYTES);
    let (mut reader, mut number, mut ended) = (BufReader::new(file), 0, false);
    std::iter::from_fn(move || {
        line.clear();
        while line.trim_ascii().is_empty() {
            line.clear();
            number += 1;
            match reader
                .by_ref()
                .take(limits::ARCHIVE_LINE_BYTES as u64)
                .read_until(b'\n', &mut line)
            {
                Ok(0) if ended => return None,
                Ok(0) => {
                    return Some(Err(Diagnostic::new(
                        "this archive is cut off before its end",
                    )
                    .help("export it again")
                    .on_line(number)
                    .into()));
                }
                Ok(_) => {}
                Err(error) => return Some(Err(error.into())),
            }
        }
        let refuse = |why: String| Some(Err(Diagnostic::new(why).on_line(number).into()));
        match serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line)) {
            Err(_) if line.len() >= limits::ARCHIVE_LINE_BYTES => refuse(format!(
                "this line is longer than the limit of {}",
                units::size(limits::ARCHIVE_LINE_BYTES as u64)
            )),
            Err(error) => refuse(format!("this is no line of a ranksweep archive: {error}")),
            Ok(Record::RanksweepArchive(version)) if version > ARCHIVE_VERSION => {
                refuse("this archive is from a newer ranksweep: upgrade this one".into())
            }
            Ok(record) => {
                ended = matches!(record, Record::End);
                Some(Ok(record))
            }
        }
    })
}
