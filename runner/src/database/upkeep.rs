//! Backups, and giving space back to the disk.

use std::path::Path;

use sqlx::{AssertSqlSafe, ConnectOptions, query, query_scalar};
use tempfile::NamedTempFile;

use super::connections::{Database, copy_into};
use super::reserve::{LEAST_FREE, free_bytes};
use crate::base::error::{Error, Result};
use crate::base::units;

/// The pages that the first step of shrinking moves. Each step frees room for one twice its size.
const FIRST_STEP_PAGES: u32 = 32;
const LARGEST_STEP_PAGES: u32 = 16_384;

impl Database {
    /// Makes a consistent copy while others go on writing. The copy is removed when it is dropped.
    ///
    /// It goes to the first place that has room: the data folder, the folder for temporary files,
    /// or memory.
    pub async fn backup(&self) -> Result<NamedTempFile> {
        let size = self.bytes().await?;
        let temporary_files = std::env::temp_dir();
        let has_room = |place: &&Path| free_bytes(place).is_ok_and(|free| free > size + LEAST_FREE);
        let copy = [self.folder(), &temporary_files, Path::new("/dev/shm")]
            .into_iter()
            .filter(has_room)
            .find_map(|place| NamedTempFile::new_in(place).ok())
            .ok_or_else(|| {
                Error::Conflict(format!(
                    "a backup needs {} for a while, and neither the data folder nor {} has that: \
                     start ranksweep with TMPDIR set to a folder that has",
                    units::quantity(size as f64, "B"),
                    temporary_files.display()
                ))
            })?;
        copy_into(&mut self.options.connect().await?, copy.path()).await?;
        Ok(copy)
    }

    /// Empties the write-ahead log into the database, so that the next write can use its space.
    ///
    /// It does nothing if the database has no room to take it, as trying would use up what there is.
    pub async fn checkpoint(&self) -> Result<()> {
        let on_disk = self.options.get_filename().metadata()?.len();
        let growth = self.bytes().await?.saturating_sub(on_disk);
        if growth <= free_bytes(self.folder())? {
            query("PRAGMA wal_checkpoint(TRUNCATE)")
                .execute(&self.writer)
                .await?;
        }
        Ok(())
    }

    /// Gives the pages that hold nothing back to the disk, in steps that need little room.
    ///
    /// A database that was created in format 1 or 2 cannot do that, and keeps them for new results.
    pub async fn shrink(&self) -> Result<()> {
        // The first step needs room too, and the log may hold all that there is.
        self.checkpoint().await?;
        let mut pages = FIRST_STEP_PAGES;
        loop {
            let size_before = self.bytes().await?;
            query(AssertSqlSafe(format!("PRAGMA incremental_vacuum({pages})")))
                .execute(&self.writer)
                .await?;
            self.checkpoint().await?;
            if self.bytes().await? >= size_before {
                return Ok(());
            }
            pages = LARGEST_STEP_PAGES.min(2 * pages);
        }
    }

    /// The size of the database, with what is still in its write-ahead log.
    async fn bytes(&self) -> Result<u64> {
        let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        Ok(query_scalar(sql).fetch_one(&self.readers).await?)
    }

    fn folder(&self) -> &Path {
        let file = self.options.get_filename();
        file.parent().expect("the database is in the data folder")
    }
}
