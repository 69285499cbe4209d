//! Stores the rows of launches, and finds the planned points that print them.

use ranksweep_protocol::Params;
use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection, query, query_as, query_scalar};

use crate::base::error::Result;
use crate::base::ids::{ExperimentId, LaunchId, PointId};
use crate::experiment::plan::{Outline, Point};
use crate::launch::outcome::{Outcome, Row};
use crate::queue::store::QueueStore;

/// The planned point of a launch that has rows.
#[derive(FromRow)]
pub(super) struct TablePoint {
    id: PointId,
    experiment: ExperimentId,
    #[sqlx(json)]
    definition: Point,
    #[sqlx(json)]
    outline: Outline,
    /// Whether the rows of a launch that passed are stored for it.
    has_passed: bool,
}

impl TablePoint {
    pub async fn of(connection: &mut SqliteConnection, launch: LaunchId) -> Result<Self> {
        let sql = "
            SELECT p.id, p.experiment, definition, outline,
                EXISTS (SELECT 1 FROM launch_rows WHERE point = p.id AND has_passed) AS has_passed
            FROM launches l
                JOIN points p ON p.id = l.point
                JOIN plans ON plans.experiment = p.experiment
            WHERE l.id = ?";
        Ok(query_as(sql).bind(launch).fetch_one(connection).await?)
    }

    /// The key of a row's point.
    pub fn key_of(&self, row: &Row) -> String {
        let kernel = self.outline.kernel(&self.definition.kernel);
        self.definition.key_of_row(kernel, &row.keys)
    }

    /// Counts the rows that its experiment would have with these.
    pub async fn rows_with(&self, tx: &mut SqliteConnection, rows: &[Row]) -> Result<usize> {
        let sql = "
            SELECT (SELECT count(*) FROM row_points WHERE experiment = ?1) + count(*)
            FROM json_each(?2) AS printed
            WHERE NOT EXISTS (SELECT 1 FROM row_points WHERE point = ?3 AND key = printed.value)";
        let keys: Vec<String> = rows.iter().map(|row| self.key_of(row)).collect();
        let count: u32 = query_scalar(sql)
            .bind(self.experiment)
            .bind(Json(keys))
            .bind(self.id)
            .fetch_one(tx)
            .await?;
        Ok(count as usize)
    }

    /// Gives the rows that the same point last printed on its machine, unless its own are known.
    pub async fn earlier_rows(&self, tx: &mut SqliteConnection) -> Result<Vec<Row>> {
        let row_keys = self.outline.row_keys(&self.definition.kernel);
        if self.has_passed || row_keys.is_empty() {
            return Ok(Vec::new());
        }
        let sql = "
            SELECT content
            FROM launch_rows
            WHERE point = (
                SELECT earlier.id
                FROM points this CROSS JOIN points earlier
                    ON earlier.key = this.key AND earlier.machine = this.machine
                WHERE this.id = ? AND EXISTS (SELECT 1 FROM launch_rows WHERE point = earlier.id)
                ORDER BY earlier.experiment DESC
                LIMIT 1
            )
            ORDER BY has_passed DESC, launch DESC
            LIMIT 1";
        let rows: Option<Json<Vec<Row>>> =
            query_scalar(sql).bind(self.id).fetch_optional(tx).await?;
        let mut rows = rows.unwrap_or_default().0;
        // The program's `rows` may have had other keys then.
        let is_key = |name: &String| row_keys.iter().any(|key| key.name == *name);
        rows.retain(|row| row.keys.keys().all(is_key));
        Ok(rows)
    }
}

/// Stores the rows of an outcome, and lists the points that they stand for.
///
/// As in a report, the rows of failed launches stand for points only until a launch has passed.
pub(super) async fn insert(
    tx: &mut SqliteConnection,
    launch: LaunchId,
    outcome: &Outcome,
) -> Result<()> {
    let point = TablePoint::of(tx, launch).await?;
    let has_passed = outcome.failure.is_none();
    let as_stored = |row: &Row| match outcome.failure {
        None => row.clone(),
        Some(_) => row.without_values(),
    };
    let rows: Vec<Row> = outcome.rows.iter().map(as_stored).collect();
    let passed_rows = rows
        .iter()
        .filter(|row| has_passed && row.failure.is_none());
    let sql = "
        INSERT INTO launch_rows (point, launch, has_passed, passed_rows, content)
        VALUES (?, ?, ?, ?, ?)";
    query(sql)
        .bind(point.id)
        .bind(launch)
        .bind(has_passed)
        .bind(passed_rows.count() as u32)
        .bind(Json(&rows))
        .execute(&mut *tx)
        .await?;

    if !has_passed && point.has_passed {
        return Ok(());
    }
    if has_passed && !point.has_passed {
        query("DELETE FROM row_points WHERE point = ?")
            .bind(point.id)
            .execute(&mut *tx)
            .await?;
    }
    // The keys go as text, since SQLite would round a number on its way through JSON.
    let entry = |row: &Row| (point.key_of(row), serde_json::json!(row.keys).to_string());
    let sql = "
        INSERT OR IGNORE INTO row_points (point, experiment, key, row_keys)
        SELECT ?, ?, value ->> 0, value ->> 1 FROM json_each(?)";
    query(sql)
        .bind(point.id)
        .bind(point.experiment)
        .bind(Json(rows.iter().map(entry).collect::<Vec<_>>()))
        .execute(tx)
        .await?;
    Ok(())
}

/// Reads the rows of a launch. It has none unless its program prints a table.
pub(super) async fn of_launch(
    connection: &mut SqliteConnection,
    launch: LaunchId,
) -> Result<Vec<Row>> {
    let sql = "
        SELECT content
        FROM launches l JOIN launch_rows r ON r.point = l.point AND r.launch = l.id
        WHERE l.id = ?";
    let rows: Option<Json<Vec<Row>>> = query_scalar(sql)
        .bind(launch)
        .fetch_optional(connection)
        .await?;
    Ok(rows.unwrap_or_default().0)
}

/// A row's point, as its launches know it.
#[derive(FromRow)]
pub struct RowPoint {
    pub key: String,
    /// The key of the planned point whose launches print it.
    pub planned: String,
    #[sqlx(json)]
    pub row_keys: Params,
}

/// Finds the row that has this key as a point, if any has.
pub(super) async fn find(
    connection: &mut SqliteConnection,
    experiment: ExperimentId,
    key: &str,
) -> Result<Option<RowPoint>> {
    let sql = "
        SELECT r.key, p.key AS planned, row_keys
        FROM row_points r CROSS JOIN points p ON p.id = r.point
        WHERE r.experiment = ? AND r.key = ?
        ORDER BY p.id
        LIMIT 1";
    let row = query_as(sql)
        .bind(experiment)
        .bind(key)
        .fetch_optional(connection)
        .await?;
    Ok(row)
}

impl QueueStore {
    /// Lists the rows that an experiment's launches have printed.
    pub async fn row_points(&self, experiment: ExperimentId) -> Result<Vec<RowPoint>> {
        let sql = "
            SELECT r.key, p.key AS planned, row_keys
            FROM row_points r CROSS JOIN points p ON p.id = r.point
            WHERE r.experiment = ?";
        let rows = query_as(sql)
            .bind(experiment)
            .fetch_all(&self.database.readers)
            .await?;
        Ok(rows)
    }

    /// Gives the key of the point that each of a launch's rows stands for.
    pub async fn keys_of_rows(&self, launch: LaunchId, rows: &[Row]) -> Result<Vec<String>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let point = TablePoint::of(&mut *self.database.readers.acquire().await?, launch).await?;
        Ok(rows.iter().map(|row| point.key_of(row)).collect())
    }
}
