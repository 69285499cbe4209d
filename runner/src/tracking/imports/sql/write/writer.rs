//! The writer, and the experiments and points that it is writing.

use std::collections::HashMap;

use itertools::Itertools;

use crate::base::ids::{ExperimentId, ImportId, SeriesId};
use crate::database::Steps;
use crate::tracking::imports::content::{Content, Run};
use crate::tracking::imports::experiment::{ImportedExperiment, ImportedPoint};
use crate::tracking::imports::sql::stored::{Address, LabelledMachine};

/// About so many values are written before other writers can have their turn.
pub const VALUES_AT_ONCE: u32 = 400;

/// An experiment, and what it is to hold. One that is to hold nothing is deleted.
pub struct Revision {
    /// `None` for a new one.
    pub id: Option<ExperimentId>,
    pub address: Address,
    pub content: Content,
    /// What it holds so far, for the journal.
    pub earlier: Option<Content>,
}

pub struct Writer {
    pub steps: Steps,
    /// The import that the journal lists the changes under. Undoing has none.
    pub(super) import: Option<ImportId>,
    pub(super) machines: HashMap<String, LabelledMachine>,
    /// By the text that [`Member::series_name`] gives.
    pub(super) series: HashMap<String, SeriesId>,
}

/// An experiment that is being written.
pub struct Target<'a> {
    pub id: ExperimentId,
    pub revision: &'a Revision,
    pub experiment: ImportedExperiment<'a>,
}

/// A point of an experiment that is being written.
pub struct Member<'a> {
    pub target: &'a Target<'a>,
    pub point: &'a ImportedPoint<'a>,
}

impl Member<'_> {
    pub fn series_name(&self, run: &Run) -> String {
        let Address {
            machine_label,
            track,
            ..
        } = &self.target.revision.address;
        [machine_label, track, &run.key, &run.metric, &run.unit]
            .into_iter()
            .join("\0")
    }
}

impl Writer {
    pub fn new(steps: Steps, import: Option<ImportId>) -> Self {
        Self {
            steps,
            import,
            machines: HashMap::new(),
            series: HashMap::new(),
        }
    }
}

impl<'a> Target<'a> {
    pub fn new((id, revision): (ExperimentId, &'a Revision)) -> Self {
        Self {
            id,
            revision,
            experiment: ImportedExperiment::of(&revision.content),
        }
    }
}
