//! The lines of an archive. Archives of every release must stay readable.

use serde::{Deserialize, Serialize};

use super::machines::ArchivedMachine;
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::experiment::plan::{Labels, Outline, Point};
use crate::launch::outcome::Outcome;
use crate::queue::Origin;
use crate::report::{Gate, Judgement};
use crate::tracking::alerts::{ArchivedAlert, ArchivedEvidence};
use crate::tracking::machines::Note;

pub const ARCHIVE_VERSION: u32 = 1;

/// One line of an archive.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    /// The first line, with the version of the format.
    RanksweepArchive(u32),
    Experiment(Box<ArchivedExperiment>),
    /// A launch of the last experiment before it.
    Launch(Box<ArchivedLaunch>),
    /// The same for a profiled one. A release that knows none refuses it, and takes it for no sample.
    ProfiledLaunch(Box<ArchivedLaunch>),
    Note(Note),
    /// These two follow the experiments that they are about.
    Evidence(Box<ArchivedEvidence>),
    Alert(Box<ArchivedAlert>),
    /// The last line, which shows that nothing is cut off.
    End,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ArchivedExperiment {
    /// What identifies it in every data folder.
    pub uid: String,
    pub name: String,
    pub labels: Labels,
    pub track: Option<String>,
    pub state: State,
    pub gate: Option<Gate>,
    /// The comparisons that it ended with. Archives of earlier releases lack them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judgement: Option<Judgement>,
    pub origin: Origin,
    pub submitted_at: Moment,
    pub finished_at: Option<Moment>,
    pub source: String,
    pub outline: Outline,
    /// The uid of the experiment that it is compared with.
    pub against: Option<String>,
    pub points: Vec<ArchivedPoint>,
    pub exclusions: Vec<ArchivedExclusion>,
    /// The machines of its points. One that is not described here is known by its name alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub machines: Vec<ArchivedMachine>,
}

/// A point and where it ran. It is written as an array of its fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "(Point, String)")]
pub struct ArchivedPoint {
    pub point: Point,
    /// The name of its machine.
    pub machine: String,
}

impl From<ArchivedPoint> for (Point, String) {
    fn from(archived: ArchivedPoint) -> Self {
        (archived.point, archived.machine)
    }
}

/// An observation that does not count. It is written as an array of its fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "[String; 3]")]
pub struct ArchivedExclusion {
    /// The key of its point in its own experiment.
    pub point: String,
    pub metric: String,
    pub reason: String,
}

impl From<ArchivedExclusion> for [String; 3] {
    fn from(exclusion: ArchivedExclusion) -> Self {
        [exclusion.point, exclusion.metric, exclusion.reason]
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ArchivedLaunch {
    /// The place of its point in the experiment.
    pub point: usize,
    pub round: u32,
    /// Null if it was cancelled.
    pub outcome: Option<Outcome>,
}
