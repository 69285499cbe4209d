//! Writes a data folder's history as an archive.

use tokio::sync::mpsc::Sender;

use super::records::{ARCHIVE_VERSION, ArchivedLaunch, Record};
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::report::formats::json;
use crate::tracking::Tracking;

/// An archive is sent in pieces of about this size.
const PIECE_BYTES: usize = 64 << 10;

impl Tracking {
    /// Sends every experiment that has ended, the notes and the alerts, as JSON lines. It holds no
    /// transaction while it waits for the receiver.
    pub async fn export(&self, receiver: &Sender<Result<String>>) -> Result<()> {
        let mut writer = Writer {
            receiver,
            piece: String::new(),
        };
        writer
            .write(Record::RanksweepArchive(ARCHIVE_VERSION))
            .await?;
        // An import that is under way would get into the archive in part.
        let importing = self.importing.lock().await;
        let experiments = self.store.ended_experiments().await?;
        drop(importing);
        for id in experiments {
            self.export_experiment(id, &mut writer).await?;
        }
        for note in self.store.notes(None).await? {
            writer.write(Record::Note(note)).await?;
        }
        self.refresh_alerts().await;
        for evidence in self.store.archived_evidence().await? {
            writer.write(Record::Evidence(Box::new(evidence))).await?;
        }
        for alert in self.store.archived_alerts().await? {
            writer.write(Record::Alert(Box::new(alert))).await?;
        }
        writer.write(Record::End).await?;
        writer.flush().await
    }

    /// Sends an archive of one experiment, which must have ended. It holds no notes.
    pub async fn export_one(
        &self,
        id: ExperimentId,
        receiver: &Sender<Result<String>>,
    ) -> Result<()> {
        let mut writer = Writer {
            receiver,
            piece: String::new(),
        };
        writer
            .write(Record::RanksweepArchive(ARCHIVE_VERSION))
            .await?;
        self.export_experiment(id, &mut writer).await?;
        // If it was deleted meanwhile, the archive lacks all or a part of it.
        self.queue.ensure_ended(id).await?;
        writer.write(Record::End).await?;
        writer.flush().await
    }

    /// Finds the experiment that archives know by this uid.
    pub async fn id_of_uid(&self, uid: &str) -> Result<ExperimentId> {
        self.store.id_of_uid(uid).await
    }

    async fn export_experiment(&self, id: ExperimentId, writer: &mut Writer<'_>) -> Result<()> {
        let experiment = match self.store.archived_experiment(id).await {
            // It has been deleted since the export began.
            Err(Error::NotFound(_)) => return Ok(()),
            other => other?,
        };
        let launches = self.store.launches_to_archive(id).await?;
        writer
            .write(Record::Experiment(Box::new(experiment)))
            .await?;
        for launch in launches {
            let archived = ArchivedLaunch {
                point: launch.point_place as usize,
                round: launch.round,
                outcome: self.queue.store.outcome(launch.id).await?,
            };
            let record = if launch.is_profiled {
                Record::ProfiledLaunch(Box::new(archived))
            } else {
                Record::Launch(Box::new(archived))
            };
            writer.write(record).await?;
        }
        Ok(())
    }
}

/// Gathers lines into pieces, and sends those.
struct Writer<'a> {
    receiver: &'a Sender<Result<String>>,
    piece: String,
}

impl Writer<'_> {
    async fn write(&mut self, record: Record) -> Result<()> {
        self.piece += &json(&record);
        if self.piece.len() >= PIECE_BYTES {
            self.flush().await?;
        }
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        let piece = std::mem::take(&mut self.piece);
        let sent = self.receiver.send(Ok(piece)).await;
        sent.map_err(|_| Error::Conflict("the reader has gone".into()))
    }
}
