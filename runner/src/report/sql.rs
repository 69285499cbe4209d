//! Builds reports from tallies, and keeps the ceilings that they are set against.

use futures_util::{StreamExt, TryStreamExt, stream};
use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection, query, query_as};

use super::store::ReportStore;
use super::{MeasuredCeiling, PointRef, Report, SCHEMA, Tally};
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::experiment::plan::{Labels, Outline, Point};
use crate::launch::outcome::Provenance;
use crate::report;

/// An experiment's points with their metrics, and nothing that is worked out from those.
pub async fn measured(connection: &mut SqliteConnection, id: ExperimentId) -> Result<Report> {
    let sql = "SELECT name, labels, state, submitted_at, outline FROM experiments JOIN plans ON experiment = id WHERE id = ?";
    type Head = (String, Json<Labels>, State, Moment, Json<Outline>);
    let head: Option<Head> = query_as(sql)
        .bind(id)
        .fetch_optional(&mut *connection)
        .await?;
    let (name, Json(labels), state, submitted_at, Json(outline)) =
        head.ok_or_else(|| Error::missing("experiment", id))?;
    let sql = "SELECT id, entries FROM provenances WHERE id IN (SELECT provenance FROM points WHERE experiment = ?) ORDER BY id";
    let provenances: Vec<(i64, Json<Provenance>)> =
        query_as(sql).bind(id).fetch_all(&mut *connection).await?;

    let sql = "SELECT definition, tally, name, planned, provenance
        FROM points p JOIN machine_labels l ON label = p.machine JOIN machines m ON m.id = l.machine WHERE experiment = ? ORDER BY p.id";
    // Taken one by one, each row would wake the connection's thread to fill its place.
    let rows = query(sql)
        .bind(id)
        .fetch(connection)
        .ready_chunks(64)
        .flat_map(stream::iter);
    let rows = rows.map(|row| {
        type Row = (Json<Point>, Json<Tally>, String, u32, Option<i64>);
        let (point, tally, machine, planned, provenance) = Row::from_row(&row?)?;
        let mut point = tally.0.report(&outline, point.0, machine, planned, state);
        point.provenance =
            provenance.and_then(|id| provenances.binary_search_by_key(&id, |known| known.0).ok());
        Ok::<_, Error>(point)
    });
    let points = rows.try_collect().await?;
    let provenances = provenances
        .into_iter()
        .map(|(_, entries)| entries.0)
        .collect();
    Ok(Report {
        schema: SCHEMA,
        id,
        name,
        labels,
        state,
        gate: None,
        answer: String::new(),
        submitted_at,
        outline,
        provenances,
        points,
        comparisons: Vec::new(),
        contrast: None,
    })
}

pub async fn keep_ceilings(tx: &mut SqliteConnection, report: &Report) -> Result<()> {
    for ceiling in report::ceilings(report) {
        let sql = "INSERT OR REPLACE INTO ceilings SELECT machine, ?, ?, ?, ?, experiment, key FROM points WHERE experiment = ? AND key = ?";
        let row = query(sql)
            .bind(&ceiling.name)
            .bind(ceiling.hosts)
            .bind(ceiling.ranks)
            .bind(ceiling.value);
        row.bind(report.id)
            .bind(&ceiling.source.key)
            .execute(&mut *tx)
            .await?;
    }
    Ok(())
}

impl ReportStore {
    pub async fn measured(&self, id: ExperimentId) -> Result<Report> {
        // One snapshot, so that the state and the points agree.
        measured(&mut *self.database.readers.begin().await?, id).await
    }

    /// By point key and metric, the values of an experiment's series up to it, the newest first.
    pub async fn values_up_to(
        &self,
        experiment: ExperimentId,
        metrics: &[String],
    ) -> Result<Vec<(String, String, Vec<f64>)>> {
        let sql = "SELECT point, metric, (SELECT json_group_array(value) FROM (SELECT value FROM observations
                WHERE series = s.id AND at <= o.at AND value > 0 AND excluded IS NULL ORDER BY at DESC LIMIT 30))
            FROM observations o CROSS JOIN series s ON s.id = o.series
            WHERE o.experiment = ?1 AND iif(?2 = '[]', is_primary, metric IN (SELECT value FROM json_each(?2)))";
        let rows: Vec<(String, String, Json<Vec<f64>>)> = query_as(sql)
            .bind(experiment)
            .bind(Json(metrics))
            .fetch_all(&self.database.readers)
            .await?;
        Ok(rows
            .into_iter()
            .map(|(point, metric, values)| (point, metric, values.0))
            .collect())
    }

    pub async fn ceilings(&self) -> Result<Vec<MeasuredCeiling>> {
        let sql = "SELECT m.name, c.name, hosts, ranks, value, experiment, point
            FROM ceilings c JOIN machine_labels l ON label = c.machine JOIN machines m ON m.id = l.machine";
        let rows = query_as(sql).fetch(&self.database.readers).map_ok(
            |(machine, name, hosts, ranks, value, experiment, key)| MeasuredCeiling {
                machine,
                name,
                hosts,
                ranks,
                value,
                source: PointRef { experiment, key },
            },
        );
        Ok(rows.try_collect().await?)
    }
}
