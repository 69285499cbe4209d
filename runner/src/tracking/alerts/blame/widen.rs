//! Finds commits further from a step, for when the two beside it perform alike.
//!
//! Noise can make a history show a step a run or two from the commit that made it. The builds beside
//! it are then both fast or both slow, just as they are when the machine made the step.

use super::sides::Sides;
use super::sql::NearbyRun;
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, SeriesId};
use crate::launch::outcome::COMMIT;
use crate::tracking::Tracking;
use crate::tracking::detect::Change;

/// How many runs beyond each side of a step are looked at.
const REACH: u32 = 3;

impl Tracking {
    /// Gives an older and a newer commit than those of a step's sides, each where there is one.
    /// `experiments` are those of the two sides.
    pub(super) async fn wider_commits(
        &self,
        series: SeriesId,
        experiments: [ExperimentId; 2],
        change: &Change,
        sides: &Sides,
    ) -> Result<[Option<String>; 2]> {
        let [previous, first] = experiments;
        let earlier = self.store.runs_before(series, previous, REACH).await?;
        let later = self.store.runs_after(series, first, REACH).await?;
        let step = (change.after - change.before).abs();
        let mut commits = [None, None];
        let levels = [(earlier, change.before), (later, change.after)];
        for (commit, (runs, level)) in commits.iter_mut().zip(levels) {
            // A run at another level may lie beyond another step.
            let is_at_level = |run: &&NearbyRun| (run.value - level).abs() < step / 2.0;
            for run in runs.iter().filter(is_at_level) {
                let against_first = Sides {
                    before: self.store.circumstances(series, run.experiment).await?,
                    after: sides.after.clone(),
                };
                // Under other definitions than its own, a commit might not even build.
                if against_first.changes_of_definition().is_empty() {
                    *commit = against_first.before.get(COMMIT).cloned();
                }
            }
        }
        Ok(commits)
    }
}
