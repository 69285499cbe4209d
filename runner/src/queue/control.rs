//! Watching an experiment, and changing its course.

use std::time::Duration;

use serde::Deserialize;

use super::{Experiment, ExperimentFilter, ExperimentPage, LaunchDetail, Pruned, Queue};
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, LaunchId};
use crate::base::moment::Moment;
use crate::base::state::State;

/// Shorter than the time after which proxies give up on a request.
const LONGEST_WAIT: Duration = Duration::from_secs(25);

#[derive(Clone, Copy, PartialEq, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    Change,
    End,
}

impl Queue {
    pub async fn experiment(&self, id: ExperimentId) -> Result<Experiment> {
        Ok(self.explained(self.store.experiment(id).await?))
    }

    pub async fn experiments(&self, filter: &ExperimentFilter) -> Result<ExperimentPage> {
        if let Some(state) = filter
            .state
            .as_deref()
            .filter(|&state| state != "active" && state.parse::<State>().is_err())
        {
            return Err(Error::invalid(format!(
                "`state` must be active, queued, running, paused, passed, failed or cancelled, not `{state}`"
            )));
        }
        let page = self.store.experiments(filter).await?;
        Ok(ExperimentPage {
            experiments: page
                .experiments
                .into_iter()
                .map(|found| self.explained(found))
                .collect(),
            ..page
        })
    }

    /// Adds the reasons for waiting that cannot be stored.
    fn explained(&self, mut experiment: Experiment) -> Experiment {
        if experiment.state.is_final() {
            return experiment;
        }
        if let Err(error) = self.folder.check_room() {
            experiment.waiting = Some(error.to_string());
        } else if !self.dispatches(experiment.id) {
            experiment.waiting = Some(format!(
                "nothing is working on it: start `ranksweep serve`, or `ranksweep resume {}`",
                experiment.id
            ));
        }
        experiment
    }

    /// Answers once the experiment has changed or ended, or after a while as it is.
    pub async fn wait(&self, id: ExperimentId, until: Until) -> Result<Experiment> {
        let mut changes = self.changes();
        let waiting = async {
            while !self.store.experiment(id).await?.state.is_final() {
                while changes
                    .recv()
                    .await
                    .is_ok_and(|changed| changed != Changed::Experiment(id))
                {}
                if until == Until::Change {
                    break;
                }
            }
            Ok::<_, Error>(())
        };
        if let Ok(Some(Err(error))) =
            tokio::time::timeout(LONGEST_WAIT, self.stopping.run_until_cancelled(waiting)).await
        {
            return Err(error);
        }
        self.experiment(id).await
    }

    /// Answers once its processes have gone. One that has ended stays as it is.
    pub async fn cancel(&self, id: ExperimentId) -> Result<Experiment> {
        self.store.request_cancel(id).await?;
        self.adopt(id);
        self.wait(id, Until::End).await
    }

    pub async fn set_paused(&self, id: ExperimentId, paused: bool) -> Result<Experiment> {
        self.store.set_paused(id, paused).await?;
        if !paused {
            self.run_if_asked(id);
        }
        self.requeued(id);
        self.experiment(id).await
    }

    pub async fn set_priority(&self, id: ExperimentId, priority: i32) -> Result<Experiment> {
        self.store.set_priority(id, priority).await?;
        self.requeued(id);
        self.experiment(id).await
    }

    pub async fn delete(&self, id: ExperimentId) -> Result<()> {
        self.ensure_ended(id).await?;
        self.store.delete(id).await?;
        [Changed::Experiment(id), Changed::Tracking]
            .into_iter()
            .for_each(|changed| self.announce(changed));
        Ok(())
    }

    pub async fn ensure_ended(&self, id: ExperimentId) -> Result<Experiment> {
        match self.store.experiment(id).await? {
            found if found.state.is_final() => Ok(found),
            found => Err(Error::Conflict(format!(
                "experiment {id} is {}: wait for it, or cancel it first",
                found.state
            ))),
        }
    }

    pub async fn launch(&self, id: LaunchId) -> Result<LaunchDetail> {
        let (launch, outcome) = (
            self.store.launch(id).await?,
            self.store.outcome(id).await?.unwrap_or_default(),
        );
        let found = outcome.measurement;
        Ok(LaunchDetail {
            launch,
            command: outcome.command,
            provenance: outcome.provenance,
            oversubscribed: outcome.oversubscribed,
            hosts: found.hosts,
            readings: found.readings,
            checks: found.checks,
            facts: found.facts,
        })
    }

    pub async fn prune(&self, older_than: &str) -> Result<Pruned> {
        let seconds = ranksweep_protocol::parse_duration(older_than)
            .ok_or_else(|| Error::invalid("`older_than` must be a duration such as 90d"))?;
        Ok(Pruned {
            launches: self.store.prune(Moment::now().plus(-seconds)).await?,
        })
    }
}
