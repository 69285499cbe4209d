//! Stores the programs that came in experiments' files. Nothing that is served may show them.

use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection, query, query_as, query_scalar};

use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::base::limits;
use crate::experiment::settings::StoredProgram;
use crate::queue::store::QueueStore;

/// What keeps a stored program in being.
#[derive(Clone, Copy)]
pub enum Holder<'a> {
    Experiment(ExperimentId),
    Schedule(&'a str),
}

/// A program, and an experiment that ran it.
#[derive(FromRow)]
pub struct ProgramRun {
    pub experiment: ExperimentId,
    #[sqlx(flatten)]
    pub program: StoredProgram,
}

impl QueueStore {
    pub async fn program_salt(&self) -> Result<String> {
        let sql = "SELECT salt FROM stored_programs_salt";
        Ok(query_scalar(sql).fetch_one(&self.database.readers).await?)
    }

    pub async fn stored_program(&self, id: &str, name: &str) -> Result<Option<StoredProgram>> {
        let sql = "SELECT id, content FROM stored_programs WHERE id = ? AND name = ? LIMIT 1";
        Ok(query_as(sql)
            .bind(id)
            .bind(name)
            .fetch_optional(&self.database.readers)
            .await?)
    }

    pub async fn stored_programs_of(&self, experiment: ExperimentId) -> Result<Vec<StoredProgram>> {
        let sql = "SELECT id, content FROM stored_programs WHERE experiment = ? ORDER BY rowid";
        Ok(query_as(sql)
            .bind(experiment)
            .fetch_all(&self.database.readers)
            .await?)
    }

    /// Lists the stored programs of this name that ran last on a track, each with its latest
    /// experiment, the newest first.
    pub async fn last_runs_of(&self, name: &str, track: &str) -> Result<Vec<ProgramRun>> {
        let sql = "
            SELECT experiment, id, content
            FROM stored_programs
            WHERE name = ?1 AND experiment IN (
                SELECT max(p.experiment) AS latest
                FROM stored_programs p JOIN experiments e ON e.id = p.experiment
                WHERE p.name = ?1 AND e.track = ?2
                    AND ?1 IN (SELECT value FROM json_each(e.kernels))
                GROUP BY p.id
                ORDER BY latest DESC
                LIMIT ?3
            )
            ORDER BY experiment DESC";
        Ok(query_as(sql)
            .bind(name)
            .bind(track)
            .bind(limits::NAMESAKES)
            .fetch_all(&self.database.readers)
            .await?)
    }
}

pub async fn hold(
    tx: &mut SqliteConnection,
    holder: Holder<'_>,
    programs: &[StoredProgram],
) -> Result<()> {
    let (experiment, schedule) = match holder {
        Holder::Experiment(id) => (Some(id), None),
        Holder::Schedule(name) => (None, Some(name)),
    };
    let sql = "
        INSERT INTO stored_programs (id, name, experiment, schedule, content)
        VALUES (?, ?, ?, ?, ?)";
    for program in programs {
        query(sql)
            .bind(&program.id)
            .bind(program.name())
            .bind(experiment)
            .bind(schedule)
            .bind(Json(&program.content))
            .execute(&mut *tx)
            .await?;
    }
    Ok(())
}
