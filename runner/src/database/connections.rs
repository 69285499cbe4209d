//! The SQLite database. One connection writes, in transactions that take the lock at once, and a
//! pool reads.

use std::path::Path;
use std::time::Duration;

use sqlx::migrate::Migrator;
use sqlx::sqlite::{
    SqliteAutoVacuum, SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous,
};
use sqlx::{ConnectOptions, Connection, Sqlite, SqliteConnection, SqlitePool, Transaction};

use super::reserve::most_logged_pages;
use crate::base::error::{Error, Result};

/// The database's name in the data folder.
pub const FILE: &str = "ranksweep.db";

/// How long to wait for a connection. Deleting a large experiment holds the writer, and the rest
/// queue behind it.
const LONGEST_WAIT: Duration = Duration::from_secs(86_400);

const READERS: u32 = 6;

static MIGRATOR: Migrator = sqlx::migrate!();

#[derive(Clone)]
pub struct Database {
    pub writer: SqlitePool,
    pub readers: SqlitePool,
    /// How to open a connection that belongs to neither pool.
    pub(super) options: SqliteConnectOptions,
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        if is_disk_full(&error) {
            Self::DiskFull
        } else {
            Self::Internal(anyhow::Error::new(error).context("the database failed"))
        }
    }
}

fn is_disk_full(error: &sqlx::Error) -> bool {
    const SQLITE_FULL: &str = "13";
    /// The index of the write-ahead log cannot grow.
    const SQLITE_IOERR_SHMSIZE: &str = "4874";
    let code = error.as_database_error().and_then(|error| error.code());
    matches!(code.as_deref(), Some(SQLITE_FULL | SQLITE_IOERR_SHMSIZE))
}

impl Database {
    /// Opens or creates the database of a data folder, and brings it up to date.
    ///
    /// The caller must own the folder.
    pub async fn open(folder: &Path, on_network: bool) -> Result<Self> {
        Self::open_with(&MIGRATOR, folder, on_network).await
    }

    async fn open_with(migrator: &Migrator, folder: &Path, on_network: bool) -> Result<Self> {
        let path = folder.join(FILE);
        let mut options = SqliteConnectOptions::new()
            .filename(&path)
            .busy_timeout(Duration::from_secs(60))
            .disable_statement_logging();
        if on_network {
            // This keeps the log's index in memory, since a network file system cannot share it.
            options = options.vfs("unix-excl");
        }
        let is_new = !path.exists();
        if !is_new {
            prepare_for_migration(migrator, &options, folder).await?;
        }
        let options = options
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full);

        // Rounds are shuffled, so queueing a large experiment wants all its points in the cache.
        let mut for_writing = options
            .clone()
            .pragma("wal_autocheckpoint", most_logged_pages(folder)?.to_string())
            .pragma("journal_size_limit", "16777216")
            .pragma("cache_size", "-16384");
        if is_new {
            // This lets it shrink later, and can only be chosen before the first table.
            for_writing = for_writing.auto_vacuum(SqliteAutoVacuum::Incremental);
        }
        let writer = pool(1).connect_with(for_writing).await?;
        migrator.run(&writer).await.map_err(|error| {
            anyhow::Error::new(error).context("the database cannot be brought up to date")
        })?;
        let for_reading = options.clone().pragma("query_only", "true");
        Ok(Self {
            writer,
            readers: pool(READERS).connect_lazy_with(for_reading),
            options,
        })
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }

    /// Begins a transaction that holds the write lock from its start.
    pub async fn write(&self) -> Result<Transaction<'static, Sqlite>> {
        Ok(self.writer.begin_with("BEGIN IMMEDIATE").await?)
    }
}

fn pool(connections: u32) -> SqlitePoolOptions {
    SqlitePoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(LONGEST_WAIT)
        .acquire_slow_threshold(LONGEST_WAIT)
        .test_before_acquire(false)
        .idle_timeout(None)
        .max_lifetime(None)
}

/// Refuses a database that is damaged or from a newer release, and backs up one from an older.
async fn prepare_for_migration(
    migrator: &Migrator,
    options: &SqliteConnectOptions,
    folder: &Path,
) -> Result<()> {
    let path = options.get_filename().display();
    let unreadable = |error: sqlx::Error| {
        if is_disk_full(&error) {
            return Error::DiskFull;
        }
        Error::invalid(format!(
            "{path} cannot be read ({error}): restore it from a backup"
        ))
    };
    let mut connection = options.connect().await.map_err(unreadable)?;
    let format = stored_format(&mut connection).await.map_err(unreadable)?;
    let versions = migrator.iter().map(|migration| migration.version);
    let latest = versions.max().unwrap_or(0);
    if format > latest {
        return Err(Error::invalid(format!(
            "{path} was written by a newer ranksweep (format {format}; this one knows {latest}): \
             upgrade ranksweep"
        )));
    }
    if (1..latest).contains(&format) {
        let backup = folder.join(format!("ranksweep-format-{format}.db"));
        // An earlier attempt may have left one.
        _ = std::fs::remove_file(&backup);
        copy_into(&mut connection, &backup).await?;
    }
    Ok(connection.close().await?)
}

/// Writes a consistent copy of the database to a file that is empty or does not exist.
pub(super) async fn copy_into(connection: &mut SqliteConnection, path: &Path) -> Result<()> {
    sqlx::query("VACUUM INTO ?")
        .bind(path.to_string_lossy())
        .execute(connection)
        .await?;
    Ok(())
}

/// The number of the last migration that was applied, or 0.
async fn stored_format(connection: &mut SqliteConnection) -> sqlx::Result<i64> {
    let table = sqlx::query("SELECT 1 FROM sqlite_schema WHERE name = '_sqlx_migrations'")
        .fetch_optional(&mut *connection)
        .await?;
    if table.is_none() {
        return Ok(0);
    }
    sqlx::query_scalar("SELECT coalesce(max(version), 0) FROM _sqlx_migrations")
        .fetch_one(connection)
        .await
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Today's migrations, and one from a later release that drops a table.
    async fn later_migrations() -> Migrator {
        let folder = tempfile::tempdir().unwrap();
        for migration in MIGRATOR.iter() {
            let file = folder
                .path()
                .join(format!("{}_known.sql", migration.version));
            std::fs::write(file, migration.sql.as_str()).unwrap();
        }
        std::fs::write(folder.path().join("9999_later.sql"), "DROP TABLE notes").unwrap();
        Migrator::new(folder.path()).await.unwrap()
    }

    #[tokio::test]
    async fn a_migration_backs_up_first_and_its_result_is_refused_by_this_version() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        Database::open(folder, true).await.unwrap().close().await;
        let later = later_migrations().await;
        let migrated = Database::open_with(&later, folder, false).await.unwrap();
        migrated.close().await;

        let before = std::fs::read(folder.join(FILE)).unwrap();
        let refusal = Database::open(folder, false).await.err().unwrap();
        assert!(refusal.to_string().contains("newer ranksweep"));
        assert_eq!(std::fs::read(folder.join(FILE)).unwrap(), before);

        let backup = format!("ranksweep-format-{}.db", MIGRATOR.iter().count());
        std::fs::rename(folder.join(backup), folder.join(FILE)).unwrap();
        let restored = Database::open(folder, false).await.unwrap();
        let notes = sqlx::query("SELECT id FROM notes").fetch_all(&restored.readers);
        assert!(notes.await.unwrap().is_empty());
    }

    /// The pages that a statement changes go to a journal, which moves from memory to a file as it grows.
    #[tokio::test]
    async fn one_statement_of_a_transaction_may_change_many_megabytes() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::open(folder.path(), false).await.unwrap();
        let mut transaction = database.write().await.unwrap();
        let fill = "CREATE TABLE filler (number INTEGER NOT NULL, padding BLOB);
            WITH RECURSIVE numbers (number) AS
                (SELECT 1 UNION ALL SELECT number + 1 FROM numbers WHERE number < 8192)
            INSERT INTO filler (number, padding) SELECT number, zeroblob(3000) FROM numbers";
        sqlx::query(fill).execute(&mut *transaction).await.unwrap();

        let change = sqlx::query("UPDATE filler SET number = number + 1");
        let changed = change.execute(&mut *transaction).await.unwrap();
        assert_eq!(changed.rows_affected(), 8192);
    }
}
