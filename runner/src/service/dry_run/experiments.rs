//! Dry runs of what is done to experiments.

use std::fmt::Display;

use itertools::Itertools;

use super::sql::{self, Referrer, Traces};
use super::types::ConsequenceKind::{
    Alerts, Ceilings, Experiments, Launches, Observations, Series,
};
use super::types::{Consequences, PruningConsequences};
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, SeriesId};
use crate::base::units::count;
use crate::queue::Experiment;
use crate::service::Service;

/// The most ids that a sentence lists.
const LISTED_IDS: usize = 10;

impl Service {
    pub async fn dry_run_delete(&self, ids: &[ExperimentId]) -> Result<Consequences> {
        let mut all = Consequences::default();
        for &id in ids.iter().unique() {
            let experiment = self.queue.ensure_ended(id).await?;
            let launches = count(ended_launches(&experiment), "launch", "launches");
            let name = experiment.name;
            let text = format!("Experiment {id}, `{name}`, with its report and its {launches}.");
            all.removal(Experiments, 1, text);
        }

        let traces = sql::traces(&self.database, ids, None).await?;
        let text = format!("{}.", runs_in_series(&traces));
        all.removal(Observations, traces.observations as usize, text);
        let sole = &traces.sole_series;
        let text = format!("{}, with no other run.", listed("Series", "Series", sole));
        all.removal(Series, sole.len(), text);
        add_alerts(&mut all, &traces);
        add_ceilings(&mut all, &traces);

        let referrers = sql::referrers(&self.database, ids).await?;
        add_comparisons(&mut all, &referrers);
        let repeats = ids_where(&referrers, |referrer| referrer.is_repeat);
        let text = format!(
            "{} will stay, with no link to the original.",
            listed("The re-run", "The re-runs", &repeats)
        );
        all.dependent(Experiments, repeats.len(), text);
        Ok(all)
    }

    pub async fn dry_run_exclude(
        &self,
        id: ExperimentId,
        series: Option<SeriesId>,
    ) -> Result<Consequences> {
        let traces = sql::traces(&self.database, &[id], series).await?;
        if traces.observations == 0 {
            let scope = series.map_or("any series".into(), |id| format!("series {id}"));
            let message = format!("experiment {id} has no result in {scope}");
            return Err(Error::NotFound(message));
        }
        let mut all = Consequences::default();
        let text = format!(
            "{} from levels and changes, until it is restored.",
            runs_in_series(&traces)
        );
        all.removal(Observations, traces.observations as usize, text);
        add_alerts(&mut all, &traces);
        add_ceilings(&mut all, &traces);
        add_comparisons(&mut all, &sql::referrers(&self.database, &[id]).await?);
        Ok(all)
    }

    pub async fn dry_run_cancel(&self, id: ExperimentId) -> Result<Consequences> {
        let experiment = self.queue.experiment(id).await?;
        let mut all = Consequences::default();
        if experiment.state.is_final() {
            return Ok(all);
        }
        let ended = ended_launches(&experiment);
        let remaining = (experiment.progress.planned as usize).saturating_sub(ended);
        let text = format!(
            "The {} that experiment {id} has yet to finish.",
            count(remaining, "launch", "launches")
        );
        all.removal(Launches, remaining, text);
        let text = format!(
            "Experiment {id} will keep its {}, but get no gate, join no history and be no baseline.",
            count(ended, "finished launch", "finished launches")
        );
        all.dependent(Experiments, 1, text);
        Ok(all)
    }

    pub async fn dry_run_cancel_backfill(&self, id: ExperimentId) -> Result<Consequences> {
        let rest = self.queue.rest_of_backfill(id).await?;
        let mut all = Consequences::default();
        if rest.is_empty() {
            return Ok(all);
        }
        let mut remaining = 0;
        for &member in &rest {
            let experiment = self.queue.experiment(member).await?;
            let planned = experiment.progress.planned as usize;
            remaining += planned.saturating_sub(ended_launches(&experiment));
        }
        let launches = count(remaining, "launch", "launches");
        let text = format!("The {launches} that the range has yet to finish.");
        all.removal(Launches, remaining, text);
        let text = format!(
            "{} will stay unmeasured, until the range is run again. What has been measured stays.",
            count(rest.len(), "commit", "commits")
        );
        all.dependent(Experiments, rest.len(), text);
        Ok(all)
    }

    pub async fn dry_run_reread(&self, id: ExperimentId) -> Result<Consequences> {
        self.queue.ensure_ended(id).await?;
        let programs = self.programs_to_reread(id).await?;
        let mut all = Consequences::default();
        let text = format!(
            "The values and failures that experiment {id} has read from the logs of `{}`. \
             They are read anew, and its state and gate will follow.",
            programs.keys().join("` and `")
        );
        all.removal(Experiments, 1, text);
        let traces = sql::traces(&self.database, &[id], None).await?;
        let text = format!("{} will take the new values.", runs_in_series(&traces));
        all.dependent(Observations, traces.observations as usize, text);
        add_alerts(&mut all, &traces);
        Ok(all)
    }

    pub async fn dry_run_prune(&self, older_than: &str) -> Result<PruningConsequences> {
        let pruned = self.queue.prunable(older_than).await?;
        let mut all = Consequences::default();
        let launches = pruned.launches as usize;
        let text = format!(
            "The kept files, logs, raw samples and kept folders of {}.",
            pruned.describe()
        );
        all.removal(Launches, launches, text);
        let experiments = pruned.experiments as usize;
        let text = format!(
            "`reread` will no longer work on {}. Reports and histories stay whole.",
            count(experiments, "experiment", "experiments")
        );
        all.dependent(Experiments, experiments, text);
        Ok(PruningConsequences {
            pruned,
            consequences: all,
        })
    }
}

fn ended_launches(experiment: &Experiment) -> usize {
    (experiment.progress.passed + experiment.progress.failed) as usize
}

fn runs_in_series(traces: &Traces) -> String {
    let runs = count(traces.observations as usize, "run", "runs");
    format!("{runs} in {} series", traces.series)
}

fn add_alerts(all: &mut Consequences, traces: &Traces) {
    let text = format!(
        "{}, on these series, will follow the history that is left.",
        listed("Alert", "Alerts", &traces.alerts)
    );
    all.dependent(Alerts, traces.alerts.len(), text);
}

fn add_ceilings(all: &mut Consequences, traces: &Traces) {
    let ceilings = traces.ceilings as usize;
    let text = format!(
        "Other reports will no longer be set against the {} measured here.",
        count(ceilings, "ceiling", "ceilings")
    );
    all.dependent(Ceilings, ceilings, text);
}

pub(super) fn add_comparisons(all: &mut Consequences, referrers: &[Referrer]) {
    for (has_ended, effect) in [
        (true, "Verdicts that were given stay."),
        (false, "A gate without it ends undecided."),
    ] {
        let ids = ids_where(referrers, |referrer| {
            referrer.is_compared && referrer.has_ended == has_ended
        });
        let experiments = listed("experiment", "experiments", &ids);
        let text = format!("This is the baseline of {experiments}. {effect}");
        all.dependent(Experiments, ids.len(), text);
    }
}

fn ids_where(referrers: &[Referrer], holds: impl Fn(&Referrer) -> bool) -> Vec<ExperimentId> {
    let chosen = referrers.iter().filter(|referrer| holds(referrer));
    chosen.map(|referrer| referrer.id).collect()
}

/// Writes a noun with its ids: `Alert 3`, or `Alerts 1, 2, 3 and 9 more`.
fn listed(one: &str, many: &str, ids: &[impl Display]) -> String {
    let noun = if ids.len() == 1 { one } else { many };
    let shown = ids.iter().take(LISTED_IDS).join(", ");
    match ids.len().saturating_sub(LISTED_IDS) {
        0 => format!("{noun} {shown}"),
        more => format!("{noun} {shown} and {more} more"),
    }
}
