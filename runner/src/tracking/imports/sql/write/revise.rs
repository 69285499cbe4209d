//! The order in which revisions are written, so that a failure at any step can be taken back.

use itertools::Itertools;
use sqlx::types::Json;

use super::writer::{Member, Revision, Target, VALUES_AT_ONCE, Writer};
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::queue::sql::machines::ensure;
use crate::tracking::imports::exclusions::{Successor, inherit};
use crate::tracking::imports::sql::journal::{self, Entry};
use crate::tracking::imports::sql::{removal, stored};

impl Writer {
    /// Writes the journal first, so that whatever follows can be taken back.
    pub async fn write(&mut self, mut revisions: Vec<Revision>) -> Result<()> {
        let old_ids = revisions
            .iter()
            .filter_map(|revision| revision.id)
            .collect_vec();
        self.find_machines(&revisions).await?;
        self.keep_uids_unique(&mut revisions).await?;
        let ids = self.assign_ids(&revisions).await?;
        self.write_journal(&ids, &mut revisions).await?;

        let (emptied, filled): (Vec<_>, Vec<_>) = (ids.into_iter().zip(&revisions))
            .partition(|(_, revision)| revision.content.runs.is_empty());
        let targets = filled.into_iter().map(Target::new).collect_vec();
        let excluded = stored::excluded_runs(self.steps.tx(), &old_ids).await?;
        let inherited = inherit(&excluded, &self.successors(&targets));
        self.put_experiments(&targets).await?;
        let emptied = emptied.into_iter().map(|(id, _)| id).collect_vec();
        removal::delete_experiments(&mut self.steps, &emptied).await?;
        removal::clear_points(&mut self.steps, &old_ids).await?;

        let mut stale = self.observations_of(&old_ids).await?;
        for members in portions(&targets) {
            self.insert_points(&members).await?;
            self.find_series(&members).await?;
            self.put_observations(&members, &inherited, &mut stale)
                .await?;
            self.steps.make_way().await?;
        }
        self.delete_observations(stale).await
    }

    fn successors<'a>(&self, targets: &[Target<'a>]) -> Vec<Successor<'a>> {
        let successor = |target: &Target<'a>| Successor {
            experiment: target.id,
            machine: self.machines[&target.revision.address.machine_label].id,
            at: target.revision.address.at,
            content: &target.revision.content,
        };
        targets.iter().map(successor).collect()
    }

    async fn find_machines(&mut self, revisions: &[Revision]) -> Result<()> {
        for revision in revisions {
            let label = &revision.address.machine_label;
            if !revision.content.runs.is_empty() && !self.machines.contains_key(label) {
                ensure(self.steps.tx(), label).await?;
                let machine = stored::machine_of_label(self.steps.tx(), label).await?;
                self.machines.insert(label.clone(), machine);
            }
        }
        Ok(())
    }

    async fn write_journal(
        &mut self,
        ids: &[ExperimentId],
        revisions: &mut [Revision],
    ) -> Result<()> {
        let Some(import) = self.import else {
            return Ok(());
        };
        let entry = |(&experiment, revision): (&ExperimentId, &mut Revision)| Entry {
            import,
            experiment,
            earlier: revision.earlier.take().map(Json),
            removed: revision
                .content
                .runs
                .is_empty()
                .then(|| Json(revision.address.clone())),
            settled: false,
        };
        let entries = ids.iter().zip(revisions).map(entry).collect_vec();
        journal::put(&mut self.steps, &entries).await
    }
}

/// Divides the points of these experiments into portions that are quickly written.
fn portions<'a>(targets: &'a [Target<'a>]) -> Vec<Vec<Member<'a>>> {
    let mut portions = Vec::<Vec<Member>>::new();
    let mut values_in_last = VALUES_AT_ONCE;
    for target in targets {
        for point in &target.experiment.points {
            if values_in_last >= VALUES_AT_ONCE {
                portions.push(Vec::new());
                values_in_last = 0;
            }
            values_in_last += point.launches() * point.runs.len() as u32;
            let last = portions.len() - 1;
            portions[last].push(Member { target, point });
        }
    }
    portions
}
