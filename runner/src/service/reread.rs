//! Judges stored logs again.

use super::Service;
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::state::State;
use crate::launch::outcome::judge;
use crate::queue::Experiment;

impl Service {
    /// Judges the stored logs of programs again by today's settings, and runs nothing.
    pub async fn reread(&self, id: ExperimentId) -> Result<Experiment> {
        let (experiment, settings) = (
            self.queue.ensure_ended(id).await?,
            self.queue.settings.current()?,
        );
        let mut outline = self.queue.reports.results(id).await?.outline;
        if !outline
            .kernels
            .iter()
            .any(|kernel| settings.programs.contains_key(&kernel.name))
            || self.queue.store.is_pruned(id).await?
        {
            return Err(Error::Conflict(format!(
                "experiment {id} has no logs of a program from the settings; they may have been pruned"
            )));
        }
        for kernel in &mut outline.kernels {
            kernel.metrics = settings
                .programs
                .get(&kernel.name)
                .map_or(&kernel.metrics, |program| &program.info.metrics)
                .clone();
        }
        let revise = |kernel: &str, outcome: &mut crate::launch::outcome::Outcome| {
            let (Some(program), Some(evidence)) =
                (settings.programs.get(kernel), &outcome.evidence)
            else {
                return;
            };
            let hosts = std::mem::take(&mut outcome.measurement.hosts);
            (outcome.measurement, outcome.failure) = judge(Some(program), evidence, &outcome.log);
            outcome.measurement.hosts = hosts;
        };
        self.queue.store.revise(id, &outline, revise).await?;
        if experiment.state != State::Cancelled {
            let mut report = self.queue.reports.results(id).await?;
            report.state = report.final_state();
            self.tracking
                .revise_series(&report, experiment.track.as_deref())
                .await?;
            let gate = self.queue.reports.give_verdict(&report).await?;
            self.queue.store.end(id, report.state, gate).await?;
        }
        [Changed::Experiment(id), Changed::Tracking]
            .into_iter()
            .for_each(|changed| self.queue.announce(changed));
        self.queue.experiment(id).await
    }
}
