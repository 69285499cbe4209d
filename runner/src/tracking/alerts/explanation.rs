//! Explains a confirmed change by the profiles of the runs on its two sides.

use super::types::{Alert, AlertState};
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::report::{self, Explanation, MeasuredPoint};
use crate::tracking::Tracking;
use crate::tracking::detect::Change;

impl Tracking {
    /// Explains the change in an alert's worst series. `None` unless that is confirmed, and its first
    /// run was profiled.
    pub(super) async fn explanation_of(&self, alert: &Alert) -> Result<Option<Explanation>> {
        let worst = alert.series.first().filter(|series| {
            series.state == AlertState::Confirmed && series.experiment == alert.experiment
        });
        let (Some(series), Some(previous)) = (worst, alert.previous) else {
            return Ok(None);
        };
        let Some(slowdown) = series.change.as_ref().and_then(Change::badness) else {
            return Ok(None);
        };
        if !self.store.is_profiled(alert.experiment).await? {
            return Ok(None);
        }
        let Some(measurand) = self.store.measurand(series.series).await? else {
            return Ok(None);
        };
        let before = self.measured(previous, &measurand.point).await?;
        let after = self.measured(alert.experiment, &measurand.point).await?;
        let sides = before.zip(after);
        Ok(sides
            .and_then(|(before, after)| report::explain(&before, &after, &series.metric, slowdown)))
    }

    /// `None` if the experiment has been deleted, or has no such point.
    async fn measured(&self, id: ExperimentId, key: &str) -> Result<Option<MeasuredPoint>> {
        match self.queue.reports.results(id).await {
            Ok(results) => Ok(results.points.into_iter().find(|it| it.point.key == key)),
            Err(Error::NotFound(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
