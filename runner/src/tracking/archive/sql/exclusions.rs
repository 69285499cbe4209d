//! Excludes the observations that an archive says do not count.

use std::collections::BTreeSet;

use itertools::Itertools;
use sqlx::{SqliteConnection, query};

use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::tracking::archive::records::ArchivedExclusion;

/// The exclusions that have met no observation yet.
///
/// Earlier releases named an exclusion by the key that its series had last. A series has that key
/// again only when the archive's later experiments are in.
#[derive(Default)]
pub struct PendingExclusions(Vec<(ExperimentId, ArchivedExclusion)>);

impl PendingExclusions {
    /// Applies the exclusions of the experiment whose observations were the last to be stored.
    pub async fn apply(
        &mut self,
        tx: &mut SqliteConnection,
        experiment: ExperimentId,
        exclusions: Vec<ArchivedExclusion>,
    ) -> Result<()> {
        for exclusion in exclusions {
            if !exclude(tx, experiment, &exclusion).await? {
                self.0.push((experiment, exclusion));
            }
        }
        Ok(())
    }

    /// Tries the pending ones again, and gives a note if some still meet nothing.
    pub async fn finish(self, tx: &mut SqliteConnection) -> Result<Option<String>> {
        let mut unmet = BTreeSet::new();
        for (experiment, exclusion) in &self.0 {
            if !exclude(tx, *experiment, exclusion).await? {
                unmet.insert(experiment);
            }
        }
        Ok((!unmet.is_empty()).then(|| {
            format!(
                "the archive excludes results that cannot be found in experiment {}: \
                 look at their histories, and use `ranksweep exclude`",
                unmet.iter().join(", ")
            )
        }))
    }
}

/// Gives whether there was such an observation.
async fn exclude(
    tx: &mut SqliteConnection,
    experiment: ExperimentId,
    exclusion: &ArchivedExclusion,
) -> Result<bool> {
    let sql = "
        UPDATE observations SET excluded = ?
        FROM series s
        WHERE s.id = observations.series AND experiment = ? AND s.point = ? AND s.metric = ?";
    let outcome = query(sql)
        .bind(&exclusion.reason)
        .bind(experiment)
        .bind(&exclusion.point)
        .bind(&exclusion.metric)
        .execute(tx)
        .await?;
    Ok(outcome.rows_affected() > 0)
}
