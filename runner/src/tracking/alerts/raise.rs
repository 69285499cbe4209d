//! Looks at each series that an experiment has added to, and raises alerts.

use std::collections::BTreeSet;

use ranksweep_protocol::{MetricInfo, MetricRole};

use super::sql::{Finding, Suspicion};
use super::{AlertKind, AlertState};
use crate::base::error::Result;
use crate::base::ids::{AlertId, SeriesId};
use crate::base::text::clip;
use crate::experiment::settings::WALL_TIME;
use crate::report::{Difference, MeasuredPoint, Results, change, outliers};
use crate::stats::Estimate;
use crate::tracking::Tracking;
use crate::tracking::detect::{Change, RUNS_AFTER_DISMISSAL, suspect};
use crate::tracking::series::{Observation, Seen};

/// The most runs that are looked back on.
pub const WINDOW: u32 = 100;

impl Tracking {
    pub async fn review(&self, report: &Results, seen: &[Seen]) -> Result<()> {
        let outliers = outliers(report);
        let mut touched = BTreeSet::new();
        for seen in seen {
            let point = &report.points[seen.point];
            let Some(metric) = report
                .outline
                .kernel(&point.point.kernel)
                .map(|kernel| &kernel.metrics[seen.metric])
            else {
                continue;
            };
            // A rate or a part would only repeat the time's alert, and a start-up time is mostly noise.
            if seen.metric > 0 && (metric.role != MetricRole::Result || metric.name == WALL_TIME) {
                continue;
            }
            let known = self.store.suspicions(Some(seen.series), None).await?;
            let open: Vec<AlertId> = known
                .iter()
                .filter(|part| part.state == AlertState::Provisional || part.seen == report.id)
                .map(|part| part.alert)
                .collect();
            touched.extend(&open);
            if known.iter().any(|part| part.seen == report.id) {
                continue;
            }
            let history = self.current_level(seen.series, &known).await?;
            let changed = open
                .is_empty()
                .then(|| changed(&history, metric, &known))
                .flatten();
            let faulty = (seen.metric == 0)
                .then(|| faulty(report, point, outliers[seen.point], &history, &known))
                .flatten();
            for (kind, index, change, detail) in changed.into_iter().chain(faulty) {
                let (first, previous) = (
                    &history[index],
                    history[..index].iter().rfind(|run| run.counted().is_some()),
                );
                let finding = Finding {
                    kind,
                    series: seen.series,
                    experiment: first.experiment,
                    since: first.at,
                    previous: previous.map(|run| run.experiment),
                    seen: report.id,
                    causes: self.causes(previous, first).await?,
                    change,
                    detail,
                };
                touched.insert(self.store.raise(&finding).await?);
            }
        }
        for alert in touched {
            self.settle(alert).await?;
        }
        Ok(())
    }

    /// A series' runs since its last confirmed change.
    pub async fn current_level(
        &self,
        series: SeriesId,
        known: &[Suspicion],
    ) -> Result<Vec<Observation>> {
        let confirmed = known
            .iter()
            .filter(|part| part.kind == AlertKind::Change && part.state == AlertState::Confirmed);
        self.store
            .observations(series, confirmed.map(|part| part.since).max(), WINDOW)
            .await
    }

    async fn causes(
        &self,
        before: Option<&Observation>,
        after: &Observation,
    ) -> Result<Vec<Difference>> {
        let Some(before) = before else {
            return Ok(Vec::new());
        };
        let provenances = self
            .store
            .provenances(
                &[before.provenance, after.provenance]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>(),
            )
            .await?;
        let [before, after] = [before, after].map(|run| {
            let provenance = run
                .provenance
                .and_then(|id| provenances.get(&id).cloned())
                .unwrap_or_default();
            run.labels
                .iter()
                .map(|(key, value)| (format!("label {key}"), value.clone()))
                .chain(provenance)
                .collect()
        });
        Ok(Difference::between(&before, &after))
    }
}

/// Its kind, the run with which it starts, and what is known of it.
type Noticed = (AlertKind, usize, Option<Change>, Option<String>);

fn changed(history: &[Observation], metric: &MetricInfo, known: &[Suspicion]) -> Option<Noticed> {
    let (places, values): (Vec<usize>, Vec<f64>) = history
        .iter()
        .enumerate()
        .filter_map(|(at, run)| Some((at, run.counted()?)))
        .unzip();
    let start =
        suspect(&values, metric.better).filter(|_| places.last() == Some(&(history.len() - 1)))?;
    let is_fresh = |part: &Suspicion| {
        history
            .iter()
            .filter(|run| run.experiment > part.seen)
            .count()
            < RUNS_AFTER_DISMISSAL
    };
    if known.iter().any(|part| {
        part.kind == AlertKind::Change && part.since == history[places[start]].at && is_fresh(part)
    }) {
        return None;
    }
    Some((
        AlertKind::Change,
        places[start],
        Some(Change::between(
            0,
            &values[..start],
            &values[start..],
            metric.better,
        )),
        None,
    ))
}

/// A check that has begun to fail, or a host that stands out and was not reported lately.
fn faulty(
    report: &Results,
    point: &MeasuredPoint,
    outlier: Option<Estimate>,
    history: &[Observation],
    known: &[Suspicion],
) -> Option<Noticed> {
    let own = history.iter().position(|run| run.experiment == report.id)?;
    if point.checks.iter().any(|check| !check.passed) {
        // Other failures are gaps, so they are passed over in looking for the last verdict.
        let last = history[..own].iter().rfind(|run| {
            run.value.is_some()
                || run
                    .failure
                    .as_ref()
                    .is_some_and(|failure| failure.starts_with("check `"))
        })?;
        return last.value.map(|_| {
            (
                AlertKind::Failure,
                own,
                None,
                point.error.as_ref().map(|error| clip(error, 300)),
            )
        });
    }
    let is_known = known.iter().any(|part| {
        part.kind == AlertKind::Outlier && history[own].at.seconds_since(part.since) < REMINDER
    });
    outlier.filter(|_| !is_known).map(|worse| {
        (
            AlertKind::Outlier,
            own,
            None,
            Some(format!("{} than its peers", change(worse.value))),
        )
    })
}

/// A host that stays slow is reported again after this many seconds.
const REMINDER: f64 = 30.0 * 86_400.0;
