//! Reads back what was planned: an experiment's source, its outline and its points.

use ranksweep_protocol::Needs;
use sqlx::types::Json;
use sqlx::{FromRow, query_as, query_scalar};

use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, LaunchId};
use crate::experiment::plan::{Outline, Point};
use crate::queue::NewPoint;
use crate::queue::store::QueueStore;

#[derive(FromRow)]
struct PlannedPointRow {
    #[sqlx(json)]
    definition: Point,
    machine: String,
    #[sqlx(json)]
    needs: Option<Needs>,
    wall: Option<f64>,
}

impl QueueStore {
    pub async fn source(&self, id: ExperimentId) -> Result<String> {
        let source = query_scalar("SELECT source FROM plans WHERE experiment = ?")
            .bind(id)
            .fetch_optional(&self.database.readers)
            .await?;
        source.ok_or_else(|| Error::missing("experiment", id))
    }

    pub async fn outline(&self, id: ExperimentId) -> Result<Outline> {
        let outline = query_scalar("SELECT outline FROM plans WHERE experiment = ?")
            .bind(id)
            .fetch_optional(&self.database.readers)
            .await?;
        let Json(outline) = outline.ok_or_else(|| Error::missing("experiment", id))?;
        Ok(outline)
    }

    pub async fn point_of_launch(&self, id: LaunchId) -> Result<Point> {
        let sql = "
            SELECT p.definition
            FROM launches l JOIN points p ON p.id = l.point
            WHERE l.id = ?";
        let point = query_scalar(sql)
            .bind(id)
            .fetch_optional(&self.database.readers)
            .await?;
        let Json(point) = point.ok_or_else(|| Error::missing("launch", id))?;
        Ok(point)
    }

    /// An experiment's points as they were queued, each with the time that it took.
    pub async fn points(&self, id: ExperimentId) -> Result<Vec<NewPoint>> {
        let sql = "
            SELECT definition, machine, needs, wall
            FROM points
            WHERE experiment = ?
            ORDER BY id";
        let rows: Vec<PlannedPointRow> = query_as(sql)
            .bind(id)
            .fetch_all(&self.database.readers)
            .await?;
        let points = rows.into_iter().map(|row| NewPoint {
            point: row.definition,
            machine: row.machine,
            needs: row.needs,
            expected_wall: row.wall,
        });
        Ok(points.collect())
    }

    /// For each point's key, machine and `together`, how long its launches took when it last ran.
    ///
    /// A share of a launch is no measure of a whole one, so it counts only for a point that will
    /// again be measured together.
    pub async fn last_walls(&self, wanted: &[(&str, &str, bool)]) -> Result<Vec<Option<f64>>> {
        let sql = "
            SELECT (
                SELECT wall
                FROM points
                WHERE points.key = sought.value ->> 0
                    AND machine = sought.value ->> 1
                    AND wall IS NOT NULL
                    AND (sought.value ->> 2 OR definition ->> 'together' IS NULL)
                ORDER BY experiment DESC
                LIMIT 1
            )
            FROM json_each(?) sought";
        let walls = query_scalar(sql)
            .bind(Json(wanted))
            .fetch_all(&self.database.readers)
            .await?;
        Ok(walls)
    }
}
