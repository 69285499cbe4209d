//! An experiment on its way into the queue.

use ranksweep_protocol::Needs;
use serde::Serialize;

use super::Origin;
use crate::base::ids::{AlertId, ExperimentId};
use crate::base::moment::Moment;
use crate::experiment::plan::{Labels, Outline, Point};
use crate::experiment::settings::{Definitions, StoredProgram};

#[derive(Clone)]
pub struct NewExperiment {
    /// Identifies it across data folders.
    pub uid: String,
    pub name: String,
    pub labels: Labels,
    pub track: Option<String>,
    pub priority: i32,
    pub origin: Origin,
    /// The experiment that it runs again.
    pub parent: Option<ExperimentId>,
    /// The alert that it is to settle.
    pub alert: Option<AlertId>,
    pub idempotency_key: Option<String>,
    pub submitted_at: Moment,
    /// None of its launches starts before this.
    pub not_before: Moment,
    pub source: String,
    pub outline: Outline,
    /// The programs and launchers that its points use. An imported experiment has none.
    pub definitions: Definitions,
    /// The programs that came in its own file, to which `source` refers.
    pub stored_programs: Vec<StoredProgram>,
    pub points: Vec<NewPoint>,
}

#[derive(Clone, Serialize)]
pub struct NewPoint {
    pub point: Point,
    /// Its machine's label.
    pub machine: String,
    /// What the worker said that it needs. A program's point has none.
    pub needs: Option<Needs>,
    /// The seconds that one launch took when the point last ran on this machine.
    pub expected_wall: Option<f64>,
}

impl NewPoint {
    /// Whether it runs a program from the settings, and not a kernel of the worker.
    pub fn is_program(&self) -> bool {
        self.needs.is_none()
    }
}
