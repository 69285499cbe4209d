//! Judges stored logs again.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Service;
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::state::State;
use crate::experiment::plan::Outline;
use crate::experiment::settings::{Program, StoredProgram, read_again};
use crate::launch::outcome::{Basis, Outcome, reread};
use crate::queue::Experiment;

/// The note of an experiment that was read again from excerpts.
const CUT_NOTE: &str = "`reread` had less than the whole output, whose middle was cut when it was \
    stored. It kept the values that were read from the whole, and took a first or last match from \
    the end that holds it.";

impl Service {
    /// Judges the stored logs of an experiment's programs again by today's patterns and units.
    ///
    /// It runs nothing. It is refused once a program's `version` has changed, since today's units
    /// would then be put on the numbers of another program. It is also refused if what is stored
    /// cannot tell what the settings now ask.
    pub async fn reread(&self, id: ExperimentId) -> Result<Experiment> {
        let store = &self.queue.store;
        let experiment = self.queue.ensure_ended(id).await?;
        let programs = self.programs_to_reread(id).await?;

        let mut outline = store.outline(id).await?;
        describe_metrics_anew(id, &mut outline, &programs)?;
        // A re-run that confirms an alert must read its output as this experiment now does.
        let mut definitions = store.definitions(id).await?;
        for (name, frozen) in definitions.iter_mut().flat_map(|all| &mut all.programs) {
            if let Some(current) = programs.get(name) {
                frozen.read_output_as(current);
            }
        }
        outline.notes.retain(|note| note != CUT_NOTE);
        let revise = |kernel: &str, outcome: &mut Outcome, outline: &mut Outline| {
            let Some(program) = programs.get(kernel) else {
                return Ok(());
            };
            let basis = reread(program, outcome).map_err(|error| {
                Error::Conflict(format!(
                    "experiment {id} stays as it is, since a launch of `{kernel}` cannot be read \
                     again: {error}. Run the experiment anew"
                ))
            })?;
            if basis == Basis::Part && !outline.notes.iter().any(|note| note == CUT_NOTE) {
                outline.notes.push(CUT_NOTE.into());
            }
            Ok(())
        };
        store
            .revise(id, outline, definitions.as_ref(), revise)
            .await?;
        if experiment.state == State::Cancelled {
            self.queue.reports.judge_cancelled(id).await?;
        } else {
            self.conclude_again(&experiment).await?;
        }
        tracing::info!(experiment = %id, "an experiment was read again");
        self.queue.announce(Changed::Experiment(id));
        self.queue.announce(Changed::Tracking);
        self.queue.experiment(id).await
    }

    /// Finds today's definitions of those programs of an experiment whose logs are kept.
    pub(super) async fn programs_to_reread(
        &self,
        id: ExperimentId,
    ) -> Result<BTreeMap<String, Program>> {
        let outline = self.queue.store.outline(id).await?;
        if outline.search.is_some() {
            return Err(Error::Conflict(format!(
                "experiment {id} searched for the best, and dropped points by the values as first \
                 read: search again with `ranksweep rerun {id}`"
            )));
        }
        if outline.bisection.is_some() {
            return Err(Error::Conflict(format!(
                "experiment {id} is a bisection, whose probes were chosen by the values as first \
                 read: start another with `ranksweep bisect`"
            )));
        }
        let settings = self.queue.settings.current()?;
        let names = self.queue.store.programs_with_evidence(id).await?;
        if names.is_empty() {
            return Err(Error::Conflict(format!(
                "experiment {id} has no logs of a program from the settings; \
                 they may have been pruned"
            )));
        }
        let stored_programs = self.queue.store.stored_programs_of(id).await?;
        let mut programs = BTreeMap::new();
        for name in &names {
            if let Some(stored) = stored_programs.iter().find(|stored| stored.name() == name) {
                programs.insert(name.clone(), as_its_file_has_it(id, stored)?);
            } else if let Some(program) = settings.programs.get(name) {
                programs.insert(name.clone(), program.clone());
            }
        }
        if programs.is_empty() {
            return Err(Error::Conflict(format!(
                "the settings do not have `{}`, which experiment {id} ran: \
                 add its definition, or name settings that have it with `--config`",
                names.iter().join("` or `")
            )));
        }
        Ok(programs)
    }

    /// Brings an experiment's state, its gate and its series in line with its revised outcomes.
    async fn conclude_again(&self, experiment: &Experiment) -> Result<()> {
        let mut results = self.queue.reports.results(experiment.id).await?;
        results.state = results.final_state();
        self.tracking
            .revise_series(&results, experiment.track.as_deref())
            .await?;
        let gate = self.queue.reports.give_verdict(&results).await?;
        self.queue.store.end(results.id, results.state, gate).await
    }
}

/// Reads a program of an experiment's own file from that file, as it is now.
fn as_its_file_has_it(id: ExperimentId, stored: &StoredProgram) -> Result<Program> {
    let name = stored.name();
    let Some(path) = &stored.content.file else {
        return Err(Error::Conflict(format!(
            "experiment {id} got `{name}` from standard input, so there are no newer patterns \
             to read it with: run it anew"
        )));
    };
    read_again(path, name)?.ok_or_else(|| {
        Error::Conflict(format!(
            "{} is gone or no longer defines `{name}`, which experiment {id} got from it",
            path.display()
        ))
    })
}

fn describe_metrics_anew(
    id: ExperimentId,
    outline: &mut Outline,
    programs: &BTreeMap<String, Program>,
) -> Result<()> {
    for kernel in &mut outline.kernels {
        let Some(program) = programs.get(&kernel.name) else {
            continue;
        };
        if program.info.version != kernel.version {
            return Err(Error::Conflict(format!(
                "experiment {id} ran version {} of `{}`, and the settings describe version {}: \
                 reread it under settings of its own version, or rerun it",
                kernel.version, kernel.name, program.info.version
            )));
        }
        kernel.metrics.clone_from(&program.info.metrics);
    }
    for program in programs.values() {
        outline.describe_rows_of(program);
    }
    Ok(())
}
