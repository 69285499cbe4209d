//! The SQLite database. One connection writes, in transactions that take the lock at once; a pool reads.

use std::path::Path;
use std::time::Duration;

use sqlx::migrate::Migrator;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, Sqlite, SqliteConnection, SqlitePool, Transaction};

use crate::base::error::{Error, Result};

pub const FILE: &str = "ranksweep.db";

/// A long import holds the writer, and the rest queue behind it.
const LONGEST_QUEUE: Duration = Duration::from_secs(86_400);

static MIGRATOR: Migrator = sqlx::migrate!();

#[derive(Clone)]
pub struct Database {
    pub writer: SqlitePool,
    pub readers: SqlitePool,
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        /// SQLITE_FULL, and SQLITE_IOERR_SHMSIZE when the WAL's index cannot grow.
        const FULL: [&str; 2] = ["13", "4874"];
        match error.as_database_error().and_then(|error| error.code()) {
            Some(code) if FULL.contains(&&*code) => Self::DiskFull,
            _ => Self::Internal(anyhow::Error::new(error).context("the database failed")),
        }
    }
}

impl Database {
    /// The caller owns the folder.
    pub async fn open(folder: &Path, on_network: bool) -> Result<Self> {
        Self::open_with(&MIGRATOR, folder, on_network).await
    }

    async fn open_with(migrator: &Migrator, folder: &Path, on_network: bool) -> Result<Self> {
        let path = folder.join(FILE);
        let options = SqliteConnectOptions::new()
            .filename(&path)
            .busy_timeout(Duration::from_secs(60))
            .disable_statement_logging();
        // This keeps the WAL's index in memory, which a network file system cannot share safely.
        let options = if on_network {
            options.vfs("unix-excl")
        } else {
            options
        };
        if path.exists() {
            let unreadable = |error: sqlx::Error| {
                Error::invalid(format!(
                    "{} cannot be read ({error}): restore it from a backup",
                    path.display()
                ))
            };
            let mut connection = options.connect().await.map_err(unreadable)?;
            let version = version(&mut connection).await.map_err(unreadable)?;
            let latest = migrator
                .iter()
                .map(|migration| migration.version)
                .max()
                .unwrap_or(0);
            if version > latest {
                return Err(Error::invalid(format!(
                    "{} was written by a newer ranksweep (format {version}; this one knows {latest}): upgrade ranksweep",
                    path.display()
                )));
            }
            if (1..latest).contains(&version) {
                let backup = folder.join(format!("ranksweep-format-{version}.db"));
                _ = std::fs::remove_file(&backup);
                copy_into(&mut connection, &backup).await?;
            }
            connection.close().await?;
        }
        let options = options
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full);
        let pool = |size| {
            SqlitePoolOptions::new()
                .max_connections(size)
                .acquire_timeout(LONGEST_QUEUE)
                .acquire_slow_threshold(LONGEST_QUEUE)
                .test_before_acquire(false)
                .idle_timeout(None)
                .max_lifetime(None)
        };
        // Rounds are shuffled, so queueing a large experiment wants all its points in the cache.
        let writing = options
            .clone()
            .pragma("journal_size_limit", "16777216")
            .pragma("cache_size", "-16384");
        let writer = pool(1).connect_with(writing).await?;
        migrator.run(&writer).await.map_err(|error| {
            anyhow::Error::new(error).context("the database cannot be brought up to date")
        })?;
        Ok(Self {
            writer,
            readers: pool(6).connect_lazy_with(options.pragma("query_only", "true")),
        })
    }

    /// The file must not exist, or be empty.
    pub async fn backup(&self, path: &Path) -> Result<()> {
        copy_into(&mut self.writer.connect_options().connect().await?, path).await
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }

    pub async fn write(&self) -> Result<Transaction<'static, Sqlite>> {
        Ok(self.writer.begin_with("BEGIN IMMEDIATE").await?)
    }
}

/// A consistent copy, taken while others go on writing.
async fn copy_into(connection: &mut SqliteConnection, path: &Path) -> Result<()> {
    Ok(sqlx::query("VACUUM INTO ?")
        .bind(path.to_string_lossy())
        .execute(connection)
        .await
        .map(drop)?)
}

async fn version(connection: &mut SqliteConnection) -> sqlx::Result<i64> {
    let has_table = sqlx::query("SELECT 1 FROM sqlite_schema WHERE name = '_sqlx_migrations'")
        .fetch_optional(&mut *connection)
        .await?;
    if has_table.is_none() {
        return Ok(0);
    }
    sqlx::query_scalar("SELECT coalesce(max(version), 0) FROM _sqlx_migrations")
        .fetch_one(connection)
        .await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_migration_backs_up_first_and_its_result_is_refused_by_this_version() {
        let (folder, later) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        Database::open(folder.path(), true)
            .await
            .unwrap()
            .close()
            .await;
        for migration in MIGRATOR.iter() {
            std::fs::write(
                later
                    .path()
                    .join(format!("{}_known.sql", migration.version)),
                migration.sql.as_str(),
            )
            .unwrap();
        }
        std::fs::write(later.path().join("9999_later.sql"), "DROP TABLE notes").unwrap();
        Database::open_with(
            &Migrator::new(later.path()).await.unwrap(),
            folder.path(),
            false,
        )
        .await
        .unwrap()
        .close()
        .await;

        let before = std::fs::read(folder.path().join(FILE)).unwrap();
        assert!(
            Database::open(folder.path(), false)
                .await
                .err()
                .unwrap()
                .to_string()
                .contains("newer ranksweep")
        );
        assert_eq!(std::fs::read(folder.path().join(FILE)).unwrap(), before);

        let backup = format!("ranksweep-format-{}.db", MIGRATOR.iter().count());
        std::fs::rename(folder.path().join(backup), folder.path().join(FILE)).unwrap();
        let restored = Database::open(folder.path(), false).await.unwrap();
        let notes = sqlx::query("SELECT id FROM notes")
            .fetch_all(&restored.readers)
            .await
            .unwrap();
        assert!(notes.is_empty());
    }
}
