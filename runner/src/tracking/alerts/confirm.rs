//! Settles provisional alerts by the values that have come in since they were raised.

use std::collections::HashMap;

use super::message;
use super::rerun::{Rerun, WantedReruns};
use super::suspicion::Suspicion;
use super::types::AlertState;
use crate::base::error::Result;
use crate::base::ids::{AlertId, ExperimentId};
use crate::launch::outcome::BINARY_HASH;
use crate::report::Results;
use crate::tracking::Tracking;
use crate::tracking::detect::{self, Change, Settled};
use crate::tracking::series::{Observation, Series};

/// A series' values, sorted by what they say about a suspicion.
#[derive(Default)]
struct SortedValues {
    /// Those of the old level.
    before: Vec<f64>,
    /// Those that raised the suspicion.
    suspects: Vec<f64>,
    /// Those of its re-runs, and of the series' later experiments.
    fresh: Vec<f64>,
}

impl Tracking {
    /// Catches up where the last owner was killed between a re-run's end and its alert.
    pub async fn settle_all(&self) -> Result<()> {
        let _alerting = self.alerting.lock().await;
        for alert in self.store.provisional_alerts().await? {
            self.settle(alert).await?;
        }
        Ok(())
    }

    /// Settles the alert for which an experiment was run, if there is one.
    pub(in crate::tracking) async fn settle_after_rerun(
        &self,
        experiment: ExperimentId,
    ) -> Result<()> {
        let Some(alert) = self.store.alert_of_rerun(experiment).await? else {
            return Ok(());
        };
        let _alerting = self.alerting.lock().await;
        self.settle(alert).await
    }

    /// Weighs the evidence on each of an alert's series, and queues a re-run if more is needed.
    /// The caller holds the `alerting` lock.
    pub(super) async fn settle(&self, alert: AlertId) -> Result<()> {
        let reruns = self.store.reruns(alert).await?;
        let rerun_results = self.results_by_parent(&reruns).await?;
        let mut wanted = WantedReruns::default();
        for suspicion in self.store.suspicions_of_alert(alert).await? {
            if suspicion.state != AlertState::Provisional {
                continue;
            }
            let series = self.store.series(suspicion.series).await?;
            let suspicions = self.store.suspicions_of_series(series.id).await?;
            let history = self.store.current_level(series.id, &suspicions).await?;
            let results = rerun_results
                .get(&suspicion.raised_by)
                .map_or(&[][..], Vec::as_slice);
            let evidence = self
                .gather_evidence(&suspicion, &series, &history, results)
                .await?;
            if self.weigh(&suspicion, &series, evidence).await? == Settled::Open {
                wanted.add(suspicion.raised_by, series.point, &history);
            }
        }
        self.adjust_reruns(alert, &reruns, &wanted).await?;
        if wanted.is_empty() {
            self.close(alert).await?;
        }
        Ok(())
    }

    /// Gives the results of the re-runs that have ended, by the experiment that they repeat.
    async fn results_by_parent(
        &self,
        reruns: &[Rerun],
    ) -> Result<HashMap<ExperimentId, Vec<Results>>> {
        let mut by_parent = HashMap::<ExperimentId, Vec<Results>>::new();
        for rerun in reruns.iter().filter(|rerun| rerun.has_ended) {
            if let Some(parent) = rerun.parent {
                let results = self.queue.reports.results(rerun.id).await?;
                by_parent.entry(parent).or_default().push(results);
            }
        }
        Ok(by_parent)
    }

    async fn gather_evidence(
        &self,
        suspicion: &Suspicion,
        series: &Series,
        history: &[Observation],
        reruns: &[Results],
    ) -> Result<SortedValues> {
        let raising = history
            .iter()
            .find(|observation| observation.experiment == suspicion.raised_by);
        let provenances = self.store.provenances_of(raising).await?;
        let binary_hash = provenances
            .values()
            .find_map(|provenance| provenance.get(BINARY_HASH));

        let mut evidence = SortedValues::default();
        for rerun in reruns {
            evidence
                .fresh
                .extend(rerun_value(rerun, series, binary_hash));
        }
        for observation in history {
            let values = if observation.at < suspicion.since {
                &mut evidence.before
            } else if observation.experiment <= suspicion.raised_by {
                &mut evidence.suspects
            } else {
                &mut evidence.fresh
            };
            values.extend(observation.counted());
        }
        Ok(evidence)
    }

    /// Confirms or dismisses a suspicion, if the evidence suffices.
    async fn weigh(
        &self,
        suspicion: &Suspicion,
        series: &Series,
        evidence: SortedValues,
    ) -> Result<Settled> {
        let SortedValues {
            before,
            suspects,
            fresh,
        } = evidence;
        let settled = detect::settle(&before, &suspects, &fresh, series.better);
        match settled {
            Settled::Open => {}
            Settled::Dismissed => {
                self.store
                    .settle_suspicion(suspicion, AlertState::Dismissed, None)
                    .await?
            }
            Settled::Confirmed => {
                let after = [suspects, fresh].concat();
                let change = Change::between(0, &before, &after, series.better);
                self.store
                    .settle_suspicion(suspicion, AlertState::Confirmed, Some(&change))
                    .await?;
            }
        }
        Ok(settled)
    }

    /// Ends the provisional state of an alert whose suspicions are all settled. If one of them is
    /// confirmed then so is the alert, and the webhooks are told.
    async fn close(&self, id: AlertId) -> Result<()> {
        let mut alert = self.alert(id).await?;
        if alert.state != AlertState::Provisional {
            return Ok(());
        }
        let mut deliveries = Vec::new();
        if alert
            .series
            .iter()
            .any(|series| series.state == AlertState::Confirmed)
        {
            alert.state = AlertState::Confirmed;
            let settings = self.queue.settings.last_valid();
            let body = message::confirmed(&alert, settings.server.public_url.as_deref());
            deliveries = self.deliveries(&body);
        } else {
            alert.state = AlertState::Dismissed;
        }
        self.store
            .set_alert_state(id, alert.state, &deliveries)
            .await?;
        tracing::info!("alert {id} was {}: {:?}", alert.state, alert.summary);
        self.wake_notifier.notify_one();
        Ok(())
    }
}

/// Gives a re-run's value for a series. A re-run of another binary says nothing about this one.
fn rerun_value(rerun: &Results, series: &Series, binary_hash: Option<&String>) -> Option<f64> {
    let point = rerun
        .points
        .iter()
        .find(|measured| measured.point.key == series.point)?;
    let provenance = point
        .provenance
        .and_then(|place| rerun.provenances.get(place));
    if provenance.and_then(|provenance| provenance.get(BINARY_HASH)) != binary_hash {
        return None;
    }
    point.metrics.get(&series.metric)?.median
}
