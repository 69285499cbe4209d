//! Writing much, without keeping other writers waiting.

use std::iter::repeat_n;
use std::time::{Duration, Instant};

use itertools::Itertools;
use sqlx::query::Query;
use sqlx::sqlite::SqliteArguments;
use sqlx::{AssertSqlSafe, Sqlite, SqliteConnection, Transaction, query};

use super::connections::Database;
use crate::base::error::Result;

/// A request may write several times, and waits for about this long each time.
const STEP: Duration = Duration::from_millis(60);

/// The numbers of rows that one statement inserts. With so few, all stay prepared.
const ROWS_AT_ONCE: [usize; 4] = [200, 25, 5, 1];

type Statement = Query<'static, Sqlite, SqliteArguments>;

/// A long piece of writing, as a chain of short transactions.
///
/// Dropping it takes back only the last of them. Its user must be able to take back the others.
pub struct Steps {
    database: Database,
    /// It is `None` during a pause, and once a commit or a begin has failed.
    tx: Option<Transaction<'static, Sqlite>>,
    step_began: Instant,
}

impl Steps {
    pub async fn begin(database: &Database) -> Result<Self> {
        Ok(Self {
            database: database.clone(),
            tx: Some(database.write().await?),
            step_began: Instant::now(),
        })
    }

    pub fn tx(&mut self) -> &mut SqliteConnection {
        self.tx
            .as_mut()
            .expect("nothing is written in a pause or after an error")
    }

    /// Commits if the step has taken its time, and queues behind those who wait to write.
    /// It also ends a pause.
    pub async fn make_way(&mut self) -> Result<()> {
        if self.step_began.elapsed() >= STEP {
            self.pause().await?;
        }
        if self.tx.is_none() {
            self.tx = Some(self.database.write().await?);
            self.step_began = Instant::now();
        }
        Ok(())
    }

    /// Commits, and leaves the writer to others until [`Self::make_way`] is called.
    pub async fn pause(&mut self) -> Result<()> {
        if let Some(tx) = self.tx.take() {
            tx.commit().await?;
        }
        Ok(())
    }

    pub async fn commit(mut self) -> Result<()> {
        self.pause().await
    }

    /// Inserts rows, many with each statement, all in the current step.
    ///
    /// `sql` inserts one row, with a bare `?` for each value, and may end in `ON CONFLICT`.
    pub async fn insert<T: Sync>(
        &mut self,
        sql: &'static str,
        mut rows: &[T],
        bind: impl Fn(Statement, &T) -> Statement + Send,
    ) -> Result<()> {
        let (head, rest) = sql.split_once("VALUES").expect("it inserts one row");
        let (one_row, tail) = rest.split_at(rest.find("ON CONFLICT").unwrap_or(rest.len()));
        for count in ROWS_AT_ONCE {
            while let Some((now, later)) = rows.split_at_checked(count) {
                let values = repeat_n(one_row.trim(), count).join(",");
                let statement = query(AssertSqlSafe(format!("{head}VALUES {values} {tail}")));
                let statement = now.iter().fold(statement, &bind);
                statement.execute(self.tx()).await?;
                rows = later;
            }
        }
        Ok(())
    }
}
