//! Looking at experiments and their launches, and waiting for them to change.

use std::time::Duration;

use serde::Deserialize;

use super::{Experiment, ExperimentFilter, ExperimentPage, LaunchDetail, LaunchRow, Queue};
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, LaunchId};
use crate::base::state::State;

/// Shorter than the time after which proxies give up on a request.
const LONGEST_WAIT: Duration = Duration::from_secs(25);
const WAIT_DURING_BUILD: Duration = Duration::from_millis(500);

/// What a request waits for: any change to the experiment, or its end.
#[derive(Clone, Copy, PartialEq, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    Change,
    End,
}

impl Queue {
    pub async fn experiment(&self, id: ExperimentId) -> Result<Experiment> {
        self.let_dispatcher_catch_up().await;
        let mut experiment = self.store.experiment(id).await?;
        self.explain_wait(&mut experiment);
        Ok(experiment)
    }

    pub async fn experiments(&self, filter: &ExperimentFilter) -> Result<ExperimentPage> {
        if let Some(state) = &filter.state
            && state != "active"
            && state.parse::<State>().is_err()
        {
            return Err(Error::invalid(format!(
                "`state` must be active, queued, running, paused, passed, failed or cancelled, \
                 not `{state}`"
            )));
        }
        self.let_dispatcher_catch_up().await;
        let mut page = self.store.experiments(filter).await?;
        for experiment in &mut page.experiments {
            self.explain_wait(experiment);
        }
        Ok(page)
    }

    /// Says why an experiment is not running, where this process knows more than its launcher stored.
    ///
    /// One that waits has no time left, since nobody knows when it will go on.
    fn explain_wait(&self, experiment: &mut Experiment) {
        let id = experiment.id;
        if experiment.state.is_final() {
            return;
        }
        if let Err(error) = self.folder.check_room() {
            experiment.waiting = Some(error.to_string());
        } else if !self.dispatches(id) {
            experiment.waiting = Some(format!(
                "nothing is working on it: start `ranksweep serve`, or `ranksweep resume {id}`"
            ));
        } else if experiment.state == State::Paused {
            experiment.waiting = None;
        } else if let Some(wait) = self.wait_of(id) {
            experiment.waiting = Some(wait.to_string());
        }
        if experiment.waiting.is_some() || experiment.state != State::Running {
            experiment.progress.seconds_left = None;
        }
    }

    /// Gives an experiment once it has changed or ended, or after a while as it is.
    pub async fn wait(&self, id: ExperimentId, until: Until) -> Result<Experiment> {
        // A build that began between two requests would go untold for as long as it lasts.
        let is_building = until == Until::Change && self.building().contains(&id);
        let longest = if is_building {
            WAIT_DURING_BUILD
        } else {
            LONGEST_WAIT
        };
        tokio::select! {
            waited = self.wait_without_limit(id, until) => waited?,
            () = tokio::time::sleep(longest) => {}
            () = self.stopping.cancelled() => {}
        }
        self.experiment(id).await
    }

    async fn wait_without_limit(&self, id: ExperimentId, until: Until) -> Result<()> {
        let mut changes = match until {
            Until::Change => self.changes(),
            Until::End => self.major_changes(),
        };
        while !self.store.experiment(id).await?.state.is_final() {
            // An error means that announcements were missed, and one may have been about it.
            while let Ok(changed) = changes.recv().await {
                if changed == Changed::Experiment(id) {
                    break;
                }
            }
            if until == Until::Change {
                break;
            }
        }
        Ok(())
    }

    pub async fn launch(&self, id: LaunchId) -> Result<LaunchDetail> {
        let launch = self.store.launch(id).await?;
        let outcome = self.store.outcome(id).await?.unwrap_or_default();
        let measurement = outcome.measurement;
        let rows = if outcome.failure.is_none() {
            outcome.rows
        } else {
            Vec::new()
        };
        let keys = self.store.keys_of_rows(id, &rows).await?;
        let rows = std::iter::zip(keys, rows).map(|(point, row)| LaunchRow {
            point,
            keys: row.keys.clone(),
            error: row.failure.clone(),
            values: row.into_values(),
        });
        let can_be_repeated =
            !outcome.command.is_empty() && self.store.has_definitions(launch.experiment).await?;
        let reproduce = can_be_repeated.then(|| self.reproducing_command(id));
        Ok(LaunchDetail {
            launch,
            reproduce: reproduce.transpose()?,
            command: outcome.command,
            provenance: outcome.provenance,
            oversubscribed: outcome.oversubscribed,
            hosts: measurement.hosts,
            readings: measurement.readings,
            rows: rows.collect(),
            checks: measurement.checks,
            facts: measurement.facts,
            files: self.store.files_of_launch(id).await?,
        })
    }
}
