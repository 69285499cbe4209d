//! Stores and reads the files that launches kept.

use sqlx::{SqliteConnection, query, query_as, query_scalar};

use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, FileId, LaunchId};
use crate::base::limits;
use crate::launch::outcome::{FileContent, KeptFile, Omission};
use crate::queue::LaunchFile;
use crate::queue::store::QueueStore;

/// Stores a launch's files, as far as the limits of its experiment allow.
pub async fn insert(tx: &mut SqliteConnection, launch: LaunchId, files: &[KeptFile]) -> Result<()> {
    let (count, mut used_bytes) = usage(tx, launch).await?;
    let room = limits::FILES_PER_EXPERIMENT.saturating_sub(count);
    for file in files.iter().take(room) {
        let content = match &file.content {
            Ok(FileContent(bytes))
                if used_bytes + bytes.len() as u64 <= limits::FILE_BYTES_PER_EXPERIMENT =>
            {
                used_bytes += bytes.len() as u64;
                Ok(bytes.as_slice())
            }
            Ok(_) => Err(&Omission::ExperimentFull),
            Err(omission) => Err(omission),
        };
        let sql = "
            INSERT INTO kept_files (launch, experiment, name, bytes, reason, content)
            SELECT id, experiment, ?, ?, ?, ? FROM launches WHERE id = ?";
        query(sql)
            .bind(&file.name)
            .bind(content.ok().map(|bytes| bytes.len() as i64))
            .bind(content.err().map(Omission::to_string))
            .bind(content.ok())
            .bind(launch)
            .execute(&mut *tx)
            .await?;
    }
    Ok(())
}

/// How many files the experiment of a launch has listed, and the bytes that they take.
async fn usage(connection: &mut SqliteConnection, launch: LaunchId) -> Result<(usize, u64)> {
    let sql = "
        SELECT count(*), coalesce(sum(bytes), 0)
        FROM kept_files
        WHERE experiment = (SELECT experiment FROM launches WHERE id = ?)";
    let (count, bytes): (u32, u64) = query_as(sql).bind(launch).fetch_one(connection).await?;
    Ok((count as usize, bytes))
}

/// The notes for the report on what a launch could not keep.
pub async fn notes(connection: &mut SqliteConnection, launch: LaunchId) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    let sql = "SELECT EXISTS (SELECT 1 FROM kept_files WHERE launch = ? AND bytes IS NULL)";
    let has_omission: bool = query_scalar(sql)
        .bind(launch)
        .fetch_one(&mut *connection)
        .await?;
    if has_omission {
        notes.push("Not all that `keep` names was kept: `ranksweep files` says why.".into());
    }
    let limit = limits::FILES_PER_EXPERIMENT;
    if usage(connection, launch).await?.0 >= limit {
        notes.push(format!(
            "It reached the limit of {limit} kept files, and later ones were dropped."
        ));
    }
    Ok(notes)
}

impl QueueStore {
    pub async fn files_of_experiment(&self, experiment: ExperimentId) -> Result<Vec<LaunchFile>> {
        let sql = "
            SELECT id, launch, name, bytes, reason FROM kept_files WHERE experiment = ? ORDER BY id";
        let files = query_as(sql).bind(experiment);
        Ok(files.fetch_all(&self.database.readers).await?)
    }

    pub async fn files_of_launch(&self, launch: LaunchId) -> Result<Vec<LaunchFile>> {
        let sql = "
            SELECT id, launch, name, bytes, reason FROM kept_files WHERE launch = ? ORDER BY id";
        let files = query_as(sql).bind(launch);
        Ok(files.fetch_all(&self.database.readers).await?)
    }

    pub async fn file_content(&self, id: FileId) -> Result<Vec<u8>> {
        let row: Option<(Option<String>, Option<Vec<u8>>)> =
            query_as("SELECT reason, content FROM kept_files WHERE id = ?")
                .bind(id)
                .fetch_optional(&self.database.readers)
                .await?;
        match row {
            None => Err(Error::missing("file", id)),
            Some((Some(reason), _)) => {
                Err(Error::NotFound(format!("file {id} was not kept: {reason}")))
            }
            Some((None, content)) => Ok(content.unwrap_or_default()),
        }
    }
}
