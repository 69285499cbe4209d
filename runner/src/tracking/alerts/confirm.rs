//! Settles provisional alerts by running their points again.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::sql::Suspicion;
use super::{Alert, AlertFilter, AlertState};
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::base::ids::{AlertId, ExperimentId};
use crate::base::limits;
use crate::base::moment::Moment;
use crate::launch::outcome::BINARY_HASH;
use crate::queue::{NewExperiment, Origin};
use crate::report::Results;
use crate::stats::median;
use crate::tracking::detect::{Change, MOST_RERUNS, Settled};
use crate::tracking::series::{Observation, Series};
use crate::tracking::{Tracking, detect};

/// Re-runs are this share of a series' usual interval apart: an hour for a nightly one.
const SPACING: f64 = 1.0 / 24.0;
const SPACING_SECONDS: (f64, f64) = (1.0, 3600.0);

/// The most launches of a point in one re-run.
const LAUNCHES: u32 = 10;

impl Tracking {
    /// Catches up where the last owner was killed between a re-run's end and its alert.
    pub async fn settle_all(&self) -> Result<()> {
        let filter = AlertFilter {
            state: Some(AlertState::Provisional.to_string()),
            before: None,
            limit: Some(limits::PAGE_ROWS),
        };
        for alert in self.store.alerts(&filter).await?.alerts {
            self.settle(alert.id).await?;
        }
        Ok(())
    }

    /// Weighs the evidence on each of an alert's series, and queues a re-run if more is needed.
    pub async fn settle(&self, id: AlertId) -> Result<()> {
        let reruns = self.store.confirmations(id).await?;
        let mut reports: HashMap<Option<ExperimentId>, Vec<Results>> = HashMap::new();
        for &(rerun, parent, _) in reruns.iter().filter(|rerun| rerun.2) {
            reports
                .entry(parent)
                .or_default()
                .push(self.queue.reports.results(rerun).await?);
        }
        // By the experiment to repeat: the keys of the points that are still open, and their pace.
        let mut open = BTreeMap::<ExperimentId, (HashSet<String>, f64)>::new();
        for part in self
            .store
            .suspicions(None, Some(id))
            .await?
            .iter()
            .filter(|part| part.state == AlertState::Provisional)
        {
            let series = self.store.series(part.series).await?;
            let history = self
                .current_level(
                    part.series,
                    &self.store.suspicions(Some(part.series), None).await?,
                )
                .await?;
            if self
                .weigh(
                    part,
                    &series,
                    &history,
                    reports.get(&Some(part.seen)).map_or(&[], |all| all),
                )
                .await?
                == Settled::Open
            {
                let gaps: Vec<f64> = history
                    .windows(2)
                    .map(|pair| pair[1].at.seconds_since(pair[0].at))
                    .collect();
                open.entry(part.seen)
                    .or_insert_with(|| (HashSet::new(), median(&gaps).unwrap_or(0.0)))
                    .0
                    .insert(series.point);
            }
        }

        for &(rerun, ..) in reruns.iter().filter(|(_, parent, ended)| {
            !ended && !parent.is_some_and(|parent| open.contains_key(&parent))
        }) {
            self.queue.store.request_cancel(rerun).await?;
            self.queue.adopt(rerun);
        }
        for (&seen, (keys, pace)) in &open {
            let own = || reruns.iter().filter(|rerun| rerun.1 == Some(seen));
            // Once they are used up, the series' next runs settle it.
            if own().count() < MOST_RERUNS && own().all(|rerun| rerun.2) {
                self.queue_rerun(id, seen, keys, *pace).await?;
            }
        }

        let mut alert = self.store.alert(id).await?;
        let is_confirmed = alert
            .series
            .iter()
            .any(|part| part.state == AlertState::Confirmed);
        if alert.state == AlertState::Provisional && open.is_empty() {
            alert.state = if is_confirmed {
                AlertState::Confirmed
            } else {
                AlertState::Dismissed
            };
            let deliveries = if is_confirmed {
                self.deliveries(&alert)
            } else {
                Vec::new()
            };
            self.store
                .set_alert_state(id, alert.state, &deliveries)
                .await?;
            self.wake_notifier.notify_one();
        }
        Ok(())
    }

    async fn weigh(
        &self,
        part: &Suspicion,
        series: &Series,
        history: &[Observation],
        reruns: &[Results],
    ) -> Result<Settled> {
        let seen = history.iter().find(|run| run.experiment == part.seen);
        let provenance = self
            .store
            .provenances(seen.and_then(|run| run.provenance).as_slice())
            .await?;
        let binary = provenance
            .values()
            .next()
            .and_then(|entries| entries.get(BINARY_HASH));
        // A re-run of another binary says nothing about this one.
        let rerun_value = |report: &Results| {
            let point = report
                .points
                .iter()
                .find(|point| point.point.key == series.point)?;
            point.metrics.get(&series.metric)?.median.filter(|_| {
                report.provenances[point.provenance.unwrap_or(0)].get(BINARY_HASH) == binary
            })
        };
        let values = |keep: &dyn Fn(&Observation) -> bool| {
            history
                .iter()
                .filter(|run| keep(run))
                .filter_map(Observation::counted)
                .collect::<Vec<f64>>()
        };
        let before = values(&|run| run.at < part.since);
        let suspects = values(&|run| run.at >= part.since && run.experiment <= part.seen);
        let mut fresh: Vec<f64> = reruns.iter().filter_map(rerun_value).collect();
        fresh.extend(values(&|run| {
            run.at >= part.since && run.experiment > part.seen
        }));

        let settled = detect::settle(&before, &suspects, &fresh, series.better);
        match settled {
            Settled::Open => {}
            Settled::Dismissed => self.store.settle(part, AlertState::Dismissed, None).await?,
            Settled::Confirmed => {
                let change =
                    Change::between(0, &before, &[suspects, fresh].concat(), series.better);
                self.store
                    .settle(part, AlertState::Confirmed, Some(&change))
                    .await?;
            }
        }
        Ok(settled)
    }

    async fn queue_rerun(
        &self,
        alert: AlertId,
        seen: ExperimentId,
        keys: &HashSet<String>,
        pace: f64,
    ) -> Result<()> {
        let mut new = match self.queue.repeat(seen, |key| keys.contains(key)).await {
            Ok(new) => new,
            Err(error @ (Error::Invalid(_) | Error::Conflict(_))) => {
                tracing::warn!("alert {alert} is left to the next runs: {error}");
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        let spacing = self
            .queue
            .settings
            .last_valid()
            .tracking
            .confirm_every
            .unwrap_or((pace * SPACING).clamp(SPACING_SECONDS.0, SPACING_SECONDS.1));
        let launches = new.outline.launches.min.min(LAUNCHES);
        new.outline.launches = crate::experiment::plan::Launches {
            min: launches,
            max: launches,
            precision: None,
        };
        new.outline.compare = None;
        let (name, not_before) = (
            format!("confirming alert {alert}"),
            Moment::now().plus(spacing),
        );
        self.queue
            .enqueue(&NewExperiment {
                name,
                track: None,
                origin: Origin::Confirmation,
                alert: Some(alert),
                not_before,
                ..new
            })
            .await
            .map(drop)
    }

    pub async fn alerts(&self, filter: &AlertFilter) -> Result<super::AlertPage> {
        if filter.state.as_deref().is_some_and(|state| {
            state != "open" && serde_json::from_value::<AlertState>(state.into()).is_err()
        }) {
            return Err(Error::invalid(
                "`state` must be open, provisional, confirmed, dismissed, acknowledged or accepted",
            ));
        }
        self.store.alerts(filter).await
    }

    pub async fn alert(&self, id: AlertId) -> Result<Alert> {
        self.store.alert(id).await
    }

    pub async fn acknowledge_alert(&self, id: AlertId) -> Result<Alert> {
        self.answer_alert(id, AlertState::Acknowledged).await
    }

    pub async fn accept_alert(&self, id: AlertId) -> Result<Alert> {
        self.answer_alert(id, AlertState::Accepted).await
    }

    async fn answer_alert(&self, id: AlertId, state: AlertState) -> Result<Alert> {
        if self.store.alert(id).await?.state == AlertState::Dismissed {
            return Err(Error::Conflict(format!(
                "alert {id} was dismissed by its re-runs, so there is nothing to answer"
            )));
        }
        self.store.set_alert_state(id, state, &[]).await?;
        self.settle(id).await?;
        self.queue.announce(Changed::Tracking);
        self.store.alert(id).await
    }
}
