//! The dispatcher's copy of the queue, so that a pass reads only the experiments that have changed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::Queue;
use super::work::Work;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::experiment::settings::Definitions;

/// The experiments that this process dispatches, and that have not ended.
///
/// An experiment changes either in one of its own tasks, or in a request that then calls
/// [`Queue::requeued`]. In both cases it is read again.
#[derive(Default)]
pub struct Agenda {
    /// In the order of their turn.
    pub work: Vec<Work>,
    /// They are kept here so that no launch waits for them to be read.
    pub definitions: HashMap<ExperimentId, Arc<Definitions>>,
    outdated: HashSet<ExperimentId>,
    has_read_all: bool,
}

impl Agenda {
    /// Has the next refresh read an experiment again.
    pub fn mark_outdated(&mut self, id: ExperimentId) {
        self.outdated.insert(id);
    }

    /// Reads what has changed, which the first time is everything. A failure loses no change.
    pub async fn refresh(&mut self, queue: &Queue) -> Result<()> {
        self.outdated.extend(queue.take_requeued());
        if !self.has_read_all {
            self.outdated.extend(queue.store.unfinished().await?);
            self.has_read_all = true;
        }
        let ids = self.outdated.iter().copied();
        let ids = ids.filter(|&id| queue.dispatches(id)).collect_vec();
        let fresh = queue.store.work(&ids).await?;

        let mut outdated = std::mem::take(&mut self.outdated);
        self.work.retain(|work| !outdated.contains(&work.id));
        for work in fresh {
            outdated.remove(&work.id);
            self.work.push(work);
        }
        self.work.sort_by_key(Work::place_in_queue);
        for ended in outdated {
            self.definitions.remove(&ended);
        }
        self.load_definitions(queue).await;
        Ok(())
    }

    /// Reads the definitions that are not known yet. Where that fails, freezing will report why.
    async fn load_definitions(&mut self, queue: &Queue) {
        if self.definitions.len() == self.work.len() {
            return;
        }
        for work in &self.work {
            if !self.definitions.contains_key(&work.id)
                && let Ok(Some(definitions)) = queue.store.definitions(work.id).await
            {
                self.definitions.insert(work.id, Arc::new(definitions));
            }
        }
    }

    pub fn find(&self, id: ExperimentId) -> Option<&Work> {
        self.work.iter().find(|work| work.id == id)
    }
}
